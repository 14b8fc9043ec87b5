package ddl

import (
	"fmt"
	"slices"
	"strings"

	"hq/formats"
	"hq/internal/vfs"
	"hq/ops"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/write"
	"hq/vector"
	"hq/vector/types"
)

// analyze runs ANALYZE TABLE, as ordinary queries.
func (r *runner) analyze(s *parse.Analyze) error {
	t, err := r.table(s.Table)
	if err != nil {
		return err
	}
	if t.IsView() {
		return refuse(s.Table, "ANALYZE is not supported for views")
	}
	if err := checkNamed(s, t, s.Columns); err != nil {
		return err
	}
	units, err := r.units(t, s.Partition)
	if err != nil {
		return err
	}
	measured := make([]catalog.Stats, len(units))
	err = ops.Parallel(listingsInFlight, len(units), func(i int) error {
		entries, err := vfs.ListIfExists(r.ctx, r.Warehouse.FS, units[i].Location)
		measured[i] = write.FileStats(entries)
		return err
	})
	if err != nil {
		return err
	}
	a := analysis{runner: r, table: t, spec: s.Partition, rows: map[string]int64{}, columns: map[string][]catalog.ColumnStats{}}
	if err := a.scan(s); err != nil {
		return err
	}
	stats := map[string]catalog.Stats{}
	for i, unit := range units {
		measured[i].HasRows, measured[i].Rows = !s.NoScan, a.rows[t.CanonicalName(unit.Name)]
		if s.NoScan && unit.Stats.Files == measured[i].Files && unit.Stats.Bytes == measured[i].Bytes {
			measured[i].HasRows, measured[i].Rows = unit.Stats.HasRows, unit.Stats.Rows
		}
		stats[unit.Name] = measured[i]
	}
	return r.locked(t, func(tx *write.Txn) error { return a.store(tx, stats) })
}

// An analysis holds what the queries have found, by canonical name of partition.
type analysis struct {
	*runner
	table   *catalog.Table
	spec    parse.PartitionSpec
	rows    map[string]int64
	columns map[string][]catalog.ColumnStats
}

func (a *analysis) scan(s *parse.Analyze) error {
	if s.NoScan {
		return nil
	}
	if err := a.query("count(*)", func(name string, row []types.Value) { a.rows[name] = row[0].Int }); err != nil || !s.ForColumns {
		return err
	}
	resolved, err := a.Resolve(a.ctx, a.table.Storage, a.table.Properties)
	if err != nil {
		return err
	}
	for _, column := range resolved.Columns {
		if !column.Type.IsNested() && (len(s.Columns) == 0 || slices.Contains(s.Columns, column.Name)) {
			if err := a.scanColumn(column); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *analysis) scanColumn(column formats.Column) error {
	t, extra := column.Type, "min(%[1]s), max(%[1]s)"
	switch {
	case t.Kind == types.KindBoolean:
		extra = "sum(if(%[1]s, 1, 0))"
	case t.Layout() == types.LayoutBytes:
		extra = "sum(octet_length(%[1]s)), max(octet_length(%[1]s))"
	}
	return a.query(fmt.Sprintf("count(%[1]s), count(DISTINCT %[1]s), "+extra, parse.QuoteName(column.Name)), func(name string, row []types.Value) {
		stats := catalog.ColumnStats{Name: column.Name, Values: row[0].Int, Nulls: a.rows[name] - row[0].Int, Distinct: row[1].Int}
		switch {
		case t.Kind == types.KindBoolean:
			stats.Trues = row[2].Int
		case t.Layout() == types.LayoutBytes:
			stats.TotalLength, stats.MaxLength = row[2].Int, row[3].Int
		case stats.Values > 0:
			stats.Min, stats.Max = string(catalog.AppendKeyValue(nil, t, row[2])), string(catalog.AppendKeyValue(nil, t, row[3]))
		}
		a.columns[name] = append(a.columns[name], stats)
	})
}

// query computes aggregates for each partition that the statement picks.
func (a *analysis) query(aggregates string, take func(partition string, row []types.Value)) error {
	t := a.table
	values, err := t.SpecValues(a.spec)
	if err != nil {
		return err
	}
	keys, filters := []string{}, []string{"TRUE"}
	for i, key := range t.PartitionKeys {
		if keys = append(keys, parse.QuoteName(key.Name)); values[i] != "" {
			filters = append(filters, fmt.Sprintf("%s = CAST(%s AS %s)", keys[i], quoteText(values[i]), key.Type))
		}
	}
	text := fmt.Sprintf("SELECT %s FROM %s.%s WHERE %s", strings.Join(append(slices.Clone(keys), aggregates), ", "),
		parse.QuoteName(t.Database), parse.QuoteName(t.Name), strings.Join(filters, " AND "))
	if len(keys) > 0 {
		text += " GROUP BY " + strings.Join(keys, ", ")
	}
	query, err := parse.ParseQuery(text)
	if err != nil {
		return err
	}
	return a.eachRow(query, func(row []types.Value) {
		for i, key := range t.PartitionKeys {
			values[i] = string(catalog.AppendKeyValue(nil, key.Type, row[i]))
		}
		take(t.PartitionName(values), row[len(keys):])
	})
}

// eachRow runs a query whose result is small.
func (r *runner) eachRow(query *parse.Query, take func(row []types.Value)) error {
	p, err := r.Analyze(r.ctx, query)
	if err != nil {
		return err
	}
	return r.Execute(r.ctx, p, []ops.Sink{ops.Stream(func(b *vector.Batch) error {
		for i := range b.N {
			row := make([]types.Value, len(b.Cols))
			for c, column := range b.Cols {
				row[c] = column.Value(i)
			}
			take(row)
		}
		return nil
	})})
}

// store keeps the statistics of the columns that were not analyzed, where the rows still number the same.
func (a *analysis) store(tx *write.Txn, stats map[string]catalog.Stats) error {
	t := tx.Table
	units, err := a.units(t, a.spec)
	if err != nil {
		return err
	}
	columns := map[string][]catalog.ColumnStats{}
	for i, unit := range units {
		fresh := a.columns[t.CanonicalName(unit.Name)]
		columns[unit.Name], units[i].Stats = fresh, stats[unit.Name]
		if unit.Stats != stats[unit.Name] {
			continue
		}
		before, err := a.Catalog.ColumnStats(a.ctx, t, unit.Name)
		if err != nil {
			return err
		}
		columns[unit.Name] = append(slices.DeleteFunc(before, func(old catalog.ColumnStats) bool {
			return slices.ContainsFunc(fresh, func(c catalog.ColumnStats) bool { return c.Name == old.Name })
		}), fresh...)
	}
	return tx.Commit(a.ctx, statsChange(t, units, columns))
}
