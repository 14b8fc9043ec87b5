package write_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// peerRows are the literals of scalarRows and nestedSelect, as Python spells them. Binary is in hexadecimal.
var peerRows = []string{
	`["1","True","-127","-32767","-9223372036854775807","1.5","-1e+300","-1234567.89","999999999999999999","-1234567890123456789012345678.0123456789",` +
		`"德尔塔 a","abcde","ab","c3a9","2024-02-29","2024-02-29 09:00:00.123456",` +
		`["-1234567.89",null],{"abcde":["2024-02-29"]},{"t":"2024-02-29 09:00:00.123456","c":"ab"}]`,
	`["2","False","127","7","5000000000","-0.10000000149011612","0.1","0.50","0","100.0000000000","","中","abcd","78","0001-01-01","1969-12-31 12:00:00.500000",` +
		`["0.50",null],{"中":["0001-01-01"]},{"t":"1969-12-31 12:00:00.500000","c":"abcd"}]`,
	`["3","True","0","0","0","0.0","0.0","0.00","-1","0.0000000001","z","","","7979","9999-12-31","9999-12-31 12:59:59",` +
		`["0.00",null],{"":["9999-12-31"]},{"t":"9999-12-31 12:59:59","c":""}]`,
	// Hive takes every INT96 to be in the Julian calendar before 1582, and the peers never do: 1 June 1500 is their 11 June.
	`["4","False","1","1","1","1.0","1.0","10.00","10","10.0000000000","old","a ","中文","616263","1582-10-04","1500-06-11 00:00:00",` +
		`["10.00",null],{"a ":["1582-10-04"]},{"t":"1500-06-11 00:00:00","c":"中文"}]`,
	`["5","True","2","2","2","2.0","2.0","1.00","1","1.0000000000","summer","v","c","73","1900-01-01","1988-07-01 12:00:00",` +
		`["1.00",null],{"v":["1900-01-01"]},{"t":"1988-07-01 12:00:00","c":"c"}]`,
	`["6"` + strings.Repeat(",null", 15) + `,[null,null],{"k":[null]},{"t":null,"c":null}]`,
}

// firstNanoseconds is the first row's timestamp. DuckDB cuts an INT96 to microseconds.
const firstNanoseconds = `["1709197200123456789"]`

func TestPeersReadParquet(t *testing.T) {
	named := os.Getenv("HQ_TEST_PYTHON")
	python := cmp.Or(named, "python3")
	if named == "" && exec.Command(python, "-c", "import duckdb, pyarrow").Run() != nil {
		t.Skip("no pyarrow and duckdb: set HQ_TEST_PYTHON to a Python that has them")
	}
	zones, script := []string{"UTC", "Asia/Shanghai"}, sourceTable()
	var files []string
	for _, zone := range zones {
		for _, codec := range []string{"UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD", "LZ4_RAW"} {
			dir := filepath.Join(t.TempDir(), zone, codec)
			script += fmt.Sprintf(`SET hive.local.time.zone=%s; SET parquet.compression=%s;
				CREATE EXTERNAL TABLE t (%s) STORED AS PARQUET LOCATION '%s'; INSERT INTO t %s ORDER BY id; DROP TABLE t;`, zone, codec, nestedColumns, dir, nestedSelect)
			files = append(files, filepath.Join(dir, "000000_0"))
		}
	}
	askHQ(t, script)
	for _, zone := range zones {
		var complaints strings.Builder
		peers := exec.Command(python, append([]string{"testdata/readers.py"}, files...)...)
		peers.Env, peers.Stderr = append(os.Environ(), "TZ="+zone, "PYTHONUTF8=1"), &complaints
		out, err := peers.Output()
		if err != nil {
			t.Fatalf("%v: %s", err, &complaints)
		}
		read := map[[2]string][]string{}
		for line := range strings.Lines(string(out)) {
			cells := strings.SplitN(strings.TrimSpace(line), "\t", 3)
			read[[2]string(cells)] = append(read[[2]string(cells)], cells[2])
		}
		for reader, want := range map[string][]string{"duckdb": peerRows, "pyarrow": slices.Concat(peerRows, []string{firstNanoseconds})} {
			for _, file := range files {
				if got := read[[2]string{reader, file}]; !slices.Equal(got, want) {
					t.Fatalf("%s in %s read from %s\n%s\nwant\n%s", reader, zone, file, strings.Join(got, "\n"), strings.Join(want, "\n"))
				}
			}
		}
	}
}
