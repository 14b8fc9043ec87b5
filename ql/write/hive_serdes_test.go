//go:build hive

package write_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestHiveReadsEverySerDe(t *testing.T) {
	const (
		serDe    = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2."
		compress = "SET hive.exec.compress.output=true;"
		codec    = compress + "SET mapred.output.compression.codec=org.apache.hadoop.io.compress."
	)
	blockCodecs := []string{"", codec + "DefaultCodec;", codec + "SnappyCodec;", codec + "Lz4Codec;"}
	avroCodecs := []string{"", compress, "SET avro.output.codec=snappy;", "SET avro.output.codec=bzip2;"}
	for name, c := range map[string]struct {
		format, columns, rows string
		settings              []string
	}{
		"CSV":           {serDe + "OpenCSVSerde'", scalarColumns, "SELECT * FROM source", []string{""}},
		"JSON":          {"STORED AS JSONFILE", nestedColumns, nestedSelect, []string{""}},
		"multi-delimit": {serDe + "MultiDelimitSerDe' WITH SERDEPROPERTIES ('field.delim'='~|~')", nestedColumns, except("bin", "binary('é')"), []string{""}},
		"text RCFile":   {serDe + "columnar.ColumnarSerDe' STORED AS RCFILE", nestedColumns, nestedSelect, blockCodecs},
		"binary RCFile": {"STORED AS RCFILE", nestedColumns, except("vc", "nullif(vc, '')"), blockCodecs},
		"Avro":          {"STORED AS AVRO", nestedColumns, nestedSelect, avroCodecs},
	} {
		t.Run(name, func(t *testing.T) {
			fill := func(table string) string {
				return fmt.Sprintf("CREATE TABLE %[1]s (%s) %s; INSERT INTO %[1]s %[4]s;", table, c.columns, c.format, c.rows)
			}
			writes, reads := sourceTable(), "SELECT * FROM own;"
			for i, setting := range c.settings {
				table := fmt.Sprint("t", i)
				writes += setting + fill(table) + "SHOW CREATE TABLE " + table + ";"
				reads += "SELECT 'next'; SELECT * FROM " + table + ";"
			}
			answers := askHive(t, sourceTable()+fill("own")+askHQ(t, writes)+reads)
			for i, setting := range c.settings {
				if answers[i+1] != answers[0] || strings.Count(answers[0], "\n") != len(scalarRows) {
					t.Errorf("with %q Hive read\n%s\nand from its own file\n%s", setting, answers[i+1], answers[0])
				}
			}
		})
	}
}

// except replaces a column that Hive cannot keep: an empty VARCHAR in binary RCFile, or under
// MultiDelimitSerDe a BINARY that looks like Base64.
func except(column, replacement string) string {
	const all = "id, b, ti, si, bi, f, d, d9, d18, d38, s, vc, c, bin, day, ts"
	return strings.Replace(nestedSelect, "*", strings.Replace(all, column, replacement, 1), 1)
}
