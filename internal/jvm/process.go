package jvm

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
)

// A process is a running JVM, in a process group of its own. It ends itself when its standard input
// closes, and so does not outlive hq.
type process struct {
	cmd       *exec.Cmd
	config    config
	scratch   string
	hiveExec  string
	channels  []*channel
	files     []*os.File // hq's ends of all pipes
	printed   transcript
	killed    atomic.Bool
	instances atomic.Int32 // that have been opened
	ended     chan struct{}
}

// A channel is a pair of pipes to one thread of the JVM.
type channel struct {
	sync.Mutex
	requests *os.File
	replies  *bufio.Reader
}

func start(ctx context.Context, in *installation, c config) (*process, error) {
	scratch, err := filepath.Abs(filepath.Join(vfs.ScratchRoot(c.scratch), "hq-java-"+rand.Text()))
	if err == nil {
		err = vfs.MakeScratch(scratch)
	}
	if err != nil {
		return nil, err
	}
	p := &process{config: c, scratch: scratch, hiveExec: in.classPath[0], ended: make(chan struct{})}
	classes, err := in.bridge(ctx, scratch)
	if err == nil {
		p.cmd = exec.Command(in.java, p.arguments(c)...)
		p.cmd.Env = in.environment(classes)
		err = p.launch(c.channels)
	}
	if err != nil {
		return nil, errors.Join(err, p.release())
	}
	return p, nil
}

func (p *process) arguments(c config) []string {
	args := []string{
		"-XX:+IgnoreUnrecognizedVMOptions", // Java 8 has no --add-opens
		"-XX:+ExitOnOutOfMemoryError", "-XX:-UsePerfData", "-Dfile.encoding=UTF-8", "-Djava.io.tmpdir=" + p.scratch,
	}
	for name := range strings.FieldsSeq("io lang lang.reflect net nio text time util util.concurrent util.concurrent.atomic util.regex") {
		args = append(args, "--add-opens=java.base/java."+name+"=ALL-UNNAMED") // as Hive's own script does
	}
	return append(append(args, strings.Fields(c.options)...), "hq.Bridge", strconv.Itoa(c.channels))
}

func (p *process) workDir() string { return filepath.Join(p.scratch, "work") }

func (p *process) launch(channels int) error {
	var theirs []*os.File
	defer func() {
		for _, file := range theirs {
			_ = file.Close() // the JVM has its copies
		}
	}()
	for i := range 1 + 2*channels { // standard input, then requests and replies by turns
		their, our, err := os.Pipe()
		if err != nil {
			return err
		}
		if i > 0 && i%2 == 0 {
			their, our = our, their
			p.channels = append(p.channels, &channel{requests: p.files[i-1], replies: bufio.NewReader(our)})
		}
		theirs, p.files = append(theirs, their), append(p.files, our)
	}
	p.cmd.Stdin, p.cmd.ExtraFiles, p.cmd.Stdout, p.cmd.Stderr = theirs[0], theirs[1:], &p.printed, &p.printed
	p.cmd.Dir, p.cmd.SysProcAttr, p.cmd.WaitDelay = p.workDir(), &syscall.SysProcAttr{Setpgid: true}, time.Second
	if err := os.Mkdir(p.workDir(), 0o700); err != nil {
		return err
	}
	if err := p.cmd.Start(); err != nil {
		return fault.Errorf(fault.Environment, "cannot start Java: %w", err)
	}
	go func() {
		_ = p.cmd.Wait() // death tells how it ended
		p.kill()
		close(p.ended)
	}()
	return nil
}

// kill signals the group only once, since its number is free for another after that.
func (p *process) kill() {
	if !p.killed.Swap(true) {
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
	}
}

func (p *process) alive() bool { return !p.killed.Load() }

// close does nothing to a nil process.
func (p *process) close() error {
	if p == nil {
		return nil
	}
	p.kill()
	<-p.ended
	return p.release()
}

func (p *process) release() error {
	for _, file := range p.files {
		_ = file.Close() // nothing is buffered
	}
	return vfs.RemoveScratch(p.scratch)
}

// deathGrace is how long a JVM whose pipe has broken may take to end on its own, with a status that tells why.
const deathGrace = 2 * time.Second

// death waits for a JVM whose pipe has broken, and says why it ended.
func (p *process) death() error {
	defer time.AfterFunc(deathGrace, p.kill).Stop()
	<-p.ended
	printed := p.printed.String()
	message := fmt.Sprintf("the JVM ended (%v)", p.cmd.ProcessState)
	if strings.Contains(printed, "OutOfMemoryError") {
		message = "the JVM ran out of memory; raise -Xmx in " + conf.JavaOptions.Name()
	}
	if printed != "" {
		message += ". It last printed:\n" + printed
	}
	return errors.New(message)
}

// offer makes the working directory hold links to just these files.
func (p *process) offer(files []string) error {
	entries, err := os.ReadDir(p.workDir())
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(p.workDir(), entry.Name())))
	}
	for _, file := range files {
		err = errors.Join(err, os.Symlink(file, filepath.Join(p.workDir(), filepath.Base(file))))
	}
	return err
}

// A transcript keeps the end of what the JVM prints.
type transcript struct {
	mu   sync.Mutex
	text []byte
}

const transcriptBytes = 2048

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-transcriptBytes):]
	return len(p), nil
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.ToValidUTF8(strings.TrimSpace(string(t.text)), "")
}

// take returns the text, and forgets it.
func (t *transcript) take() string {
	text := t.String()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = nil
	return text
}
