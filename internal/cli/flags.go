package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
)

const usage = `Usage: hq [options]
       hq doctor [--hiveconf KEY=VALUE]

Runs HiveQL from -e, from -f, or else from standard input. hq doctor shows the
cluster's configuration, tries each service, and says what to fix.

  -e SQL                   run these statements
  -f FILE                  run the statements in a file
  -i FILE                  run this file first, in place of .hiverc (repeatable)
  --database NAME          start in this database
  --hiveconf KEY=VALUE     give a setting a value (repeatable)
  --hivevar KEY=VALUE      define ${KEY} (repeatable; also -d and --define)
  -S, --silent             do not print OK and times
  -v, --verbose            print each statement to standard error
  -H, --help               print this help
  --version                print the version

Any option takes one dash or two. Example:

  hq -d n=3 -e 'SELECT explode(array(1, 2, ${n}))'
`

// options is the command line.
type options struct {
	statements, file *string // nil when absent
	initFiles        []string
	database         string
	settings         map[string]string
	variables        map[string]string
	silent, verbose  bool
	help, version    bool
	doctor           bool
}

func parseFlags(args []string) (*options, error) {
	o := &options{settings: map[string]string{}, variables: map[string]string{}}
	if o.doctor = len(args) > 0 && args[0] == "doctor"; o.doctor {
		args = args[1:]
	}
	flags := flag.NewFlagSet("hq", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Usage = func() {}
	flags.Func("e", "", once(&o.statements))
	flags.Func("f", "", once(&o.file))
	flags.Func("i", "", func(file string) error {
		o.initFiles = append(o.initFiles, file)
		return nil
	})
	flags.StringVar(&o.database, "database", "", "")
	flags.Func("hiveconf", "", assignment(o.settings))
	for _, name := range []string{"hivevar", "d", "define"} {
		flags.Func(name, "", assignment(o.variables))
	}
	for name, value := range map[string]*bool{
		"S": &o.silent, "silent": &o.silent, "v": &o.verbose, "verbose": &o.verbose,
		"H": &o.help, "h": &o.help, "help": &o.help, "version": &o.version,
	} {
		flags.BoolVar(value, name, false, "")
	}
	switch err := flags.Parse(args); {
	case err != nil:
		return nil, err
	case flags.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q: give statements with -e, or a file with -f", flags.Arg(0))
	case o.doctor && (o.statements != nil || o.file != nil):
		return nil, errors.New("doctor runs no statements")
	case o.statements != nil && o.file != nil:
		return nil, errors.New("-e and -f cannot be given together")
	}
	return o, nil
}

func once(target **string) func(string) error {
	return func(value string) error {
		if *target != nil {
			return errors.New("it can be given only once")
		}
		*target = &value
		return nil
	}
}

func assignment(values map[string]string) func(string) error {
	return func(pair string) error {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return errors.New("expected KEY=VALUE")
		}
		values[key] = value
		return nil
	}
}

func version() string {
	build := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		build = info.Main.Version
	}
	return "hq " + build + ", for HiveQL as of Hive 4.1"
}
