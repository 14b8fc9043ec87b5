package ddl

import (
	"slices"
	"strconv"

	"hq/formats"
	"hq/internal/vfs"
	"hq/ql/analyze"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/plan"
	"hq/ql/write"
	"hq/vector/expr"
)

// createFromQuery runs CREATE TABLE AS SELECT. The table appears only together with its rows.
func (r *runner) createFromQuery(t *catalog.Table, s *parse.CreateTable) error {
	p, err := r.Analyze(r.ctx, s.Query)
	if err != nil {
		return err
	}
	root, ordered := p.Roots[0], analyze.IsOrdered(p.Roots[0])
	stored, keys, err := splitOutputs(root.Out, s.PartitionedBy)
	if err != nil {
		return err
	}
	t.Storage.Columns, t.PartitionKeys = numberRepeats(columnsLike(stored)), columnsLike(keys)
	if len(stored) == 0 {
		return refuse(s, "a table needs a column that is not a partition column")
	}
	if err := r.complete(t, s); err != nil {
		return err
	}
	if err := r.checkUnused(t, s); err != nil {
		return err
	}
	if len(keys) > 0 {
		columns := slices.Concat(stored, keys)
		root = &plan.Node{Op: &plan.Project{Exprs: columns}, In: []*plan.Node{root}, Out: slices.Clone(columns)}
	}
	if len(t.Storage.SortBy) > 0 {
		sort := new(plan.Sort)
		for _, key := range t.Storage.SortBy {
			column := stored[catalog.IndexOf(t.Storage.Columns, key.Name)]
			sort.Keys = append(sort.Keys, plan.SortKey{Expr: column, Descending: key.Descending, NullsFirst: !key.Descending})
		}
		root, ordered = &plan.Node{Op: sort, In: []*plan.Node{root}, Out: slices.Clone(root.Out)}, true
	}
	p.Roots = []*plan.Node{{Op: &plan.Write{Table: t, Create: true, Ordered: ordered}, In: []*plan.Node{root}}}
	return inPrivate(t, func() error { return r.store(p) })
}

// store runs a plan whose roots write, and commits it.
func (r *runner) store(p *plan.Plan) error {
	job, err := write.Begin(r.ctx, r.Env.Env, p)
	if err != nil {
		return err
	}
	defer job.Abort()
	if err := r.Execute(r.ctx, p, job.Sinks()); err != nil {
		return err
	}
	return job.Commit(r.ctx)
}

func splitOutputs(outputs []*expr.Expr, partitionedBy []parse.ColumnDef) (stored, keys []*expr.Expr, err error) {
	stored = slices.Clone(outputs)
	for _, key := range partitionedBy {
		i := slices.IndexFunc(stored, func(e *expr.Expr) bool { return e.Name == key.Name })
		if i < 0 {
			return nil, nil, refuse(key, "the partition column %s is not a column of the query", key.Name)
		}
		keys, stored = append(keys, stored[i]), slices.Delete(stored, i, i+1)
	}
	return stored, keys, nil
}

func columnsLike(outputs []*expr.Expr) []formats.Column {
	var columns []formats.Column
	for _, output := range outputs {
		columns = append(columns, formats.Column{Name: output.Name, Type: output.Type})
	}
	return columns
}

// numberRepeats names the columns of SELECT a, a, a as Hive does: a, a_1, a_2.
func numberRepeats(columns []formats.Column) []formats.Column {
	repeats := map[string]int{}
	for i, column := range columns {
		if n := repeats[column.Name]; n > 0 {
			columns[i].Name += "_" + strconv.Itoa(n)
		}
		repeats[column.Name]++
	}
	return columns
}

// checkUnused refuses a LOCATION that holds data. Hive does the same, and replaces only what a
// dropped table left in the default place.
func (r *runner) checkUnused(t *catalog.Table, s *parse.CreateTable) error {
	if s.Location == "" {
		return nil
	}
	entries, err := vfs.ListIfExists(r.ctx, r.Warehouse.FS, t.Location)
	if slices.ContainsFunc(entries, func(e vfs.Entry) bool { return !vfs.Hidden(e.Name) }) {
		return refuse(s, "CREATE-TABLE-AS-SELECT cannot create table with location to a non-empty directory: %s", t.Location)
	}
	return err
}
