package cli

import (
	"fmt"
	"runtime/debug"
	"strings"

	"hq/internal/cli/render"
)

const usage = `Usage: hq [options]                 run HiveQL from -e, -f or standard input
       hq serve                     be a HiveServer2; --add-user NAME adds a user
       hq check PATH...             list what hq would refuse in scripts
       hq check --warehouse         list the tables that hq cannot read
       hq doctor                    try the cluster's services, and say what to fix
       hq completion bash|zsh|fish  print a script that completes these options

  -e SQL                   run these statements (repeatable)
  -f FILE                  run the statements in a file
  -i FILE                  run this file first, in place of .hiverc (repeatable)
  --database NAME          start in this database
  --hiveconf KEY=VALUE     give a setting a value (repeatable)
  --hivevar KEY=VALUE      define ${KEY} (repeatable; also -d and --define)
  --config DIR             read hive-site.xml and Hadoop's files from this directory
  --auxpath JARS           add these jars of Java functions
  --outputformat FORMAT    table, vertical, csv2, tsv2, dsv, json, markdown or hive
  --showHeader=false       leave out the names of the columns
  --nullemptystring        print NULL as nothing
  --force                  go on after a statement fails
  -S, --silent             do not print OK, times and progress
  -v, --verbose            print each statement to standard error
  -H, --help               print this help
  --version                print the version

  -u jdbc:hive2://HOST:PORT/DATABASE   run the statements on a HiveServer2
  -n USER                  log in as this user
  -p [PASSWORD]            with this password, or ask for it
  -w FILE                  with the password in this file

Any option takes one dash or two. Linked as hive or beeline, hq prints what that
program prints. Example:

  hq -d n=3 -e 'SELECT explode(array(1, 2, ${n}))'
`

const shellHelp = `End a statement with ; and Enter. Tab completes, Up and Ctrl+R recall, and Ctrl+C
stops a statement. Ctrl+D or quit leaves.

  !outputformat FORMAT            table, vertical, csv2, tsv2, dsv, json, markdown or hive
  !connect URL [USER [PASSWORD]]  run the next statements on a HiveServer2
  !close                          run them in this process again
  !PROGRAM ARGUMENTS              run a program
  source FILE;                    run a script
`

// release is the version of a packaged build, which the linker sets.
var release string

func version() string {
	build := release
	if info, ok := debug.ReadBuildInfo(); ok && build == "" {
		build = info.Main.Version
	}
	if build == "" {
		build = "(devel)"
	}
	return "hq " + build + ", for HiveQL as of Hive 4.1"
}

// completionScript returns the script for a shell, or "" if it is unknown.
func completionScript(shell string) string {
	var flags []string
	for _, o := range new(options).table() {
		for _, name := range o.names {
			flags = append(flags, "--"[:min(len(name), 2)]+name)
		}
	}
	script := map[string]string{"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}[shell]
	if script == "" {
		return ""
	}
	return fmt.Sprintf(script, strings.Join(flags, " "), strings.Join(commands(), " "), strings.Join(render.Formats(), " "))
}

// Each script is given the options, the commands and the output formats.
const (
	bashCompletion = `_hq() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices=
	if [[ $before == --outputformat ]]; then
		choices='%[3]s'
	elif [[ $word == -* ]]; then
		choices='%[1]s'
	elif ((COMP_CWORD == 1)); then
		choices='%[2]s'
	fi
	COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _hq hq
`
	zshCompletion = `#compdef hq
if [[ $words[CURRENT-1] == --outputformat ]]; then
	compadd -- %[3]s
elif [[ $PREFIX == -* ]]; then
	compadd -- %[1]s
elif ((CURRENT == 2)); then
	compadd -- %[2]s
else
	_files
fi
`
	fishCompletion = `complete -c hq -n 'string match -q -- "-*" (commandline -ct)' -f -a '%[1]s'
complete -c hq -n 'test (count (commandline -opc)) = 1' -f -a '%[2]s'
complete -c hq -l outputformat -x -a '%[3]s'
`
)
