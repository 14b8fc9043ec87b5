package write

import (
	"context"
	"maps"
	"slices"
	"strings"

	"hq/formats"
	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/ppr"
	"hq/ql/catalog"
	"hq/ql/parse"
)

// FormatNames says what STORED AS means: an inputformat.Registry does, and an Env under its settings.
type FormatNames interface {
	StoredAs(name string) (inputformat.Entry, bool)
}

// StoredAs implements FormatNames.
func (e *Env) StoredAs(name string) (inputformat.Entry, bool) {
	entry, ok := e.Formats.StoredAs(name)
	if entry.Name == "rcfile" {
		entry.SerDe = conf.RCFileSerDe.Get(e.Call.Settings)
	}
	return entry, ok
}

// SetFileFormat gives s the classes of a STORED AS clause. Like Hive, it keeps the SerDe if the
// clause names only the two file classes.
func SetFileFormat(s *formats.Storage, names FormatNames, clause *parse.FileFormat) error {
	if clause.Name == "" {
		s.InputFormat, s.OutputFormat = clause.InputFormat, clause.OutputFormat
		return nil
	}
	entry, ok := names.StoredAs(clause.Name)
	if !ok {
		return fault.At(fault.Semantic, clause.Pos, "Unrecognized file format in STORED AS clause: '%s'", strings.ToUpper(clause.Name))
	}
	s.InputFormat, s.OutputFormat, s.SerDe = entry.InputFormat, entry.OutputFormat, entry.SerDe
	return nil
}

// NewStorage returns the layout that ROW FORMAT and STORED AS declare. Either may be nil.
func NewStorage(names FormatNames, rows *parse.RowFormat, file *parse.FileFormat, defaultFormat string) (*formats.Storage, error) {
	s := &formats.Storage{SerDe: inputformat.LazySimpleSerDe, Properties: map[string]string{"serialization.format": "1"}}
	if file == nil {
		file = &parse.FileFormat{Name: defaultFormat}
	}
	if err := SetFileFormat(s, names, file); err != nil || rows == nil {
		return s, err
	}
	if rows.SerDe != "" {
		s.SerDe = rows.SerDe
	}
	for _, property := range rows.Properties {
		s.Properties[property.Key] = property.Value
	}
	return s, nil
}

// Resolve is that of inputformat.Env.
func (e *Env) Resolve(ctx context.Context, s *formats.Storage, table map[string]string) (*formats.Storage, error) {
	return inputformat.Env{FS: e.Warehouse.FS, Formats: e.Formats, Call: e.Call}.Resolve(ctx, s, table)
}

// forWriter returns s as a writer sees it: the table's properties win, and the types are those of the rows.
func (t *target) forWriter(s *formats.Storage) *formats.Storage {
	merged := catalog.CloneStorage(s)
	maps.Copy(merged.Properties, t.properties)
	merged.Columns = slices.Clone(t.columns)
	for c := range min(len(s.Columns), len(t.columns)) {
		merged.Columns[c].Name = s.Columns[c].Name
	}
	return merged
}

// appendStorage returns the layout of a partition that is to hold both its old files and new rows of
// the table's columns. It keeps the old format and names, by which the old files are read, and takes
// the table's types and added columns, without which the new rows would lose values.
func appendStorage(table, old *formats.Storage) *formats.Storage {
	if catalog.SameStorage(table, old) {
		return table
	}
	merged := catalog.CloneStorage(old)
	merged.Columns = slices.Clone(table.Columns)
	for i := range min(len(old.Columns), len(merged.Columns)) {
		if name := old.Columns[i].Name; catalog.IndexOf(table.Columns, name) < 0 {
			merged.Columns[i].Name = name
		}
	}
	if old.Buckets != table.Buckets || !slices.Equal(old.BucketBy, table.BucketBy) || !slices.Equal(old.SortBy, table.SortBy) {
		merged.Buckets, merged.BucketBy, merged.SortBy = 0, nil, nil
	}
	return merged
}

func pathDepth(path string) int {
	if path == "" {
		return 0
	}
	return strings.Count(path, "/") + 1
}

// namesPartitions reports whether a path has the form of the start of t's partition names.
func namesPartitions(t *catalog.Table, path string) bool {
	for i, element := range strings.Split(path, "/") {
		if key, _, ok := ppr.ParseElement(element); !ok || key != t.PartitionKeys[i].Name {
			return false
		}
	}
	return true
}
