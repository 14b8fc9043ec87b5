//go:build hive

package write_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// These tests have Apache Hive read what hq wrote: go test -tags hive ./ql/write
// What is expected is what Hive reads from a table that it filled itself with the same statement.

func askHive(t *testing.T, script string) []string {
	t.Helper()
	var complaints strings.Builder
	hive := exec.Command("../../conformance/hive/hive", "-e", script)
	hive.Stderr = &complaints
	out, err := hive.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &complaints)
	}
	return strings.Split(string(out), "next\n")
}

// inZone makes later questions go to a JVM that runs in the zone.
func inZone(t *testing.T, zone string) {
	t.Setenv("TZ", zone)
	if zone == "UTC" { // that server is shared with other tests
		return
	}
	t.Cleanup(func() {
		stop := exec.Command("../../conformance/hive/hive", "--stop")
		stop.Env = append(os.Environ(), "TZ="+zone)
		check(t, stop.Run())
	})
}

func TestHiveReadsEveryTypeAndCodec(t *testing.T) {
	const codecs = "org.apache.hadoop.io.compress."
	compress := func(codec, unit string) string {
		return "SET hive.exec.compress.output=true; SET mapred.output.compression.type=" + unit + "; SET mapred.output.compression.codec=" + codecs + codec + "Codec;"
	}
	variants := map[string][]string{
		"STORED AS TEXTFILE": {""}, "STORED AS SEQUENCEFILE": {""},
		"ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe' STORED AS SEQUENCEFILE": {""},
	}
	for _, codec := range []string{"Default", "Gzip", "BZip2", "Snappy", "Lz4"} { // Hadoop's zstd needs its native library
		variants["STORED AS TEXTFILE"] = append(variants["STORED AS TEXTFILE"], compress(codec, "NONE"))
		variants["STORED AS SEQUENCEFILE"] = append(variants["STORED AS SEQUENCEFILE"], compress(codec, "RECORD"), compress(codec, "BLOCK"))
	}
	for _, codec := range []string{"UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD", "LZ4_RAW"} {
		variants["STORED AS PARQUET"] = append(variants["STORED AS PARQUET"], "SET parquet.compression="+codec+";")
	}
	for _, codec := range []string{"NONE", "ZLIB", "SNAPPY", "LZ4", "ZSTD"} {
		variants["STORED AS ORC"] = append(variants["STORED AS ORC"], "SET orc.compress="+codec+";")
	}
	for _, zone := range []string{"UTC", "Asia/Shanghai"} {
		inZone(t, zone)
		for format, settings := range variants {
			t.Run(zone+" "+format, func(t *testing.T) {
				prologue, columns, rows := sourceTable(), nestedColumns, nestedSelect
				if format != "STORED AS PARQUET" { // which has no unions
					columns += ", u uniontype<int,string,timestamp>"
					rows = strings.Replace(rows, " FROM", ", create_union(id % 3, id, nvl(s, 'none'), ts) FROM", 1)
				}
				fill := func(name string) string {
					return fmt.Sprintf("CREATE TABLE %[1]s (%s) %s; INSERT INTO %[1]s %[4]s;", name, columns, format, rows)
				}
				writes, reads := prologue, "SELECT * FROM own;"
				for i, setting := range settings {
					name := fmt.Sprint("t", i)
					writes += setting + fill(name) + "SHOW CREATE TABLE " + name + ";"
					reads += "SELECT 'next'; SELECT * FROM " + name + ";"
				}
				answers := askHive(t, prologue+fill("own")+askHQ(t, "SET hive.local.time.zone="+zone+";"+writes)+reads)
				for i, setting := range settings {
					if answers[i+1] != answers[0] || strings.Count(answers[0], "\n") != len(scalarRows) {
						t.Errorf("with %q Hive read\n%s\nand from its own file\n%s", setting, answers[i+1], answers[0])
					}
				}
			})
		}
	}
}

// Hive seeks by the row index of an ORC file, and skips row groups by its statistics and Bloom filters.
func TestHiveFiltersORC(t *testing.T) {
	const properties = " STORED AS ORC TBLPROPERTIES ('orc.row.index.stride'='1000', 'orc.compress.size'='700', 'orc.bloom.filter.columns'='*');"
	fill := func(name string) string {
		return "CREATE TABLE " + name + " (n int, text string, u uniontype<int,string>, " + nestedColumns + ")" + properties +
			"INSERT INTO " + name + " SELECT pos, concat('t', pos), create_union(pos % 2, pos, nvl(s, 'none')), x.* FROM (" + nestedSelect + `) x
			LATERAL VIEW posexplode(split(space(1499), ' ')) e AS pos, blank ORDER BY id, pos;`
	}
	queries := func(name string) (script string) {
		for _, condition := range []string{"n = 1203", "text = 't77'", "NOT b", "ti = 127", "si > 2", "bi = 5000000000", "f = 1.5", "d = 0.1D", "d9 = 0.5",
			"d38 < 0", "s = 'summer'", "vc = '中'", "c = 'ab'", "day = date '1900-01-01'", "day < date '1600-01-01'", "s IS NULL",
			"ts = timestamp '2024-02-29 09:00:00.123456789'", "ts = timestamp '1969-12-31 12:00:00.5'"} {
			script += "SELECT * FROM " + name + " WHERE " + condition + " AND n IN (0, 77, 1203, 1499);"
		}
		return script
	}
	declared := askHQ(t, sourceTable()+fill("t")+`SHOW CREATE TABLE t;
		CREATE TABLE late STORED AS ORC AS SELECT timestamp '1969-12-31 23:59:59.999' AS ts; SHOW CREATE TABLE late`)
	answers := askHive(t, sourceTable()+fill("own")+declared+"SET hive.optimize.index.filter=true; SET hive.fetch.task.conversion=none; SELECT 'next';"+
		queries("own")+"SELECT 'next';"+queries("t")+"SELECT 'next'; SELECT * FROM late;")
	if answers[2] != answers[1] || strings.Count(answers[1], "\n") < 80 {
		t.Errorf("Hive read\n%s\nand from its own file\n%s", answers[2], answers[1])
	}
	if answers[3] != "1969-12-31 23:59:59.999\n" { // which Hive's own writer makes a second later
		t.Errorf("the last millisecond of 1969 reads as %s", answers[3])
	}
}

func TestHiveAgreesOnBucketsAndPartitions(t *testing.T) {
	const most = "id, b, ti, si, bi, f, d, d9, d18, d38, s, vc, c, day, ts"
	// Hive's second hash of a BINARY takes in the unused end of a buffer, so it has no one answer.
	for version, every := range map[string]string{"1": most + ", bin", "2": most} {
		fill := func(name string) string {
			return fmt.Sprintf(`CREATE TABLE %[1]s (%s) PARTITIONED BY (k1 string, k2 decimal(9,2), k3 timestamp) CLUSTERED BY (%s) INTO 13 BUCKETS
				TBLPROPERTIES ('bucketing_version'='%s'); INSERT INTO %[1]s SELECT *, concat(id %% 2, '/:=%%'), d9, ts FROM source;`, name, scalarColumns, every, version)
		}
		places := func(name string) string {
			return "SELECT regexp_extract(INPUT__FILE__NAME, 'k1=.*', 0), * FROM " + name + " ORDER BY id;"
		}
		declared := askHQ(t, sourceTable()+fill("t")+"SHOW CREATE TABLE t")
		answers := askHive(t, sourceTable()+fill("own")+declared+"SET hive.msck.path.validation=ignore; MSCK REPAIR TABLE t; SELECT 'next';"+places("own")+"SELECT 'next';"+places("t"))
		if answers[2] != answers[1] || strings.Count(answers[1], "\n") != len(scalarRows) {
			t.Errorf("version %s: Hive read\n%s\nand from its own files\n%s", version, answers[2], answers[1])
		}
	}
}
