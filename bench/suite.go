package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A suite is statements that the engines run in turn.
type suite struct {
	name, format string
	script
	declarations [engineCount][]request // declare the tables, before the script's set-up
	untimed      []int                  // engines that only check the answers
}

// A benchCase is one task, as each engine spells it.
type benchCase struct {
	name      string
	sql       [engineCount]string // empty for an engine that has no twin
	unchecked bool                // the twins do the same work, but their answers differ by definition
	// If every is not zero, hq's answer is its first row and each that many rows later, and the twin gives only those.
	every int

	// For a statement that writes: the directory that each engine fills, and a query by which DuckDB
	// reads a directory back.
	outputs  [engineCount]string
	readBack func(directory string) string
	// prints says that the rows are printed instead: to a file in the output directory when they are
	// checked, and to the null device when timed. DuckDB's statement has printTarget for the place.
	prints bool
}

const (
	printTarget = "{target}"
	// longRun is a time beside which warming up and noise are small, so that one run of it will do.
	longRun = 2 * time.Second
)

// A contest is a suite being run.
type contest struct {
	*options
	*suite
	engines []int // hq first
	workers [engineCount]*worker
}

func (s *suite) run(o *options) error {
	cases := slices.DeleteFunc(slices.Clone(s.cases), func(c benchCase) bool { return len(o.only) > 0 && !slices.Contains(o.only, c.name) })
	if len(cases) == 0 {
		return fmt.Errorf("%s: no case is called %s", s.name, strings.Join(o.only, " or "))
	}
	c := contest{options: o, suite: s}
	for _, e := range o.engines() {
		if slices.ContainsFunc(cases, func(task benchCase) bool { return task.sql[e] != "" }) {
			c.engines = append(c.engines, e)
		}
	}
	defer func() {
		for e := range c.workers {
			c.stop(e)
		}
	}()
	if err := c.start(hq); err != nil {
		return err
	}
	if o.profile != "" {
		if _, err := c.workers[hq].do(request{Profile: o.profile}); err != nil {
			return err
		}
	}
	report := newReport(o, s.name, s.format, slices.DeleteFunc(slices.Clone(c.engines), c.onlyChecks))
	for _, task := range cases {
		var figures [engineCount]figure
		note, err := c.check(&task, &figures)
		if err == nil && !o.checkOnly {
			err = c.time(&task, &figures)
		}
		report.add(task.name, &figures, note, err)
		c.refresh()
	}
	return report.finish()
}

func (c *contest) onlyChecks(e int) bool { return slices.Contains(c.untimed, e) }

// start starts an engine and sets it up, unless it is running.
func (c *contest) start(e int) error {
	if c.workers[e] != nil {
		return nil
	}
	w, err := startWorker(engineKinds[e].name, c.options)
	if err != nil {
		return err
	}
	if err := w.doAll(append(slices.Clone(c.declarations[e]), statements(c.setup[e]...)...)); err != nil {
		w.close()
		return err
	}
	c.workers[e] = w
	return nil
}

func (c *contest) stop(e int) {
	if c.workers[e] != nil {
		c.workers[e].close()
		c.workers[e] = nil
	}
}

// refresh ends the engines' processes, since memory that one keeps from a case would count in the next.
// A JVM stays, to keep its compiled code.
func (c *contest) refresh() {
	for _, e := range c.engines {
		if !engineKinds[e].jvm && !c.checkOnly && c.profile == "" {
			c.stop(e)
		}
	}
}

// once runs a case in one engine, which it starts if need be.
func (c *contest) once(task *benchCase, e int, r request) (*response, error) {
	if err := c.start(e); err != nil {
		return nil, err
	}
	r.SQL, r.Every, r.Timeout = task.sql[e], task.every, c.timeout
	if engineKinds[e].otherNullOrder {
		r.SQL = withHiveNullOrder(r.SQL)
	}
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
	reply, err := c.workers[e].do(r)
	if errors.Is(err, errEnded) {
		c.stop(e)
	}
	return reply, err
}

// blame returns an engine's error if it fails the case. That of a lesser peer is only noted.
func blame(e int, f *figure, err error) error {
	if err == nil || engineKinds[e].module == "" {
		return err
	}
	*f = figure{problem: err.Error()}
	return nil
}

// check runs a case in each engine, which also warms them, and compares their answers with hq's.
func (c *contest) check(task *benchCase, figures *[engineCount]figure) (note string, err error) {
	ours, err := c.answer(task, hq, &figures[hq])
	if err != nil {
		return "", err
	}
	note = "not compared"
	for _, e := range c.engines[1:] {
		if task.sql[e] == "" {
			continue
		}
		theirs, err := c.answer(task, e, &figures[e])
		if err == nil && !task.unchecked {
			if err = agree(task.sql[hq], ours, theirs); err != nil {
				err = fmt.Errorf("%s %s: %w", engineKinds[e].name, differs, err)
			}
		}
		if err == nil {
			note = task.agreement(ours)
		}
		if err := blame(e, &figures[e], err); err != nil {
			return "", err
		}
	}
	return note, nil
}

func (c *contest) answer(task *benchCase, e int, f *figure) (*answer, error) {
	reply, err := c.once(task, e, request{Collect: true, ResetPeak: true})
	if err != nil {
		return nil, err
	}
	if task.readBack != nil {
		if err = c.start(duck); err == nil {
			reply, err = c.workers[duck].do(request{SQL: task.readBack(task.outputs[e]), Collect: true})
		}
		if err != nil {
			return nil, err
		}
	} else if reply.Wall >= longRun && !engineKinds[e].jvm && !c.checkOnly {
		f.add(reply)
	}
	return &reply.Answer, nil
}

func (c *benchCase) agreement(ours *answer) string {
	switch {
	case c.unchecked:
		return "not compared"
	case c.readBack != nil:
		size, theirs := directorySize(c.outputs[hq]), directorySize(c.outputs[duck])
		return fmt.Sprintf("agree; hq wrote %.1f MB, %.2f times DuckDB's", float64(size)/1e6, float64(size)/float64(theirs))
	}
	return fmt.Sprintf("agree, %d rows", len(ours.Rows))
}

// time has the engines take turns, each until it has made its runs or a long one.
func (c *contest) time(task *benchCase, figures *[engineCount]figure) error {
	for run := range c.runs {
		for _, e := range c.engines {
			f := &figures[e]
			if task.sql[e] == "" || f.problem != "" || c.onlyChecks(e) || f.wall >= longRun && task.readBack == nil {
				continue
			}
			reply, err := c.once(task, e, request{ResetPeak: run == 0})
			if err == nil {
				f.add(reply)
			}
			if err := blame(e, f, err); err != nil {
				return err
			}
		}
	}
	return nil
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
