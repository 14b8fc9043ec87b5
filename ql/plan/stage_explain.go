package plan

import (
	"fmt"
	"slices"
	"strings"

	"hq/vector/expr"
)

// A Job is a stage of a plan that has been cut into jobs, as EXPLAIN shows it.
type Job struct {
	Number    int // zero for the fetch of the result
	DependsOn []int
	Trees     []*Node // of the map tasks, or of the client
	Reduce    *Node   // may be nil
	InClient  bool
}

// ExplainJobs returns the lines of EXPLAIN.
func ExplainJobs(jobs []Job) []string {
	var e explainer
	e.line(0, "STAGE DEPENDENCIES:")
	for _, job := range jobs {
		e.dependencies(job.Number, job.DependsOn)
	}
	e.line(0, "")
	e.line(0, "STAGE PLANS:")
	for _, job := range jobs {
		e.line(1, "Stage: "+stageName(job.Number))
		title, trees := "Map Reduce", "Map Operator Tree:"
		if job.InClient {
			title, trees = "Fetch Operator", "Processor Tree:"
		}
		e.line(2, title)
		e.line(3, trees)
		for _, tree := range job.Trees {
			e.tree(tree)
		}
		if job.Reduce != nil {
			e.line(3, "Reduce Operator Tree:")
			e.tree(job.Reduce)
		}
		e.line(0, "")
	}
	return e.lines
}

// tree shows the side inputs of a chain before it. It returns the depth for the operator that takes n's
// rows, and whether they come from the shuffle.
func (e *explainer) tree(n *Node) (depth int, shuffled bool) {
	const top = 4
	depth = top
	title, d := describeInJob(n)
	switch op := n.Op.(type) {
	case *Receive:
		shuffled = op.Stage == 0
	case *Union:
		for _, in := range n.In {
			below, _ := e.tree(in)
			e.step(below, Step{n, Collect})
		}
	case *Join:
		build, probe := op.Sides(n)
		below, both := e.tree(build)
		e.step(below, Step{n, Collect})
		if depth, shuffled = e.tree(probe); both && shuffled {
			title = "Join Operator"
		}
		shuffled = shuffled || both
	default:
		if len(n.In) > 0 {
			depth, shuffled = e.tree(n.In[0])
		}
	}
	e.operator(depth, title, d)
	return depth + 1, shuffled
}

// describeInJob is describe for a node whose work is all in one task.
func describeInJob(n *Node) (title string, d details) {
	grouping := func(op *Aggregate, mode string) (string, details) {
		title, d := describeCollecting(&Node{Op: op})
		d = slices.DeleteFunc(d, func(line string) bool { return strings.HasPrefix(line, "mode: ") })
		d.add("mode", mode)
		return title, d
	}
	switch op := n.Op.(type) {
	case *Send:
		d.add("Map-reduce partition columns", expr.List(op.Keys))
		d.add("value expressions", expr.List(n.In[0].Out))
		d.add("tag", op.Tag)
		return "Reduce Output Operator", d
	case *Receive:
		if op.Stage > 0 {
			d.add("rows of", stageName(op.Stage))
			return "TableScan", d
		}
		return "Shuffle Input", details{fmt.Sprint("tag: ", op.Tag)}
	case *Store:
		return "File Output Operator", details{"target: scratch SequenceFiles"}
	case *Combine:
		return grouping(&op.Aggregate, "hash")
	case *Merge:
		return grouping(&op.Aggregate, "mergepartial")
	case *Aggregate:
		return grouping(op, "complete")
	case *Sort:
		_, d = describeCollecting(n)
		return "Sort Operator", d
	case *Window:
		_, d = describeCollecting(n)
	}
	title, own := describe(Step{n, Whole})
	return title, append(d, own...)
}
