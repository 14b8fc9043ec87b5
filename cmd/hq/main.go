// Command hq runs HiveQL. It takes the flags of Hive's command line; docs/cli.md describes them.
package main

import (
	"os"

	"hq/internal/cli"
	"hq/ql/yarn"
)

func main() {
	if len(os.Args) == 2 && os.Args[1] == yarn.TaskCommand {
		os.Exit(yarn.Main())
	}
	os.Exit(cli.Main())
}
