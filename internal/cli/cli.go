// Package cli is the command line of hq: flags, scripts, messages and exit codes as Hive's CLI and
// Beeline have them, and the interactive shell.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"hq/internal/conf"
	"hq/ql"
	"hq/ql/parse"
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

// Main runs the process's command line and returns its exit code.
func Main() int {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	streams := Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	return run(ctx, filepath.Base(os.Args[0]), os.Args[1:], streams, catchSignals(cancel))
}

// Run is Main for given arguments and streams, without signals. Runs may be concurrent.
func Run(ctx context.Context, args []string, streams Streams) int {
	return run(ctx, asHQ, args, streams, nil)
}

// run is given signals only if it has the process to itself.
func run(ctx context.Context, program string, args []string, streams Streams, signals *signals) int {
	if program != asHive && program != asBeeline {
		program = asHQ
	}
	o, err := parseFlags(program, args)
	failed, misused := exitFailure, exitUsage
	if o.program == asBeeline {
		failed, misused = misused, failed // BeeLine's ERRNO_OTHER and ERRNO_ARGS
	}
	var engine *ql.Engine
	if err == nil {
		engine, err = ql.Open(o.settings)
	}
	if err != nil {
		fmt.Fprintf(streams.Err, "hq: %v\nTry '%s --help'.\n", err, program)
		return misused
	}
	r := &runner{options: o, console: newConsole(streams), engine: engine, session: engine.NewSession(), signals: signals}
	r.warnOfMissingSiteDirs()
	err = r.runCommand(ctx)
	if closeErr := errors.Join(r.disconnect(), r.session.Close(), engine.Close()); closeErr != nil {
		r.warn("could not clean up: " + closeErr.Error())
	}
	return r.exitCode(ctx, err, failed)
}

// warnOfMissingSiteDirs speaks up even under -S, since a cluster's statements would otherwise go to the
// embedded catalog unnoticed. Hive's launcher goes on too. The doctor has a finding of its own.
func (r *runner) warnOfMissingSiteDirs() {
	if r.help || r.version || r.command == commandCompletion || r.command == commandDoctor || conf.SiteDir.IsSet(r.engine.Settings()) {
		return
	}
	for _, name := range []string{"HIVE_CONF_DIR", "HADOOP_CONF_DIR"} {
		dir := os.Getenv(name)
		if _, err := os.Stat(dir); dir == "" || err == nil {
			continue
		}
		outcome := "no site file is read from it"
		if r.url == "" && r.setting(conf.MetastoreURIs) == "" {
			outcome += ", and tables are those of the embedded catalog"
		}
		r.warn(fmt.Sprintf("%s=%s names no directory: %s. Correct or unset it.", name, dir, outcome))
	}
}

func (r *runner) exitCode(ctx context.Context, err error, failed int) int {
	if err == nil || errors.Is(err, errQuit) {
		return exitOK
	}
	if cause, ok := errors.AsType[interruption](context.Cause(ctx)); ok {
		return exitSignal + int(cause.signal)
	}
	if errors.Is(err, errInterrupted) {
		return exitSignal + int(syscall.SIGINT)
	}
	if errors.Is(r.outErr, syscall.EPIPE) {
		return exitSignal + int(syscall.SIGPIPE)
	}
	if !errors.Is(err, errReported) {
		r.report(err, place{})
	}
	return failed
}

func (r *runner) runCommand(ctx context.Context) error {
	switch {
	case r.help:
		return r.write([]byte(usage))
	case r.version:
		return r.write([]byte(version() + "\n"))
	case r.command == commandCompletion:
		return r.write([]byte(completionScript(r.arguments[0])))
	case r.command == commandDoctor:
		return r.doctor(ctx)
	case r.command == commandCheck:
		return r.runCheck(ctx)
	case r.command == commandServe:
		return r.serve(ctx)
	}
	if r.statements != nil || r.file != nil && *r.file != "/dev/stdin" {
		r.session.OfferInput(r.In)
	}
	if err := r.initialize(ctx); err != nil {
		return err
	}
	switch {
	case r.statements != nil:
		for _, script := range r.statements {
			if err := r.runScript(ctx, "", script); err != nil {
				return err
			}
		}
		return nil
	case r.file != nil:
		return r.runFile(ctx, *r.file)
	case r.canEdit():
		return r.runShell(ctx)
	}
	return r.runInput(ctx)
}

// initialize is silent, as in Hive.
func (r *runner) initialize(ctx context.Context) error {
	r.initializing = true
	defer func() { r.initializing = false }()
	if err := r.setAll("hivevar:", r.variables); err != nil {
		return err
	}
	if r.url != "" {
		if err := r.connectAtStart(ctx); err != nil {
			return err
		}
	}
	if r.database != "" {
		if err := r.use(ctx, r.database); err != nil {
			return err
		}
	}
	for _, jars := range r.jars {
		add := "ADD JAR " + strings.Join(strings.FieldsFunc(jars, func(c rune) bool { return c == ',' || c == ':' }), " ")
		if _, err := r.execute(ctx, add, ql.Output{Warn: r.warn}); err != nil {
			return err
		}
	}
	files := r.initFiles
	if len(files) == 0 && r.url == "" && r.program != asBeeline {
		files = hivercFiles()
	}
	for _, file := range files {
		if err := r.runFile(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) setAll(namespace string, values map[string]string) error {
	for name, value := range values {
		if err := r.session.Set(namespace+name, value); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) use(ctx context.Context, database string) error {
	_, err := r.execute(ctx, "USE "+parse.QuoteName(database), ql.Output{Warn: r.warn})
	return err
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
