package main

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// startupFactor multiplies the runs, which are short and noisy.
const startupFactor = 10

// runStartup times each engine's command line from its start to its exit.
func runStartup(o *options) error {
	commands := [2][]string{
		hq:   {o.hqCLI, "-e", "select 1"},
		duck: {o.duckdbCLI, "-noheader", "-list", "-c", "select 1"},
	}
	runs := startupFactor * o.runs
	if o.checkOnly {
		runs = 1
	}
	var figures [engineCount]figure
	var failure error
	for run := 0; run < runs && failure == nil; run++ {
		for e, command := range commands {
			failure = errors.Join(failure, startOnce(o, command, &figures[e]))
		}
	}
	report := newReport(o, "startup", "", []int{hq, duck})
	report.add("select 1", &figures, "agree", failure)
	return report.finish()
}

func startOnce(o *options, command []string, best *figure) error {
	process := exec.Command(command[0], command[1:]...)
	process.Env = homeIn(o.scratch)
	start := time.Now()
	output, err := process.Output()
	wall := time.Since(start)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", command[0], err)
	case strings.TrimSpace(string(output)) != "1":
		return fmt.Errorf("%s printed %q", command[0], output)
	}
	best.add(&response{Wall: wall, CPU: process.ProcessState.UserTime() + process.ProcessState.SystemTime()})
	return nil
}
