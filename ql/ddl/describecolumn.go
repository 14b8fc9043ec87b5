package ddl

import (
	"slices"
	"strings"

	"hq/formats"
	"hq/internal/fault"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/write"
	"hq/vector/types"
)

// columnComment is what Hive prints for a column that it has asked the SerDe about, whatever was declared.
const columnComment = "from deserializer"

func (d *description) describeColumn(s *parse.Describe) (*Result, error) {
	fields, column := slices.Concat(d.storage.Columns, d.table.PartitionKeys), formats.Column{}
	for _, name := range s.Column {
		i := catalog.IndexOf(fields, strings.ToLower(name))
		if i < 0 {
			return nil, refuse(s, "cannot find field %s in %s%s", name, d.table.FullName(), fault.DidYouMean(name, catalog.Names(fields)))
		}
		column = fields[i]
		fields = partsOf(column.Type)
	}
	if s.Formatted {
		return d.describeStats(column, len(s.Column) == 1)
	}
	if column.Type.Kind != types.KindStruct {
		fields = []formats.Column{column}
	}
	for _, field := range fields {
		d.row(field.Name, field.Type.String(), columnComment)
	}
	return d.result(), nil
}

// partsOf returns what a path can name inside a type.
func partsOf(t *types.Type) (parts []formats.Column) {
	names := map[types.Kind][]string{types.KindStruct: t.Names, types.KindArray: {"$elem$"}, types.KindMap: {"$key$", "$value$"}}[t.Kind]
	for i, name := range names {
		parts = append(parts, formats.Column{Name: strings.ToLower(name), Type: t.Elems[i]})
	}
	return parts
}

// columnStats returns the statistics of a column, merged over the partitions, or none if any lacks them.
func (d *description) columnStats(column formats.Column) ([]catalog.ColumnStats, error) {
	names := []string{""}
	if d.part != nil {
		names[0] = d.part.Name
	} else if d.table.Partitioned() {
		var err error
		if names, err = d.Catalog.PartitionNames(d.ctx, d.table); err != nil {
			return nil, err
		}
	}
	merged := []catalog.ColumnStats{{Name: column.Name}}
	for _, name := range names {
		stats, err := d.Catalog.ColumnStats(d.ctx, d.table, name)
		if err != nil {
			return nil, err
		}
		merged = write.MergeColumnStats([]formats.Column{column}, merged, stats)
	}
	return merged, nil
}

func (d *description) describeStats(column formats.Column, topLevel bool) (*Result, error) {
	known, err := d.columnStats(column)
	if err != nil {
		return nil, err
	}
	values := map[string]string{"col_name": column.Name, "data_type": column.Type.String(), "comment": columnComment}
	if t := column.Type; len(known) > 0 && topLevel && !t.IsNested() {
		stats := known[0]
		values["min"], values["max"], values["num_nulls"] = stats.Min, stats.Max, itoa(stats.Nulls)
		switch {
		case t.Kind == types.KindBoolean:
			values["num_trues"], values["num_falses"] = itoa(stats.Trues), itoa(stats.Values-stats.Trues)
		case t.Layout() == types.LayoutBytes:
			average := float64(stats.TotalLength) / float64(max(1, stats.Values+stats.Nulls))
			values["avg_col_len"], values["max_col_len"] = string(types.AppendDouble(nil, average)), itoa(stats.MaxLength)
		}
		if stats.Distinct > 0 && t.Kind != types.KindBoolean && t.Kind != types.KindBinary {
			values["distinct_count"] = itoa(stats.Distinct)
		}
	}
	for _, name := range strings.Fields("col_name data_type min max num_nulls distinct_count avg_col_len max_col_len num_trues num_falses bit_vector comment") {
		d.row(name, values[name])
	}
	return grid(d.String(), "column_property", "value"), nil
}
