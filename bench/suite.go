package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A suite is statements that both engines run in turn.
type suite struct {
	title string
	setup [2][]string
	cases []benchCase
}

// A benchCase is one task, as each engine spells it.
type benchCase struct {
	name      string
	sql       [2]string // DuckDB's is empty if it has no twin
	unchecked bool      // the twins do the same work, but their answers differ by definition

	// For a statement that writes: the directory that each engine fills, and a query by which DuckDB
	// reads a directory back.
	outputs  [2]string
	readBack func(directory string) string
	// prints says that the rows are printed instead: to a file in the output directory when they are
	// checked, and to the null device when timed. DuckDB's statement has printTarget for the place.
	prints bool
}

const printTarget = "{target}"

// A figure is the best that an engine did on a case.
type figure struct {
	wall, cpu time.Duration
	peak      int64
}

func (f *figure) add(r *response) {
	if f.wall == 0 {
		f.wall, f.cpu = r.Wall, r.CPU
	}
	f.wall, f.cpu, f.peak = min(f.wall, r.Wall), min(f.cpu, r.CPU), r.Peak
}

// A contest is a suite being run.
type contest struct {
	*options
	workers [2]*worker
}

func (s *suite) run(o *options) error {
	if len(o.only) > 0 {
		s.cases = slices.DeleteFunc(s.cases, func(c benchCase) bool { return !slices.Contains(o.only, c.name) })
	}
	if len(s.cases) == 0 {
		return fmt.Errorf("%s: no case is called %s", s.title, strings.Join(o.only, " or "))
	}
	c := contest{options: o}
	for e, name := range []string{"hq", "DuckDB"} {
		w, err := startWorker(name, o)
		if err != nil {
			return err
		}
		defer w.close()
		if err := w.exec(s.setup[e]...); err != nil {
			return err
		}
		c.workers[e] = w
	}
	if o.profile != "" {
		if _, err := c.workers[hq].do(request{Profile: o.profile}); err != nil {
			return err
		}
	}
	report := newReport(o, s.title)
	for _, task := range s.cases {
		if o.alone {
			task.sql[duck] = ""
		}
		note, err := c.check(&task)
		var figures [2]figure
		if err == nil && !o.checkOnly {
			figures, err = c.time(&task)
		}
		report.add(task.name, figures, note, err)
	}
	return report.finish()
}

// once runs a case in one engine.
func (c *contest) once(task *benchCase, e int, r request) (*response, error) {
	r.SQL, r.Timeout = task.sql[e], c.timeout
	if directory := task.outputs[e]; directory != "" {
		if err := errors.Join(os.RemoveAll(directory), os.MkdirAll(directory, 0o755)); err != nil {
			return nil, err
		}
	}
	if task.prints {
		if r.PrintTo = os.DevNull; r.Collect {
			r.PrintTo = filepath.Join(task.outputs[e], "rows")
		}
		r.SQL = strings.Replace(r.SQL, printTarget, duckString(r.PrintTo), 1)
	}
	return c.workers[e].do(r)
}

// check runs a case in both engines, which also warms them, and compares their answers.
func (c *contest) check(task *benchCase) (note string, err error) {
	var answers [2]*answer
	for e := range answers {
		if task.sql[e] == "" {
			return "no twin", nil
		}
		reply, err := c.once(task, e, request{Collect: true})
		if err == nil && task.readBack != nil {
			reply, err = c.workers[duck].do(request{SQL: task.readBack(task.outputs[e]), Collect: true})
		}
		if err != nil {
			return "", err
		}
		answers[e] = &reply.Answer
	}
	switch {
	case task.unchecked:
		return "not compared", nil
	case task.readBack != nil:
		ours, theirs := directorySize(task.outputs[hq]), directorySize(task.outputs[duck])
		note = fmt.Sprintf("agree; hq wrote %.1f MB, %.2f times DuckDB's", float64(ours)/1e6, float64(ours)/float64(theirs))
		return note, agree("", answers[hq], answers[duck])
	}
	return fmt.Sprintf("agree, %d rows", len(answers[hq].Rows)), agree(task.sql[duck], answers[hq], answers[duck])
}

func (c *contest) time(task *benchCase) (figures [2]figure, err error) {
	for run := range c.runs {
		for e := range figures {
			if task.sql[e] == "" {
				continue
			}
			reply, err := c.once(task, e, request{ResetPeak: run == 0})
			if err != nil {
				return figures, err
			}
			figures[e].add(reply)
		}
	}
	return figures, nil
}

func directorySize(directory string) (size int64) {
	_ = filepath.WalkDir(directory, func(_ string, entry fs.DirEntry, err error) error { // it has just been read back
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size
}

// A report prints a line for each case as it ends.
type report struct {
	*options
	title         string
	cases, failed int
	totals        [2]time.Duration
	logRatios     []float64
}

const lineFormat = "%-24s %9s %9s %7s %9s %10s %7s %9s  %s\n"

func newReport(o *options, title string) *report {
	fmt.Fprintf(o.out, "\n%s, %d threads\n", title, o.threads)
	if !o.checkOnly {
		fmt.Fprintf(o.out, lineFormat, "", "hq ms", "DuckDB ms", "speed", "hq CPU", "DuckDB CPU", "hq MB", "DuckDB MB", "answers")
	}
	return &report{options: o, title: title}
}

func (r *report) add(name string, figures [2]figure, note string, err error) {
	r.cases++
	if err != nil {
		r.failed++
		note = "FAILED: " + err.Error()
	}
	if err != nil || r.checkOnly {
		fmt.Fprintf(r.out, "%-24s %s\n", name, note)
		return
	}
	ours, theirs, speed := figures[hq], figures[duck], "-"
	if theirs.wall > 0 {
		ratio := float64(theirs.wall) / float64(ours.wall)
		speed, r.logRatios = fmt.Sprintf("%.2fx", ratio), append(r.logRatios, math.Log(ratio))
		r.totals[hq] += ours.wall
		r.totals[duck] += theirs.wall
	}
	fmt.Fprintf(r.out, lineFormat, name, millis(ours.wall), millis(theirs.wall), speed,
		millis(ours.cpu), millis(theirs.cpu), inUnits(float64(ours.peak)/1e6, 0), inUnits(float64(theirs.peak)/1e6, 0), note)
}

func millis(d time.Duration) string { return inUnits(d.Seconds()*1e3, 1) }

func inUnits(x float64, digits int) string {
	if x == 0 {
		return "-"
	}
	return fmt.Sprintf("%.*f", digits, x)
}

func (r *report) finish() error {
	fmt.Fprintf(r.out, "%d of %d pass", r.cases-r.failed, r.cases)
	if n := len(r.logRatios); n > 1 {
		sum := 0.0
		for _, x := range r.logRatios {
			sum += x
		}
		fmt.Fprintf(r.out, "; hq %s ms and DuckDB %s ms in all; geometric mean speed %.2fx",
			millis(r.totals[hq]), millis(r.totals[duck]), math.Exp(sum/float64(n)))
	}
	fmt.Fprintln(r.out)
	if r.failed > 0 {
		return fmt.Errorf("%s: %d of %d cases failed", r.title, r.failed, r.cases)
	}
	return nil
}
