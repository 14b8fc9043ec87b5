package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hq/formats"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/ops/udf/builtin"
	"hq/ql/analyze/algebra"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

func (a *analyzer) insert(insert *parse.Insert) error {
	s, err := site{database: a.Call.Database}.declare(insert.With)
	if err != nil {
		return err
	}
	if insert.From != nil {
		if a.sources[insert.From], err = a.from(insert.From, s); err != nil {
			return err
		}
	}
	for i := range insert.Branches {
		branch, analyze := &insert.Branches[i], a.insertTable
		if branch.Directory != nil {
			analyze = a.insertDirectory
		}
		op, rows, err := analyze(branch, s)
		if err != nil {
			return err
		}
		op.Overwrite = branch.Overwrite
		op.Ordered = IsOrdered(rows)
		if slices.ContainsFunc(a.plan.Roots, func(root *plan.Node) bool { return conflict(root.Op.(*plan.Write), op) }) {
			return errorAt(branch, "The same output cannot be present multiple times: %s", op.Target())
		}
		a.plan.Roots = append(a.plan.Roots, algebra.Node(op, nil, rows))
	}
	return nil
}

// conflict reports whether two branches name one place, and one would replace what the other stores.
func conflict(a, b *plan.Write) bool {
	if a.Table == nil || b.Table == nil {
		return a.Table == b.Table && a.Directory.Path == b.Directory.Path && a.Directory.Local == b.Directory.Local
	}
	return a.Table == b.Table && (a.Overwrite || b.Overwrite) && slices.Equal(a.Static, b.Static) && len(a.Static) == len(a.Table.PartitionKeys)
}

// IsOrdered reports whether the rows of n come in an order that the query asked for.
func IsOrdered(n *plan.Node) bool {
	switch n.Op.(type) {
	case *plan.Sort, *plan.Exchange:
		return true
	case *plan.Project, *plan.Filter, *plan.Limit, *plan.Generate, *plan.Transform:
		return IsOrdered(n.In[0])
	}
	return false
}

func (a *analyzer) insertDirectory(branch *parse.InsertBranch, s site) (*plan.Write, *plan.Node, error) {
	r, err := a.query(branch.Query, s)
	if err != nil {
		return nil, nil, err
	}
	written := branch.Directory
	directory := &plan.Directory{Path: written.Path, Local: written.Local, RowFormat: written.RowFormat, FileFormat: written.FileFormat}
	for i, f := range r.fields {
		t := f.ref.Type
		if t.Kind == types.KindVoid {
			t = types.String
		}
		directory.Columns = append(directory.Columns, formats.Column{Name: "_col" + strconv.Itoa(i), Type: t})
	}
	columnTypes := algebra.Map(directory.Columns, func(column formats.Column) *types.Type { return column.Type })
	return &plan.Write{Directory: directory}, a.convert(r.node, columnTypes), nil
}

// A target is the table of an INSERT.
type target struct {
	*analyzer
	at      parse.Node
	table   *catalog.Table
	static  []string
	columns []formats.Column // of the files, and then the dynamic partition keys
	filled  []int            // for each column of the query, its position in columns
	stored  int              // how many of columns, from the first, are in the files
}

func (a *analyzer) newTarget(branch *parse.InsertBranch, s site) (*target, error) {
	written := branch.Table
	table, err := a.lookupTable(written.Name, s)
	if err != nil {
		return nil, err
	}
	if table.Type == catalog.External && !conf.InsertIntoExternal.Get(a.Call.Settings) {
		return nil, errorAt(written.Name, "Inserting into a external table is not allowed %s, since %s is false", table.FullName(), conf.InsertIntoExternal.Name())
	}
	t := &target{analyzer: a, at: written.Name, table: table}
	if err = table.CheckWritable(); err == nil {
		t.static, err = table.StaticValues(written.Partition, a.Call.Settings)
	}
	if err != nil {
		return nil, fault.Locate(written.Name.Pos, err)
	}
	stored, err := a.storageOf(table, written.Name)
	if err != nil {
		return nil, err
	}
	t.stored, t.columns = len(stored.Columns), slices.Concat(stored.Columns, table.PartitionKeys[len(t.static):])
	if written.IfNotExists && len(t.static) < len(table.PartitionKeys) {
		return nil, errorAt(t.at, "Dynamic partitions do not support IF NOT EXISTS")
	}
	return t, t.place(written.Columns)
}

// place works out which columns the query fills, given the column list if there is one.
func (t *target) place(names []string) error {
	positions := make(map[string]int, len(t.columns))
	for i, column := range t.columns {
		positions[column.Name] = i
		if names == nil {
			t.filled = append(t.filled, i)
		}
	}
	for _, name := range names {
		i, ok := positions[name]
		switch {
		case ok:
			t.filled = append(t.filled, i)
			delete(positions, name)
		case catalog.IndexOf(t.columns, name) >= 0:
			return errorAt(t.at, "Duplicate column name detected in %s table schema specification: '%s'", t.table.Name, name)
		default:
			return errorAt(t.at, "'%s' in insert schema specification is not found among regular columns of %s nor dynamic partition columns%s",
				name, t.table.FullName(), fault.DidYouMean(name, catalog.Names(t.columns)))
		}
	}
	for _, key := range t.columns[t.stored:] {
		if _, left := positions[key.Name]; left && names != nil {
			return errorAt(t.at, "The column list of the INSERT lacks the dynamic partition column '%s'", key.Name)
		}
	}
	return nil
}

func (a *analyzer) insertTable(branch *parse.InsertBranch, s site) (*plan.Write, *plan.Node, error) {
	t, err := a.newTarget(branch, s)
	if err != nil {
		return nil, nil, err
	}
	var r *relation
	if values, ok := branch.Query.Body.(*parse.Values); !ok {
		r, err = a.query(branch.Query, s)
	} else if r, err = a.values(values, t); err == nil {
		r, err = a.arrange(r, branch.Query, s)
	}
	if err != nil {
		return nil, nil, err
	}
	rows, err := t.fill(r)
	if err == nil {
		rows, err = t.enforce(rows)
	}
	if err != nil {
		return nil, nil, err
	}
	var keys []plan.SortKey
	for _, column := range t.table.Storage.SortBy {
		if i := catalog.IndexOf(t.columns, column.Name); i >= 0 {
			keys = append(keys, plan.SortKey{Expr: rows.Out[i], Descending: column.Descending, NullsFirst: !column.Descending})
		}
	}
	if keys != nil {
		rows = algebra.Node(&plan.Sort{Keys: keys}, rows.Out, rows)
	}
	return &plan.Write{Table: t.table, IfNotExists: branch.Table.IfNotExists, Static: t.static}, rows, nil
}

func (t *target) mismatch(format string, args ...any) error {
	return errorAt(t.at, "Cannot insert into target table because column number/types are different '%s': %s", t.table.Name, fmt.Sprintf(format, args...))
}

// value binds item i of a row of VALUES. With a nil t, the item keeps its own type.
func (t *target) value(b *binder, item parse.Expr, i int) (*expr.Expr, error) {
	if t == nil || i >= len(t.filled) {
		return b.bind(item)
	}
	if word, ok := item.(*parse.Ident); ok && word.Name == "default" && word.Quoted == "" {
		return t.defaultOf(t.filled[i])
	}
	value, err := b.bind(item)
	if err != nil || value.Type.IsNumeric() && t.columns[t.filled[i]].Type.IsText() {
		return value, err // the numbers of a column take one type before they are spelt: 1.50 beside 2.25
	}
	return t.assign(value, t.filled[i])
}

// assign converts value for column i. As in Hive, a nested column takes only its own type.
func (t *target) assign(value *expr.Expr, i int) (*expr.Expr, error) {
	to := t.columns[i].Type
	converted, err := builtin.Cast(t.Call, value, to)
	if err != nil || to.IsNested() && !sameButForVoid(value.Type, to) {
		return nil, t.mismatch("Cannot convert column %d (%s) from %s to %s", i, t.columns[i].Name, value.Type, to)
	}
	return converted, nil
}

func sameButForVoid(from, to *types.Type) bool {
	if !from.IsNested() {
		return from.Kind == types.KindVoid || from.Equal(to)
	}
	outline := *from
	outline.Elems = to.Elems
	return outline.Equal(to) && slices.EqualFunc(from.Elems, to.Elems, sameButForVoid)
}

// defaultOf returns the value of column i where the statement gives none.
func (t *target) defaultOf(i int) (*expr.Expr, error) {
	for _, c := range t.table.Constraints {
		if c.Kind == catalog.Default && c.Enabled && slices.Contains(c.Columns, t.columns[i].Name) {
			value, err := t.constraintExpr(c, &relation{})
			if err != nil {
				return nil, err
			}
			return t.assign(value, i)
		}
	}
	return algebra.Null(t.columns[i].Type), nil
}

func (t *target) constraintExpr(c catalog.Constraint, row *relation) (*expr.Expr, error) {
	var value *expr.Expr
	source, err := parse.ParseExpr(c.Expr)
	if err == nil {
		value, err = t.newRowlessBinder(row, "a constraint").bind(source)
	}
	return value, within(err, t.at, "CONSTRAINT "+c.Name)
}

// fill returns the rows of r in the columns of the target.
func (t *target) fill(r *relation) (_ *plan.Node, err error) {
	if len(r.fields) != len(t.filled) {
		return nil, t.mismatch("the target has %d columns, but query has %d columns", len(t.filled), len(r.fields))
	}
	values, out := make([]*expr.Expr, len(t.columns)), make([]*expr.Expr, len(t.columns))
	for from, to := range t.filled {
		if values[to], err = t.assign(r.fields[from].ref, to); err != nil {
			return nil, err
		}
	}
	for i, column := range t.columns {
		out[i] = t.plan.NewColumn(column.Name, column.Type)
		if values[i] == nil {
			if values[i], err = t.defaultOf(i); err != nil {
				return nil, err
			}
		}
	}
	return algebra.Node(&plan.Project{Exprs: values}, out, r.node), nil
}

// enforce makes a row that breaks an enabled NOT NULL or CHECK constraint fail the statement.
func (t *target) enforce(rows *plan.Node) (*plan.Node, error) {
	row := named(rows)
	for i, text := range t.static {
		key := t.table.PartitionKeys[i]
		row.fields = append(row.fields, field{name: key.Name, ref: builtin.FoldCall(t.Call, algebra.Text(text).To(key.Type))})
	}
	var checks []*expr.Expr
	for _, c := range t.table.Constraints {
		var tests []*expr.Expr
		switch {
		case !c.Enabled:
		case c.Kind == catalog.NotNull:
			for _, f := range row.fields {
				if slices.Contains(c.Columns, f.name) {
					tests = append(tests, algebra.Test(expr.IsNotNull, f.ref))
				}
			}
		case c.Kind == catalog.Check:
			test, err := t.constraintExpr(c, row)
			if err != nil {
				return nil, err
			}
			tests = append(tests, test)
		}
		for _, test := range tests {
			message := fmt.Sprintf("Either CHECK or NOT NULL constraint violated! (%s %s: %s)", c.Kind, c.Name, cmp.Or(c.Expr, strings.Join(c.Columns, ", ")))
			check, err := t.resolve(t.at, "enforce_constraint", test, algebra.Text(message))
			if err != nil {
				return nil, err
			}
			checks = append(checks, check)
		}
	}
	return algebra.Filter(rows, checks...), nil
}
