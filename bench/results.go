package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// conditions are what tells one run from another.
type conditions struct {
	Suite   string  `json:"suite"`
	Scale   float64 `json:"scale"`
	Format  string  `json:"format,omitempty"`
	Threads int     `json:"threads"`
}

func (c conditions) String() string {
	return strings.ReplaceAll(fmt.Sprintf("%s at scale %g, %s, %d threads", c.Suite, c.Scale, c.Format, c.Threads), " ,", "")
}

// A result is one run of a suite, as -json writes it. Its maps are by the name of an engine.
type result struct {
	conditions
	Seed     uint              `json:"seed"`
	Machine  string            `json:"machine"`
	Versions map[string]string `json:"versions"`
	Reads    map[string]string `json:"reads,omitempty"` // the format, for an engine that read another
	Cases    []caseResult      `json:"cases"`
}

type caseResult struct {
	Name    string                 `json:"name"`
	Engines map[string]measurement `json:"engines"`
}

type measurement struct {
	Millis    float64 `json:"ms,omitempty"`
	CPUMillis float64 `json:"cpu_ms,omitempty"`
	PeakMB    float64 `json:"peak_mb,omitempty"`
	Problem   string  `json:"problem,omitempty"`
}

func machine() string {
	processor := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if name := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); name != nil {
		processor = string(name[1])
	}
	return fmt.Sprintf("%s, %d cores, %s", processor, runtime.NumCPU(), runtime.GOOS)
}

func readResults(paths []string) (all []result, err error) {
	for _, path := range paths {
		var results []result
		text, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(text, &results)
		}
		if err != nil {
			return nil, fmt.Errorf("reading results from %s: %w", path, err)
		}
		all = append(all, results...)
	}
	return all, nil
}

func resultsAsJSON(results []result) string {
	text, _ := json.MarshalIndent(results, "", " ") // they hold nothing that JSON lacks
	return string(text) + "\n"
}

// A comparison sets some measurements against hq's, over the cases that both have.
type comparison struct {
	conditions
	peer  string
	reads string // the format that the peer read, if not hq's

	names                     []string
	speeds, cpuSpeeds, memory []float64 // their time over ours; our peak over theirs
	ourTotal, theirTotal      float64
	ourPeak, theirPeak        float64
	failed, differing         int
}

func (c *comparison) add(name string, ours, theirs measurement) {
	switch {
	case strings.Contains(theirs.Problem, differs):
		c.differing++
	case theirs.Problem != "":
		c.failed++
	case ours.Millis > 0 && theirs.Millis > 0:
		c.names, c.speeds = append(c.names, name), append(c.speeds, theirs.Millis/ours.Millis)
		c.ourTotal, c.theirTotal = c.ourTotal+ours.Millis, c.theirTotal+theirs.Millis
		c.ourPeak, c.theirPeak = max(c.ourPeak, ours.PeakMB), max(c.theirPeak, theirs.PeakMB)
		if ours.CPUMillis > 0 && theirs.CPUMillis > 0 {
			c.cpuSpeeds = append(c.cpuSpeeds, theirs.CPUMillis/ours.CPUMillis)
		}
		if ours.PeakMB > 0 && theirs.PeakMB > 0 {
			c.memory = append(c.memory, ours.PeakMB/theirs.PeakMB)
		}
	}
}

// comparisons has one for each peer in the run.
func (r *result) comparisons() (list []comparison) {
	for _, kind := range engineKinds[hq+1:] {
		c := comparison{conditions: r.conditions, peer: kind.name, reads: r.Reads[kind.name]}
		for _, task := range r.Cases {
			c.add(task.Name, task.Engines["hq"], task.Engines[kind.name])
		}
		if len(c.names)+c.failed+c.differing > 0 {
			list = append(list, c)
		}
	}
	return list
}

// against compares hq in another run with hq in this one.
func (r *result) against(other *result) comparison {
	c := comparison{conditions: other.conditions}
	for _, task := range r.Cases {
		if i := slices.IndexFunc(other.Cases, func(o caseResult) bool { return o.Name == task.Name }); i >= 0 {
			c.add(task.Name, task.Engines["hq"], other.Cases[i].Engines["hq"])
		}
	}
	return c
}

// latestComparisons has those of all the runs. Where runs repeat one, the last takes the place of the first.
func latestComparisons(results []result) (list []comparison) {
	for _, r := range results {
		for _, c := range r.comparisons() {
			if i := slices.IndexFunc(list, func(o comparison) bool { return o.conditions == c.conditions && o.peer == c.peer }); i >= 0 {
				list[i] = c
			} else {
				list = append(list, c)
			}
		}
	}
	return list
}

// geometricMean is zero if there are no values.
func geometricMean(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sum := 0.0
	for _, x := range values {
		sum += math.Log(x)
	}
	return math.Exp(sum / float64(len(values)))
}
