package ddl

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"hq/formats"
	"hq/ppr"
	"hq/ql/catalog"
	"hq/ql/parse"
)

// The layouts here follow TextDescTableFormatter, whose headings tools look for.

// A description is of a table, or of one of its partitions.
type description struct {
	sheet
	*runner
	table      *catalog.Table
	part       *catalog.Partition // nil for the table
	storage    *formats.Storage
	parameters map[string]string
}

func (r *runner) describe(s *parse.Describe) (*Result, error) {
	t, err := r.table(s.Table)
	if err == nil {
		t, err = r.shown(t)
	}
	if err != nil {
		return nil, err
	}
	d := &description{runner: r, table: t, storage: t.Storage}
	if s.Partition != nil {
		p, err := r.partition(t, s.Partition)
		if err != nil {
			return nil, err
		}
		d.part, d.storage = &p, p.Storage
	}
	if len(s.Column) > 0 {
		return d.describeColumn(s)
	}
	if s.Formatted || s.Extended {
		if err := d.gatherParameters(); err != nil {
			return nil, err
		}
	}
	if s.Formatted {
		d.columns(true, d.storage.Columns)
	} else {
		d.columns(false, slices.Concat(d.storage.Columns, t.PartitionKeys))
	}
	if t.Partitioned() {
		d.heading("Partition Information")
		d.columns(true, t.PartitionKeys)
	}
	if s.Formatted {
		d.formatted()
	} else if s.Extended {
		d.extended()
	}
	result := d.result()
	if s.Formatted {
		result.Rows = result.Rows[1:] // only the command line prints the first title
	}
	return result, nil
}

func (d *description) result() *Result { return grid(d.String(), "col_name", "data_type", "comment") }

func (d *description) columns(titled bool, columns []formats.Column) {
	if titled {
		d.WriteString("# ")
		d.row("col_name", "data_type", "comment")
	}
	for _, column := range columns {
		d.row(column.Name, column.Type.String(), column.Comment)
	}
}

const sortedBucketsProperty = "SORTBUCKETCOLSPREFIX"

// tableParameters returns a table's properties with those that Hive keeps beside them.
func tableParameters(t *catalog.Table, stats catalog.Stats) map[string]string {
	parameters := statsParameters(stats, t.Modified)
	if t.Temporary {
		delete(parameters, "transient_lastDdlTime")
	}
	s := t.Storage
	if sorted := mapped(s.SortBy, func(key formats.SortColumn) string { return key.Name }); len(sorted) > 0 && len(sorted) >= len(s.BucketBy) &&
		!slices.ContainsFunc(s.BucketBy, func(name string) bool { return !slices.Contains(sorted[:len(s.BucketBy)], name) }) {
		parameters[sortedBucketsProperty] = "TRUE"
	}
	all := map[string]string{}
	maps.Copy(all, t.Properties)
	maps.Copy(all, parameters)
	return all
}

func statsParameters(stats catalog.Stats, modified int64) map[string]string {
	parameters := map[string]string{"transient_lastDdlTime": itoa(modified)}
	if stats.HasFiles {
		parameters["numFiles"], parameters["totalSize"] = itoa(stats.Files), itoa(stats.Bytes)
	}
	if stats.HasRows {
		parameters["numRows"], parameters["COLUMN_STATS_ACCURATE"] = itoa(stats.Rows), `{"BASIC_STATS":"true"}`
		parameters["rawDataSize"] = "0" // as for any format whose SerDe does not measure it
	}
	return parameters
}

func itoa(n int64) string { return strconv.FormatInt(n, 10) }

// gatherParameters gives a partitioned table the sums of its partitions' statistics.
func (d *description) gatherParameters() error {
	switch {
	case d.part != nil:
		d.parameters = statsParameters(d.part.Stats, d.part.Modified)
	case !d.table.Partitioned():
		d.parameters = tableParameters(d.table, d.table.Stats)
	default:
		parts, err := catalog.AllPartitions(d.ctx, d.Catalog, d.table)
		if err != nil {
			return err
		}
		sum, accurate := catalog.Stats{HasFiles: true, HasRows: true}, true
		for _, p := range parts {
			sum.Files, sum.Bytes, sum.Rows = sum.Files+p.Stats.Files, sum.Bytes+p.Stats.Bytes, sum.Rows+p.Stats.Rows
			accurate = accurate && p.Stats.HasRows
		}
		d.parameters = tableParameters(d.table, sum)
		if d.parameters["numPartitions"] = strconv.Itoa(len(parts)); !accurate {
			delete(d.parameters, "COLUMN_STATS_ACCURATE")
		}
	}
	return nil
}

func (d *description) date(seconds int64) string {
	return time.Unix(seconds, 0).In(d.Call.Zone).Format("Mon Jan 02 15:04:05 MST 2006")
}

func (d *description) formatted() {
	t := d.table
	if p := d.part; p != nil {
		d.heading("Detailed Partition Information")
		d.field("Partition Value:", javaList(ppr.AppendValues(nil, p.Name)))
		d.field("Database:", t.Database)
		d.field("Table:", t.Name)
		d.field("CreateTime:", d.date(p.Created))
		d.field("LastAccessTime:", "UNKNOWN")
		d.field("Location:", p.Location)
		d.sheet.parameters("Partition Parameters:", d.parameters, true)
	} else {
		d.heading("Detailed Table Information")
		d.field("Database:", t.Database)
		d.field("OwnerType:", t.OwnerKind)
		d.field("Owner:", t.Owner)
		d.field("CreateTime:", d.date(t.Created))
		d.field("LastAccessTime:", "UNKNOWN")
		d.field("Retention:", "0")
		if !t.IsView() {
			d.field("Location:", t.Location)
		}
		d.field("Table Type:", string(t.Type))
		d.sheet.parameters("Table Parameters:", d.parameters, false)
	}
	d.formattedStorage()
	if t.IsView() {
		d.heading("View Information")
		d.field("Original Query:", t.ViewText)
		d.field("Expanded Query:", cmp.Or(t.ViewExpanded, t.ViewText))
	}
	d.formattedConstraints()
}

// classes returns the classes of the storage. A view has those of text files, and no SerDe.
func (d *description) classes() (serde, input, output string) {
	text, _ := d.Formats.StoredAs("textfile")
	return cmp.Or(d.storage.SerDe, "null"), cmp.Or(d.storage.InputFormat, text.InputFormat), cmp.Or(d.storage.OutputFormat, text.OutputFormat)
}

func sortOrders(s *formats.Storage) string {
	return javaList(mapped(s.SortBy, func(key formats.SortColumn) string {
		return "Order(col:" + key.Name + ", order:" + choose(key.Descending, "0", "1") + ")"
	}))
}

func (d *description) formattedStorage() {
	serde, input, output := d.classes()
	d.heading("Storage Information")
	d.field("SerDe Library:", serde)
	d.field("InputFormat:", input)
	d.field("OutputFormat:", output)
	d.field("Compressed:", "No")
	d.field("Num Buckets:", strconv.Itoa(cmp.Or(d.storage.Buckets, -1)))
	d.field("Bucket Columns:", javaList(d.storage.BucketBy))
	d.field("Sort Columns:", sortOrders(d.storage))
	if skew := d.table.Skew; skew != nil {
		d.field("Skewed Columns:", javaList(skew.Columns))
		d.field("Skewed Values:", javaList(mapped(skew.Values, javaList)))
	}
	d.sheet.parameters("Storage Desc Params:", d.storage.Properties, true)
}

func (d *description) formattedConstraints() {
	if len(d.table.Constraints) > 0 {
		d.heading("Constraints")
	}
	for _, group := range []struct {
		kind  catalog.ConstraintKind
		title string
	}{
		{catalog.PrimaryKey, "Primary Key"}, {catalog.ForeignKey, "Foreign Keys"}, {catalog.Unique, "Unique Constraints"},
		{catalog.NotNull, "Not Null Constraints"}, {catalog.Default, "Default Constraints"}, {catalog.Check, "Check Constraints"},
	} {
		titled := false
		for _, c := range d.table.Constraints {
			if c.Kind != group.kind {
				continue
			}
			if !titled {
				titled = true
				d.heading(group.title)
				d.field("Table:", d.table.FullName())
			}
			d.formattedConstraint(c)
		}
	}
}

func (d *description) formattedConstraint(c catalog.Constraint) {
	d.field("Constraint Name:", c.Name)
	if c.Kind == catalog.Check && len(c.Columns) == 0 {
		c.Columns = []string{"null"}
	}
	for i, column := range c.Columns {
		named, sequence := "Column Name:"+column, fmt.Sprint("Key Sequence:", i+1)
		switch c.Kind {
		case catalog.PrimaryKey, catalog.NotNull:
			d.field("Column Name:", column)
		case catalog.ForeignKey:
			d.row("Parent Column Name:"+c.RefTable+"."+c.RefColumns[i], named, sequence)
		case catalog.Unique:
			d.row(named, sequence)
		case catalog.Default:
			d.row(named, "Default Value:"+c.Expr)
		case catalog.Check:
			d.row(named, "Check Value:"+c.Expr)
		}
	}
	if c.Kind != catalog.PrimaryKey {
		d.WriteByte('\n')
	}
}

func fieldSchemas(columns []formats.Column) string {
	return javaList(mapped(columns, func(c formats.Column) string {
		return fmt.Sprintf("FieldSchema(name:%s, type:%s, comment:%s)", c.Name, c.Type, cmp.Or(c.Comment, "null"))
	}))
}

// extended prints the table or partition as the Metastore's Thrift objects print themselves.
func (d *description) extended() {
	t, s, skew := d.table, d.storage, cmp.Or(d.table.Skew, &catalog.Skew{})
	descriptor := func(location string) string {
		serde, input, output := d.classes()
		return fmt.Sprintf("StorageDescriptor(cols:%s, location:%s, inputFormat:%s, outputFormat:%s, compressed:false, numBuckets:%d, "+
			"serdeInfo:SerDeInfo(name:null, serializationLib:%s, parameters:%s), bucketCols:%s, sortCols:%s, parameters:{}, "+
			"skewedInfo:SkewedInfo(skewedColNames:%s, skewedColValues:%s, skewedColValueLocationMaps:{}), storedAsSubDirectories:false)",
			fieldSchemas(s.Columns), cmp.Or(location, "null"), input, output, cmp.Or(s.Buckets, -1), serde, javaMap(s.Properties),
			javaList(s.BucketBy), sortOrders(s), javaList(skew.Columns), javaList(mapped(skew.Values, javaList)))
	}
	title, text := "Table", fmt.Sprintf("Table(tableName:%s, dbName:%s, owner:%s, createTime:%d, lastAccessTime:0, retention:0, sd:%s, partitionKeys:%s, "+
		"parameters:%s, viewOriginalText:%s, viewExpandedText:%s, tableType:%s, rewriteEnabled:false, catName:hive, ownerType:%s, writeId:0, id:%d)",
		t.Name, t.Database, t.Owner, t.Created, descriptor(t.Location), fieldSchemas(t.PartitionKeys), javaMap(d.parameters),
		cmp.Or(t.ViewText, "null"), cmp.Or(t.ViewExpanded, t.ViewText, "null"), t.Type, t.OwnerKind, t.ID)
	if p := d.part; p != nil {
		title, text = "Partition", fmt.Sprintf("Partition(values:%s, dbName:%s, tableName:%s, createTime:%d, lastAccessTime:0, sd:%s, parameters:%s, catName:hive, writeId:-1)",
			javaList(ppr.AppendValues(nil, p.Name)), t.Database, t.Name, p.Created, descriptor(p.Location), javaMap(d.parameters))
	}
	d.WriteString(strings.Join([]string{"\nDetailed " + title + " Information", escapeControls(text), "\n"}, "\t"))
}
