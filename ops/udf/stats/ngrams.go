package stats

import (
	"cmp"
	"slices"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

// A gramCounter counts the runs of words that fit a context. Its state maps each to its count.
type gramCounter struct {
	*set
	counts []int64 // by the number in the set

	length  int           // of a run
	context []types.Value // empty, or for each place of a run its word, or NULL for one to keep
	most    int

	input, grams *vector.Vector
	unnester     unnester
}

func bindNGrams(c *udf.Call) error {
	if err := c.Arity(3, 4); err != nil {
		return err
	}
	length, err := count(c, 1, 1)
	if err != nil {
		return err
	}
	return bindGrams(c, length, nil)
}

func bindContextNGrams(c *udf.Call) error {
	if err := c.Arity(3, 4); err != nil {
		return err
	}
	context, _ := c.Constant(1)
	if !c.Args[1].Type.Equal(types.Array(types.String)) || !slices.ContainsFunc(context.Elems, func(v types.Value) bool { return v.Null }) {
		return c.Errorf("argument 2 must be a constant array of strings that holds a NULL")
	}
	return bindGrams(c, len(context.Elems), context.Elems)
}

func bindGrams(c *udf.Call, length int, context []types.Value) error {
	words, input := types.Array(types.String), c.Args[0].Type
	if !input.Equal(words) && !input.Equal(types.Array(words)) {
		return c.Mismatch(0, "array<string> or array<array<string>>")
	}
	most, err := count(c, 2, 1)
	if err == nil && len(c.Args) == 4 {
		_, err = count(c, 3, 1)
	}
	c.Returns(types.Array(types.Struct([]string{"ngram", "estfrequency"}, []*types.Type{words, types.Double})))
	c.StateType = types.Map(words, types.BigInt)
	c.NewAccumulator = func() udf.Accumulator {
		return &gramCounter{set: newSet(words), length: length, context: context, most: most, input: vector.New(input), grams: vector.New(words)}
	}
	return err
}

func (a *gramCounter) Grow(n int)  { a.grow(n) }
func (a *gramCounter) Size() int64 { return a.size() + int64(8*cap(a.counts)) }

func (a *gramCounter) Update(groups []uint32, args []*vector.Vector) error {
	input := args[0].Flatten(a.input)
	a.grams.Reset()
	a.unnester.groups = a.unnester.groups[:0]
	for i, group := range groups {
		a.cut(group, input, i)
	}
	return a.tally(a.unnester.groups, func(int) int64 { return 1 })
}

// cut adds to a.grams those in row i of a list of words, or of sentences.
func (a *gramCounter) cut(group uint32, list *vector.Vector, i int) {
	if list.Nulls.Has(i) {
		return
	}
	items := list.Kids[0]
	for e, to := list.Elems(i); e < to; e++ {
		if items.Type.IsNested() {
			a.cut(group, items, e)
			continue
		}
		if e+a.length > to || !a.fits(items, e) {
			continue
		}
		first := a.grams.Kids[0].N
		for k := range a.length {
			if len(a.context) == 0 || a.context[k].Null {
				a.grams.Kids[0].AppendRow(items, e+k)
			}
		}
		a.grams.EndList(first)
		a.unnester.groups = append(a.unnester.groups, group)
	}
}

func (a *gramCounter) fits(words *vector.Vector, start int) bool {
	for k, word := range a.context {
		if !word.Null && (words.Nulls.Has(start+k) || string(words.Bytes(start+k)) != word.Str) {
			return false
		}
	}
	return true
}

// tally counts each of a.grams so many times.
func (a *gramCounter) tally(groups []uint32, times func(i int) int64) error {
	a.add(groups, a.grams)
	grams, _ := a.contents()
	a.counts = grown(a.counts, grams.N)
	for i, number := range a.numbers {
		a.counts[number] += times(i)
	}
	return checkBytes(grams)
}

func (a *gramCounter) Merge(groups []uint32, states *vector.Vector) error {
	a.unnester.unnest(groups, states)
	a.grams.Gather(states.Kids[0], a.unnester.rows)
	return a.tally(a.unnester.groups, func(i int) int64 { return states.Kids[1].Ints[a.unnester.rows[i]] })
}

func (a *gramCounter) Partial(groups []uint32, out *vector.Vector) error {
	grams, members := a.contents()
	for _, group := range groups {
		first := out.Kids[0].N
		out.Kids[0].AppendRows(grams, members[group])
		for _, number := range members[group] {
			out.Kids[1].AppendInt(a.counts[number])
		}
		out.EndList(first)
	}
	return nil
}

func (a *gramCounter) Final(groups []uint32, out *vector.Vector) error {
	grams, members := a.contents()
	for _, group := range groups {
		numbers, entries := members[group], out.Kids[0]
		if len(numbers) == 0 {
			out.AppendNull()
			continue
		}
		slices.SortFunc(numbers, func(x, y uint32) int {
			if a.counts[x] != a.counts[y] {
				return cmp.Compare(a.counts[y], a.counts[x])
			}
			return vector.Compare(grams, int(x), grams, int(y))
		})
		first := entries.N
		for _, number := range numbers[:min(len(numbers), a.most)] {
			entries.Kids[0].AppendRow(grams, int(number))
			entries.Kids[1].AppendFloat(float64(a.counts[number]))
			entries.EndStruct()
		}
		out.EndList(first)
	}
	return nil
}
