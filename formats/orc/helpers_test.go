package orc

import (
	"slices"
	"testing"

	"hq/formats"
	"hq/formats/formattest"
	"hq/vector"
	"hq/vector/types"
	"hq/vector/vectortest"
)

const fixtures = "../../conformance/fixtures/"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTable(columns string, properties ...string) *formattest.Table {
	return formattest.NewTable(Format{}, columns, properties...)
}

func newFile(content []byte) formats.File { return formattest.NewFile("sample.orc", content) }

// tableOf returns a table with the columns of a file, and the file's root.
func tableOf(content []byte) (*formattest.Table, *element, error) {
	var f file
	if err := f.open(newFile(content)); err != nil {
		return nil, nil, err
	}
	root, err := parseSchema(f.types)
	if err != nil {
		return nil, nil, err
	}
	table := newTable("only:int")
	if table.Storage.Columns[0].Type = root.typ; root.typ.Kind == types.KindStruct {
		table.Storage.Columns = nil
		for i, name := range root.typ.Names {
			table.Storage.Columns = append(table.Storage.Columns, formats.Column{Name: name, Type: root.typ.Elems[i]})
		}
	}
	return table, root, nil
}

func write(t testing.TB, table *formattest.Table, batches ...*vector.Batch) []byte {
	t.Helper()
	_, content, err := table.Write(batches...)
	check(t, err)
	return content
}

// batchOf returns rows of a table from their text, in which "NULL" is NULL.
func batchOf(t testing.TB, table *formattest.Table, rows ...[]string) *vector.Batch {
	t.Helper()
	b := vector.NewBatch(table.Types())
	for _, row := range rows {
		for c, text := range row {
			value, ok := types.ParseValue(b.Cols[c].Type, text)
			if text == "NULL" {
				value = types.Null
			} else if !ok {
				t.Fatalf("%q is no %s", text, b.Cols[c].Type)
			}
			b.Cols[c].AppendValue(value)
		}
		b.N++
	}
	return b
}

// fitted brings a random value within the range of its type.
func fitted(t *types.Type, v types.Value) types.Value {
	switch {
	case t.Kind == types.KindBoolean:
		v.Int &= 1
	case t.IsInteger():
		v.Int = types.Wrap(t.Kind, v.Int)
	case t.Kind == types.KindFloat:
		v.Float = float64(float32(v.Float))
	case t.Kind == types.KindDecimal && t.Precision <= types.NarrowPrecision:
		v.Int %= types.Pow10[t.Precision]
	case t.IsText():
		v.Str = string(types.FitText(t, []byte(v.Str)))
	}
	return v
}

// randomBatch returns n rows, of which the primitives that have a narrow range are flat, and the rest in any encoding.
func randomBatch(random *vectortest.Source, columns []*types.Type, n int) *vector.Batch {
	b := random.Batch(columns, n)
	for c, column := range b.Cols {
		if t := column.Type; !t.IsNested() && t != types.String && t.Layout() != types.LayoutWide {
			b.Cols[c] = vector.New(t)
			for i := range n {
				b.Cols[c].AppendValue(fitted(t, column.Value(i)))
			}
		}
	}
	return b
}

// An equal is the filter "column is value", which uses all that statistics say, and counts the rows that it sees.
type equal struct {
	column int
	typ    *types.Type
	value  types.Value
	seen   int
}

func (e *equal) Columns() []int { return []int{e.column} }

func (e *equal) MayMatch(stats []formats.Statistics) bool {
	switch s := stats[0]; {
	case e.value.Null:
		return !s.NoNulls
	case s.AllNull:
		return false
	case s.HasRange && (types.Compare(e.typ, e.value, s.Min) < 0 || types.Compare(e.typ, e.value, s.Max) > 0):
		return false
	default:
		return s.MayContain == nil || s.MayContain(e.value)
	}
}

func (e *equal) Select(b *vector.Batch, keep *vector.Bitmap) error {
	keep.Clear(b.N)
	e.seen += b.N
	for i := range b.N {
		if b.Cols[e.column].Value(i).Same(e.value) {
			keep.Add(i)
		}
	}
	return nil
}

// filtered returns the rows of a file that pass the filters.
func filtered(table *formattest.Table, content []byte, filters ...formats.Filter) (rows []string, err error) {
	options := table.ReadOptions()
	options.Filters = filters
	r, err := Format{}.NewReader(options)
	if err == nil {
		err = r.Read(newFile(content), 0, int64(len(content)), func(b *vector.Batch) error {
			rows = append(rows, formattest.Spell(b)...)
			return nil
		})
	}
	return rows, err
}

// checkFilters seeks the values of some rows in each column, and so tries statistics, Bloom filters and positions.
func checkFilters(t *testing.T, table *formattest.Table, content []byte, all *vector.Batch) {
	t.Helper()
	for c, column := range all.Cols {
		for _, row := range []int{all.N * 2 / 3, all.N - 1} {
			if all.N == 0 || column.Type.IsNested() {
				continue
			}
			filter := &equal{column: c, typ: column.Type, value: column.Value(row)}
			var keep vector.Bitmap
			check(t, filter.Select(all, &keep))
			if keep.Count()*len(all.Cols) > 20_000 { // slow, and nothing could be skipped
				continue
			}
			want := vector.NewBatch(all.Types())
			want.AppendRows(all, keep.Rows(nil))
			got, err := filtered(table, content, filter)
			if check(t, err); !slices.Equal(got, formattest.Spell(want)) {
				t.Fatalf("column %d is as in row %d: got %d rows, want %d; or other rows", c, row, len(got), want.N)
			}
		}
	}
}
