package avro_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"hq/formats/avro"
	"hq/formats/formattest"
	"hq/internal/conf"
	"hq/vector"
	"hq/vector/types"
)

// Hive's answers for its own files are in conformance/cases/formats. Other files are spelt here by
// the specification, and so are the rows that its rules of resolution give.

func load(t testing.TB, fixture string) []byte {
	return formattest.Load(t, "../../conformance/fixtures/"+fixture+"/000000_0")
}

func resolve(columns string, properties ...string) (_ *formattest.Table, err error) {
	table := formattest.NewTable(avro.Format{}, columns, properties...)
	table.Storage, err = avro.Format{}.Resolve(table.Storage, nil)
	return table, err
}

func newTable(t testing.TB, columns string, properties ...string) *formattest.Table {
	t.Helper()
	table, err := resolve(columns, properties...)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func record(fields string) string { return `{"type":"record","name":"r","fields":[` + fields + `]}` }

func tableOf(t testing.TB, fields string) *formattest.Table {
	t.Helper()
	return newTable(t, "ignored:int", "avro.schema.literal", record(fields))
}

// encode spells an int as a long, a string after its length, and bytes as they are.
func encode(values ...any) (data []byte) {
	for _, value := range values {
		switch value := value.(type) {
		case int:
			data = binary.AppendVarint(data, int64(value))
		case string:
			data = append(binary.AppendVarint(data, int64(len(value))), value...)
		case []byte:
			data = append(data, value...)
		}
	}
	return data
}

func container(fields string, rows int, data []byte, metadata ...any) *formattest.File {
	marker := []byte("0123456789abcdef")
	return formattest.NewFile("the-file", encode([]byte("Obj\x01"), 1+len(metadata)/2, "avro.schema", record(fields), encode(metadata...), 0, marker,
		rows, string(data), marker))
}

func TestResolution(t *testing.T) {
	f := func(written, read string, rows int, data []byte, want string) {
		t.Helper()
		got, err := tableOf(t, read).Read(container(written, rows, data), 5)
		if err == nil && strings.Join(got, ";") != want || err != nil && !(strings.Contains(err.Error(), want) && strings.Contains(err.Error(), "the-file")) {
			t.Errorf("%s as %s: got %q, %v; want %s", written, read, got, err, want)
		}
	}
	a := func(schema string) string { return `{"name":"a","type":` + schema + `}` }
	f(a(`"int"`), a(`["null","double"]`), 1, encode(-3), "-3.0")
	f(a(`"long"`), a(`"int"`), 1, encode(1), "a is of Avro type long, which cannot be read as int")
	f(a(`["int","null","long"]`), a(`"long"`), 3, encode(0, 1, 1, 2, 1<<40), "1;NULL;1099511627776")
	f(a(`["string","null"]`), a(`"bytes"`), 2, encode(1, 0, "x"), "NULL;x")
	f(a(`["int","string"]`), a(`"int"`), 1, encode(0, 7), "7")
	f(a(`["int","string"]`), a(`"int"`), 1, encode(1, "x"), "cannot be read as int")
	f(a(`{"type":"array","items":"int"}`), a(`{"type":"array","items":"long"}`), 1, encode(-2, 2, 1, 2, 1, 3, 0), "[1,2,3]")
	f(a(`{"type":"array","items":"null"}`), a(`{"type":"array","items":"null"}`), 1, encode(1<<50, 0), "do not fit")
	f(a(`{"type":"fixed","name":"d","size":2,"logicalType":"decimal","precision":4,"scale":3}`),
		a(`{"type":"bytes","logicalType":"decimal","precision":2,"scale":2}`), 2, []byte{0xff, 0x85, 0x7f, 0xff}, "-0.12;NULL")
	f(a(`{"type":"long","logicalType":"timestamp-micros"}`), a(`{"type":"long","logicalType":"timestamp-millis"}`), 1, encode(-1), "1969-12-31 23:59:59.999999")

	suits := `{"type":"enum","name":"e","symbols":["X","Y"]}`
	f(a(suits), a(`{"type":"enum","name":"e","symbols":["Z","Y"],"default":"Z"}`), 2, encode(0, 1), "Z;Y")
	f(a(suits), a(`{"type":"enum","name":"e","symbols":["Y"]}`), 1, encode(0), `lacks the symbol "X"`)

	f(a(`"int"`)+`,{"name":"userId","type":"int"}`, `{"name":"userid","type":"int"},{"name":"b","aliases":["a"],"type":"int"}`, 1, encode(1, 2), "2|1")
	f(a(`"int"`), `{"name":"b","type":"int"}`, 1, encode(1), "no field b")
	f(a(`"int"`), `{"name":"b","type":"int","default":"x"}`, 1, encode(1), "not of its type")
	f(a(`"int"`), `{"name":"b","type":["int","null"],"default":0},{"name":"c","type":{"type":"map","values":{"type":"array","items":"float"}},"default":{"k":[1.5]}}`,
		2, encode(1, 2), "0|[k,[1.5]];0|[k,[1.5]]")
	inner := func(fields string) string {
		return a(`["null",{"type":"record","name":"s","fields":[` + fields + `]}]`)
	}
	f(inner(`{"name":"gone","type":"string"},{"name":"x","type":"int"}`), inner(`{"name":"x","type":"int"},{"name":"y","type":"string","default":"d"}`),
		2, encode(0, 1, "skipped", 5), "NULL;[5,d]")
}

func TestZonesAndCalendars(t *testing.T) {
	const fields = `{"name":"d","type":{"type":"int","logicalType":"date"}},{"name":"t","type":{"type":"long","logicalType":"timestamp-millis"}}`
	table, data := tableOf(t, fields), encode(-719164, 0) // the first of January of the year 1 in the Julian calendar
	table.WantRows(t, container(fields, 1, data), []string{"0001-01-01|1970-01-01 00:00:00"})
	table.WantRows(t, container(fields, 1, encode(types.MinDate, 0), "writer.time.zone", "Asia/Shanghai", "writer.proleptic", "true"), []string{"0001-01-01|1970-01-01 08:00:00"})
}

func TestBadSchemas(t *testing.T) {
	doubling := `{"name":"f0","type":{"type":"record","name":"t0","fields":[]}}`
	for i := 1; i < 60; i++ {
		doubling += fmt.Sprintf(`,{"name":"f%d","type":{"type":"record","name":"t%[1]d","fields":[{"name":"a","type":"t%d"},{"name":"b","type":"t%[2]d"}]}}`, i, i-1)
	}
	for schema, want := range map[string]string{
		`"int"`: "must be a record", `{`: "not JSON", record(doubling): "types",
		record(`{"name":"a","type":["null","r"]}`): "recursive", record(`{"name":"a","type":"nosuch"}`): "not defined",
		record(`{"name":"a","type":{"type":"bytes","logicalType":"decimal","precision":99}}`): "precision",
	} {
		if _, err := resolve("a:int", "avro.schema.literal", schema); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %s", schema, err, want)
		}
	}
	newTable(t, "a:int", "avro.schema.literal", "/* licence */ // more\n"+record(`{"name":"a","type":"int","doc":"see http://x/*"}`))
}

func TestEachRowBelongsToOnePiece(t *testing.T) {
	table, f := newTable(t, formattest.Big), formattest.NewFile("big", load(t, "big/avro_deflate"))
	rows := table.ReadBatch(t, f)
	if rows.N != 12_000 {
		t.Fatalf("%d rows", rows.N)
	}
	table.Settings = conf.Of("hq.batch.rows", "300")
	table.WantRows(t, f, formattest.Spell(rows), 13, 4096, 50_000)
	name, content, err := table.Write(rows, rows)
	if err != nil {
		t.Fatal(err)
	}
	table.WantRows(t, formattest.NewFile(name, content), formattest.Spell(rows, rows), 100_000)
}

func TestReadsWhatItWrote(t *testing.T) {
	table := newTable(t, formattest.AllTypes)
	rows := table.ReadBatch(t, formattest.NewFile("f", load(t, "alltypes/avro_none")))
	for _, codec := range []string{"null", "deflate", "snappy", "bzip2", "zstandard"} {
		table.Settings = conf.Of("hive.exec.compress.output", "true", "avro.output.codec", codec)
		name, content, err := table.Write(rows)
		if err != nil {
			t.Fatal(err)
		}
		table.WantRows(t, formattest.NewFile(name, content), formattest.Spell(rows), 1)
	}
}

func TestUnions(t *testing.T) {
	table := newTable(t, "u:uniontype<bigint,string>")
	values := vector.Of(table.Types()[0], types.Value{Int: 1, Elems: []types.Value{{Str: "x"}}}, types.Null, types.Value{Elems: []types.Value{{Int: 7}}})
	rows := &vector.Batch{N: 3, Cols: []*vector.Vector{values}}
	table.WantRows(t, container(`{"name":"u","type":["string","int","null"]}`, 3, encode(0, "x", 2, 1, 7)), formattest.Spell(rows))
	name, content, err := table.Write(rows)
	if err != nil {
		t.Fatal(err)
	}
	table.WantRows(t, formattest.NewFile(name, content), formattest.Spell(rows))
}

func TestValuesOutsideTheSchemaAreRefused(t *testing.T) {
	for schema, value := range map[string]types.Value{
		`"string"`: types.Null, `{"type":"enum","name":"e","symbols":["X"]}`: {Str: "Y"}, `{"type":"fixed","name":"f","size":2}`: {Str: "abc"},
	} {
		table := tableOf(t, `{"name":"a","type":`+schema+`}`)
		if _, _, err := table.Write(&vector.Batch{N: 1, Cols: []*vector.Vector{vector.Of(table.Types()[0], value)}}); err == nil || !strings.Contains(err.Error(), "column a") {
			t.Errorf("%s: %v", schema, err)
		}
	}
}

func TestDamage(t *testing.T) {
	for _, fixture := range []string{"avro_none", "avro_snappy"} {
		newTable(t, formattest.AllTypes).CheckDamage(t, fixture, load(t, "alltypes/"+fixture), func(rows []string, truncated bool) bool {
			return truncated && len(rows) == 0 || !truncated && len(rows) == 8 // a header alone is a file
		})
	}
}

func FuzzRead(f *testing.F) {
	for _, fixture := range []string{"avro_none", "avro_snappy", "avro_deflate"} {
		f.Add(load(f, "alltypes/"+fixture), uint8(100))
	}
	f.Fuzz(func(t *testing.T, content []byte, pieceSize uint8) {
		if _, err := newTable(t, formattest.AllTypes).Read(formattest.NewFile("fuzzed", content), int64(pieceSize)); err != nil && !strings.Contains(err.Error(), "fuzzed") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

// FuzzSchemas reads records of one schema in another. What it has read must survive being written.
func FuzzSchemas(f *testing.F) {
	const fields = `{"name":"a","type":["null","int",{"type":"map","values":{"type":"array","items":"float"}},{"type":"enum","name":"e","symbols":["X"]}]}`
	f.Add(fields, fields+`,{"name":"b","type":{"type":"record","name":"s","fields":[{"name":"x","type":"e"}]},"default":{"x":"X"}}`, encode(2, 1, "k", 0, 0))
	f.Fuzz(func(t *testing.T, written, read string, data []byte) {
		table, err := resolve("a:int", "avro.schema.literal", record(read))
		if err != nil {
			return
		}
		want, err := table.Read(container(written, 1, data), 0)
		if err != nil {
			return
		}
		if name, content, err := table.Write(table.ReadBatch(t, container(written, 1, data))); err == nil {
			if got, err := table.Read(formattest.NewFile(name, content), 0); err != nil || !slices.Equal(got, want) {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		}
	})
}
