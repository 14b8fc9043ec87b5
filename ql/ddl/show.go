package ddl

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hq/formats"
	"hq/internal/vfs"
	"hq/ppr"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/vector/types"
)

func (r *runner) show(s *parse.Show) (*Result, error) {
	switch s.Kind {
	case parse.ShowDatabases:
		names, err := r.Catalog.Databases(r.ctx)
		return list("database_name", Matching(s.Pattern, names)), err
	case parse.ShowTables, parse.ShowViews, parse.ShowTableExtended:
		return r.showTables(s)
	case parse.ShowCreateDatabase:
		db, err := r.Catalog.Database(r.ctx, s.Database)
		if err != nil {
			return nil, err
		}
		return list("createdb_stmt", strings.Split(createDatabaseText(db), "\n")), nil
	}
	t, err := r.table(s.Table)
	if err == nil && s.Kind != parse.ShowPartitions && s.Kind != parse.ShowProperties { // which help to mend a schema
		t, err = r.shown(t)
	}
	if err != nil {
		return nil, err
	}
	switch s.Kind {
	case parse.ShowColumns:
		names := Matching(s.Pattern, catalog.Names(t.Columns()))
		if s.Sorted {
			slices.Sort(names)
		}
		return grid(strings.Join(mapped(names, pad), "\n"), "field"), nil
	case parse.ShowPartitions:
		return r.showPartitions(t, s)
	case parse.ShowProperties:
		return r.showProperties(t, s.Pattern)
	}
	return list("createtab_stmt", strings.Split(createText(t, s.Table.Database != ""), "\n")), nil
}

func (r *runner) showTables(s *parse.Show) (*Result, error) {
	database := cmp.Or(s.Database, r.Call.Database)
	tables, err := r.Catalog.Tables(r.ctx, database)
	if err != nil {
		return nil, err
	}
	tables = slices.DeleteFunc(tables, func(t catalog.Listed) bool { return s.Kind == parse.ShowViews && !t.View })
	names := Matching(s.Pattern, mapped(tables, func(t catalog.Listed) string { return t.Name }))
	if s.Kind != parse.ShowTableExtended && !s.Extended {
		return list("tab_name", names), nil
	}
	var out sheet
	var status []string
	out.row("# Table Name", "Table Type")
	for _, name := range names {
		t, err := r.Catalog.Table(r.ctx, database, name)
		if err != nil {
			return nil, err
		}
		if out.row(name, string(t.Type)); s.Kind == parse.ShowTableExtended {
			if status, err = r.appendStatus(status, t, s.Partition); err != nil {
				return nil, err
			}
		}
	}
	if s.Kind == parse.ShowTableExtended {
		return list("tab_name", status), nil
	}
	return grid(out.String(), "tab_name", "table_type"), nil
}

// appendStatus adds the lines of SHOW TABLE EXTENDED.
func (r *runner) appendStatus(lines []string, t *catalog.Table, spec parse.PartitionSpec) ([]string, error) {
	shown := t.NewPartition("", 0)
	units, err := r.units(t, spec)
	if err == nil && spec != nil {
		shown, err = r.partition(t, spec)
	}
	if err != nil {
		return nil, err
	}
	keys := ""
	if t.Partitioned() {
		keys = thriftStruct("partition_columns", t.PartitionKeys)
	}
	lines = append(lines, "tableName:"+t.Name, "owner:"+t.Owner, "location:"+cmp.Or(shown.Location, "null"),
		"inputformat:"+shown.Storage.InputFormat, "outputformat:"+shown.Storage.OutputFormat,
		"columns:"+thriftStruct("columns", t.Storage.Columns), fmt.Sprint("partitioned:", t.Partitioned()), "partitionColumns:"+keys)
	if t.IsView() {
		return append(lines, ""), nil
	}
	var sizes []int64
	var total, updated int64
	for _, unit := range units {
		entries, err := vfs.ListIfExists(r.ctx, r.Warehouse.FS, unit.Location)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if !entry.Dir && !vfs.Hidden(entry.Name) {
				sizes, total, updated = append(sizes, entry.Size), total+entry.Size, max(updated, entry.ModTime.UnixMilli())
			}
		}
	}
	lines = append(lines, fmt.Sprint("totalNumberFiles:", len(sizes)), fmt.Sprint("totalFileSize:", total))
	if len(sizes) == 0 {
		sizes, updated = []int64{0}, t.Modified*1000
	}
	return append(lines, fmt.Sprint("maxFileSize:", slices.Max(sizes)), fmt.Sprint("minFileSize:", slices.Min(sizes)),
		fmt.Sprint("lastAccessTime:", updated), fmt.Sprint("lastUpdateTime:", updated), ""), nil
}

// thriftStruct follows MetaStoreUtils.getDDLFromFieldSchema.
func thriftStruct(name string, columns []formats.Column) string {
	return "struct " + name + " { " + strings.Join(mapped(columns, func(c formats.Column) string {
		return spellType(c.Type, ",", func(field string) string { return field }, thriftNames) + " " + c.Name
	}), ", ") + "}"
}

var thriftNames = map[types.Kind]string{
	types.KindBoolean: "bool", types.KindTinyInt: "byte", types.KindSmallInt: "i16", types.KindInt: "i32", types.KindBigInt: "i64", types.KindArray: "list",
}

func (r *runner) showPartitions(t *catalog.Table, s *parse.Show) (*Result, error) {
	if !t.Partitioned() {
		return nil, refuse(s.Table, "Table %s is not a partitioned table", t.FullName())
	}
	names, err := r.matchingNames(t, s.Partition)
	if err == nil && len(names) > 0 && (s.Where != nil || len(s.OrderBy) > 0) {
		names, err = r.queryNames(t, names, s)
	}
	if s.Limit != nil {
		names = names[min(int64(len(names)), s.Limit.Offset):]
		names = names[:min(int64(len(names)), s.Limit.Count)]
	}
	return list("partition", names), err
}

func (r *runner) showProperties(t *catalog.Table, key *string) (*Result, error) {
	properties := tableParameters(t, t.Stats)
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if key == nil || *key == name {
			text.WriteString(name + "\t" + properties[name] + "\n")
		}
	}
	if key != nil && text.Len() == 0 {
		fmt.Fprintf(&text, "Table %s does not have property: %s", t.FullName(), *key)
	}
	return grid(text.String(), "prpt_name", "prpt_value"), nil
}

// queryNames has the engine apply the WHERE and ORDER BY of SHOW PARTITIONS, to a row of values for each name.
func (r *runner) queryNames(t *catalog.Table, names []string, s *parse.Show) (picked []string, err error) {
	const nameColumn = "partition name"
	text := func(value string) parse.Expr { return &parse.Literal{Kind: parse.StringLiteral, Text: value} }
	rows := new(parse.Values)
	for _, name := range names {
		row := []parse.Expr{text(name)}
		for i, value := range ppr.AppendValues(nil, name) {
			cast := &parse.Cast{X: text(value), Type: t.PartitionKeys[i].Type}
			if value == ppr.DefaultPartition {
				cast.X = &parse.Literal{Kind: parse.NullLiteral}
			}
			row = append(row, cast)
		}
		rows.Rows = append(rows.Rows, row)
	}
	from := &parse.Derived{Query: &parse.Query{Body: rows}, Alias: t.Name, Columns: append([]string{nameColumn}, catalog.Names(t.PartitionKeys)...)}
	body := &parse.Select{Items: []parse.SelectItem{{Expr: &parse.Ident{Name: nameColumn}}}, From: from, Where: s.Where}
	err = r.eachRow(&parse.Query{Body: body, OrderBy: s.OrderBy}, func(row []types.Value) { picked = append(picked, row[0].Str) })
	return picked, err
}
