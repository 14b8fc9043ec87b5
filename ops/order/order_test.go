package order

import (
	"slices"
	"strings"
	"testing"

	"hq/vector"
	"hq/vector/types"
	"hq/vector/vectortest"
)

func inTurn(n int, task func(int) error) (err error) {
	for i := 0; i < n && err == nil; i++ {
		err = task(i)
	}
	return err
}

func TestSortAgreesWithAStableComparisonSort(t *testing.T) {
	var sorter Sorter
	for seed := range uint64(150) {
		random, all := vectortest.New(seed, []int{4, 60, 5000}[seed%3]), vectortest.Types()
		b, keys := &vector.Batch{N: 1 + random.IntN(1500)}, []Key{}
		for c := range 1 + random.IntN(3) {
			b.Cols = append(b.Cols, random.Flat(all[random.IntN(6)], b.N))
			keys = append(keys, Key{Column: c, Descending: random.IntN(2) == 0, NullsFirst: random.IntN(2) == 0})
		}
		want := vector.Sequence(nil, 0, b.N)
		slices.SortStableFunc(want, func(i, j uint32) int { return Compare(keys, b, int(i), b, int(j)) })

		size := 1 + random.IntN(b.N)
		got, ranges, err := Divide(b, keys, size, inTurn)
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range ranges {
			if sorter.Sort(b, keys[r.Key:], r.Rows); len(r.Rows) > size && !b.Cols[r.Key].Type.IsNested() {
				t.Fatalf("seed %d: a range has %d rows, not at most %d", seed, len(r.Rows), size)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: %v by %v is out of order", seed, b.Types(), keys)
		}
	}
}

func TestNullsAndLongStrings(t *testing.T) {
	long := strings.Repeat("x", 1000)
	v := vector.Of(types.String, types.Value{Str: long + "b"}, types.Null, types.Value{Str: long}, types.Value{Str: long + "a"}, types.Value{})
	for key, want := range map[Key][]uint32{
		{}:                                   {4, 2, 3, 0, 1},
		{NullsFirst: true}:                   {1, 4, 2, 3, 0},
		{Descending: true}:                   {0, 3, 2, 4, 1},
		{Descending: true, NullsFirst: true}: {1, 0, 3, 2, 4},
	} {
		rows := vector.Sequence(nil, 0, v.N)
		if new(Sorter).Sort(&vector.Batch{Cols: []*vector.Vector{v}, N: v.N}, []Key{key}, rows); !slices.Equal(rows, want) {
			t.Errorf("%+v: got %v, want %v", key, rows, want)
		}
	}
}
