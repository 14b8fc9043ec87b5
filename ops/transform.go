package ops

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"hq/internal/fault"
	"hq/internal/vfs"
)

// A Transform pipes rows through one run of a program, as a Hive job of one task does.
type Transform struct {
	Command    string
	Files      []string // local files that the program finds, by their last name, in its working directory
	ScratchDir string
	NewEncoder func() (Encoder, error)
	Decode     func(io.Reader, Push) error
}

var errScriptDone = errors.New("the program has stopped reading")

// Source returns what the program writes when it reads the rows that fill puts in a sink.
// With no rows it is not run.
func (t *Transform) Source(ctx context.Context, fill func(context.Context, Sink) error) Source {
	return Serial(func(push Push) error {
		ctx, cancel := context.WithCancelCause(ctx)
		input, feed := io.Pipe()
		started, fed := make(chan bool, 1), make(chan error, 1)
		go func() {
			err := Parallel(1, 1, func(int) error {
				return fill(ctx, StreamEncoded(t.NewEncoder, func(encoded []byte, _ int) error {
					select {
					case started <- true:
					default:
					}
					_, err := feed.Write(encoded)
					return err
				}))
			})
			if err != nil && !errors.Is(err, errScriptDone) {
				cancel(err) // so that the program does not take a part of its input for the whole
			}
			close(started)
			feed.Close()
			fed <- err
		}()
		var err error
		if <-started {
			err = t.run(ctx, input, push)
		}
		input.CloseWithError(errScriptDone)
		cancel(errScriptDone)
		if failure := <-fed; failure != nil && !errors.Is(failure, errScriptDone) {
			return failure
		}
		return err
	})
}

func (t *Transform) run(ctx context.Context, input io.Reader, push Push) error {
	cmd, cleanUp, err := t.command(ctx)
	if err != nil {
		return err
	}
	defer cleanUp()
	var complaints tail
	cmd.Stderr = &complaints
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fault.Errorf(fault.Runtime, "TRANSFORM cannot start '%s': %w", t.Command, err)
	}
	go func() {
		_, _ = io.Copy(stdin, input) // a program may stop reading; its exit status says whether that was a failure
		stdin.Close()
	}()
	if err := t.Decode(stdout, push); err != nil {
		_ = cmd.Cancel() // it may have ended already
		_ = cmd.Wait()
		return err
	}
	if err := cmd.Wait(); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return fault.Errorf(fault.Runtime, "TRANSFORM's program '%s' failed: %w\n%s", t.Command, err, bytes.TrimSpace(complaints))
	}
	return nil
}

// command prepares the program in a process group of its own, so that cancelling ends its children too.
func (t *Transform) command(ctx context.Context) (cmd *exec.Cmd, cleanUp func(), err error) {
	args := splitCommand(t.Command)
	if len(args) == 0 {
		return nil, nil, fault.Errorf(fault.Semantic, "TRANSFORM names no program")
	}
	dir, cleanUp := "", func() {}
	if len(t.Files) > 0 {
		// A scratch directory is swept away by a later session, should this process be killed.
		if dir, err = filepath.Abs(filepath.Join(vfs.ScratchRoot(t.ScratchDir), "hq-transform-"+rand.Text())); err == nil {
			err = vfs.MakeScratch(dir)
		}
		if err != nil {
			return nil, nil, err
		}
		cleanUp = func() { _ = vfs.RemoveScratch(dir) }
		if args[0], err = t.localize(dir, args[0]); err != nil {
			cleanUp()
			return nil, nil, fmt.Errorf("TRANSFORM cannot use an added file: %w", err)
		}
	}
	cmd = exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.SysProcAttr, cmd.WaitDelay = dir, &syscall.SysProcAttr{Setpgid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd, cleanUp, nil
}

// localize links the added files into dir, and returns the program's path. One that is itself an
// added file is copied, since Hive runs it whatever its mode.
func (t *Transform) localize(dir, program string) (string, error) {
	path := program
	for _, file := range t.Files {
		name := filepath.Base(file)
		target, err := filepath.Abs(filepath.Join(dir, name))
		if err == nil && name == filepath.Clean(program) {
			var code []byte
			if code, err = os.ReadFile(file); err == nil {
				path, err = target, writeExecutable(target, code)
			}
		} else if err == nil {
			err = os.Symlink(file, target)
		}
		if err != nil {
			return "", err
		}
	}
	return path, nil
}

// writeExecutable keeps other goroutines from forking while the file is open, since a child that
// inherits it makes running it fail.
func writeExecutable(path string, code []byte) error {
	syscall.ForkLock.Lock()
	defer syscall.ForkLock.Unlock()
	return os.WriteFile(path, code, 0o700)
}

// splitCommand cuts a command into words as Hive's ScriptOperator does: at spaces and around quoted
// stretches, with no shell and no escapes.
func splitCommand(command string) (words []string) {
	for command != "" {
		ends := ` '"`
		if command[0] == '\'' || command[0] == '"' {
			ends, command = command[:1], command[1:]
		}
		end := strings.IndexAny(command, ends)
		if end < 0 {
			end = len(command)
		}
		if end > 0 {
			words = append(words, command[:end])
		}
		if command = command[end:]; len(ends) == 1 {
			command = strings.TrimPrefix(command, ends)
		}
		command = strings.TrimLeft(command, " ")
	}
	return words
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const keep = 2048
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-keep):]
	return len(p), nil
}
