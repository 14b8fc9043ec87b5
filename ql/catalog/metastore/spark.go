package metastore

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hq/formats"
	"hq/ql/catalog"
	"hq/vector/types"
)

// The properties of a table that Spark made with USING.
const (
	sparkProvider = "spark.sql.sources.provider"
	sparkSchema   = "spark.sql.sources.schema"
)

// sparkFormats are the providers whose files are the same as Hive's: input format, output format and SerDe.
var sparkFormats = map[string][3]string{
	"parquet": {
		"org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat", "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
		"org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
	},
	"orc": {
		"org.apache.hadoop.hive.ql.io.orc.OrcInputFormat", "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
		"org.apache.hadoop.hive.ql.io.orc.OrcSerde",
	},
}

// readSparkTable puts the real layout in place of the placeholder that Spark stores when it thinks
// that Hive could not read a table: a SequenceFile with the one column "col".
func (cn *conn) readSparkTable(t *catalog.Table) {
	provider := strings.ToLower(t.Properties[sparkProvider])
	if provider == "hive" || t.CheckPlain() != nil {
		return
	}
	classes, known := sparkFormats[provider[strings.LastIndexByte(provider, '.')+1:]]
	if !known {
		t.Unreadable = "it is a table of Spark's data source " + provider + ", which is not supported"
		return
	}
	if t.Properties[sparkSchema+".numBuckets"] != "" {
		t.Unwritable = "Spark has bucketed it, with a hash of its own"
	}
	if t.Properties[sparkSchema+".numPartCols"] != "" && t.Properties["spark.sql.partitionProvider"] != "catalog" {
		t.Unreadable = "Spark keeps its partitions out of the Metastore; run MSCK REPAIR TABLE in Spark"
	}
	if t.Storage.SerDe == classes[2] && !isPlaceholder(t.Storage.Columns) {
		return
	}
	columns, err := sparkColumns(t.Properties)
	if err != nil {
		t.Unreadable = "its schema from Spark cannot be used: " + err.Error()
		return
	}
	if path := t.Storage.Properties["path"]; path != "" {
		t.Location = cn.location(path)
	}
	columns = slices.DeleteFunc(columns, func(c formats.Column) bool { return catalog.IndexOf(t.PartitionKeys, c.Name) >= 0 })
	t.Storage = &formats.Storage{InputFormat: classes[0], OutputFormat: classes[1], SerDe: classes[2], Columns: columns}
	t.Unwritable = "Spark keeps its schema in a form of its own"
}

func isPlaceholder(columns []formats.Column) bool {
	return len(columns) == 0 || len(columns) == 1 && columns[0].Name == "col" && columns[0].Type.String() == "array<string>"
}

// isSparkSource reports whether Spark reads all of t's partitions by the table's schema and format.
func isSparkSource(t *catalog.Table) bool {
	return t.Properties[sparkProvider] != "" && !strings.EqualFold(t.Properties[sparkProvider], "hive")
}

// A sparkType is the JSON of one of Spark's types: a name, or an object for a nested type.
type sparkType struct {
	Type                            string
	ElementType, KeyType, ValueType *sparkType
	Fields                          []struct {
		Name     string
		Type     sparkType
		Metadata struct{ Comment any }
	}
}

// maxSparkDepth bounds the objects and arrays around a type, since each level is decoded anew.
const maxSparkDepth = 300

func (s *sparkType) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &s.Type)
	}
	type object sparkType
	return json.Unmarshal(data, (*object)(s))
}

// name returns the type as Hive spells it.
func (s *sparkType) name() string {
	if s == nil {
		return ""
	}
	switch s.Type {
	case "byte":
		return "tinyint"
	case "short":
		return "smallint"
	case "integer":
		return "int"
	case "long":
		return "bigint"
	case "array":
		return "array<" + s.ElementType.name() + ">"
	case "map":
		return "map<" + s.KeyType.name() + "," + s.ValueType.name() + ">"
	case "struct":
		fields := make([]string, len(s.Fields))
		for i, field := range s.Fields {
			fields[i] = field.Name + ":" + field.Type.name()
		}
		return "struct<" + strings.Join(fields, ",") + ">"
	}
	return s.Type
}

// sparkColumns reads a schema, which Spark cuts into parts if it is long.
func sparkColumns(properties map[string]string) ([]formats.Column, error) {
	text := []byte(properties[sparkSchema])
	for i := 0; properties[sparkSchema] == "" && properties[sparkSchema+".part."+strconv.Itoa(i)] != ""; i++ {
		text = append(text, properties[sparkSchema+".part."+strconv.Itoa(i)]...)
	}
	depth := 0
	for _, c := range text {
		if depth += strings.Count("{[", string(c)) - strings.Count("}]", string(c)); depth > maxSparkDepth {
			return nil, fmt.Errorf("it is nested over %d deep", maxSparkDepth)
		}
	}
	var schema sparkType
	if err := json.Unmarshal(text, &schema); err != nil {
		return nil, err
	}
	columns := make([]formats.Column, len(schema.Fields))
	for i, field := range schema.Fields {
		t, err := types.Parse(field.Type.name())
		if err != nil {
			return nil, fmt.Errorf("the column %s has the type %s", field.Name, field.Type.name())
		}
		comment, _ := field.Metadata.Comment.(string)
		columns[i] = formats.Column{Name: strings.ToLower(field.Name), Type: t, Comment: comment}
	}
	return columns, nil
}
