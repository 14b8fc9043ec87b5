package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"hq/internal/vfs"
)

// runYarn runs TPC-H as jobs on the YARN of .ci/cluster. With -check it compares every answer with
// DuckDB's. Otherwise it runs three queries once in hq and once in Hive on MapReduce.
func runYarn(o *options) error {
	if os.Getenv("HQ_TEST_YARN") == "" || os.Getenv("HQ_TEST_KEYTAB") != "" {
		return errors.New(`this suite needs a YARN without Kerberos: run eval "$(.ci/cluster up yarn)" first`)
	}
	binary, err := exec.LookPath(o.hqCLI)
	if err != nil {
		return err
	}
	d, queries, err := loadTPC(o, "tpch")
	for i := 0; i < len(o.formats) && err == nil; i++ {
		s := suite{name: "yarn", script: *queries}
		if err := d.prepare(o, &s, o.formats[i]); err != nil {
			return err
		}
		s.declarations[hq] = nil
		if s.setup[hq], err = declareOnHDFS(o, d, s.format); err != nil {
			return err
		}
		if o.checkOnly {
			s.setup[hq] = append(s.setup[hq], "SET hq.engine=yarn", "SET hq.yarn.binary="+binary)
			err = s.run(o)
		} else {
			err = compareWithHive(o, &s, binary)
		}
	}
	return err
}

// declareOnHDFS copies the tables to the cluster, and returns the statements that declare them.
func declareOnHDFS(o *options, d *dataset, format string) (setup []string, err error) {
	local, err := d.files(o, format)
	if err != nil {
		return nil, err
	}
	err = onHDFS(o, func(r *remote) error {
		dir, err := r.prepared(d.name+"-"+format, func(ctx context.Context, dir string) error { return vfs.Copy(ctx, r.files, vfs.FromPath(local), dir) })
		for _, t := range d.tables {
			setup = append(setup, t.declareInHQ(format, dir+"/"+t.name)...)
		}
		return err
	})
	return setup, err
}

// A jobRun is what one query cost on the cluster.
type jobRun struct {
	answer
	jobs      int
	wall, cpu time.Duration
	// Of hq alone.
	ownCPU   time.Duration // that its processes took, which cpu includes
	shuffled int
}

func compareWithHive(o *options, s *suite, binary string) error {
	names := o.only
	if len(names) == 0 {
		names = []string{"1", "3", "18"}
	}
	cases := slices.DeleteFunc(slices.Clone(s.cases), func(c benchCase) bool { return !slices.Contains(names, c.name) })
	theirs := make([]jobRun, len(cases))
	if !o.alone {
		var err error
		if theirs, err = runInHive(o, s.setup[hq], cases); err != nil {
			return err
		}
	}
	const line = "%-6s %7s %9s %8s %8s %10s %8s %11s %7s %8s  %s\n"
	fmt.Fprintf(o.out, "\nTPC-H on YARN at scale %g, %s; seconds\n"+line, o.scale, s.format, "", "hq jobs", "Hive jobs", "hq CPU", "of it hq", "Hive CPU", "share", "shuffled MB", "hq wall", "Hive wall", "answers")
	var failures []error
	for i, c := range cases {
		ours, err := runAsJobs(o, binary, s.setup[hq], c.sql[hq])
		if err != nil {
			return err
		}
		verdict, share := "not compared", "-"
		if hive := &theirs[i]; !o.alone {
			verdict, share = "agree", fmt.Sprintf("%.3f", ours.cpu.Seconds()/hive.cpu.Seconds())
			if err := agree("", &ours.answer, &hive.answer); err != nil {
				verdict, failures = "DIFFER", append(failures, fmt.Errorf("query %s, with Hive in DuckDB's place: %w", c.name, err))
			}
		}
		seconds := func(d time.Duration) string { return inUnits(d.Seconds(), 1) }
		fmt.Fprintf(o.out, line, c.name, strconv.Itoa(ours.jobs), strconv.Itoa(theirs[i].jobs), seconds(ours.cpu), seconds(ours.ownCPU), seconds(theirs[i].cpu),
			share, inUnits(float64(ours.shuffled)/1e6, 1), seconds(ours.wall), seconds(theirs[i].wall), verdict)
	}
	return errors.Join(failures...)
}

// output runs a program, and returns its two streams.
func output(cmd *exec.Cmd) (stdout, stderr string, err error) {
	var out, log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &log
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd.Path, err, log.Bytes()[max(0, log.Len()-6000):])
	}
	return out.String(), log.String(), err
}

// runAsJobs adds the CPU time that hq's processes report to Hadoop's count of the JVMs. Hadoop samples
// a JVM's children too, so some is counted twice.
func runAsJobs(o *options, binary string, setup []string, query string) (run jobRun, err error) {
	catalog, err := os.MkdirTemp(o.scratch, "")
	if err != nil {
		return run, err
	}
	args := []string{"--hiveconf", "hq.engine=yarn", "--hiveconf", "hive.metastore.warehouse.dir=file:" + catalog, "--hiveconf", "hive.log.dir=" + catalog}
	for name, value := range o.settings {
		args = append(args, "--hiveconf", name+"="+value)
	}
	start := time.Now()
	rows, log, err := output(exec.Command(binary, append(args, "-e", strings.Join(setup, ";")+";"+query)...))
	total := func(pattern string) (sum int) {
		for _, found := range regexp.MustCompile(pattern).FindAllStringSubmatch(log, -1) {
			n, _ := strconv.Atoi(found[1])
			sum += n
		}
		return sum
	}
	run = jobRun{
		answer: parseRows(rows), wall: time.Since(start), jobs: total(`Total jobs = (\d+)`), shuffled: total(`bytes shuffled=(\d+)`),
		ownCPU: time.Duration(total(`CPU milliseconds=(\d+)`)) * time.Millisecond,
	}
	run.cpu = run.ownCPU + time.Duration(1000*total(`Spent: (\d+) seconds`)+total(`seconds (\d+) msec`))*time.Millisecond
	if err == nil && strings.Count(log, "Cumulative CPU") != run.jobs {
		err = errors.New("Hadoop did not give the CPU time of every job")
	}
	return run, err
}

// runInHive leaves Hive its defaults, and gives its tasks containers of the same size as hq's.
func runInHive(o *options, setup []string, cases []benchCase) (runs []jobRun, err error) {
	jars, _, err := output(exec.Command("../conformance/hive/hive", "--jars"))
	if err != nil {
		return nil, err
	}
	jars, hadoop := strings.TrimSpace(jars), os.Getenv("HADOOP_HOME")
	first, _ := filepath.Glob(jars + "/hive-exec-*") // it holds patched copies of classes from other jars
	options := []string{"-Duser.timezone=UTC"}
	for _, name := range strings.Fields("io lang lang.reflect net nio text time util util.concurrent util.concurrent.atomic util.regex") {
		options = append(options, "--add-opens=java.base/java."+name+"=ALL-UNNAMED")
	}
	source, err := filepath.Abs("yarn/HiveOnYarn.java")
	if err != nil {
		return nil, err
	}
	args := append(slices.Clone(options), "-Xmx3g", "-Djava.io.tmpdir="+o.scratch,
		"-cp", strings.Join(append(first, hadoop+"/etc/hadoop", jars+"/*", hadoop+"/share/*"), ":"), source,
		"hive.execution.engine=mr", "hive.exec.submit.local.task.via.child=false", "hive.metastore.warehouse.dir=/bench/hive",
		"javax.jdo.option.ConnectionURL=jdbc:derby:memory:metastore;create=true", "datanucleus.schema.autoCreateAll=true",
		"hive.metastore.schema.verification=false", "hive.metastore.try.direct.sql=false", "hive.query.results.cache.enabled=false")
	for _, phase := range []string{"map", "reduce"} {
		args = append(args, "mapreduce."+phase+".memory.mb=2048", "mapreduce."+phase+".java.opts=-Xmx1600m "+strings.Join(options, " "))
	}
	statements := slices.Clone(setup)
	for _, c := range cases {
		statements = append(statements, c.sql[hq])
	}
	cmd := exec.Command("java", args...)
	cmd.Dir, cmd.Stdin = o.scratch, strings.NewReader(strings.Join(statements, "\x00"))
	printed, _, err := output(cmd)
	for err == nil && printed != "" {
		rows, rest, _ := strings.Cut(printed, "\x00")
		figures, rest, _ := strings.Cut(rest, "\n")
		run := jobRun{answer: parseRows(rows)}
		_, err = fmt.Sscan(figures, &run.wall, &run.cpu, &run.jobs)
		run.wall, run.cpu = run.wall*time.Millisecond, run.cpu*time.Millisecond
		runs, printed = append(runs, run), rest
	}
	if err != nil {
		return nil, err
	}
	return runs[len(setup):], nil
}

// parseRows reads rows as Hive's command line prints them.
func parseRows(printed string) (a answer) {
	for line := range strings.Lines(printed) {
		var row []cell
		for text := range strings.SplitSeq(strings.TrimSuffix(line, "\n"), "\t") {
			value := cell{Kind: textCell, Text: text}
			if _, isNumber := new(big.Rat).SetString(text); isNumber {
				_, fraction, _ := strings.Cut(text, ".")
				value.Kind, value.Scale = exactCell, len(fraction)
			}
			row = append(row, value)
		}
		a.Rows = append(a.Rows, row)
	}
	return a
}
