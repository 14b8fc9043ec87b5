// Package optimize rewrites an analyzed plan into one that can be executed, and fast.
//
// It is a list of passes. Each leaves a valid plan that gives the same rows. None moves or copies a
// volatile expression, or lets an expression that can fail see rows that the query keeps from it.
package optimize

import (
	"context"
	"slices"
	"strings"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/ql/analyze/algebra"
	"hq/ql/catalog"
	"hq/ql/plan"
	"hq/vector/expr"
)

// Env is what optimization may know of the session. It is only read.
type Env struct {
	Call      *udf.Env
	Catalog   catalog.Catalog
	Scan      inputformat.Env // for Estimates
	Estimates Estimates       // may be nil
}

// Estimates guesses what scans will find, as an inputformat.Estimates does. It is safe for concurrent use.
type Estimates interface {
	Of(context.Context, inputformat.Env, *inputformat.Spec) inputformat.Estimate
}

type pass struct {
	name     string
	required bool // it runs with hq.optimizer off too
	run      func(*optimizer) error
}

func infallible(run func(*optimizer)) func(*optimizer) error {
	return func(o *optimizer) error {
		run(o)
		return nil
	}
}

func passes() []pass {
	return []pass{
		{"simplify", false, infallible(simplifyAll)},
		{"copy_cheap", false, infallible(copyCheap)},
		{"push_filters", true, infallible(pushFilters)},
		{"prune_partitions", true, prunePartitions},
		{"prune_columns", false, infallible(pruneColumns)},
		{"merge_projections", false, infallible(mergeProjections)},
		{"join_totals", false, infallible(joinTotals)},
		{"copy_growing", false, infallible(copyGrowing)},
		{"drop_keys", false, infallible(dropKeys)},
		{"reuse_work", false, infallible(reuseWork)},
		{"roll_up", false, rollUp},
		{"order_joins", false, infallible(orderJoins)},
		{"join_keys", true, findJoinKeys},
		{"compare_extremes", false, compareExtremes},
		{"group_early", false, groupEarly},
		{"scan_filters", false, infallible(filterInScans)},
		{"compute_sides", false, infallible(computeSides)},
		{"prune_columns", false, infallible(pruneColumns)},
		{"merge_projections", false, infallible(mergeProjections)},
		{"extremes", false, infallible(askExtremes)},
		{"read_fields", false, infallible(readFields)},
		{"top_n", false, infallible(limitSorts)},
		{"top_by_group", false, infallible(limitWindows)},
	}
}

// Plan rewrites p in place. It always finds the partitions of each scan and the keys of each join, and
// makes the checks of strict mode that depend on those.
func Plan(ctx context.Context, env Env, p *plan.Plan) error {
	o := newOptimizer(ctx, env, p)
	for _, name := range o.skipped {
		if !slices.ContainsFunc(passes(), func(p pass) bool { return p.name == name && !p.required }) {
			return fault.Errorf(fault.Semantic, "%s names %s, which is not an optional pass", conf.OptimizerSkip.Name(), name)
		}
	}
	for _, pass := range passes() {
		if err := o.run(pass); err != nil {
			return err
		}
	}
	return nil
}

type optimizer struct {
	Env
	ctx      context.Context
	plan     *plan.Plan
	thorough bool // hq.optimizer is on
	skipped  []string
	parents  map[*plan.Node]int // as the running pass found them
	tables   map[tableParts]*table
	// settled holds the rows of nodes that a rewrite has made harder to estimate.
	settled map[*plan.Node]float64
}

func newOptimizer(ctx context.Context, env Env, p *plan.Plan) *optimizer {
	if env.Estimates == nil {
		env.Estimates = &inputformat.Estimates{}
	}
	return &optimizer{
		Env: env, ctx: ctx, plan: p, settled: map[*plan.Node]float64{},
		thorough: conf.Optimizer.Get(env.Call.Settings),
		skipped:  strings.Fields(strings.ReplaceAll(conf.OptimizerSkip.Get(env.Call.Settings), ",", " ")),
	}
}

func (o *optimizer) run(p pass) error {
	if !p.required && (!o.thorough || slices.Contains(o.skipped, p.name)) {
		return nil
	}
	if err := o.ctx.Err(); err != nil {
		return err
	}
	o.parents = plan.Parents(o.plan.Roots)
	return p.run(o)
}

func (o *optimizer) shared(n *plan.Node) bool { return o.parents[n] > 1 }

// nodes lists the plan's nodes, inputs before their parents.
func (o *optimizer) nodes() []*plan.Node {
	var nodes []*plan.Node
	plan.Walk(o.plan.Roots, func(n *plan.Node) { nodes = append(nodes, n) })
	return nodes
}

// safe reports whether e may be evaluated on more rows, or more often, than the query says.
func safe(e *expr.Expr) bool { return builtin.Deterministic(e) && !algebra.CanFail(e) }

func allSafe(exprs []*expr.Expr) bool {
	return !slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return !safe(e) })
}
