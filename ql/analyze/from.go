package analyze

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"hq/formats"
	"hq/inputformat"
	"hq/internal/fault"
	"hq/ql/analyze/algebra"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

// from analyzes a FROM clause, which may be nil.
func (a *analyzer) from(source parse.TableExpr, s site) (*relation, error) {
	if countTables(source) > maxJoinedTables {
		return nil, errorAt(source, "FROM has more than %d tables and lateral views", maxJoinedTables)
	}
	return a.source(source, s)
}

func countTables(source parse.TableExpr) int {
	switch source := source.(type) {
	case *parse.Join:
		return countTables(source.Left) + countTables(source.Right)
	case *parse.LateralView:
		return countTables(source.Source) + 1
	}
	return 1
}

func (a *analyzer) source(source parse.TableExpr, s site) (*relation, error) {
	if shared := a.sources[source]; shared != nil {
		return shared, nil
	}
	switch source := source.(type) {
	case *parse.Table:
		if source.Path != nil {
			return a.path(source, s)
		}
		return a.table(source, s)
	case *parse.Join:
		return a.join(source, s)
	case *parse.LateralView:
		return a.lateralView(source, s)
	case *parse.Derived:
		r, err := a.query(source.Query, s)
		if err != nil {
			return nil, err
		}
		return r.as(source, source.Alias, source.Columns)
	}
	return &relation{node: algebra.OneRow()}, nil
}

func (a *analyzer) lookupTable(name parse.TableName, s site) (*catalog.Table, error) {
	name.Database = cmp.Or(name.Database, s.database)
	if t := a.tables[name.String()]; t != nil {
		return t, nil
	}
	t, err := a.Catalog.Table(a.ctx, name.Database, name.Name)
	if errors.Is(err, catalog.ErrNotFound) {
		return nil, fault.Locate(name.Pos, err)
	} else if err != nil {
		return nil, err
	}
	a.tables[name.String()] = t
	return t, nil
}

func (a *analyzer) table(source *parse.Table, s site) (*relation, error) {
	alias := cmp.Or(source.Alias, source.Name.Name)
	defined := func(r *relation, err error) (*relation, error) {
		switch {
		case err != nil:
			return nil, err
		case source.Sample != nil:
			return nil, errorAt(source.Sample, "TABLESAMPLE is not supported on a view or a common table expression")
		}
		return r.as(source, alias, nil)
	}
	c, recursive := s.findCTE(source.Name)
	if c != nil {
		return defined(a.useCTE(c, source))
	}
	a.spell(source.Name, 2, qualified(cmp.Or(source.Name.Database, s.database), source.Name.Name))
	t, err := a.lookupTable(source.Name, s)
	switch {
	case recursive && errors.Is(err, catalog.ErrNotFound):
		return nil, errorAt(source, "Recursive cte %s detected: recursive queries are not supported", source.Name)
	case err != nil:
		return nil, err
	case t.IsView():
		return defined(a.useView(t, source))
	}
	if err := t.CheckReadable(); err != nil {
		return nil, fault.Locate(source.Pos, err)
	}
	stored, err := a.storageOf(t, source.Name)
	if err != nil {
		return nil, err
	}
	r := a.scan(t, stored, source, alias)
	if source.Sample != nil && source.Sample.Kind == parse.SampleBucket {
		return a.sampleBucket(r, t, source.Sample, s)
	}
	return r, nil
}

// storageOf returns a table's storage with the columns that its SerDe gives it.
func (a *analyzer) storageOf(t *catalog.Table, name parse.TableName) (*formats.Storage, error) {
	if a.Resolve == nil {
		return t.Storage, nil
	}
	stored, err := a.Resolve(a.ctx, t.Storage, t.Properties)
	return stored, fault.Locate(name.Pos, err)
}

func (a *analyzer) scan(t *catalog.Table, stored *formats.Storage, source *parse.Table, alias string) *relation {
	op := &plan.Scan{Database: t.Database, Table: t.Name, Alias: alias, Partitioned: t.Partitioned()}
	r := &relation{}
	add := func(origin inputformat.Origin, columns ...formats.Column) {
		for i, column := range columns {
			ref := a.plan.NewColumn(column.Name, column.Type)
			op.Spec.Columns = append(op.Spec.Columns, inputformat.Column{Ref: ref, Origin: origin, Index: i})
			if origin == inputformat.FromPartition {
				a.partitionKeys.Add(ref)
			}
			virtual := origin == inputformat.FileName || origin == inputformat.BlockOffset
			r.fields = append(r.fields, field{database: t.Database, table: alias, label: alias, name: column.Name, ref: ref, virtual: virtual})
		}
	}
	addVirtual := func(origin inputformat.Origin, column formats.Column) {
		if !slices.ContainsFunc(r.fields, func(f field) bool { return f.name == column.Name }) {
			add(origin, column)
		}
	}
	add(inputformat.FromFile, stored.Columns...)
	add(inputformat.FromPartition, t.PartitionKeys...)
	addVirtual(inputformat.FileName, formats.Column{Name: "input__file__name", Type: types.String})
	addVirtual(inputformat.BlockOffset, formats.Column{Name: "block__offset__inside__file", Type: types.BigInt})
	op.Spec.Outputs = len(op.Spec.Columns)

	op.Spec.Properties = inputformat.TableProperties(t.Properties, stored.Properties)
	for _, property := range source.Properties {
		op.Spec.Properties[property.Key] = property.Value
	}
	if !t.Partitioned() {
		op.Spec.Parts = []inputformat.Part{{Location: t.Location, Storage: t.Storage}}
	}
	r.node = algebra.Node(op, r.refs())
	if source.Sample != nil && source.Sample.Kind != parse.SampleBucket {
		op.Spec.Sample = leadingSample(source.Sample)
		if op.Spec.Sample == (inputformat.Sample{}) {
			r.node = algebra.Empty(r.node.Out)
		}
	}
	return r
}

func leadingSample(sample *parse.Sample) inputformat.Sample {
	switch sample.Kind {
	case parse.SampleRows:
		return inputformat.Sample{Rows: sample.Count}
	case parse.SampleBytes:
		return inputformat.Sample{Bytes: sample.Count}
	}
	return inputformat.Sample{Percent: sample.Percent}
}

// sampleBucket keeps the rows for which (hash & MaxInt32) % buckets is the bucket's number less one.
func (a *analyzer) sampleBucket(r *relation, t *catalog.Table, sample *parse.Sample, s site) (*relation, error) {
	if sample.Bucket < 1 || sample.Bucket > sample.Buckets || sample.Buckets > math.MaxInt32 {
		return nil, errorAt(sample, "Numerator should not be bigger than denominator in sample clause for table %s, or below 1", t.Name)
	}
	on := sample.On
	if len(on) == 0 {
		on = algebra.Map(t.Storage.BucketBy, func(name string) parse.Expr { return &parse.Ident{At: sample.At, Name: name} })
	}
	if len(on) == 0 {
		return nil, errorAt(sample, "Sampling expression needed for non-bucketed table %s", t.Name)
	}
	call := func(name string, args ...parse.Expr) parse.Expr {
		return &parse.Call{At: sample.At, Name: name, Args: args}
	}
	number := func(n int64) parse.Expr { return integerLiteral(sample.At, n) }
	hash := "hash"
	if t.BucketingVersion() == 2 {
		hash = "murmur_hash"
	}
	bucket := call("%", call("&", call(hash, on...), number(math.MaxInt32)), number(sample.Buckets))
	return a.where(r, call(expr.Equal, bucket, number(sample.Bucket-1)), s, "TABLESAMPLE")
}

var joinKinds = [...]plan.JoinKind{
	parse.InnerJoin: plan.Inner, parse.CrossJoin: plan.Inner, parse.LeftJoin: plan.Left, parse.RightJoin: plan.Right,
	parse.FullJoin: plan.Full, parse.SemiJoin: plan.Semi, parse.AntiJoin: plan.Anti,
}

func (a *analyzer) join(join *parse.Join, s site) (*relation, error) {
	left, err := a.source(join.Left, s)
	if err != nil {
		return nil, err
	}
	right, err := a.source(join.Right, s)
	if err != nil {
		return nil, err
	}
	if alias := sharedAlias(left, right); alias != "" {
		return nil, errorAt(join.Right, "Ambiguous table alias '%s'", alias)
	}
	kind := joinKinds[join.Kind]
	both := &relation{fields: slices.Concat(left.fields, right.fields)}
	switch {
	case join.Using != nil:
		return a.joinUsing(join, left, right)
	case join.On == nil:
		both.node = algebra.Join(kind, left.node, right.node)
	default:
		if both.node, err = a.newBinder(both, s, "ON").joinOn(kind, left.node, right.node, join.On); err != nil {
			return nil, err
		}
	}
	if !algebra.YieldsRight(kind) {
		return left.on(both.node), nil
	}
	return both, nil
}

func sharedAlias(left, right *relation) string {
	previous := ""
	for _, f := range right.fields {
		if f.table != "" && f.table != previous && left.hasTable(f.table) {
			return f.table
		}
		previous = f.table
	}
	return ""
}

// joinOn joins by an ON clause. A subquery in it is computed for the side that it refers to.
func (b *binder) joinOn(kind plan.JoinKind, left, right *plan.Node, on parse.Expr) (*plan.Node, error) {
	cond, err := b.condition(on)
	if err != nil {
		return nil, err
	}
	for i, sub := range b.subqueries {
		switch uses := b.uses(sub); {
		case !slices.ContainsFunc(uses, algebra.SetOf(right.Out...).Has):
			left, err = b.apply(left, sub)
		case !slices.ContainsFunc(uses, algebra.SetOf(left.Out...).Has):
			right, err = b.apply(right, sub)
		case kind == plan.Inner:
			b.subqueries = b.subqueries[i:]
			return b.filter(algebra.Join(kind, left, right), cond)
		default:
			err = errorAt(sub.at, "Unsupported SubQuery Expression: it refers to both sides of an outer, semi or anti join")
		}
		if err != nil {
			return nil, err
		}
	}
	return algebra.Join(kind, left, right, cond), nil
}

// joinUsing joins on columns of equal names. Each pair becomes one column, and those come first.
func (a *analyzer) joinUsing(join *parse.Join, left, right *relation) (*relation, error) {
	kind := joinKinds[join.Kind]
	fields := slices.Concat(left.fields, right.fields)
	var conditions, columns, values []*expr.Expr
	var keys []field
	for _, name := range join.Using {
		i, err := usingColumn(join, left, name)
		if err != nil {
			return nil, err
		}
		j, err := usingColumn(join, right, name)
		if err != nil {
			return nil, err
		}
		l, r := &fields[i], &fields[len(left.fields)+j]
		if l.merged {
			return nil, errorAt(join, "Column %s appears twice in USING", name)
		}
		l.merged, r.merged = true, true
		equal, err := a.resolve(join, expr.Equal, l.ref, r.ref)
		if err != nil {
			return nil, err
		}
		key := field{name: name, label: l.label, ref: l.ref}
		switch kind {
		case plan.Right:
			key.label, key.ref = r.label, r.ref
		case plan.Full:
			either, err := a.resolve(join, expr.Coalesce, l.ref, r.ref)
			if err != nil {
				return nil, err
			}
			key.ref = a.plan.NewColumn(name, either.Type)
			columns, values = append(columns, key.ref), append(values, either)
		}
		conditions, keys = append(conditions, equal), append(keys, key)
	}
	node := algebra.Join(kind, left.node, right.node, conditions...)
	if !algebra.YieldsRight(kind) {
		return left.on(node), nil
	}
	return &relation{node: algebra.Extend(node, columns, values), fields: slices.Concat(keys, fields)}, nil
}

func usingColumn(join *parse.Join, side *relation, name string) (int, error) {
	i, err := side.find(join, "", name)
	if err == nil && i < 0 {
		err = unknownColumn(join, "column reference", name, side.fields)
	}
	return i, err
}
