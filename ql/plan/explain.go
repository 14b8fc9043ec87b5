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
		var names []string
		for _, other := range s.DependsOn {
			names = append(names, other.name())
		}
		if len(names) == 0 {
			e.line(1, s.name()+" is a root stage")
		} else {
			e.line(1, s.name()+" depends on stages: "+strings.Join(names, ", "))
		}
	}
	e.line(0, "")
	e.line(0, "STAGE PLANS:")
	for _, s := range stages {
		e.stage(s)
		e.line(0, "")
	}
	return e.lines
}

func (s *Stage) name() string { return fmt.Sprintf("Stage-%d", s.Number) }

type explainer struct {
	profile Profile
	lines   []string
}

func (e *explainer) line(depth int, text string) {
	e.lines = append(e.lines, strings.Repeat("  ", min(depth, maxIndent))+text)
}

func (e *explainer) stage(s *Stage) {
	e.line(1, "Stage: "+s.name())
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
	e.line(depth, title)
	if m := e.profile[step.Node]; m != nil && step.Phase == Whole {
		details.add("rows", m.Rows)
		details.add("time", fmt.Sprintf("%.3f ms", m.Time.Seconds()*1000))
		details.add("memory", fmt.Sprintf("%d KB", m.Memory>>10))
		for _, counter := range m.Counters {
			details.add(counter.Name, counter.Value)
		}
	}
	for _, detail := range details {
		e.line(depth+1, detail)
	}
}
