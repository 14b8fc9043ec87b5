package jvm

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"hq/internal/conf"
	"hq/internal/fault"
)

// An installation is the JDK, and the jars of Hive and Hadoop, that this machine has.
type installation struct {
	java, javac string
	classPath   []string // hive-exec comes first: it holds patched copies of others' classes
}

func findInstallation(ctx context.Context, c config, added []string) (*installation, error) {
	java, javac, err := findJDK(cmp.Or(c.home, os.Getenv("JAVA_HOME")))
	if err != nil {
		return nil, err
	}
	classPath := expandClassPath(c.classPath)
	if c.classPath == "" {
		classPath = append(hiveJars(), hadoopJars(ctx)...)
	}
	// A node of a cluster has only Hadoop, and is sent hive-exec among the statement's jars.
	candidates := slices.Concat(classPath, added)
	at := slices.IndexFunc(candidates, isJarOf("hive-exec"))
	switch {
	case at < 0:
		return nil, fault.Errorf(fault.Environment, "Hive's jars are needed, and no hive-exec jar was found: set HIVE_HOME, or list the jars of Hive and Hadoop in %s", conf.JavaClassPath.Name())
	case !hasHadoop(classPath):
		return nil, fault.Errorf(fault.Environment, "Hadoop's jars are needed, and no hadoop-common jar was found: set HADOOP_HOME, or list the jars of Hive and Hadoop in %s", conf.JavaClassPath.Name())
	}
	return &installation{java: java, javac: javac, classPath: append([]string{candidates[at]}, classPath...)}, nil
}

// DropAbsent removes from a client's settings the JDK and the class path, if they are not on this machine
// too. A node of a cluster then finds its own.
func DropAbsent(settings map[string]string) {
	if _, _, err := findJDK(settings[conf.JavaHome.Name()]); err != nil {
		delete(settings, conf.JavaHome.Name())
	}
	if !hasHadoop(expandClassPath(settings[conf.JavaClassPath.Name()])) {
		delete(settings, conf.JavaClassPath.Name())
	}
}

func hasHadoop(classPath []string) bool {
	return slices.ContainsFunc(classPath, isJarOf("hadoop-common")) || slices.ContainsFunc(classPath, isJarOf("hadoop-client-api"))
}

func isJarOf(artifact string) func(string) bool {
	return func(path string) bool {
		name := filepath.Base(path)
		return strings.HasPrefix(name, artifact) && strings.HasSuffix(name, ".jar") && !strings.HasSuffix(name, "-tests.jar")
	}
}

// findJDK returns the programs of the JDK at home, or with "" of the one on the PATH. Only java need exist.
func findJDK(home string) (java, javac string, err error) {
	name, where := "java", "on the PATH"
	if home != "" {
		name, where = filepath.Join(home, "bin", "java"), "in "+home
	}
	if java, err = exec.LookPath(name); err == nil {
		java, err = filepath.Abs(java)
	}
	if err == nil {
		java, err = filepath.EvalSymlinks(java)
	}
	if err != nil {
		return "", "", fault.Errorf(fault.Environment, "Java is needed, and there is none %s: install a JDK, or set JAVA_HOME or %s", where, conf.JavaHome.Name())
	}
	dir := filepath.Dir(java)
	if filepath.Base(filepath.Dir(dir)) == "jre" { // Java 8 has one within its JDK
		dir = filepath.Join(dir, "..", "..", "bin")
	}
	return java, filepath.Join(dir, "javac"), nil
}

func hiveJars() []string {
	homes := []string{"/usr/lib/hive", "/opt/hive", "/usr/hdp/current/hive-client", "/opt/cloudera/parcels/CDH/lib/hive"}
	if home := os.Getenv("HIVE_HOME"); home != "" {
		homes = []string{home}
	}
	for _, home := range homes {
		if jars := jarsIn(filepath.Join(home, "lib")); len(jars) > 0 {
			return jars
		}
	}
	return nil
}

// hadoopJars asks Hadoop's own script, as Hive's does.
func hadoopJars(ctx context.Context) []string {
	script := "hadoop"
	if home := cmp.Or(os.Getenv("HADOOP_HOME"), os.Getenv("HADOOP_COMMON_HOME")); home != "" {
		script = filepath.Join(home, "bin", script)
	}
	printed, _ := exec.CommandContext(ctx, script, "classpath").Output() // the caller says what is missing
	return expandClassPath(strings.TrimSpace(string(printed)))
}

// expandClassPath returns the absolute paths of the entries that exist. As for Java, DIR/* stands for DIR's jars.
func expandClassPath(list string) (paths []string) {
	for _, entry := range filepath.SplitList(list) {
		path, err := filepath.Abs(entry)
		if entry == "" || err != nil {
			continue
		}
		if filepath.Base(path) == "*" {
			paths = append(paths, jarsIn(filepath.Dir(path))...)
		} else if _, err := os.Stat(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func jarsIn(dir string) (jars []string) {
	dir, _ = filepath.Abs(dir)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".jar") {
			jars = append(jars, filepath.Join(dir, entry.Name()))
		}
	}
	return jars
}
