package optimize

import (
	"fmt"
	"slices"

	"hq/inputformat"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

// readFields makes the fields that a query takes from a table's structs into columns of the scan, where
// the format stores them apart. The rest of a struct is then never read.
func readFields(o *optimizer) {
	f := fieldFetcher{optimizer: o, fetched: map[fieldOf]*expr.Expr{}}
	for _, n := range o.nodes() {
		if _, passesAll := n.Op.(*plan.Exchange); passesAll || !slices.ContainsFunc(algebra.Exprs(n.Op), takesField) {
			continue
		}
		rewritten := algebra.MapExprs(n.Op, func(e *expr.Expr) *expr.Expr {
			return algebra.Replace(e, func(e *expr.Expr) *expr.Expr { return f.replacement(n, e) })
		})
		if scan, ok := rewritten.(*plan.Scan); ok { // it has gained columns meanwhile
			scan.Spec.Columns = n.Op.(*plan.Scan).Spec.Columns
		}
		n.Op = rewritten
	}
	if len(f.fetched) > 0 {
		pruneColumns(o)
	}
}

func takesField(e *expr.Expr) bool { return e.Any(func(e *expr.Expr) bool { return e.Is(expr.Field) }) }

type fieldFetcher struct {
	*optimizer
	fetched map[fieldOf]*expr.Expr
}

// fieldOf names a field within a column of a scan.
type fieldOf struct {
	node   *plan.Node
	column expr.ColumnID
	path   string
}

// A fieldPath is the positions of a field in a struct, of one in that, and so on.
type fieldPath []int

// replacement returns the column that n can use in place of e, or nil.
func (f fieldFetcher) replacement(n *plan.Node, e *expr.Expr) *expr.Expr {
	path, column := fieldPath(nil), e
	for ; column.Is(expr.Field) && column.Args[0].Type.Kind == types.KindStruct; column = column.Args[0] {
		path = slices.Insert(path, 0, int(column.Args[1].Value.Int))
	}
	if path == nil || !algebra.IsColumn(column) {
		return nil
	}
	if _, filters := n.Op.(*plan.Scan); filters {
		return f.scanned(n, column, path)
	}
	for _, in := range n.In {
		if slices.ContainsFunc(in.Out, column.Same) {
			return f.fetch(in, column, path)
		}
	}
	return nil
}

// fetch makes n yield a field of one of its columns as a new first column, and returns that; or nil if it cannot.
func (f fieldFetcher) fetch(n *plan.Node, column *expr.Expr, path fieldPath) (field *expr.Expr) {
	switch op := n.Op.(type) {
	case *plan.Aggregate:
	case *plan.Scan:
		if !f.shared(n) {
			field = f.scanned(n, column, path)
		}
	default:
		if in, source, _ := origin(n, column); source != nil && !f.shared(n) && slices.ContainsFunc(in.Out, source.Same) {
			field = f.fetch(in, source, path)
		}
		if project, ok := op.(*plan.Project); ok && field != nil && !slices.Contains(n.Out, field) {
			n.Op = &plan.Project{Exprs: slices.Concat([]*expr.Expr{field}, project.Exprs)}
		}
	}
	if field == nil || slices.Contains(n.Out, field) {
		return field
	}
	n.Out = slices.Concat([]*expr.Expr{field}, n.Out)
	if scan, ok := n.Op.(*plan.Scan); ok {
		n.Op = outputFirst(*scan, field)
	}
	return field
}

// scanned returns the column of a scan that has a field, which it adds for its filters if need be; or nil.
func (f fieldFetcher) scanned(n *plan.Node, column *expr.Expr, path fieldPath) *expr.Expr {
	key := fieldOf{n, column.ID, fmt.Sprint(path)}
	if field, known := f.fetched[key]; known {
		return field
	}
	scan := *n.Op.(*plan.Scan)
	whole := scan.Spec.Columns[slices.IndexFunc(scan.Spec.Columns, func(c inputformat.Column) bool { return c.Ref.ID == column.ID })]
	if f.fetched[key] = nil; !scan.Spec.ReadsFields(f.Scan, whole) {
		return nil
	}
	whole.Field, whole.Ref = path, f.plan.NewColumn(path.within(column))
	scan.Spec.Columns = append(slices.Clip(scan.Spec.Columns), whole)
	n.Op, f.fetched[key] = &scan, whole.Ref
	return whole.Ref
}

// within returns the name and the type of the field within a column.
func (p fieldPath) within(column *expr.Expr) (string, *types.Type) {
	name, t := column.Name, column.Type
	for _, position := range p {
		name, t = name+"."+t.Names[position], t.Elems[position]
	}
	return name, t
}

// outputFirst makes a column that served only the filters of a scan its first output.
func outputFirst(scan plan.Scan, ref *expr.Expr) *plan.Scan {
	first, rest := algebra.Split(scan.Spec.Columns, func(c inputformat.Column) bool { return c.Ref.ID == ref.ID })
	scan.Spec.Columns = slices.Concat(first, rest)
	scan.Spec.Outputs++
	return &scan
}
