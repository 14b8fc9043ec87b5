package order

import (
	"slices"
	"strings"
	"testing"

	"hq/vector"
	"hq/vector/types"
	"hq/vector/vectortest"
)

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

		got, ranges := Divide(b, keys[0], 1+random.IntN(9))
		for _, rows := range ranges {
			sorter.Sort(b, keys, rows)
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
