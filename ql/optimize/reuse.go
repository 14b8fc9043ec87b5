package optimize

import (
	"cmp"
	"fmt"
	"slices"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
)

const (
	// mostStored is how many bytes of rows reuseWork may choose to store for one node.
	mostStored = 128 << 20
	// reuseMargin is how many times cheaper sharing must seem, since a shared node gets no keys from joins.
	reuseMargin = 1.3
)

// reuseWork computes once the parts of a plan that differ only in their filters and columns, where
// storing the rows of them all costs less than computing each.
func reuseWork(o *optimizer) {
	// The scans come in a round of their own, so that those under a fusion can be part of another.
	for _, scans := range []bool{false, true} {
		r := reuser{estimator: newEstimator(o), outlines: map[*plan.Node]outline{}, numbers: map[string]int{}, gone: map[*plan.Node]bool{}}
		for _, alike := range r.candidates() {
			if scans == (r.outlines[alike[0]].height == 1) {
				r.reuse(slices.DeleteFunc(alike, func(n *plan.Node) bool { return r.gone[n] || r.mayEndEarly(n) }))
			}
		}
		o.parents = plan.Parents(o.plan.Roots)
	}
}

type reuser struct {
	*estimator
	outlines map[*plan.Node]outline
	numbers  map[string]int // of the outlines, by their text
	places   map[*plan.Node]place
	gone     map[*plan.Node]bool // what fusions have replaced
}

// An outline is equal for nodes that are likely to fuse. A node's height is above that of its inputs.
type outline struct{ number, height int }

// A place says what lies above a node.
type place struct {
	joined  bool // a join, whose keys may prune partitions
	limited bool // a limit, which may stop it early
}

// candidates returns the nodes of each outline that are topmost among their layers, the highest outline first.
func (r *reuser) candidates() (groups [][]*plan.Node) {
	nodes := r.nodes()
	byOutline := map[outline][]*plan.Node{}
	for _, n := range nodes {
		r.outlines[n] = r.outline(n)
	}
	r.places = map[*plan.Node]place{}
	for _, n := range slices.Backward(nodes) {
		below := r.places[n]
		switch n.Op.(type) {
		case *plan.Join:
			below.joined = true
		case *plan.Limit:
			below.limited = true
		case *plan.Aggregate, *plan.Sort, *plan.Window:
			below.limited = false
		}
		for _, in := range n.In {
			r.places[in] = below
			if o := r.outlines[in]; o.height > 0 && !r.shared(in) && (!isLayer(n) || r.shared(n)) {
				byOutline[o] = append(byOutline[o], in)
			}
		}
	}
	for _, alike := range byOutline {
		if len(alike) > 1 {
			groups = append(groups, alike)
		}
	}
	slices.SortFunc(groups, func(a, b []*plan.Node) int {
		x, y := r.outlines[a[0]], r.outlines[b[0]]
		return cmp.Or(y.height-x.height, x.number-y.number)
	})
	return groups
}

// outline gives a node that cannot be fused, or is shared already, a number of its own and no height.
func (r *reuser) outline(n *plan.Node) outline {
	var text string
	switch op := n.Op.(type) {
	case *plan.Filter, *plan.Project:
		if isLayer(n) && !r.shared(n) {
			return r.outlines[n.In[0]]
		}
	case *plan.Scan:
		if op.Spec.Sample == (inputformat.Sample{}) {
			text = fmt.Sprint(partsOf(op))
		}
	case *plan.Join:
		if (op.Kind == plan.Inner || op.Kind == plan.Left || op.Kind == plan.Semi || op.Kind == plan.Anti) && allSafe(algebra.Exprs(op)) {
			text = fmt.Sprint("join ", op.Kind, expr.List(algebra.Exprs(op)))
		}
	case *plan.Aggregate:
		if op.Always == nil && allSafe(algebra.Exprs(op)) {
			text = "group " + expr.List(op.Keys)
		}
	}
	if text == "" || r.shared(n) {
		return outline{number: -1 - len(r.outlines)}
	}
	height := 0
	for _, in := range n.In {
		text, height = fmt.Sprint(text, " ", r.outlines[in].number), max(height, r.outlines[in].height)
	}
	if r.numbers[text] == 0 {
		r.numbers[text] = len(r.numbers) + 1
	}
	return outline{r.numbers[text], height + 1}
}

// reuse fuses the nodes, or else those of each set that has the very same filters.
func (r *reuser) reuse(alike []*plan.Node) {
	if len(alike) < 2 || r.try(alike) {
		return
	}
	sets, order := map[string][]*plan.Node{}, []string{}
	for _, n := range alike {
		text := r.filtersIn(n)
		if sets[text] = append(sets[text], n); len(sets[text]) == 2 {
			order = append(order, text)
		}
	}
	for _, text := range order {
		if len(sets) > 1 {
			r.try(sets[text])
		}
	}
}

// each visits n and the nodes under it that it does not share.
func (r *reuser) each(n *plan.Node, visit func(*plan.Node)) {
	visit(n)
	for _, in := range n.In {
		if !r.shared(in) {
			r.each(in, visit)
		}
	}
}

func (r *reuser) filtersIn(n *plan.Node) string {
	var conditions []*expr.Expr
	r.each(n, func(n *plan.Node) {
		if filter, ok := n.Op.(*plan.Filter); ok {
			conditions = append(conditions, filter.Cond)
		}
	})
	return expr.List(conditions)
}

// mayEndEarly reports whether n might read much less than all of its tables, which sharing would prevent.
func (r *reuser) mayEndEarly(n *plan.Node) bool {
	core := n
	for isLayer(core) {
		core = core.In[0]
	}
	if _, blocks := core.Op.(*plan.Aggregate); r.places[n].limited && !blocks {
		return true
	}
	return r.places[n].joined && slices.ContainsFunc(n.Out, func(column *expr.Expr) bool {
		for at := n; column != nil; at, column, _ = origin(at, column) {
			if scan, ok := at.Op.(*plan.Scan); ok {
				return len(scan.Spec.Parts) > 1 && slices.ContainsFunc(scan.Spec.Columns, func(c inputformat.Column) bool {
					return c.Origin == inputformat.FromPartition && c.Ref.ID == column.ID
				})
			}
		}
		return false
	})
}

// try replaces the nodes by views of their fusion, if there is one and it pays.
func (r *reuser) try(alike []*plan.Node) bool {
	f := r.fuse(alike)
	if f == nil {
		return false
	}
	var apart, viewing float64
	var used []*expr.Expr
	exprs := make([][]*expr.Expr, len(alike))
	for i, n := range alike {
		exprs[i] = algebra.Map(n.Out, f.views[i].columns.Substitute)
		used = append(append(used, exprs[i]...), f.views[i].conditions...)
		apart += r.work(n)
		viewing += callCost*(callsIn(f.views[i].conditions)+callsIn(exprs[i])) + copyCost*words(n.Out)
	}
	rows, width := r.rows(f.node), words(expr.Columns(used...))
	room := float64(mostStored)
	if limit := conf.MemoryLimit.Get(r.Call.Settings); limit > 0 {
		room = min(room, float64(limit)/8)
	}
	if rows*width*wordBytes > room || reuseMargin*(r.work(f.node)+rows*(width*bufferCost+viewing)) >= apart {
		return false
	}
	for i, n := range alike {
		r.each(n, func(n *plan.Node) { r.gone[n] = true })
		filtered := algebra.Filter(f.node, f.views[i].conditions...)
		if filtered != f.node {
			r.settled[filtered] = r.rows(n) // its conditions are part of what the fusion has tested
		}
		*n = *algebra.Node(&plan.Project{Exprs: exprs[i]}, n.Out, filtered)
	}
	return true
}
