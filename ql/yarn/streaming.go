package yarn

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
)

// streaming is a cluster behind Hadoop's mapred command.
type streaming struct {
	*Env
	mapred string
}

func newStreaming(env *Env) (cluster, error) {
	command := "mapred"
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		command = filepath.Join(home, "bin", command)
	}
	path, err := exec.LookPath(command)
	if err != nil {
		return nil, fault.Errorf(fault.Environment, "%s=yarn needs Hadoop's mapred command, in $HADOOP_HOME/bin or else on the PATH: %w", conf.Engine.Name(), err)
	}
	return &streaming{env, path}, nil
}

// phases are as in the names of Hadoop's settings, and in the order of job.Memory.
var phases = [2]string{"map", "reduce"}

// A container holds a JVM, which only moves bytes, and hq.
const (
	containerMB, leastContainerMB = 2048, 768
	jvmOverheadMB                 = 256
	sortBufferMB                  = 64
)

func heapMB(container int64) int64 { return max(256, container/8) }

func containerSize(settings *conf.Settings, phase string) (megabytes int64, err error) {
	key := "mapreduce." + phase + ".memory.mb"
	text, _ := settings.Lookup(key)
	if megabytes, err = vfs.ParseNumber(key, text, containerMB); err != nil || megabytes <= 0 {
		return containerMB, err
	}
	if megabytes < leastContainerMB {
		return 0, fault.Errorf(fault.Semantic, "%s is %d, and a task of hq needs at least %d", key, megabytes, leastContainerMB)
	}
	return megabytes, nil
}

// operatorBytes leaves half of what the JVM does not take to buffers and garbage.
func operatorBytes(settings *conf.Settings, phase string) (int64, error) {
	megabytes, err := containerSize(settings, phase)
	return (megabytes - heapMB(megabytes) - jvmOverheadMB) << 20 / 2, err
}

// properties returns the settings of a job: hq's defaults, then what the session has set, then what must hold.
func (c *streaming) properties(s *submission) map[string]string {
	settings := c.settings()
	properties := map[string]string{
		"mapreduce.job.name": s.name, "mapreduce.job.split.metainfo.maxsize": "-1",
		"mapreduce.job.hdfs-servers": strings.Join(slices.DeleteFunc(slices.Clone(s.fileSystems), func(root string) bool {
			return vfs.IsLocal(root) || vfs.IsObjectStore(root)
		}), ","),
	}
	for name, value := range settings.Changed() {
		if family, _, _ := strings.Cut(name, "."); slices.Contains([]string{"mapreduce", "mapred", "yarn"}, family) && !settings.IsSecret(name) {
			properties[name] = value
		}
	}
	delete(properties, conf.OutputCodec.Name()) // it is for tables, and a server's client may set it to any class
	if name, ok := properties["mapred.job.name"]; ok {
		properties["mapreduce.job.name"] = name
	}
	properties[conf.Queue.Name()] = conf.Queue.Get(settings)
	for _, phase := range phases {
		megabytes, _ := containerSize(settings, phase) // operatorBytes has checked it
		properties["mapreduce."+phase+".memory.mb"] = strconv.FormatInt(megabytes, 10)
		properties["mapreduce."+phase+".java.opts"] = fmt.Sprintf("-Xmx%dm -XX:+UseSerialGC -XX:TieredStopAtLevel=1", heapMB(megabytes))
		properties["mapreduce."+phase+".cpu.vcores"] = strconv.Itoa(max(1, conf.Threads.Get(settings)))
	}
	maps.Copy(properties, map[string]string{
		"mapreduce.input.lineinputformat.linespermap": "1", "stream.map.input.ignoreKey": "true",
		"mapreduce.output.fileoutputformat.compress": "false", "mapred.output.compress": "false", "mapreduce.map.output.compress": "false",
		"mapreduce.task.io.sort.mb": strconv.Itoa(sortBufferMB), conf.Reducers.Name(): strconv.Itoa(s.reducers),
	})
	if s.reducers > 0 {
		properties["stream.map.output"], properties["stream.reduce.input"] = "rawbytes", "rawbytes"
	}
	maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
	return properties
}

func (c *streaming) arguments(s *submission) []string {
	args, properties := []string{"streaming"}, c.properties(s)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		args = append(args, "-D", name+"="+properties[name])
	}
	var files []string
	for _, name := range slices.Sorted(maps.Keys(s.shipped)) {
		scheme, authority, path := vfs.Split(s.shipped[name])
		files = append(files, (&url.URL{Scheme: scheme, Host: authority, Path: path, Fragment: name}).String())
	}
	task := "./" + binaryName + " " + TaskCommand
	args = append(args, "-files", strings.Join(files, ","), "-input", s.input, "-output", s.output,
		"-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat", "-mapper", task)
	if s.reducers > 0 {
		args = append(args, "-reducer", task)
	}
	// Under Kerberos a token says who the user is, and this is ignored.
	return append(args, "-cmdenv", "HADOOP_USER_NAME="+vfs.User())
}

// command prepares mapred in a process group of its own, so that Ctrl+C leaves it to hq to end the job.
func (c *streaming) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.mapred, args...)
	cmd.Env = append(os.Environ(), "HADOOP_ROOT_LOGGER=INFO,console")
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

func (c *streaming) run(ctx context.Context, s *submission) (time.Duration, error) {
	cmd := c.command(ctx, c.arguments(s)...)
	output, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return 0, err
	}
	log := clientLog{submission: s, mapred: c.mapred}
	lines := bufio.NewReader(output)
	for more := true; more; {
		line, err := lines.ReadString('\n')
		log.take(strings.TrimSpace(line))
		more = err == nil
	}
	if err = cmd.Wait(); err == nil {
		return log.cpu, nil
	}
	if log.id != "" && !log.ended { // the job outlives its client
		c.kill(ctx, log.id)
	}
	return log.cpu, fault.Errorf(fault.Environment, "%s: %w\n%s", c.mapred, err, strings.Join(log.complaints, "\n"))
}

func (c *streaming) kill(ctx context.Context, id string) {
	const patience = 2 * time.Minute
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	c.Status("Killing job " + id)
	if err := c.command(ctx, "job", "-kill", id).Run(); err != nil {
		c.Scan.Warn(fmt.Sprintf("%s may still be running: %s job -kill: %v", id, c.mapred, err))
	}
}

// A clientLog follows what Hadoop's client prints, which is its only account of a job.
type clientLog struct {
	*submission
	mapred     string
	id, url    string
	ended      bool
	counting   bool // the list of counters has begun
	cpu        time.Duration
	complaints []string // the last lines that are not routine
}

var clientLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`Submitting tokens for job: (job_\w+)|The url to track the job: (\S+)|Running job: (job_\w+)|` +
		` map (\d+)% reduce (\d+)%|CPU time spent \(ms\)=(\d+)|(Job job_\w+ (?:failed with state|completed successfully))`)
})

func (l *clientLog) take(line string) {
	const (
		submitting = iota + 1
		tracking
		running
		mapped
		reduced
		cpu
		ended
	)
	found := clientLine().FindStringSubmatch(line)
	number := func(group int) int {
		n, _ := strconv.Atoi(found[group]) // it is digits
		return n
	}
	switch {
	case found == nil:
		l.counting = l.counting || strings.Contains(line, ": Counters: ")
		if !strings.Contains(line, " INFO ") && !strings.HasPrefix(line, "at ") && !strings.HasPrefix(line, "...") && !l.counting {
			l.complain(line)
		}
	case found[submitting] != "":
		l.id = found[submitting]
	case found[tracking] != "":
		l.url = found[tracking]
	case found[running] != "":
		l.id = found[running]
		l.started(l.id, l.url, l.mapred+" job  -kill "+l.id)
	case found[mapped] != "":
		l.progress(number(mapped), number(reduced))
	case found[cpu] != "":
		l.cpu = time.Duration(number(cpu)) * time.Millisecond
	case found[ended] != "":
		l.ended = true
		l.complain(line[strings.Index(line, found[ended]):])
	}
}

func (l *clientLog) complain(line string) {
	const kept, width = 12, 500
	if line = line[:min(len(line), width)]; line != "" && !slices.Contains(l.complaints, line) {
		l.complaints = append(l.complaints[max(0, len(l.complaints)+1-kept):], line)
	}
}
