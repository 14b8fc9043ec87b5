package orc

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hq/formats/formattest"
	"hq/vector"
	"hq/vector/types"
	"hq/vector/vectortest"
)

const (
	corpusDir  = "../../../shared/corpus/orc"
	digestFile = "testdata/pyarrow.tsv" // for files without expected rows: the name, and the SHA-256 of some of the rows
)

var update = flag.Bool("update", false, "rewrite "+digestFile+" from pyarrow")

// askPyarrow returns every step-th row of a file as JSON. $HQ_TEST_PYTHON, or else python3, must have pyarrow.
func askPyarrow(t *testing.T, path string, step int) io.Reader {
	t.Helper()
	python := cmp.Or(os.Getenv("HQ_TEST_PYTHON"), "python3")
	if exec.Command(python, "-c", "import pyarrow.orc").Run() != nil {
		t.Skip("$HQ_TEST_PYTHON names no Python that has pyarrow")
	}
	var complaints strings.Builder
	command := exec.Command(python, "testdata/rows.py", path, fmt.Sprint(step))
	command.Stderr = &complaints
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &complaints)
	}
	return bytes.NewReader(out)
}

// parseRows reads lines of JSON as values of a type.
func parseRows(t *testing.T, row *types.Type, lines io.Reader) (rows []types.Value) {
	t.Helper()
	decoder := json.NewDecoder(lines)
	for decoder.UseNumber(); decoder.More(); {
		var parsed any
		check(t, decoder.Decode(&parsed))
		rows = append(rows, valueOf(t, row, parsed))
	}
	return rows
}

func valueOf(t *testing.T, typ *types.Type, parsed any) (v types.Value) {
	switch parsed := parsed.(type) {
	case nil:
		return types.Null
	case map[string]any:
		if typ.Kind == types.KindUnion {
			tag := valueOf(t, types.Int, parsed["tag"]).Int
			return types.Value{Int: tag, Elems: []types.Value{valueOf(t, typ.Elems[tag], parsed["value"])}}
		}
		for name, x := range parsed {
			parsed[strings.ToLower(name)] = x
		}
		for i, name := range typ.Names {
			v.Elems = append(v.Elems, valueOf(t, typ.Elems[i], parsed[name]))
		}
		return v
	case []any:
		var text []byte
		for _, x := range parsed {
			switch typ.Kind {
			case types.KindArray:
				v.Elems = append(v.Elems, valueOf(t, typ.Elems[0], x))
			case types.KindMap:
				v.Elems = append(v.Elems, valueOf(t, types.Struct([]string{"key", "value"}, typ.Elems), x).Elems...)
			default:
				text = append(text, byte(valueOf(t, types.Int, x).Int))
			}
		}
		v.Str = string(types.FitText(typ, text))
		return v
	}
	text := fmt.Sprint(parsed)
	if typ.IsFloating() {
		text = strings.NewReplacer("nan", "NaN", "inf", "Infinity").Replace(text)
	}
	v, ok := types.ParseValue(typ, text)
	if !ok {
		t.Fatalf("%q is no %s", text, typ)
	}
	return v
}

// alike is Same, but for floats, of which the expected rows have only seven digits.
func alike(a, b types.Value) bool {
	if a.Null || b.Null || len(a.Elems) != len(b.Elems) {
		return a.Null && b.Null
	}
	for i := range a.Elems {
		if !alike(a.Elems[i], b.Elems[i]) {
			return false
		}
	}
	near := types.CompareFloats(a.Float, b.Float) == 0 || math.Abs(a.Float-b.Float) <= 1e-6*math.Abs(a.Float)
	return near && a.Int == b.Int && a.Wide == b.Wide && a.Str == b.Str
}

func wantAlike(t *testing.T, row *types.Type, got, want []types.Value) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range got {
		if !alike(got[i], want[i]) {
			t.Fatalf("row %d:\n got %s\nwant %s", i, types.AppendValue(nil, row, got[i]), types.AppendValue(nil, row, want[i]))
		}
	}
}

func digest(row *types.Type, rows []types.Value) string {
	sum := sha256.New()
	for _, value := range rows {
		fmt.Fprintf(sum, "%s\n", types.AppendValue(nil, row, value))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func TestCorpus(t *testing.T) {
	paths, _ := filepath.Glob(corpusDir + "/*.orc")
	if len(paths) == 0 {
		t.Skip("the examples of apache/orc are not at " + corpusDir)
	}
	recorded, updated := string(formattest.Load(t, digestFile)), ""
	for _, path := range paths {
		name, content := strings.TrimSuffix(filepath.Base(path), ".orc"), formattest.Load(t, path)
		if len(content) == 0 { // a scan opens no such file
			continue
		}
		t.Run(name, func(t *testing.T) {
			table, root, err := tableOf(content)
			check(t, err)
			all := table.ReadBatch(t, newFile(content))
			expected, err := os.ReadFile(filepath.Join(corpusDir, "expected", name+".jsn.gz"))
			if step := 1 + all.N/20_000; err == nil {
				lines, err := gzip.NewReader(bytes.NewReader(expected))
				check(t, err)
				wantAlike(t, root.typ, sample(all, root, 1), parseRows(t, root.typ, lines))
			} else if root.typ.Kind != types.KindStruct { // pyarrow refuses it; its one stream is a run from 1 to 100
				want := make([]types.Value, 100)
				for i := range want {
					want[i].Int = int64(i + 1)
				}
				wantAlike(t, root.typ, sample(all, root, 1), want)
			} else if *update {
				updated += name + "\t" + digest(root.typ, parseRows(t, root.typ, askPyarrow(t, path, step))) + "\n"
			} else if !strings.Contains(recorded, name+"\t"+digest(root.typ, sample(all, root, step))+"\n") {
				t.Error("the rows are not those that pyarrow reads")
			}
			if all.N < 1e6 {
				checkFilters(t, table, content, all)
			}
		})
	}
	if *update {
		check(t, os.WriteFile(digestFile, []byte(updated), 0o644))
	}
}

// sample returns every step-th row as a value of the file's root type.
func sample(b *vector.Batch, root *element, step int) (rows []types.Value) {
	for i := 0; i < b.N; i += step {
		row := vectortest.Row(b, i)
		for c, e := range root.kids {
			if x := &row.Elems[c].Wide; e.unbounded { // the C++ reader keeps six digits of such a fraction
				_, rest := types.Truncate(*x, e.typ.Scale-6)
				*x = x.Sub(rest)
			}
		}
		if root.typ.Kind == types.KindStruct {
			rows = append(rows, row)
		} else {
			rows = append(rows, row.Elems[0])
		}
	}
	return rows
}

// A file that names no zone has the same clock times in any, but for changes of daylight saving.
func TestZoneOfAnOldFileIsTheSessions(t *testing.T) {
	content, err := os.ReadFile(corpusDir + "/orc-file-11-format.orc")
	if err != nil {
		t.Skip("the examples of apache/orc are not at " + corpusDir)
	}
	options := newTable("ts:timestamp").ReadOptions()
	options.Zone = time.FixedZone("GMT+8", 8*3600)
	r, err := Format{}.NewReader(options)
	check(t, err)
	check(t, r.Read(newFile(content), 0, 4, func(b *vector.Batch) error {
		if got := formattest.Spell(b)[0]; got != "2000-03-12 15:00:00" {
			t.Fatalf("got %s", got)
		}
		return nil
	}))
}

func TestPyarrowReadsEveryTypeAndCodec(t *testing.T) {
	const columns = formattest.AllTypes + ",u:uniontype<int,string>,tz:timestamp with local time zone"
	random := vectortest.New(1, 300)
	b := vector.NewBatch(newTable(columns).Types())
	for _, column := range b.Cols {
		for column.N < 400 {
			column.AppendValue(withinArrow(column.Type, fitted(column.Type, random.Value(column.Type))))
		}
	}
	b.N = 400
	b.Cols[16].Wides[300] = types.Time(-1, 999_000_000)
	for _, codec := range []string{"NONE", "ZLIB", "SNAPPY", "LZ4", "ZSTD"} {
		content, path := write(t, newTable(columns, "orc.compress", codec, "orc.compress.size", "500", "orc.row.index.stride", "70"), b), t.TempDir()+"/t.orc"
		check(t, os.WriteFile(path, content, 0o644))
		_, root, err := tableOf(content)
		check(t, err)
		wantAlike(t, root.typ, parseRows(t, root.typ, askPyarrow(t, path, 1)), vectortest.Rows(b))
	}
}

// withinArrow makes a value one that Arrow and Python can show: they have few years, no NULL key and no NULL within a union.
func withinArrow(t *types.Type, v types.Value) types.Value {
	switch {
	case v.Null, t.Kind == types.KindUnion && v.Elems[0].Null:
		return types.Null
	case t.Kind == types.KindUnion:
	case t.Kind == types.KindDate:
		v.Int %= 700_000
	case t.IsDatetime():
		v.Wide.Hi = v.Wide.Hi%4e9*2 + 2
	case t.IsNested():
		for i, elem := range v.Elems {
			v.Elems[i] = withinArrow(t.Elems[i%len(t.Elems)], elem)
			v.Elems[i].Null = v.Elems[i].Null && (t.Kind != types.KindMap || i%2 == 1)
		}
	}
	return v
}
