// Command bench runs suites of statements in hq and in DuckDB, on the same files and cores. It checks
// that their answers agree, and prints their times, peak memory and ratios. README.md has the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// options are the command's flags.
type options struct {
	scale     float64
	seed      uint
	formats   []string
	only      []string // the names of the cases to run; empty for all
	runs      int
	threads   int
	checkOnly bool
	alone     bool
	timeout   time.Duration
	cache     string
	profile   string
	settings  map[string]string
	hqCLI     string
	duckdbCLI string

	out     io.Writer
	scratch string // removed at the end
}

var suites = map[string]func(*options) error{
	"tpch":       func(o *options) error { return runTPC(o, "tpch") },
	"tpcds":      func(o *options) error { return runTPC(o, "tpcds") },
	"weblog":     runWeblog,
	"partitions": runPartitions,
	"metastore":  runMetastore,
	"write":      runWrites,
	"functions":  runFunctions,
	"startup":    runStartup,
	"hdfs":       runHDFS,
	"latency":    runLatency,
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
	o, names, err := parseFlags(args)
	if err != nil {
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
	for _, name := range names {
		failures = append(failures, suites[name](o))
	}
	return errors.Join(failures...)
}

func parseFlags(args []string) (*options, []string, error) {
	o := &options{settings: map[string]string{}}
	names := strings.Join(slices.Sorted(maps.Keys(suites)), ", ")
	cache, _ := os.UserCacheDir()
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.Usage = func() {
		fmt.Fprintf(flags.Output(), "usage: bench [flags] SUITE...\nsuites: %s\n", names)
		flags.PrintDefaults()
	}
	flags.Float64Var(&o.scale, "scale", 1, "the TPC scale factor; below 1 it also shrinks the other suites")
	flags.UintVar(&o.seed, "seed", 1, "chooses the data and the parameters of weblog")
	formats := flags.String("formats", "parquet", "for tpch, tpcds and weblog, a `list` of text, parquet, orc, sequencefile, rcfile, avro, json and csv")
	only := flags.String("only", "", "a `list` of the cases to run, such as 1,6 or split,explode")
	flags.IntVar(&o.runs, "runs", 5, "timed runs of each case, of which the fastest counts")
	flags.IntVar(&o.threads, "threads", runtime.GOMAXPROCS(0), "threads of each engine")
	flags.BoolVar(&o.checkOnly, "check", false, "compare the answers, and time nothing")
	flags.BoolVar(&o.alone, "alone", false, "run hq without DuckDB, as for a profile; not for startup")
	flags.DurationVar(&o.timeout, "timeout", 5*time.Minute, "the longest that one run of a case may take")
	flags.StringVar(&o.cache, "cache", filepath.Join(cache, "hq-bench"), "the `directory` that keeps generated data")
	flags.StringVar(&o.profile, "profile", "", "write a CPU profile of hq's last suite, without its set-up, to this `file`")
	flags.StringVar(&o.hqCLI, "hq", "hq", "for startup, hq's `program`")
	flags.StringVar(&o.duckdbCLI, "duckdb", "duckdb", "for startup, DuckDB's `program`")
	flags.Func("set", "a setting of hq, as `name=value`; may be repeated", func(text string) error {
		name, value, _ := strings.Cut(text, "=")
		o.settings[name] = value
		return nil
	})
	if err := flags.Parse(args); err != nil {
		return nil, nil, err
	}
	o.formats, o.only = splitList(*formats), splitList(*only)
	for _, format := range o.formats {
		if _, known := fileFormats[format]; !known {
			return nil, nil, fmt.Errorf("there is no format %q", format)
		}
	}
	if flags.NArg() == 0 || slices.ContainsFunc(flags.Args(), func(name string) bool { return suites[name] == nil }) {
		return nil, nil, fmt.Errorf("after the flags, name one or more of the suites %s", names)
	}
	if o.scale <= 0 || o.runs < 1 || o.threads < 1 {
		return nil, nil, errors.New("-scale, -runs and -threads must be positive")
	}
	var err error
	o.cache, err = filepath.Abs(o.cache)
	return o, flags.Args(), err
}
