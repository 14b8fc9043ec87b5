package plan

import (
	"slices"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/vector/expr"
)

// A Stage is operators through which rows stream. It ends where an operator needs all of its input.
type Stage struct {
	// Number is zero for the stage that fetches the result, and otherwise counts from 1.
	Number    int
	DependsOn []*Stage
	// Chains are the stage's operators, each list from a source downstream. All but the last end in a union.
	Chains [][]Step
}

// A Step is a node's work in one stage.
type Step struct {
	Node  *Node
	Phase Phase
}

// A Phase is a part of a node's work.
type Phase uint8

// The phases.
const (
	Whole   Phase = iota // the node streams, or yields what it has collected
	Collect              // the node takes in an input: a partial aggregation, the rows to sort, a join's hash table
	Keep                 // the rows of a node with several parents are stored
	Reread               // and read by one of those
)

// Stages cuts the plan into stages, each after those that it depends on. The last is the fetch of the
// result, unless the plan writes.
func (p *Plan) Stages() []*Stage {
	c := cutter{parents: Parents(p.Roots), kept: map[*Node]*Stage{}}
	var last *Stage
	for _, root := range p.Roots {
		last = c.stage(root)
	}
	switch _, writes := p.Roots[0].Op.(*Write); {
	case writes:
	case p.IsFetch():
		last.Number = 0
	default:
		c.stages = append(c.stages, &Stage{DependsOn: []*Stage{last}})
	}
	return c.stages
}

// IsFetch reports whether hive.fetch.task.conversion lets the fetch stage run the whole plan.
func (p *Plan) IsFetch() bool {
	env, err := p.Context.Env()
	if err != nil {
		return false
	}
	mode := conf.FetchConversion.Get(env.Settings)
	more, fits := mode == "more", mode != "none"
	Walk(p.Roots, func(n *Node) {
		switch op := n.Op.(type) {
		case *Values, *Limit:
		case *Filter:
			fits = fits && more
		case *Project:
			fits = fits && (more || !slices.ContainsFunc(op.Exprs, func(e *expr.Expr) bool { return e.Kind == expr.KindCall }))
		case *Scan:
			virtual := slices.ContainsFunc(op.Spec.Columns, func(c inputformat.Column) bool { return c.Origin >= inputformat.FileName })
			fits = fits && (more || len(op.Spec.Filters) == 0 && op.Spec.Sample == inputformat.Sample{} && !virtual)
		default:
			fits = false
		}
	})
	return fits
}

type cutter struct {
	parents map[*Node]int
	kept    map[*Node]*Stage
	stages  []*Stage
}

// stage returns a new stage that yields the rows of n into the last steps.
func (c *cutter) stage(n *Node, last ...Step) *Stage {
	s := &Stage{}
	return c.finish(s, append(c.input(s, n), last...))
}

func (c *cutter) finish(s *Stage, chain []Step) *Stage {
	c.stages = append(c.stages, s)
	s.Number, s.Chains = len(c.stages), append(s.Chains, chain)
	return s
}

// input returns the chain by which the rows of n reach a parent in stage s.
func (c *cutter) input(s *Stage, n *Node) []Step {
	if c.parents[n] < 2 {
		return c.chain(s, n)
	}
	if c.kept[n] == nil {
		keeper := &Stage{}
		c.kept[n] = c.finish(keeper, append(c.chain(keeper, n), Step{n, Keep}))
	}
	if !slices.Contains(s.DependsOn, c.kept[n]) {
		s.DependsOn = append(s.DependsOn, c.kept[n])
	}
	return []Step{{n, Reread}}
}

func (c *cutter) chain(s *Stage, n *Node) []Step {
	collect := func(in *Node) { s.DependsOn = append(s.DependsOn, c.stage(in, Step{n, Collect})) }
	var chain []Step
	switch op := n.Op.(type) {
	case *Scan, *Values:
	case *Aggregate, *Sort, *Window:
		collect(n.In[0])
	case *Join:
		build, probe := op.Sides(n)
		collect(build)
		chain = c.input(s, probe)
	case *Union:
		for _, in := range n.In {
			branch := append(c.input(s, in), Step{n, Collect})
			s.Chains = append(s.Chains, branch)
		}
	default:
		chain = c.input(s, n.In[0])
	}
	return append(chain, Step{n, Whole})
}

// Sides returns the input of n, a node of j, that goes in the hash table, and the one that streams past it.
func (j *Join) Sides(n *Node) (build, probe *Node) {
	if j.BuildLeft {
		return n.In[0], n.In[1]
	}
	return n.In[1], n.In[0]
}
