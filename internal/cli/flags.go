package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hq/internal/conf"
)

// The programs that hq stands in for when it is called by their names.
const (
	asHQ      = "hq"
	asHive    = "hive"
	asBeeline = "beeline"
)

// The commands, each of which is a first argument.
const (
	commandCheck      = "check"
	commandCompletion = "completion"
	commandDoctor     = "doctor"
	commandServe      = "serve"
)

func commands() []string {
	return []string{commandCheck, commandCompletion, commandDoctor, commandServe}
}

// options is the command line.
type options struct {
	program, command string
	arguments        []string // that belong to no option

	statements []string // nil without -e
	file       *string
	initFiles  []string
	jars       []string
	database   string
	settings   map[string]string
	variables  map[string]string

	url, user    string
	password     *string
	passwordFile string
	askPassword  bool

	display
	help, version bool
	warehouse     bool
	addUser       string
}

// An option is one flag under all its names. Those of one letter mind their case; as in Beeline, others do not.
type option struct {
	names []string
	value valueKind
	set   func(value string) error
}

type valueKind uint8

const (
	switchValue   valueKind = iota // "true", unless it follows an =
	requiredValue                  // after an =, or the next argument
)

func valued(set func(string) error, names ...string) option { return option{names, requiredValue, set} }

func switched(target *bool, names ...string) option {
	return option{names, switchValue, func(value string) (err error) {
		*target, err = parseBool(value)
		return err
	}}
}

func parseBool(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "true", "1", "on", "yes":
		return true, nil
	case "false", "0", "off", "no":
		return false, nil
	}
	return false, errors.New("expected true or false")
}

func findOption(table []option, name string) (option, bool) {
	at := slices.IndexFunc(table, func(o option) bool {
		return slices.ContainsFunc(o.names, func(known string) bool { return known == name || len(name) > 1 && strings.EqualFold(known, name) })
	})
	if at < 0 {
		return option{}, false
	}
	return table[at], true
}

func isOption(table []option, argument string) bool {
	flag, _, _ := strings.Cut(argument, "=")
	_, known := findOption(table, strings.TrimLeft(flag, "-"))
	return known && strings.HasPrefix(flag, "-")
}

func (o *options) table() []option {
	return append(o.display.table(o.settings),
		valued(appending(&o.statements), "e"),
		valued(once(&o.file), "f"),
		valued(appending(&o.initFiles), "i"),
		valued(storing(&o.database), "database"),
		valued(assignment(o.settings), "hiveconf"),
		valued(assignment(o.variables), "hivevar", "define"),
		valued(o.setD, "d"),
		valued(o.setService, "service"),
		valued(func(dir string) error { o.settings[conf.SiteDir.Name()] = dir; return nil }, "config"),
		valued(appending(&o.jars), "auxpath"),
		valued(storing(&o.url), "u"),
		valued(storing(&o.user), "n"),
		valued(once(&o.password), "p"),
		valued(storing(&o.passwordFile), "w", "password-file"),
		valued(storing(&o.addUser), "add-user"),
		switched(&o.warehouse, "warehouse"),
		switched(&o.help, "help", "H", "h"),
		switched(&o.version, "version"),
		switched(new(bool), "skiphadoopversion", "skiphbasecp"), // these shorten the start of a JVM
	)
}

func parseFlags(program string, args []string) (*options, error) {
	o := &options{program: program, settings: map[string]string{}, variables: map[string]string{}}
	if program == asHQ && len(args) > 0 && slices.Contains(commands(), args[0]) {
		o.command, args = args[0], args[1:]
	}
	o.help = slices.Equal(args, []string{"help"}) && o.command == ""
	for table := o.table(); len(args) > 0; {
		used, err := o.parseOne(table, args)
		if err != nil {
			return o, err
		}
		args = args[used:]
	}
	if o.program == asBeeline {
		o.takeBeelineArguments()
	}
	return o, cmp.Or(o.check(), o.checkSiteDirs())
}

// checkSiteDirs keeps a misspelt directory from sending a cluster's statements to the embedded catalog.
func (o *options) checkSiteDirs() error {
	for _, dir := range filepath.SplitList(o.settings[conf.SiteDir.Name()]) {
		if _, err := os.Stat(filepath.Clean(dir)); err != nil {
			return fmt.Errorf("cannot read the cluster's configuration: %w", err)
		}
	}
	return nil
}

// parseOne returns how many arguments it has used.
func (o *options) parseOne(table []option, args []string) (used int, err error) {
	switch {
	case args[0] == "--":
		o.arguments = append(o.arguments, args[1:]...)
		return len(args), nil
	case !strings.HasPrefix(args[0], "-"):
		o.arguments = append(o.arguments, args[0])
		return 1, nil
	case args[0] == "-p" && (len(args) == 1 || isOption(table, args[1])):
		o.askPassword = true
		return 1, nil
	}
	flag, value, hasValue := strings.Cut(args[0], "=")
	if o.program != asHQ && len(flag) > 2 && strings.ContainsRune("efidunp", rune(flag[1])) && !isOption(table, flag) {
		flag, value, hasValue = flag[:2], args[0][2:], true // Commons CLI takes -e"SELECT 1"
	}
	found, ok := findOption(table, strings.TrimPrefix(flag[1:], "-"))
	switch used = 1; {
	case !ok:
		return 0, fmt.Errorf("the option %s is not supported", flag)
	case hasValue:
	case found.value == switchValue:
		value = "true"
	case len(args) == 1:
		return 0, fmt.Errorf("%s needs a value", flag)
	default:
		value, used = args[1], 2
	}
	if err := found.set(value); err != nil {
		return 0, fmt.Errorf("%s: %w", flag, err)
	}
	return used, nil
}

// takeBeelineArguments reads those that follow no option: more statements, or a URL, a user and a password.
func (o *options) takeBeelineArguments() {
	rest := o.arguments
	if o.statements != nil {
		o.statements, rest = append(o.statements, rest...), nil
	}
	if len(rest) > 0 && o.url == "" && strings.HasPrefix(rest[0], "jdbc:") {
		o.url, rest = rest[0], rest[1:]
	}
	if len(rest) > 0 && o.url != "" && o.user == "" {
		if o.user, rest = rest[0], rest[1:]; len(rest) > 0 && o.password == nil {
			o.password, rest = &rest[0], rest[1:]
		}
	}
	o.arguments = rest
}

func (o *options) check() error {
	runs := o.statements != nil || o.file != nil || o.url != ""
	switch {
	case o.help, o.version:
	case o.command != "" && runs:
		return fmt.Errorf("%s takes none of -e, -f and -u", o.command)
	case o.statements != nil && o.file != nil:
		return errors.New("-e and -f cannot be given together")
	case o.warehouse && o.command != commandCheck:
		return errors.New("--warehouse is for hq check")
	case o.addUser != "" && o.command != commandServe:
		return errors.New("--add-user is for hq serve")
	case o.command == commandServe && (o.initFiles != nil || o.jars != nil || o.database != "" || len(o.variables) > 0):
		return errors.New("serve takes only --hiveconf, --config and --add-user")
	case o.command == commandCheck:
		if len(o.arguments) == 0 && !o.warehouse {
			return errors.New("check needs files or directories of scripts, or --warehouse")
		}
	case o.command == commandCompletion:
		if len(o.arguments) != 1 || completionScript(o.arguments[0]) == "" {
			return errors.New("completion needs one of bash, zsh and fish")
		}
	case len(o.arguments) > 0:
		return fmt.Errorf("unexpected argument %q: give statements with -e, or a file with -f", o.arguments[0])
	}
	return nil
}

// setD takes -d, which defines a variable in Hive's CLI and names a driver in Beeline.
func (o *options) setD(value string) error {
	if value == "org.apache.hive.jdbc.HiveDriver" {
		return nil
	}
	return assignment(o.variables)(value)
}

func (o *options) setService(name string) error {
	switch name {
	case "cli":
	case asBeeline:
		o.program = asBeeline
	case "hiveserver2":
		o.command = commandServe
	case "help":
		o.help = true
	case "version":
		o.version = true
	default:
		return fmt.Errorf("%s is not supported; hq has cli, beeline and hiveserver2", name)
	}
	return nil
}

func storing(target *string) func(string) error {
	return func(value string) error {
		*target = value
		return nil
	}
}

func appending(list *[]string) func(string) error {
	return func(value string) error {
		*list = append(*list, value)
		return nil
	}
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
