package plan

import (
	"fmt"
	"strings"
	"time"
)

// A Profile is what each node did in a run of its plan.
type Profile map[*Node]*Measures

// Measures is what one node did.
type Measures struct {
	Rows     int64
	Time     time.Duration // of all workers together, without the time of other nodes
	Memory   int64         // the most that it held at once
	Counters []Counter
}

// A Counter is a figure that is particular to a kind of node.
type Counter struct {
	Name  string
	Value int64
}

// maxIndent keeps the text of a very long chain linear in its length.
const maxIndent = 40

// Explain returns the lines of EXPLAIN, or with a profile those of EXPLAIN ANALYZE.
func Explain(p *Plan, profile Profile) []string {
	stages := p.Stages()
	e := explainer{profile: profile}
	e.line(0, "STAGE DEPENDENCIES:")
	for _, s := range stages {
		var numbers []int
		for _, other := range s.DependsOn {
			numbers = append(numbers, other.Number)
		}
		e.dependencies(s.Number, numbers)
	}
	e.line(0, "")
	e.line(0, "STAGE PLANS:")
	for _, s := range stages {
		e.stage(s)
		e.line(0, "")
	}
	return e.lines
}

func stageName(number int) string { return fmt.Sprintf("Stage-%d", number) }

type explainer struct {
	profile Profile
	lines   []string
}

func (e *explainer) line(depth int, text string) {
	e.lines = append(e.lines, strings.Repeat("  ", min(depth, maxIndent))+text)
}

func (e *explainer) dependencies(stage int, others []int) {
	if len(others) == 0 {
		e.line(1, stageName(stage)+" is a root stage")
		return
	}
	var names []string
	for _, other := range others {
		names = append(names, stageName(other))
	}
	e.line(1, stageName(stage)+" depends on stages: "+strings.Join(names, ", "))
}

func (e *explainer) stage(s *Stage) {
	e.line(1, "Stage: "+stageName(s.Number))
	depth := 3
	if s.Number == 0 {
		e.line(2, "Fetch Operator")
		e.line(3, "Processor Tree:")
		depth++
	} else {
		e.line(2, "Operator Tree:")
	}
	end := depth
	for _, chain := range s.Chains {
		for i, step := range chain {
			e.step(depth+i, step)
		}
		end = depth + len(chain)
	}
	if s.Number == 0 {
		e.line(end, "ListSink")
	}
}

func (e *explainer) step(depth int, step Step) {
	title, details := describe(step)
	if m := e.profile[step.Node]; m != nil && step.Phase == Whole {
		details.add("rows", m.Rows)
		details.add("time", fmt.Sprintf("%.3f ms", m.Time.Seconds()*1000))
		details.add("memory", fmt.Sprintf("%d KB", m.Memory>>10))
		for _, counter := range m.Counters {
			details.add(counter.Name, counter.Value)
		}
	}
	e.operator(depth, title, details)
}

func (e *explainer) operator(depth int, title string, details details) {
	e.line(depth, title)
	for _, detail := range details {
		e.line(depth+1, detail)
	}
}
