// Package cli is the command line of hq: flags, scripts, messages and exit codes as Hive's CLI has them.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"hq/ql"
)

// The exit codes. A signal gives 128 plus its number, as a shell reports it.
const (
	exitOK      = 0
	exitFailure = 1
	exitUsage   = 2
	exitSignal  = 128
)

// Streams are the standard streams of one run.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// An interruption is the cause of a run's cancellation.
type interruption struct{ signal syscall.Signal }

func (i interruption) Error() string { return i.signal.String() }

// Main runs the process's command line and returns its exit code. A first signal cancels the run,
// which then cleans up; a second exits at once.
func Main() int {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	// With SIGPIPE caught, a write to a closed pipe returns an error, and the statement can clean up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	go func() {
		cancel(interruption{(<-signals).(syscall.Signal)})
		fmt.Fprintln(os.Stderr, "Interrupting. Press Ctrl+C again to exit without cleaning up.")
		os.Exit(exitSignal + int((<-signals).(syscall.Signal)))
	}()
	return run(ctx, os.Args[1:], Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}, true)
}

// Run is Main for given arguments and streams, without signals. Runs may be concurrent.
func Run(ctx context.Context, args []string, streams Streams) int {
	return run(ctx, args, streams, false)
}

func run(ctx context.Context, args []string, streams Streams, ownsProcess bool) int {
	o, err := parseFlags(args)
	var engine *ql.Engine
	if err == nil {
		engine, err = ql.Open(o.settings)
	}
	if err != nil {
		fmt.Fprintf(streams.Err, "hq: %v\nTry 'hq --help'.\n", err)
		return exitUsage
	}
	r := &runner{Streams: streams, session: engine.NewSession(), ownsProcess: ownsProcess}
	err = r.runOptions(ctx, o)
	if closeErr := errors.Join(r.session.Close(), engine.Close()); closeErr != nil {
		r.warn("could not clean up: " + closeErr.Error())
	}
	return r.exitCode(ctx, err)
}

func (r *runner) exitCode(ctx context.Context, err error) int {
	if err == nil || errors.Is(err, errQuit) {
		return exitOK
	}
	if cause, ok := errors.AsType[interruption](context.Cause(ctx)); ok {
		return exitSignal + int(cause.signal)
	}
	if errors.Is(r.outErr, syscall.EPIPE) {
		return exitSignal + int(syscall.SIGPIPE)
	}
	if !errors.Is(err, errReported) {
		r.report(err, place{})
	}
	return exitFailure
}

func (r *runner) runOptions(ctx context.Context, o *options) error {
	switch {
	case o.help:
		return r.write([]byte(usage))
	case o.doctor:
		return r.doctor(ctx)
	case o.version:
		return r.write([]byte(version() + "\n"))
	}
	r.silent = true // as in Hive, until the user's own statements start
	if err := r.initialize(ctx, o); err != nil {
		return err
	}
	r.silent, r.verbose = o.silent, o.verbose
	switch {
	case o.statements != nil:
		return r.runScript(ctx, "", *o.statements)
	case o.file != nil:
		return r.runFile(ctx, *o.file)
	}
	return r.runInput(ctx)
}

func (r *runner) initialize(ctx context.Context, o *options) error {
	for name, value := range o.variables {
		if err := r.session.Set("hivevar:"+name, value); err != nil {
			return err
		}
	}
	if o.database != "" {
		use := "USE `" + strings.ReplaceAll(o.database, "`", "``") + "`"
		if _, err := r.session.Execute(ctx, use, ql.Output{Warn: r.warn}); err != nil {
			return err
		}
	}
	files := o.initFiles
	if len(files) == 0 {
		files = hivercFiles()
	}
	for _, file := range files {
		if err := r.runFile(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

// hivercFiles returns those that exist of the files that Hive's CLI reads at its start.
func hivercFiles() (files []string) {
	for _, where := range [][2]string{{"HIVE_HOME", "bin"}, {"HIVE_CONF_DIR", ""}, {"HOME", ""}} {
		if dir := os.Getenv(where[0]); dir != "" {
			file := filepath.Join(dir, where[1], ".hiverc")
			if _, err := os.Stat(file); err == nil {
				files = append(files, file)
			}
		}
	}
	return files
}
