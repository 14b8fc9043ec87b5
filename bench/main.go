// Command bench runs suites of statements in hq and in its peers, on the same files and cores. It checks
// that their answers agree, and prints their times, peak memory and ratios. README.md has the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
)

var suites = map[string]func(*options) error{
	"tpch":       func(o *options) error { return runTPC(o, "tpch") },
	"tpcds":      func(o *options) error { return runTPC(o, "tpcds") },
	"weblog":     runWeblog,
	"idioms":     runIdioms,
	"custom":     runCustom,
	"limited":    runLimited,
	"partitions": runPartitions,
	"metastore":  runMetastore,
	"java":       runJava,
	"write":      runWrites,
	"functions":  runFunctions,
	"statements": runStatements,
	"startup":    runStartup,
	"hdfs":       runHDFS,
	"latency":    runLatency,
	"yarn":       runYarn,
}

func main() {
	err := serveIfWorker()
	if errors.Is(err, errNotWorker) {
		err = run(os.Args[1:], os.Stdout)
	}
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) error {
	o, err := parseFlags(args, slices.Sorted(maps.Keys(suites)))
	if err != nil {
		return err
	}
	if o.results, err = readResults(o.merge); err != nil {
		return err
	}
	if err := os.MkdirAll(o.cache, 0o755); err != nil {
		return err
	}
	// Written files go beside the data, on the same disk.
	if o.scratch, err = os.MkdirTemp(o.cache, "run-"); err != nil {
		return err
	}
	defer os.RemoveAll(o.scratch)
	o.out = out
	var failures []error
	for _, name := range o.suites {
		for _, o.scale = range o.scales {
			for _, o.threads = range o.threadCounts {
				failures = append(failures, suites[name](o), save(o)) // so that an interrupted run keeps what it has
			}
		}
	}
	if len(o.results) > 1 || len(o.suites) == 0 {
		fmt.Fprint(out, "\n", resultsAsMarkdown(o.results))
	}
	return errors.Join(append(failures, save(o))...)
}

// save writes the results in each form that the flags ask for.
func save(o *options) (err error) {
	for _, form := range []struct {
		path   string
		render func([]result) string
	}{{o.jsonFile, resultsAsJSON}, {o.markdownFile, resultsAsMarkdown}, {o.chartFile, resultsAsChart}} {
		if form.path != "" {
			err = errors.Join(err, os.WriteFile(form.path, []byte(form.render(o.results)), 0o644))
		}
	}
	return err
}
