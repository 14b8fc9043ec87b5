package hashtable

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"hq/vector"
	"hq/vector/types"
	"hq/vector/vectortest"
)

func sameKey(a *vector.Batch, i int, b *vector.Batch, j int) bool {
	for c := range a.Cols {
		if vector.Compare(a.Cols[c], i, b.Cols[c], j) != 0 {
			return false
		}
	}
	return true
}

func keysOf(table *Table) *vector.Batch {
	keys := vector.NewBatch(table.columns)
	table.Keys(vector.Sequence(nil, 0, table.Len()), keys.Cols)
	return keys
}

func sideBySide(n int, task func(int) error) error {
	var tasks errgroup.Group
	for i := range n {
		tasks.Go(func() error { return task(i) })
	}
	return tasks.Wait()
}

// forKeys tries keys of one to three columns, with few values, which suit a direct index, and with many.
func forKeys(try func(random *vectortest.Source, columns []*types.Type)) {
	for seed := range uint64(120) {
		random, all := vectortest.New(seed, []int{3, 12, 400}[seed%3]), vectortest.Types()
		var columns []*types.Type
		for range 1 + random.IntN(3) {
			columns = append(columns, all[random.IntN(len(all))*random.IntN(2)])
		}
		try(random, columns)
	}
}

// joined returns rows of a dimension as dictionaries, whose codes are the same in every column unless mixed.
func joined(random *vectortest.Source, dimension *vector.Batch, mixed bool) *vector.Batch {
	b := vector.NewBatch(dimension.Types())
	b.N = 50
	for c, col := range b.Cols {
		col.SetDictionary(dimension.Cols[c], 1<<60+uint64(c), b.N)
		for i := range col.Codes {
			if col.Codes[i] = b.Cols[0].Codes[i]; c == 0 || mixed {
				col.Codes[i] = random.Uint32N(uint32(dimension.N))
			}
		}
	}
	return b
}

func TestTableGivesEachKeyOneNumber(t *testing.T) {
	forKeys(func(random *vectortest.Source, columns []*types.Type) {
		table := New(columns)
		dimension := random.Batch(columns, 30).Clone()
		for round := range 8 {
			if round == 5 {
				table.Reset()
			}
			b := random.Batch(columns, 1+random.IntN(80))
			if round > 1 && round%2 == 0 {
				b = joined(random, dimension, round == 4)
			}
			numbers, found := make([]uint32, b.N), make([]uint32, b.N)
			table.Insert(b.Cols, numbers)
			table.NewFinder().Find(b.Cols, found)
			keys := keysOf(table)
			for i, number := range numbers {
				if !sameKey(b, i, keys, int(number)) || found[i] != number {
					t.Fatalf("%v: row %d got number %d, and was found at %d", columns, i, number, found[i])
				}
			}
		}
		keys := keysOf(table)
		for i := range table.Len() {
			for j := range i {
				if sameKey(keys, i, keys, j) {
					t.Fatalf("%v: numbers %d and %d have one key", columns, j, i)
				}
			}
		}
	})
}

func TestNullIsNotTheLeastBigInt(t *testing.T) {
	least, table, numbers := types.Value{Int: math.MinInt64}, New([]*types.Type{types.BigInt}), make([]uint32, 4)
	for range 2 {
		table.Insert([]*vector.Vector{vector.Of(types.BigInt, least, types.Null, least, types.Null)}, numbers)
		if !slices.Equal(numbers, []uint32{0, 1, 0, 1}) {
			t.Errorf("got %v", numbers)
		}
	}
}

func TestIndexFindsTheRowsThatMatch(t *testing.T) {
	forKeys(func(random *vectortest.Source, columns []*types.Type) {
		nullSafe := make([]bool, len(columns))
		for k := range nullSafe {
			nullSafe[k] = random.IntN(3) == 0
		}
		build, probe := random.Batch(columns, random.IntN(200)).Clone(), random.Batch(columns, 100)
		index, err := NewIndex(build.Cols, build.N, nullSafe, sideBySide)
		if err != nil {
			t.Fatal(err)
		}
		first := make([]uint32, probe.N)
		index.NewProber().First(probe.Cols, first)
		for i, row := range first {
			var got, want []uint32
			for ; row != Absent; row = index.Next[row] {
				if got = append(got, row); index.Next == nil {
					break
				}
			}
			matchable := true
			for k, col := range probe.Cols {
				matchable = matchable && (nullSafe[k] || !col.IsNull(i))
			}
			for j := range build.N {
				if matchable && sameKey(probe, i, build, j) {
					want = append(want, uint32(j))
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%v: row %d matches %v, want %v", columns, i, got, want)
			}
		}
	})
}

// The ranges grow from a few values to all 64 bits, so the table is laid out many times.
func TestIntegersKeepTheirNumbersAsTheirRangesGrow(t *testing.T) {
	for width := 1; width <= 4; width++ {
		random, columns := vectortest.New(uint64(width), 3), slices.Repeat([]*types.Type{types.BigInt}, width)
		table, want := New(columns), map[string]uint32{}
		for shift := 62; shift >= 0; shift-- {
			b, run := vector.NewBatch(columns), 1+random.IntN(5)
			for ; b.N < 200; b.N += run {
				for _, col := range b.Cols {
					value := types.Value{Int: int64(random.Uint64()) >> (shift + random.IntN(64-shift))}
					if random.IntN(9) == 0 {
						value = types.Null
					}
					for range run {
						col.AppendValue(value)
					}
				}
			}
			numbers := make([]uint32, b.N)
			table.NewFinder().Find(b.Cols, numbers)
			rows := vectortest.Rows(b)
			for i, row := range rows {
				if number, known := want[fmt.Sprint(row)]; known != (numbers[i] != Absent) || known && number != numbers[i] {
					t.Fatalf("%v is found at %d", row, numbers[i])
				}
			}
			table.Insert(b.Cols, numbers)
			for i, row := range rows {
				if _, known := want[fmt.Sprint(row)]; !known {
					want[fmt.Sprint(row)] = uint32(len(want))
				}
				if numbers[i] != want[fmt.Sprint(row)] {
					t.Fatalf("%v got number %d, want %d", row, numbers[i], want[fmt.Sprint(row)])
				}
			}
		}
	}
}

func TestWorkersThatIndexTogetherKeepTheOrderOfRows(t *testing.T) {
	const distinct, rows = 1000, 4 * taskRows
	keys := vector.New(types.String)
	for row := range rows {
		keys.AppendBytes(fmt.Appendf(nil, "a key that is not inline %d", row%distinct))
	}
	index, err := NewIndex([]*vector.Vector{keys}, rows, []bool{false}, sideBySide)
	if err != nil {
		t.Fatal(err)
	}
	first := make([]uint32, rows)
	index.NewProber().First([]*vector.Vector{keys}, first)
	for row := range uint32(rows) {
		next := row + distinct
		if next >= rows {
			next = Absent
		}
		if first[row] != row%distinct || index.Next[row] != next {
			t.Fatalf("row %d is in the chain from %d, and before %d", row, first[row], index.Next[row])
		}
	}
}
