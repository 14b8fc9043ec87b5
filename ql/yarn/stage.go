package yarn

import (
	"iter"
	"slices"

	"hq/inputformat"
	"hq/ql/plan"
)

// A schedule is a plan cut into stages.
type schedule struct {
	stages []*stage // each after those that it reads
	// fetched has, for each root of the plan, the tree that the client runs last; nil if tasks write its rows.
	fetched []*plan.Node
	splits  map[*plan.Scan][]inputformat.Split
}

// A stage is one job, or the client's copying of a table that only it can reach.
type stage struct {
	number  int // from 1
	mappers []*mapper
	reducer *plan.Node // nil if the one mapper stores or writes its rows itself
	single  bool       // all rows must meet in one reducer
	// spreadable are the mappers whose hot keys may go to several reducers, if those of the others go to each of them.
	spreadable []*mapper
	inClient   bool
	target     int // if the stage writes, which root of the plan it is
}

// A mapper is the tree that some map tasks run. Each reads one split of one of its leaves, and all of
// any other leaf on its way to the root.
type mapper struct {
	root   *plan.Node
	leaves []*plan.Node
}

// roots returns the trees of the mappers, and then that of the reducers.
func (s *stage) roots() (roots []*plan.Node) {
	for _, m := range s.mappers {
		roots = append(roots, m.root)
	}
	if s.reducer != nil {
		roots = append(roots, s.reducer)
	}
	return roots
}

// last returns the Store or Write that takes the stage's rows.
func (s *stage) last() *plan.Node {
	if s.reducer != nil {
		return s.reducer
	}
	return s.mappers[0].root
}

// jobs counts the stages that are jobs.
func (s *schedule) jobs() (n int) {
	for _, stage := range s.stages {
		if !stage.inClient {
			n++
		}
	}
	return n
}

// files yields the files of the tables that some trees scan.
func (s *schedule) files(roots []*plan.Node) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, n := range nodesOf(roots...) {
			scan, ok := n.Op.(*plan.Scan)
			if !ok {
				continue
			}
			for _, split := range s.splits[scan] {
				for _, piece := range split {
					if !yield(piece.File) {
						return
					}
				}
			}
		}
	}
}

// nodesOf lists the nodes of some trees, in an order that serialization keeps.
func nodesOf(roots ...*plan.Node) (nodes []*plan.Node) {
	plan.Walk(roots, func(n *plan.Node) { nodes = append(nodes, n) })
	return nodes
}

// storedBy returns the number of the stage whose rows n receives, or zero.
func storedBy(n *plan.Node) int {
	if receive, ok := n.Op.(*plan.Receive); ok {
		return receive.Stage
	}
	return 0
}

// stagesRead returns the numbers of the stages whose rows some trees receive.
func stagesRead(roots ...*plan.Node) (numbers []int) {
	for _, n := range nodesOf(roots...) {
		if number := storedBy(n); number > 0 {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// narrowed returns a scan of only the given pieces of files.
func narrowed(scan *plan.Scan, pieces []inputformat.Piece) *plan.Scan {
	byPart := map[int][]inputformat.Piece{}
	for _, piece := range pieces {
		byPart[piece.Part] = append(byPart[piece.Part], piece)
	}
	result := *scan
	result.Spec.Parts = nil
	result.Spec.Sample = inputformat.Sample{Rows: scan.Spec.Sample.Rows} // the splits hold only the sampled bytes
	for p, part := range scan.Spec.Parts {
		if part.Pieces = byPart[p]; part.Pieces != nil {
			result.Spec.Parts = append(result.Spec.Parts, part)
		}
	}
	return &result
}

func sizeOf(splits ...inputformat.Split) (bytes int64) {
	for _, split := range splits {
		for _, piece := range split {
			bytes += piece.End - piece.Start
		}
	}
	return bytes
}

// explain returns the lines of EXPLAIN.
func (s *schedule) explain() []string {
	var jobs []plan.Job
	for _, stage := range s.stages {
		job := plan.Job{Number: stage.number, DependsOn: stagesRead(stage.roots()...), Reduce: stage.reducer, InClient: stage.inClient}
		for _, m := range stage.mappers {
			job.Trees = append(job.Trees, m.root)
		}
		jobs = append(jobs, job)
	}
	if fetched := slices.DeleteFunc(slices.Clone(s.fetched), func(n *plan.Node) bool { return n == nil }); len(fetched) > 0 {
		jobs = append(jobs, plan.Job{DependsOn: stagesRead(fetched...), Trees: fetched, InClient: true})
	}
	return plan.ExplainJobs(jobs)
}
