package analyze

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"hq/internal/fault"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/ql/analyze/algebra"
	"hq/ql/parse"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

// windows collects the window functions of a SELECT block.
type windows struct {
	named   map[string]*parse.Window
	specs   algebra.Index // parallel to groups
	groups  []*windowGroup
	calls   algebra.Index // parallel to results
	results []*expr.Expr
}

// A windowGroup is the calls that share a partitioning and an order.
type windowGroup struct {
	op      plan.Window
	columns []*expr.Expr
}

func newWindows(definitions []parse.NamedWindow) (*windows, error) {
	w := &windows{named: map[string]*parse.Window{}}
	for _, definition := range definitions {
		if w.named[definition.Name] != nil {
			return nil, errorAt(definition.Window, "Duplicate definition of window %s is not allowed", definition.Name)
		}
		w.named[definition.Name] = definition.Window
	}
	return w, nil
}

// complete fills in what a window leaves to the named windows that it extends.
func (w *windows) complete(over parse.Window) (parse.Window, error) {
	for range len(w.named) + 1 {
		if over.Base == "" {
			return over, nil
		}
		base := w.named[over.Base]
		if base == nil {
			hint := fault.DidYouMean(over.Base, slices.Sorted(maps.Keys(w.named)))
			return over, errorAt(over, "Window Spec refers to an unknown source '%s'%s", over.Base, hint)
		}
		over.Base = base.Base
		if over.PartitionBy == nil {
			over.PartitionBy = base.PartitionBy
		}
		if over.OrderBy == nil {
			over.OrderBy = base.OrderBy
		}
		if over.Frame == nil {
			over.Frame = base.Frame
		}
	}
	return over, errorAt(over, "Cycle in Window references")
}

// window returns the column that will hold a call's result.
func (b *binder) window(call *parse.Call) (*expr.Expr, error) {
	w := b.windows
	if w == nil {
		return nil, errorAt(call, "Not yet supported place for window function '%s': it cannot be in %s or in another one", call.Name, b.clause)
	}
	over, err := w.complete(*call.Over)
	if err != nil {
		return nil, err
	}
	// Within the call there are no windows, and a column hides an alias.
	defer func(first bool) { b.windows, b.aliasesFirst = w, first }(b.aliasesFirst)
	b.windows, b.aliasesFirst = nil, false

	var spec plan.Window
	if spec.PartitionBy, err = mapErr(over.PartitionBy, b.value); err != nil {
		return nil, err
	}
	if spec.OrderBy, err = mapErr(over.OrderBy, b.sortKey); err != nil {
		return nil, err
	}
	bound := plan.WindowCall{Distinct: call.Distinct, IgnoreNulls: call.IgnoreNulls}
	if bound.Frame, err = frameOf(over, spec.OrderBy); err != nil {
		return nil, err
	}
	bound.Call, err = b.aggregateCall(call, func(written []parse.Expr) ([]*expr.Expr, error) {
		args, err := b.arguments(written)
		if err != nil {
			return nil, err
		}
		return mapErr(args, func(arg *expr.Expr) (*expr.Expr, error) { return b.grouped(call, arg) })
	})
	if err != nil {
		return nil, err
	}
	switch name := bound.Call.Name; {
	case call.Distinct && builtin.Lookup(name).Kind == udf.Window:
		return nil, errorAt(call, "DISTINCT is not supported by '%s'", name)
	case call.IgnoreNulls && !slices.Contains([]string{"first_value", "last_value", "lag", "lead"}, name):
		return nil, errorAt(call, "IGNORE NULLS is not supported by '%s'", name)
	}
	return w.add(b.plan, spec, bound), nil
}

// add returns the column of a call. It shares one with an equal call, and a sort with an equal window.
func (w *windows) add(p *plan.Plan, spec plan.Window, call plan.WindowCall) *expr.Expr {
	tagged := func(tag string, parts ...*expr.Expr) *expr.Expr { return expr.Call(tag, types.Void, parts...) }
	order := algebra.Map(spec.OrderBy, func(key plan.SortKey) *expr.Expr {
		return tagged(fmt.Sprint(key.Descending, key.NullsFirst), key.Expr)
	})
	specIdentity := tagged("", tagged("", spec.PartitionBy...), tagged("", order...))
	i, added := w.specs.Add(specIdentity)
	if added {
		w.groups = append(w.groups, &windowGroup{op: spec})
	}
	j, added := w.calls.Add(tagged(fmt.Sprint(i, call.Distinct, call.IgnoreNulls, call.Frame), call.Call))
	if added {
		column, group := p.NewColumn(call.Call.Name, call.Call.Type), w.groups[i]
		group.op.Calls, group.columns = append(group.op.Calls, call), append(group.columns, column)
		w.results = append(w.results, column)
	}
	return w.results[j]
}

// entitle gives items the titles that Hive's result has for window functions without an alias, such as
// rank_window_0. Only the calls over the last window get one.
func (w *windows) entitle(items []item) {
	if len(w.groups) == 0 {
		return
	}
	last, numbers := algebra.SetOf(w.groups[len(w.groups)-1].columns...), algebra.IndexOf(w.results)
	for i, it := range items {
		if call, ok := it.at.(*parse.Call); ok && last.Has(it.value) && strings.HasPrefix(it.name, "_c") {
			items[i].title = fmt.Sprintf("%s_window_%d", call.Name, numbers.Find(it.value))
		}
	}
}

func frameOf(over parse.Window, order []plan.SortKey) (plan.Frame, error) {
	unbounded := plan.Bound{Unbounded: true}
	written := over.Frame
	switch {
	case written == nil && len(order) == 0:
		return plan.Frame{Start: unbounded, End: unbounded}, nil
	case written == nil:
		return plan.Frame{Range: true, Start: unbounded}, nil
	case written.Start.Kind == parse.UnboundedFollowing:
		return plan.Frame{}, errorAt(written, "Start of a WindowFrame cannot be UNBOUNDED FOLLOWING")
	case written.End.Kind == parse.UnboundedPreceding:
		return plan.Frame{}, errorAt(written, "End of a WindowFrame cannot be UNBOUNDED PRECEDING")
	}
	frame := plan.Frame{Range: written.Range, Start: boundOf(written.Start), End: boundOf(written.End)}
	switch {
	case !frame.Start.Unbounded && !frame.End.Unbounded && frame.Start.Offset > frame.End.Offset:
		return frame, errorAt(written, "Window range invalid, start boundary is greater than end boundary")
	case !frame.Range || frame.Start.Offset == 0 && frame.End.Offset == 0:
	case len(order) == 0:
		return frame, errorAt(written, "RANGE with offset PRECEDING/FOLLOWING requires at least one ORDER BY column")
	case len(order) > 1:
		return frame, errorAt(written, "Range value based Window Frame can have only 1 Sort Key")
	case !order[0].Expr.Type.IsNumeric() && !order[0].Expr.Type.IsDatetime():
		// ValueBoundaryScanner holds any two different strings or booleans to be too far apart.
		frame.Start.Offset, frame.End.Offset = 0, 0
	}
	return frame, nil
}

func boundOf(bound parse.Bound) plan.Bound {
	switch bound.Kind {
	case parse.Preceding:
		return plan.Bound{Offset: -bound.Offset}
	case parse.Following:
		return plan.Bound{Offset: bound.Offset}
	}
	return plan.Bound{Unbounded: bound.Kind != parse.CurrentRow}
}

// applyWindows adds to n the columns of the windows and subqueries that b has met. A subquery comes
// first unless it needs a window's result.
func (b *binder) applyWindows(n *plan.Node) (*plan.Node, error) {
	windowed := algebra.SetOf(b.windows.results...)
	late, early := algebra.Split(b.subqueries, func(sub *subquery) bool {
		windowed[sub.result.ID] = slices.ContainsFunc(b.uses(sub), windowed.Has)
		return windowed[sub.result.ID]
	})
	b.subqueries = early
	n, err := b.applyAll(n)
	if err != nil {
		return nil, err
	}
	for _, group := range b.windows.groups {
		n = algebra.Node(&group.op, slices.Concat(n.Out, group.columns), n)
	}
	b.subqueries = late
	return b.applyAll(n)
}

// numberRows adds row_number() to n, as its last column.
func (a *analyzer) numberRows(n *plan.Node, partitionBy []*expr.Expr, orderBy []plan.SortKey) *plan.Node {
	const name = "row_number"
	call := plan.WindowCall{Call: expr.Call(name, types.Int), Frame: plan.Frame{Start: plan.Bound{Unbounded: true}}}
	op := &plan.Window{PartitionBy: partitionBy, OrderBy: orderBy, Calls: []plan.WindowCall{call}}
	return algebra.Node(op, append(slices.Clip(n.Out), a.plan.NewColumn(name, types.Int)), n)
}
