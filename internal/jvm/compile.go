package jvm

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"hq/internal/fault"
)

//go:embed bridge
var sources embed.FS

// variants are the folders of bridge of which one suits the user's Hive.
var variants = [...]string{"hive3", "hive2"}

// bridge returns the directory of the bridge's classes. It compiles them into the user's cache
// directory, or into scratch if that cannot be written.
func (in *installation) bridge(ctx context.Context, scratch string) (string, error) {
	cache, err := os.UserCacheDir()
	classes := filepath.Join(cache, "hq", "java", in.fingerprint())
	if err == nil {
		if _, err := os.Stat(classes); err == nil {
			return classes, nil
		}
	}
	compiled, compileErr := in.compile(ctx, scratch)
	if compileErr != nil || err != nil || publish(compiled, classes) != nil {
		return compiled, compileErr
	}
	return classes, nil
}

// publish copies a directory so that other processes see all of it or none.
func publish(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(filepath.Dir(to), "partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := os.CopyFS(partial, os.DirFS(from)); err != nil {
		return err
	}
	return os.Rename(partial, to)
}

// fingerprint changes with the source, the JDK and Hive.
func (in *installation) fingerprint() string {
	hash := sha256.New()
	_ = fs.WalkDir(sources, ".", func(path string, _ fs.DirEntry, _ error) error {
		text, _ := sources.ReadFile(path) // a directory has none
		hash.Write(text)
		return nil
	})
	for _, path := range []string{in.java, in.classPath[0]} {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(hash, filepath.Base(path), info.Size(), info.ModTime().Unix())
		}
	}
	fmt.Fprintln(hash, in.java)
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

func (in *installation) compile(ctx context.Context, scratch string) (classes string, err error) {
	if _, err := os.Stat(in.javac); err != nil {
		return "", fault.Errorf(fault.Environment, "a JDK is needed, and %s is of a Java that has no javac", in.java)
	}
	classes = filepath.Join(scratch, "classes")
	if err := os.CopyFS(scratch, sources); err != nil {
		return "", err
	}
	if err := os.Mkdir(classes, 0o700); err != nil {
		return "", err
	}
	var complaint []byte
	for _, variant := range variants {
		common, _ := fs.Glob(sources, "bridge/*.java")
		args := append([]string{"-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "-nowarn", "-Xmaxerrs", "3", "-d", classes}, common...)
		javac := exec.CommandContext(ctx, in.javac, append(args, "bridge/"+variant+"/Times.java")...)
		javac.Dir, javac.Env = scratch, in.environment()
		printed, err := javac.CombinedOutput()
		switch {
		case err == nil:
			return classes, nil
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case complaint == nil:
			complaint = append([]byte(err.Error()+"\n"), bytes.TrimSpace(printed)...)
		}
	}
	return "", fault.Errorf(fault.Environment, "%s cannot compile hq's bridge against %s and Hadoop's jars: %s", in.javac, in.classPath[0], complaint)
}

// environment holds the class path, which would make a command line that nobody can read.
func (in *installation) environment(first ...string) []string {
	return append(os.Environ(), "CLASSPATH="+strings.Join(append(first, in.classPath...), string(filepath.ListSeparator)))
}
