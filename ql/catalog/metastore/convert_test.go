package metastore

import (
	"strings"
	"testing"

	hms "github.com/beltran/gohive/v2/hive_metastore"
)

// The test Metastores cannot make these tables: they have no tables for transactions, or check types.
func TestTablesThatAreRefused(t *testing.T) {
	for want, stored := range map[string]*hms.Table{
		"transactional (ACID)":       {TableType: "MANAGED_TABLE", Parameters: map[string]string{"transactional": "TRUE"}},
		"materialized view":          {TableType: "MATERIALIZED_VIEW"},
		"Hudi":                       {TableType: "EXTERNAL_TABLE", Sd: &hms.StorageDescriptor{InputFormat: "com.uber.hoodie.hadoop.HoodieInputFormat"}},
		"column v has the type blob": {TableType: "EXTERNAL_TABLE", Sd: &hms.StorageDescriptor{Cols: []*hms.FieldSchema{{Name: "v", Type: "blob"}}}},
		"run MSCK REPAIR TABLE in Spark": {TableType: "EXTERNAL_TABLE", Parameters: map[string]string{
			sparkProvider: "parquet", sparkSchema + ".numPartCols": "1", sparkSchema: `{"type":"struct","fields":[{"name":"a","type":"long"}]}`,
		}},
	} {
		if err := new(conn).readTable(stored).CheckPlain(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzSparkColumns(f *testing.F) {
	f.Add(`{"type":"struct","fields":[{"name":"a","type":{"type":"array","elementType":"decimal(9,2)"},"metadata":{"comment":"c"}}]}`)
	f.Add(strings.Repeat(`{"elementType":`, 1000))
	f.Fuzz(func(t *testing.T, schema string) {
		columns, _ := sparkColumns(map[string]string{sparkSchema: schema})
		for _, column := range columns {
			if column.Type == nil {
				t.Errorf("the column %q has no type", column.Name)
			}
		}
	})
}
