package main

import (
	"fmt"
	"strings"
	"time"
)

// differs is in the problem of an engine whose answer is not hq's.
const differs = "answers otherwise"

// A figure is the best that an engine did on a case.
type figure struct {
	wall, cpu time.Duration
	peak      int64
	version   string
	problem   string // why it has no time
}

func (f *figure) add(r *response) {
	if f.wall == 0 {
		f.wall, f.cpu = r.Wall, r.CPU
	}
	f.wall, f.cpu, f.peak, f.version = min(f.wall, r.Wall), min(f.cpu, r.CPU), r.Peak, r.Version
}

// A report prints a line for each case as it ends, and records the figures.
type report struct {
	*options
	engines []int // hq first
	failed  int
	record  result
}

func newReport(o *options, suite, format string, engines []int) *report {
	r := &report{options: o, engines: engines}
	r.record = result{
		conditions: conditions{Suite: suite, Scale: o.scale, Format: format, Threads: o.threads},
		Seed:       o.seed, Machine: machine(), Versions: map[string]string{}, Reads: map[string]string{},
	}
	fmt.Fprintf(o.out, "\n%s\n", r.record.conditions)
	header := ""
	for _, e := range engines {
		kind := engineKinds[e]
		header += columns(e, kind.name+" ms", "speed", "CPU", "MB")
		if theirs := kind.formatFor(format); format != "" && theirs != format {
			r.record.Reads[kind.name] = theirs
			fmt.Fprintf(o.out, "%s reads %s\n", kind.name, theirs)
		}
	}
	if !o.checkOnly {
		fmt.Fprintf(o.out, "%-22s%s  answers\n", "", header)
	}
	return r
}

// columns lays out one engine's part of a line.
func columns(e int, wall, speed, cpu, peak string) string {
	if e == hq {
		return fmt.Sprintf(" %9s %8s %5s", wall, cpu, peak)
	}
	return fmt.Sprintf(" |%14s %8s %8s %5s", wall, speed, cpu, peak)
}

func (r *report) add(name string, figures *[engineCount]figure, note string, err error) {
	line, record := "", caseResult{Name: name, Engines: map[string]measurement{}}
	for _, e := range r.engines {
		f, engine := figures[e], engineKinds[e].name
		if err != nil {
			f = figure{problem: err.Error()}
		} else if f.problem != "" {
			note += "; " + firstWords(f.problem)
		}
		m := measurement{Millis: f.wall.Seconds() * 1e3, CPUMillis: f.cpu.Seconds() * 1e3, PeakMB: float64(f.peak) / 1e6, Problem: firstWords(f.problem)}
		if m != (measurement{}) {
			record.Engines[engine] = m
		}
		if f.version != "" {
			r.record.Versions[engine] = f.version
		}
		if err == nil && !r.checkOnly {
			line += columns(e, millis(f.wall), multiple(m.Millis/(figures[hq].wall.Seconds()*1e3)), millis(f.cpu), inUnits(m.PeakMB, 0))
		}
	}
	if err != nil {
		r.failed++
		note = "FAILED: " + err.Error()
	}
	r.record.Cases = append(r.record.Cases, record)
	fmt.Fprintf(r.out, "%-22s%s  %s\n", name, line, note)
}

func (r *report) finish() error {
	total := len(r.record.Cases)
	fmt.Fprintf(r.out, "%d of %d pass\n", total-r.failed, total)
	if !r.checkOnly {
		r.results = append(r.results, r.record)
		for _, c := range r.record.comparisons() {
			if len(c.names) > 1 {
				fmt.Fprintf(r.out, "%s: %d cases in %.0f ms, and hq in %.0f; geometric mean speed %s, by CPU time %s; hq's share of its memory %s\n",
					c.peer, len(c.names), c.theirTotal, c.ourTotal, multiple(geometricMean(c.speeds)), multiple(geometricMean(c.cpuSpeeds)), inUnits(geometricMean(c.memory), 2))
			}
		}
	}
	if r.failed > 0 {
		return fmt.Errorf("%s: %d of %d cases failed", r.record.conditions, r.failed, total)
	}
	return nil
}

// firstWords shortens a message, which may hold a whole plan or stack.
func firstWords(message string) string {
	const most = 160
	runes := []rune(strings.Join(strings.Fields(message), " "))
	if len(runes) > most {
		return string(runes[:most]) + "..."
	}
	return string(runes)
}

func millis(d time.Duration) string { return inUnits(d.Seconds()*1e3, 1) }

func multiple(x float64) string {
	if x == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2fx", x)
}

func inUnits(x float64, digits int) string {
	if x == 0 {
		return "-"
	}
	return fmt.Sprintf("%.*f", digits, x)
}
