package yarn

import (
	"context"
	"maps"
	"slices"

	"hq/formats"
	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/vfs"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/ql/write"
	"hq/vector/expr"
)

// A planner cuts a plan into stages. It works upwards from the scans, adds each operator to the tasks
// that already have its rows if it can, and changes nothing of the plan.
type planner struct {
	schedule
	*Env
	ctx     context.Context
	columns *plan.Plan // gives out the IDs of new ones
	parents map[*plan.Node]int
	stored  map[*plan.Node]*plan.Node // a Receive of each node with several parents
	ordered map[*plan.Node]bool       // the joins that are in their final order
	sizes   map[*plan.Node]size
	hinted  []string
	scans   map[*plan.Scan]*plan.Scan // each as tasks get it
}

// cut lists the splits of every scan, and returns the stages and the plan's highest column ID.
func cut(ctx context.Context, env *Env, whole *plan.Plan) (*schedule, expr.ColumnID, error) {
	p := &planner{
		Env: env, ctx: ctx, hinted: env.Hinted(), columns: &plan.Plan{LastID: whole.LastID}, parents: plan.Parents(whole.Roots),
		stored: map[*plan.Node]*plan.Node{}, ordered: map[*plan.Node]bool{}, sizes: map[*plan.Node]size{},
	}
	p.splits, p.scans = map[*plan.Scan][]inputformat.Split{}, map[*plan.Scan]*plan.Scan{}
	for _, n := range nodesOf(whole.Roots...) {
		if scan, ok := n.Op.(*plan.Scan); ok && p.scans[scan] == nil {
			if err := p.list(scan); err != nil {
				return nil, 0, err
			}
		}
	}
	p.fetched = make([]*plan.Node, len(whole.Roots))
	for i, root := range whole.Roots {
		if op, writes := root.Op.(*plan.Write); !writes {
			p.fetched[i] = p.fetch(p.fragment(root))
		} else if err := p.write(i, op, root.In[0]); err != nil {
			return nil, 0, err
		}
	}
	return &p.schedule, p.columns.LastID, nil
}

// list finds the splits of a scan, and reads any schema that it names, so that all tasks have the same.
func (p *planner) list(original *plan.Scan) (err error) {
	scan := *original
	spec, resolved := &scan.Spec, map[*formats.Storage]*formats.Storage{}
	spec.Parts, spec.Properties = slices.Clone(spec.Parts), maps.Clone(spec.Properties)
	for i, part := range spec.Parts {
		if resolved[part.Storage] == nil {
			if resolved[part.Storage], err = p.Scan.Resolve(p.ctx, part.Storage, original.Spec.Properties); err != nil {
				return err
			}
			maps.DeleteFunc(spec.Properties, func(name, value string) bool { return resolved[part.Storage].Properties[name] != value })
		}
		spec.Parts[i].Storage = resolved[part.Storage]
	}
	p.scans[original] = &scan
	env, err := p.splitEnv()
	if err == nil {
		p.splits[&scan], err = inputformat.Splits(p.ctx, env, spec)
	}
	return err
}

// reachesFiles also sees where the lines of a symlink table lead.
func (p *planner) reachesFiles(scan *plan.Scan) bool {
	return p.reachesAll(scan) && !slices.ContainsFunc(p.splits[p.scans[scan]], func(split inputformat.Split) bool {
		return slices.ContainsFunc(split, func(piece inputformat.Piece) bool { return !p.reaches(piece.File) })
	})
}

// write has tasks stage the files of a target that they can reach. The client writes any other.
func (p *planner) write(target int, op *plan.Write, rows *plan.Node) error {
	location, err := p.locationOf(op)
	if err != nil {
		return err
	}
	if !p.reaches(location) {
		p.fetched[target] = algebra.Node(op, nil, p.fetch(p.fragment(rows)))
		return nil
	}
	bucket, err := write.BucketKey(p.ctx, p.Scan, op, rows.Out)
	if err != nil {
		return err
	}
	if sort, ok := rows.Op.(*plan.Sort); ok && bucket != nil && sort.Top == 0 && p.parents[rows] < 2 {
		// Only the order within a bucket's file can show.
		buckets := algebra.Node(&plan.Exchange{Keys: []*expr.Expr{bucket}}, rows.In[0].Out, rows.In[0])
		rows, bucket = algebra.Node(&plan.Sort{Keys: sort.Keys, Local: true}, rows.Out, buckets), nil
	}
	f := p.fragment(rows)
	if bucket != nil && !f.single { // a bucket is one file
		f = p.shuffle(f, []*expr.Expr{bucket})
	}
	p.finish(f, op).target = target
	return nil
}

func (p *planner) locationOf(op *plan.Write) (string, error) {
	switch {
	case op.Directory == nil:
		return op.Table.Location, nil
	case op.Directory.Local:
		return vfs.Qualify(op.Directory.Path, vfs.LocalFS)
	}
	return vfs.Qualify(op.Directory.Path, conf.DefaultFS.Get(p.settings()))
}

// fragment returns tasks that yield the rows of n.
func (p *planner) fragment(n *plan.Node) *fragment {
	if p.parents[n] < 2 {
		return p.compute(n)
	}
	if p.stored[n] == nil {
		p.stored[n] = p.store(p.compute(n))
	}
	return leaf(algebra.Node(p.stored[n].Op, n.Out))
}

func (p *planner) compute(n *plan.Node) *fragment {
	switch op := n.Op.(type) {
	case *plan.Scan:
		f := leaf(algebra.Node(p.scans[op], n.Out))
		if !p.reachesFiles(op) {
			f = leaf(p.store(f))
			p.stages[len(p.stages)-1].inClient = true
		}
		return f
	case *plan.Values:
		f := leaf(algebra.Node(op, n.Out))
		f.single = true
		return f
	case *plan.Filter, *plan.Project, *plan.Expand, *plan.Generate, *plan.Transform:
		return p.fragment(n.In[0]).add(op, n.Out)
	case *plan.Exchange:
		return p.shuffle(p.fragment(n.In[0]), op.Keys)
	case *plan.Union:
		return p.union(n)
	case *plan.Limit:
		return p.limit(n, op)
	case *plan.Sort:
		return p.sort(n, op)
	case *plan.Aggregate:
		return p.aggregate(n, op)
	case *plan.Window:
		return p.window(n, op)
	case *plan.Join:
		return p.join(p.orderByKey(n))
	}
	return p.gather(p.fragment(n.In[0])).add(n.Op, n.Out)
}

func (p *planner) union(n *plan.Node) *fragment {
	union := &fragment{node: algebra.Node(n.Op, n.Out)}
	for _, in := range n.In {
		f := p.mapped(p.fragment(in))
		union.node.In, union.leaves = append(union.node.In, f.node), append(union.leaves, f.leaves...)
	}
	return union
}

func (p *planner) limit(n *plan.Node, op *plan.Limit) *fragment {
	f := p.fragment(n.In[0])
	if each := op.Offset + op.Count; !f.single && each >= op.Count {
		f.add(&plan.Limit{Count: each}, n.Out)
	}
	return p.gather(f).add(op, n.Out)
}

func (p *planner) sort(n *plan.Node, op *plan.Sort) *fragment {
	f := p.fragment(n.In[0])
	switch {
	case f.single:
	case op.Top > 0:
		op = algebra.MapExprs(op, p.pinner(f)).(*plan.Sort)
		f = p.gather(f.add(op, f.node.Out))
	case !op.Local:
		f = p.gather(f)
	case !f.reduces(): // as in Hive, SORT BY takes reducers, whichever rows they get
		f = p.shuffle(f, nil)
	}
	return f.add(op, n.Out)
}

func (p *planner) aggregate(n *plan.Node, op *plan.Aggregate) *fragment {
	if len(op.Keys) == 0 {
		if twoSteps := p.distinctFirst(n, op); twoSteps != nil {
			return p.compute(twoSteps)
		}
	}
	f := p.fragment(n.In[0])
	if f.single || len(op.Always) == 0 && p.groups(f, op.Keys) {
		f.spreadable = nil
		return f.add(op, n.Out)
	}
	partial := algebra.Fresh(p.columns, op.CombinedKeys())
	for _, call := range op.Bound() {
		partial = append(partial, p.columns.NewColumn("state", p.bind(call).StateType))
	}
	f.add(&plan.Combine{Aggregate: *op}, partial)
	if len(op.Keys) == 0 {
		f = p.gather(f)
	} else {
		f = p.shuffle(f, partial[:len(op.Keys)])
	}
	return f.add(&plan.Merge{Aggregate: *op}, n.Out)
}

// distinctFirst restates an aggregate whose calls are all over the same DISTINCT values as a plain
// one over a grouping, which many reducers can share. For any other it returns nil.
func (p *planner) distinctFirst(n *plan.Node, op *plan.Aggregate) *plan.Node {
	var values []*expr.Expr
	for _, call := range op.Calls {
		if !call.Distinct || !slices.EqualFunc(call.Call.Args, op.Calls[0].Call.Args, (*expr.Expr).Same) {
			return nil
		}
		_, values = algebra.Split(call.Call.Args, algebra.IsConstant)
	}
	if len(values) == 0 {
		return nil
	}
	distinct, plain := algebra.Distinct(p.columns, n.In[0], values), &plan.Aggregate{}
	for _, call := range op.Bound() {
		args := algebra.Map(call.Args, func(arg *expr.Expr) *expr.Expr {
			if at := slices.IndexFunc(values, arg.Same); at >= 0 {
				return distinct.Out[at]
			}
			return arg
		})
		rebound := *call
		rebound.Args = args
		plain.Calls = append(plain.Calls, plan.AggregateCall{Call: &rebound})
	}
	return algebra.Node(plain, n.Out, distinct)
}

// groups reports whether the rows of each group are in one reducer of f, and had best stay there.
func (p *planner) groups(f *fragment, keys []*expr.Expr) bool {
	if f.match(keys, nil) == nil {
		return false
	}
	// A hot key can be spread only if the grouping comes after a further shuffle.
	for _, m := range f.spreadable {
		if len(stagesRead(m.root)) == 0 && p.hasHotKey(m) {
			return false
		}
	}
	return true
}

func (p *planner) window(n *plan.Node, op *plan.Window) *fragment {
	f := p.fragment(n.In[0])
	switch {
	case f.single:
	case len(op.PartitionBy) == 0:
		f = p.gather(f)
	case f.match(op.PartitionBy, nil) == nil:
		pinned := *op
		pinned.PartitionBy = algebra.Map(op.PartitionBy, p.pinner(f))
		op, f = &pinned, p.shuffle(f, pinned.PartitionBy)
	}
	f.spreadable = nil
	return f.add(op, n.Out)
}
