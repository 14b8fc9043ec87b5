package metastore

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"strings"

	hms "github.com/beltran/gohive/v2/hive_metastore"

	"hq/formats"
	"hq/internal/vfs"
	"hq/ql/catalog"
	"hq/vector/types"
)

// Parameters that a catalog.Table holds in fields, and not among its properties.
const (
	modifiedKey = "transient_lastDdlTime"
	filesKey    = "numFiles"
	bytesKey    = "totalSize"
	rowsKey     = "numRows"
	rawSizeKey  = "rawDataSize"
	accurateKey = "COLUMN_STATS_ACCURATE"
	// createdAsKey holds the ID that CreateTable was given, by which it knows its own table.
	createdAsKey = "hq.created.as"
)

// location spells a stored location as hq does. One that hq cannot make sense of stays as it is.
func (cn *conn) location(stored string) string {
	if qualified, err := vfs.Qualify(stored, cn.defaultFS); err == nil {
		return qualified
	}
	return stored
}

func ownerKind(name string) hms.PrincipalType {
	kind, _ := hms.PrincipalTypeFromString(name)
	return cmp.Or(kind, hms.PrincipalType_USER)
}

func ownerKindName(kind hms.PrincipalType) string {
	return cmp.Or(kind, hms.PrincipalType_USER).String()
}

// identify tells a table from an earlier one of its name. Only Hive 4 numbers its tables.
func identify(stored *hms.Table) int64 {
	hash := fnv.New64a()
	fmt.Fprint(hash, stored.DbName, ".", stored.TableName, ".", stored.CreateTime, ".", stored.GetID(), ".", stored.Parameters[createdAsKey])
	return int64(hash.Sum64() >> 1)
}

// readTable never fails: a table that hq cannot use can still be listed and described.
func (cn *conn) readTable(stored *hms.Table) *catalog.Table {
	sd := cmp.Or(stored.Sd, new(hms.StorageDescriptor))
	t := &catalog.Table{
		ID: identify(stored), Database: stored.DbName, Name: stored.TableName, Type: catalog.TableType(stored.TableType), InMetastore: true,
		Location: cn.location(sd.Location), Properties: map[string]string{}, Owner: stored.Owner, OwnerKind: ownerKindName(stored.OwnerType),
		Created: int64(stored.CreateTime), Modified: number(stored.Parameters, modifiedKey),
	}
	t.CreatedAs = number(stored.Parameters, createdAsKey)
	maps.Copy(t.Properties, stored.Parameters)
	for _, key := range []string{modifiedKey, filesKey, bytesKey, rowsKey, rawSizeKey, accurateKey, "numFilesErasureCoded", createdAsKey} {
		delete(t.Properties, key)
	}
	var storageErr, keysErr error
	t.Storage, storageErr = readStorage(sd)
	t.PartitionKeys, keysErr = readColumns(stored.PartitionKeys)
	if err := cmp.Or(storageErr, keysErr); err != nil {
		t.Unreadable = err.Error()
	}
	if !t.Partitioned() {
		t.Stats = readStats(stored.Parameters)
	}
	if skew := sd.SkewedInfo; skew != nil && len(skew.SkewedColNames) > 0 {
		t.Skew = &catalog.Skew{Columns: skew.SkewedColNames, Values: skew.SkewedColValues}
	}
	if sd.GetStoredAsSubDirectories() {
		t.Unwritable = "it is STORED AS DIRECTORIES"
	}
	switch {
	case t.IsView():
		readView(t, stored)
	case t.Type != catalog.Managed && t.Type != catalog.External:
		t.Unreadable = "it is a " + strings.ToLower(strings.ReplaceAll(stored.TableType, "_", " "))
	case t.Flag(catalog.UnfinishedProperty):
		t.Unreadable = "the statement that creates it has not finished; if that has died, drop the table"
	case t.Properties[sparkProvider] != "":
		cn.readSparkTable(t)
	}
	return t
}

// readView takes the expanded text, whose columns are the view's in order.
func readView(t *catalog.Table, stored *hms.Table) {
	t.Location, t.ViewText, t.ViewExpanded = "", stored.ViewOriginalText, cmp.Or(stored.ViewExpandedText, stored.ViewOriginalText)
	t.Storage, t.PartitionKeys = &formats.Storage{Columns: t.Columns()}, nil
	// Spark stores the text as it was written, and the database that was current.
	t.ViewDatabase = cmp.Or(t.Properties["view.catalogAndNamespace.part.1"], t.Properties["view.default.database"], t.Database)
	for i := range min(int(number(t.Properties, "view.query.out.numCols")), len(t.Storage.Columns)) {
		t.ViewColumns = append(t.ViewColumns, strings.ToLower(t.Properties["view.query.out.col."+strconv.Itoa(i)]))
	}
	if t.Flag("presto_view") || strings.HasPrefix(stored.ViewOriginalText, "/* Presto ") {
		t.Unreadable = "it is a view of Presto or Trino, in their dialect"
	}
}

// readColumns gives STRING to a column whose type it does not know, and reports that.
func readColumns(fields []*hms.FieldSchema) (columns []formats.Column, unknown error) {
	for _, field := range fields {
		t, err := types.Parse(field.Type)
		if err != nil {
			t, unknown = types.String, fmt.Errorf("its column %s has the type %s, which is not supported", field.Name, field.Type)
		}
		columns = append(columns, formats.Column{Name: strings.ToLower(field.Name), Type: t, Comment: field.Comment})
	}
	return columns, unknown
}

func writeColumns(columns []formats.Column) (fields []*hms.FieldSchema) {
	for _, column := range columns {
		fields = append(fields, &hms.FieldSchema{Name: column.Name, Type: column.Type.String(), Comment: column.Comment})
	}
	return fields
}

func readStorage(sd *hms.StorageDescriptor) (s *formats.Storage, err error) {
	serde := cmp.Or(sd.SerdeInfo, new(hms.SerDeInfo))
	s = &formats.Storage{InputFormat: sd.InputFormat, OutputFormat: sd.OutputFormat, SerDe: serde.SerializationLib, Properties: serde.Parameters}
	if sd.NumBuckets > 0 && len(sd.BucketCols) > 0 {
		s.Buckets = int(sd.NumBuckets)
		for _, name := range sd.BucketCols {
			s.BucketBy = append(s.BucketBy, strings.ToLower(name))
		}
	}
	for _, key := range sd.SortCols {
		s.SortBy = append(s.SortBy, formats.SortColumn{Name: strings.ToLower(key.Col), Descending: key.Order == 0})
	}
	s.Columns, err = readColumns(sd.Cols)
	return s, err
}

// writeStorage sets what a formats.Storage says, and keeps the rest of sd.
func writeStorage(sd *hms.StorageDescriptor, s *formats.Storage) {
	sd.Cols, sd.InputFormat, sd.OutputFormat = writeColumns(s.Columns), s.InputFormat, s.OutputFormat
	sd.SerdeInfo = cmp.Or(sd.SerdeInfo, new(hms.SerDeInfo))
	sd.SerdeInfo.SerializationLib, sd.SerdeInfo.Parameters = s.SerDe, s.Properties
	sd.NumBuckets, sd.BucketCols, sd.SortCols = int32(cmp.Or(s.Buckets, -1)), s.BucketBy, nil
	for _, key := range s.SortBy {
		order := &hms.Order{Col: key.Name, Order: 1}
		if key.Descending {
			order.Order = 0
		}
		sd.SortCols = append(sd.SortCols, order)
	}
}

// writeTable sets in stored what differs between old and t, so that it keeps another's changes to the rest.
func writeTable(stored *hms.Table, old, t *catalog.Table) {
	stored.DbName, stored.TableName, stored.TableType = t.Database, t.Name, string(t.Type)
	if t.Owner != old.Owner || t.OwnerKind != old.OwnerKind {
		stored.Owner, stored.OwnerType = t.Owner, ownerKind(t.OwnerKind)
	}
	if t.Location != old.Location {
		stored.Sd.Location = t.Location
	}
	if t.ViewText != old.ViewText || t.ViewExpanded != old.ViewExpanded {
		stored.ViewOriginalText, stored.ViewExpandedText, stored.PartitionKeys = t.ViewText, cmp.Or(t.ViewExpanded, t.ViewText), nil
		maps.DeleteFunc(stored.Parameters, func(key, _ string) bool {
			return strings.HasPrefix(key, "view.") || strings.HasPrefix(key, sparkSchema) // they describe the old text
		})
	}
	if !catalog.SameStorage(t.Storage, old.Storage) {
		writeStorage(stored.Sd, t.Storage)
	}
	if !catalog.SameStorage(&formats.Storage{Columns: t.PartitionKeys}, &formats.Storage{Columns: old.PartitionKeys}) {
		stored.PartitionKeys = writeColumns(t.PartitionKeys)
	}
	if skew := cmp.Or(t.Skew, new(catalog.Skew)); t.Skew != old.Skew {
		stored.Sd.SkewedInfo = &hms.SkewedInfo{SkewedColNames: skew.Columns, SkewedColValues: skew.Values}
	}
	for key := range old.Properties {
		if _, kept := t.Properties[key]; !kept {
			delete(stored.Parameters, key)
		}
	}
	for key, value := range t.Properties {
		if was, ok := old.Properties[key]; !ok || was != value {
			stored.Parameters[key] = value
		}
	}
	if t.Modified != old.Modified {
		stored.Parameters[modifiedKey] = strconv.FormatInt(t.Modified, 10)
	}
}

func number(parameters map[string]string, key string) int64 {
	n, _ := strconv.ParseInt(parameters[key], 10, 64)
	return n
}

// readStats doubts a count of no rows over files, which is what a writer that keeps no statistics leaves.
func readStats(parameters map[string]string) (stats catalog.Stats) {
	if parameters[filesKey] != "" && parameters[bytesKey] != "" {
		stats = catalog.Stats{HasFiles: true, Files: number(parameters, filesKey), Bytes: number(parameters, bytesKey)}
	}
	if rows := number(parameters, rowsKey); rows > 0 || parameters[rowsKey] == "0" && stats.HasFiles && stats.Bytes == 0 {
		stats.HasRows, stats.Rows = true, rows
	}
	return stats
}

// writeStats never marks statistics as accurate: Hive would answer count(*) from them, and a count
// that hq carries forward may have been stale already.
func writeStats(parameters map[string]string, stats catalog.Stats) {
	maps.DeleteFunc(parameters, func(key, _ string) bool {
		return slices.Contains([]string{filesKey, bytesKey, rowsKey, rawSizeKey, accurateKey}, key)
	})
	if stats.HasFiles {
		parameters[filesKey], parameters[bytesKey] = strconv.FormatInt(stats.Files, 10), strconv.FormatInt(stats.Bytes, 10)
	}
	if stats.HasRows {
		parameters[rowsKey] = strconv.FormatInt(stats.Rows, 10)
	}
}
