// Package exec runs a plan in this process, as pipelines of the operators in ops.
package exec

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/ops"
	"hq/ops/spill"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/mem"
)

// Env is what a run needs beyond its plan.
type Env struct {
	// Scan is for the plan's scans. Its Call is the environment that the plan was made in, or that of
	// the plan's Context, and its Threads, from Threads, is the most workers in a pipeline.
	Scan    inputformat.Env
	Budget  *mem.Budget // shared by all queries; hq.memory.limit may narrow it
	Files   []string    // from ADD FILE, as absolute local paths
	Profile bool
	// Receive passes read the rows of a plan.Receive node. Only a fragment of a job has one.
	Receive func(ctx context.Context, n *plan.Node, read func(ops.Source) error) error
}

// Threads returns how many workers a statement may use.
func Threads(settings *conf.Settings) int {
	if n := conf.Threads.Get(settings); n > 0 {
		return n
	}
	return runtime.GOMAXPROCS(0)
}

// Run pushes the rows of each root of p into the sink of the same place. Those of a Write are its input's.
// It returns a profile if env asks for one.
func Run(ctx context.Context, env Env, p *plan.Plan, sinks []ops.Sink) (plan.Profile, error) {
	settings := env.Scan.Call.Settings
	everyRow := drawsFromSeed(p) || callsJavaInOrder(p)
	if everyRow {
		env.Scan.Threads = 1
	}
	r := &runner{
		Env: env, everyRow: everyRow, parents: plan.Parents(p.Roots), nodes: map[*plan.Node]*nodeState{},
		budget: env.Budget.Child(conf.MemoryLimit.Get(settings)),
	}
	defer r.budget.Close()
	plan.Walk(p.Roots, func(n *plan.Node) {
		budget := r.budget.Child(0)
		r.nodes[n] = &nodeState{Env: ops.Env{
			Call: env.Scan.Call, Workers: env.Scan.Threads, BatchRows: conf.BatchRows.Get(settings),
			Budget: budget, Store: spill.NewStore(conf.ScratchDir.Get(settings), budget),
			Proceed: ops.Proceeder(ctx), Starved: conf.AlwaysSpill.Get(settings),
		}}
		r.nodes[n].Store.ToDisk = r.nodes[n].Starved
	})
	defer func() {
		for _, state := range r.nodes {
			state.Store.Close()
		}
	}()
	for i, root := range p.Roots {
		var owner *plan.Node
		if _, writes := root.Op.(*plan.Write); writes {
			owner, root = root, root.In[0]
		}
		if err := r.fill(ctx, sinks[i], root, consumer{owner: owner}); err != nil {
			return nil, err
		}
	}
	return r.profile(), nil
}

// drawsFromSeed reports whether p calls rand with a seed. Its numbers are one sequence over the rows in
// order, and so are repeatable only with one worker.
func drawsFromSeed(p *plan.Plan) (found bool) {
	plan.Walk(p.Roots, func(n *plan.Node) {
		for _, e := range algebra.Exprs(n.Op) {
			found = found || e.Any(func(e *expr.Expr) bool { return e.Is("rand") && len(e.Args) > 0 })
		}
	})
	return found
}

// A runner is one run of a plan.
type runner struct {
	Env
	everyRow bool // some function counts on seeing each row in order, so scans take no hints
	budget   *mem.Budget
	parents  map[*plan.Node]int
	nodes    map[*plan.Node]*nodeState
}

// nodeState is what one node has in a run.
type nodeState struct {
	ops.Env
	meter
	shared *ops.Buffer               // the rows of a node with several parents, once computed
	early  func() (*ops.Join, error) // waits for a join whose build was started ahead
}

// release frees what a node holds, once its rows have all been taken.
func (s *nodeState) release() {
	s.Store.Close()
	s.Budget.Close()
}

// A consumer is where the rows of a node go: through operators into a flow.
type consumer struct {
	flow      runnable
	operators []ops.Operator
	owner     *plan.Node // of the first operator, or of the sink if there are none
	hints     []hint
}

// A runnable is an ops.Flow, or else what stands before one.
type runnable interface {
	Run(source ops.Source, operators []ops.Operator) error
}

// through returns c with operators of a node in front.
func (c consumer) through(owner *plan.Node, operators ...ops.Operator) consumer {
	c.owner, c.operators = owner, slices.Concat(operators, c.operators)
	return c
}

// fill pushes the rows of n through c's operators into a sink, and flushes that.
func (r *runner) fill(ctx context.Context, sink ops.Sink, n *plan.Node, c consumer) error {
	flow := ops.NewFlow(ctx, sink, r.Scan.Threads)
	c.flow = flow
	if err := r.produce(ctx, n, c); err != nil {
		return err
	}
	return r.timed(c.owner, flow.Close)
}

// produce pushes the rows of n into c, computing them only once if n has several parents.
func (r *runner) produce(ctx context.Context, n *plan.Node, c consumer) error {
	if r.parents[n] < 2 {
		defer r.nodes[n].release()
		return r.compute(ctx, n, r.tap(n, c, true))
	}
	state := r.nodes[n]
	if state.shared == nil {
		state.shared = ops.NewBuffer(&state.Env, expr.Types(n.Out))
		flow := ops.NewFlow(ctx, state.shared, r.Scan.Threads)
		if err := r.compute(ctx, n, r.tap(n, consumer{flow: flow, owner: n}, true)); err != nil {
			return err
		}
		if err := flow.Close(); err != nil {
			return err
		}
	}
	return r.read(n, state.shared.Rows(), r.tap(n, c, false))
}

// compute runs n. The batches that it pushes have exactly the columns of n.Out.
func (r *runner) compute(ctx context.Context, n *plan.Node, c consumer) error {
	switch op := n.Op.(type) {
	case *plan.Scan:
		return r.scan(ctx, n, op, c)
	case *plan.Values:
		return r.values(n, op, c)
	case *plan.Filter:
		return r.produce(ctx, n.In[0], c.through(n, ops.Filter{Env: r.Scan.Call, Input: n.In[0].Out, Output: n.Out, Cond: op.Cond}))
	case *plan.Project:
		c.hints = renamed(c.hints, n.Out, op.Exprs)
		return r.produce(ctx, n.In[0], c.through(n, r.project(n.In[0].Out, op.Exprs)))
	case *plan.Expand:
		c.hints = nil
		return r.produce(ctx, n.In[0], c.through(n, r.project(n.In[0].Out, op.Rows...)))
	case *plan.Exchange:
		return r.produce(ctx, n.In[0], c.through(n))
	case *plan.Union:
		return r.union(ctx, n, c)
	case *plan.Limit:
		return c.flow.Run(ops.Limit(op.Offset, op.Count, func(sink ops.Sink) error {
			return r.fill(ctx, sink, n.In[0], consumer{owner: n})
		}), c.operators)
	case *plan.Aggregate:
		return r.aggregate(ctx, n, op, c)
	case *plan.Join:
		return r.join(ctx, n, op, c)
	case *plan.Sort:
		return r.sort(ctx, n, op, c)
	case *plan.Window:
		return r.window(ctx, n, op, c)
	case *plan.Generate:
		return r.generate(ctx, n, op, c)
	case *plan.Transform:
		return r.transform(ctx, n, op, c)
	case *plan.Receive:
		return r.receive(ctx, n, c)
	case *plan.Combine:
		return r.combine(ctx, n, &op.Aggregate, c)
	case *plan.Merge:
		return r.merge(ctx, n, &op.Aggregate, c)
	}
	panic(fmt.Sprintf("a %T has no rows", n.Op))
}

func (r *runner) project(input []*expr.Expr, rows ...[]*expr.Expr) ops.Operator {
	return ops.Project{Env: r.Scan.Call, Input: input, Rows: rows}
}

func (r *runner) union(ctx context.Context, n *plan.Node, c consumer) error {
	for _, in := range n.In {
		branch := c.through(n)
		branch.hints = renamed(c.hints, n.Out, in.Out)
		if err := r.produce(ctx, in, branch); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) generate(ctx context.Context, n *plan.Node, op *plan.Generate, c consumer) error {
	kept := n.Out[:len(n.Out)-len(op.Call.Type.Elems)]
	input := r.project(n.In[0].Out, slices.Concat(kept, op.Call.Args))
	generate := ops.Generate{Env: &r.nodes[n].Env, Call: op.Call, Kept: expr.Types(kept), Outer: op.Outer}
	if !closes(op.Call) {
		return r.produce(ctx, n.In[0], c.through(n, input, generate))
	}
	return c.flow.Run(generate.Closing(func(sink ops.Sink) error {
		return r.fill(ctx, sink, n.In[0], consumer{}.through(n, input))
	}), c.operators)
}

func (r *runner) values(n *plan.Node, op *plan.Values, c consumer) error {
	return r.read(n, ops.Serial(func(push ops.Push) error {
		out := vector.NewBatch(expr.Types(n.Out))
		for rows := range slices.Chunk(op.Rows, r.nodes[n].BatchRows) {
			out.Reset()
			for _, row := range rows {
				if err := r.appendRow(out, row); err != nil {
					return err
				}
			}
			if err := push(out); err != nil {
				return err
			}
		}
		return nil
	}), c)
}

// appendRow adds a row of expressions that use no column.
func (r *runner) appendRow(out *vector.Batch, row []*expr.Expr) error {
	if !slices.ContainsFunc(row, func(e *expr.Expr) bool { return e.Kind != expr.KindConstant }) {
		for c, e := range row {
			out.Cols[c].AppendValue(e.Value)
		}
		out.N++
		return nil
	}
	push, err := r.project(nil, row).Start(func(b *vector.Batch) error {
		out.AppendRange(b, 0, 1)
		return nil
	})
	if err != nil {
		return err
	}
	return push(&vector.Batch{N: 1})
}
