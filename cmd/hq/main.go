// Command hq runs HiveQL. It takes the flags of Hive's command line; docs/cli.md describes them.
package main

import (
	"os"

	"hq/internal/cli"
)

func main() { os.Exit(cli.Main()) }
