package vector_test

import (
	"slices"
	"testing"

	"hq/vector"
	"hq/vector/types"
	"hq/vector/vectortest"
)

func wantRows(t *testing.T, what string, b *vector.Batch, want []types.Value) {
	t.Helper()
	if got := vectortest.Rows(b); !slices.EqualFunc(got, want, types.Value.Same) {
		t.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func TestValuesComeBackAsTheyWentIn(t *testing.T) {
	random := vectortest.New(1, 50)
	for _, typ := range vectortest.Types() {
		for range 100 {
			if value := random.Value(typ); !vector.Of(typ, types.Null, value).Value(1).Same(value) {
				t.Fatalf("%s: %v did not come back", typ, value)
			}
		}
	}
}

// The same targets serve every round, so that what one round borrowed cannot leak into the next.
func TestEveryWayOfCopyingKeepsTheValues(t *testing.T) {
	random, columns := vectortest.New(2, 50), vectortest.Types()
	target, scratch := vector.NewBatch(columns), vector.NewBatch(columns)
	for range 200 {
		src := random.Batch(columns, 1+random.IntN(150))
		all := vectortest.Rows(src)
		var rows []uint32
		var picked []types.Value
		for range 1 + random.IntN(150) {
			row := random.IntN(src.N)
			rows, picked = append(rows, uint32(row)), append(picked, all[row])
		}

		target.Gather(src, rows)
		wantRows(t, "Gather", target, picked)

		flat := &vector.Batch{N: target.N}
		for c, col := range target.Cols {
			flat.Cols = append(flat.Cols, col.Flatten(scratch.Cols[c]))
			if flat.Cols[c].Enc != vector.Flat {
				t.Fatal("Flatten left an encoding")
			}
		}
		wantRows(t, "Flatten", flat, picked)

		from := random.IntN(src.N)
		target.Reset()
		target.AppendRows(src, rows)
		target.AppendRange(src, from, src.N)
		want := slices.Concat(picked, all[from:])
		wantRows(t, "Append", target, want)

		if err := scratch.Decode(target.Encode(nil)); err != nil {
			t.Fatal(err)
		}
		wantRows(t, "Decode", scratch, want)
		wantRows(t, "the source", src, all)
	}
}

func TestCompare(t *testing.T) {
	list := func(xs ...int64) (v types.Value) {
		for _, x := range xs {
			v.Elems = append(v.Elems, types.Value{Int: x})
		}
		return v
	}
	ascending := vector.Of(types.Array(types.Int), types.Null, list(), types.Value{Elems: []types.Value{types.Null}}, list(-1, 9), list(1), list(1, 0))
	for i := range ascending.N {
		for j := range ascending.N {
			if got := vector.Compare(ascending, i, ascending, j); (got < 0) != (i < j) || (got == 0) != (i == j) {
				t.Errorf("Compare of rows %d and %d = %d", i, j, got)
			}
		}
	}
}

func TestBitmap(t *testing.T) {
	var a, b vector.Bitmap
	a.Fill(70)
	b.Add(3)
	b.Add(69)
	b.Add(200)
	if a.And(b); !slices.Equal(a.Rows(nil), []uint32{3, 69}) {
		t.Errorf("And gave %v", a.Rows(nil))
	}
	if b.AndNot(a); !slices.Equal(b.Rows(nil), []uint32{200}) {
		t.Errorf("AndNot gave %v", b.Rows(nil))
	}
	if a.Or(b); a.Count() != 3 || !a.Has(200) || a.Has(5000) {
		t.Errorf("Or gave %v", a.Rows(nil))
	}
}

func FuzzDecode(f *testing.F) {
	columns := vectortest.Types()
	f.Add(vectortest.New(3, 9).Batch(columns, 4).Clone().Encode(nil))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		b, again := vector.NewBatch(columns), vector.NewBatch(columns)
		if b.Decode(encoded) != nil {
			return
		}
		if err := again.Decode(b.Encode(nil)); err != nil {
			t.Fatal(err)
		}
		wantRows(t, "a second trip", again, vectortest.Rows(b))
	})
}
