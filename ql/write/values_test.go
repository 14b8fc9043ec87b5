package write_test

import (
	"strings"
	"testing"

	"hq/ql"
	"hq/ql/parse"
)

// A table of every type, for other engines to read.

const scalarColumns = `id int, b boolean, ti tinyint, si smallint, bi bigint, f float, d double, d9 decimal(9,2), d18 decimal(18,0), d38 decimal(38,10),
	s string, vc varchar(5), c char(4), bin binary, day date, ts timestamp`

var scalarRows = []string{
	`1, true, -127Y, -32767S, -9223372036854775807L, cast(1.5 AS float), -1e300, -1234567.89, 999999999999999999, -1234567890123456789012345678.0123456789,
		'德尔塔 a', 'abcde', 'ab', binary('\u00e9'), date '2024-02-29', timestamp '2024-02-29 09:00:00.123456789'`,
	`2, false, 127Y, 7S, 5000000000L, cast(-0.1 AS float), 0.1D, 0.5, 0, 100, '', '中', 'abcd', binary('x'), date '0001-01-01', timestamp '1969-12-31 12:00:00.5'`,
	`3, true, 0Y, 0S, 0L, cast(0 AS float), 0D, 0, -1, 0.0000000001, 'z', '', '', binary('yy'), date '9999-12-31', timestamp '9999-12-31 12:59:59'`,
	`4, false, 1Y, 1S, 1L, cast(1 AS float), 1D, 10, 10, 10, 'old', 'a ', '中文', binary('abc'), date '1582-10-04', timestamp '1500-06-01 00:00:00'`,
	`5, true, 2Y, 2S, 2L, cast(2 AS float), 2D, 1, 1, 1, 'summer', 'v', 'c', binary('s'), date '1900-01-01', timestamp '1988-07-01 12:00:00'`,
	"6" + strings.Repeat(", NULL", 15),
}

const (
	nestedColumns = scalarColumns + ", l array<decimal(9,2)>, m map<string,array<date>>, st struct<t:timestamp,c:char(4)>"
	nestedSelect  = "SELECT *, array(d9, NULL), map(nvl(vc, 'k'), array(day)), named_struct('t', ts, 'c', c) FROM source"
)

func sourceTable() string {
	return "CREATE TABLE source (" + scalarColumns + "); INSERT INTO source VALUES (" + strings.Join(scalarRows, "), (") + ");"
}

func askHQ(t *testing.T, script string) string {
	t.Helper()
	engine, err := ql.Open(map[string]string{"hive.metastore.warehouse.dir": t.TempDir(), "hive.log.dir": t.TempDir()})
	check(t, err)
	defer engine.Close()
	session := engine.NewSession()
	defer session.Close()
	var printed strings.Builder
	for statement := range parse.Split(script) {
		_, err := session.Execute(t.Context(), statement.Text, ql.Output{Text: func(lines []byte) error {
			_, err := printed.Write(append(lines[:len(lines):len(lines)], ";\n"...))
			return err
		}})
		check(t, err)
	}
	return printed.String()
}
