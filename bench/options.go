package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// options are the command's flags, and the state of its run.
type options struct {
	suites       []string
	scales       []float64
	threadCounts []int
	formats      []string
	peers        []int
	only         []string // the names of the cases to run; empty for all
	seed         uint
	runs         int
	checkOnly    bool
	alone        bool
	discard      bool
	timeout      time.Duration
	cache        string
	profile      string
	settings     map[string]string
	limit        string

	queries, tables                   string
	hqCLI, duckdbCLI, hiveCLI, python string
	merge                             []string
	jsonFile, markdownFile, chartFile string

	scale   float64 // of the suite that is running
	threads int
	out     io.Writer
	scratch string // removed at the end
	results []result
}

// engines returns hq and then the peers.
func (o *options) engines() []int { return append([]int{hq}, o.peers...) }

func parseFlags(args, suiteNames []string) (*options, error) {
	o := &options{settings: map[string]string{}}
	cache, _ := os.UserCacheDir()
	formatNames := slices.Sorted(maps.Keys(fileFormats))
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.Usage = func() {
		fmt.Fprintf(flags.Output(), "usage: bench [flags] SUITE...\nsuites: %s\n", strings.Join(suiteNames, ", "))
		flags.PrintDefaults()
	}
	scales := flags.String("scale", "1", "a `list` of scale factors; one below 1 also shrinks the suites that have a fixed size")
	threads := flags.String("threads", strconv.Itoa(runtime.GOMAXPROCS(0)), "a `list` of the numbers of threads that each engine gets")
	formats := flags.String("formats", baseFormat, "a `list` of "+strings.Join(formatNames, ", "))
	peers := flags.String("peers", "duckdb", "a `list` of duckdb, clickhouse, datafusion, polars, spark and hive; or \"installed\", for all but Hive that Python has")
	only := flags.String("only", "", "a `list` of the cases to run, such as 1,6 or split,explode")
	merge := flags.String("merge", "", "a `list` of files from -json, whose results come before those of this run")
	flags.UintVar(&o.seed, "seed", 1, "chooses the data and the parameters of weblog")
	flags.IntVar(&o.runs, "runs", 5, "the most timed runs of each case, of which the fastest counts")
	flags.BoolVar(&o.checkOnly, "check", false, "compare the answers, and time nothing")
	flags.BoolVar(&o.alone, "alone", false, "run hq without peers, as for a profile; not for startup")
	flags.BoolVar(&o.discard, "discard", false, "remove the files of each format after its run, but for Snappy Parquet")
	flags.DurationVar(&o.timeout, "timeout", 5*time.Minute, "the longest that one run of a case may take")
	flags.StringVar(&o.cache, "cache", filepath.Join(cache, "hq-bench"), "the `directory` that keeps generated data")
	flags.StringVar(&o.profile, "profile", "", "write a CPU profile of hq's last suite, without its set-up, to this `file`")
	flags.StringVar(&o.limit, "limit", "512MB", "for limited, the `size` of "+memoryLimit)
	flags.StringVar(&o.queries, "queries", "", "for custom, the `file` of queries")
	flags.StringVar(&o.tables, "tables", "", "for custom, a `directory` with a directory of Parquet files for each table")
	flags.StringVar(&o.jsonFile, "json", "", "write every figure to this `file`")
	flags.StringVar(&o.markdownFile, "markdown", "", "write tables that sum up the results to this `file`")
	flags.StringVar(&o.chartFile, "chart", "", "draw the results in this SVG `file`")
	flags.StringVar(&o.hqCLI, "hq", "hq", "for the suites that start it, hq's `program`")
	flags.StringVar(&o.duckdbCLI, "duckdb", "duckdb", "for startup, DuckDB's `program`")
	flags.StringVar(&o.hiveCLI, "hive", "../conformance/hive/hive", "the `program` that launches Hive")
	flags.StringVar(&o.python, "python", "python3", "the `program` that has pyarrow and the peers' modules")
	flags.Func("set", "a setting of hq, as `name=value`; may be repeated", func(text string) error {
		name, value, _ := strings.Cut(text, "=")
		o.settings[name] = value
		return nil
	})
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	o.suites, o.formats, o.only, o.merge = flags.Args(), splitList(*formats), splitList(*only), strings.FieldsFunc(*merge, func(r rune) bool { return r == ',' })
	if len(o.suites)+len(o.merge) == 0 || !allAmong(o.suites, suiteNames) {
		return nil, fmt.Errorf("after the flags, name one or more of the suites %s", strings.Join(suiteNames, ", "))
	}
	if len(o.formats) == 0 || !allAmong(o.formats, formatNames) {
		return nil, fmt.Errorf("the formats are %s", strings.Join(formatNames, ", "))
	}
	o.scales = positives(*scales, func(text string) (float64, error) { return strconv.ParseFloat(text, 64) })
	o.threadCounts = positives(*threads, strconv.Atoi)
	if o.scales == nil || o.threadCounts == nil || o.runs < 1 || o.timeout <= 0 {
		return nil, errors.New("-scale, -threads, -runs and -timeout must be positive")
	}
	var err error
	o.cache, err = filepath.Abs(o.cache)
	return o, errors.Join(err, o.choosePeers(*peers))
}

func allAmong(names, known []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(known, name) })
}

// positives returns nil unless a list holds only numbers above zero.
func positives[T int | float64](list string, parse func(string) (T, error)) (numbers []T) {
	for _, text := range splitList(list) {
		number, err := parse(text)
		if err != nil || !(number > 0) {
			return nil
		}
		numbers = append(numbers, number)
	}
	return numbers
}

func (o *options) choosePeers(list string) (err error) {
	switch {
	case o.alone:
		return nil
	case list == "installed":
		o.peers = slices.DeleteFunc([]int{duck, clickHouse, dataFusion, polars, spark}, func(e int) bool { return !o.installed(e) })
		return nil
	}
	o.peers, err = enginesNamed(splitList(list))
	for _, e := range o.peers {
		if kind := engineKinds[e]; e == hq {
			return errors.New("hq is not its own peer")
		} else if !o.installed(e) {
			return fmt.Errorf("%s needs the modules %s and pyarrow in %s; -python names another Python", kind.name, kind.module, o.python)
		}
	}
	return err
}

func (o *options) installed(e int) bool {
	const probe = "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))"
	return engineKinds[e].module == "" || exec.Command(o.python, "-c", probe, engineKinds[e].module, "pyarrow").Run() == nil
}
