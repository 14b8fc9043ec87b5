package stats

import (
	"math"
	"math/bits"

	"hq/ops/order"
	"hq/vector"
	"hq/vector/mem"
	"hq/vector/types"
)

// A bin is a value, and how many values it stands for.
type bin struct{ x, weight float64 }

func compareBins(a, b bin) int { return types.CompareFloats(a.x, b.x) }

// binsType is the type of a list of bins.
func binsType() *types.Type {
	return types.Array(types.Struct([]string{"x", "y"}, []*types.Type{types.Double, types.Double}))
}

func appendBins(entries *vector.Vector, bins ...bin) {
	for _, b := range bins {
		entries.Kids[0].AppendFloat(b.x)
		entries.Kids[1].AppendFloat(b.weight)
		entries.EndStruct()
	}
}

// readBins appends row i of a list of bins.
func readBins(bins []bin, list *vector.Vector, i int) []bin {
	xs, weights := list.Kids[0].Kids[0].Floats, list.Kids[0].Kids[1].Floats
	for e, to := list.Elems(i); e < to; e++ {
		bins = append(bins, bin{xs[e], weights[e]})
	}
	return bins
}

// A distribution accumulates the values of each group. They wait in a list, which is folded into bins
// whenever it grows long, so that memory follows the number of distinct values.
type distribution struct {
	waiting  lists[float64]
	bins     [][]bin // in order, and distinct; only as long as the last group that has any
	binCount int
	mostBins int     // if not zero, neighbours are joined to stay within it
	blurs    []uint8 // by group, how far that has gone
	foldAt   int
	argument int // that holds the values
	// finish appends the result for a group that has values.
	finish func(d *distribution, group uint32, out *vector.Vector)

	input         *vector.Vector
	sorter        order.Sorter
	rows          []uint32
	added, merged []bin
}

func (d *distribution) Grow(n int) { d.waiting.of, d.blurs = grown(d.waiting.of, n), grown(d.blurs, n) }

func (d *distribution) Size() int64 {
	return d.waiting.size(8) + int64(cap(d.blurs)+24*cap(d.bins)+16*(d.binCount+cap(d.added)+cap(d.merged))+32*cap(d.rows))
}

func (d *distribution) binsOf(group uint32) []bin {
	if int(group) < len(d.bins) {
		return d.bins[group]
	}
	return nil
}

func (d *distribution) foldIfLong(group uint32) {
	if n := len(d.waiting.of[group]); n >= d.foldAt && n >= 8*len(d.binsOf(group)) {
		d.fold(group)
	}
}

func (d *distribution) Update(groups []uint32, args []*vector.Vector) error {
	v := args[d.argument].Flatten(d.input)
	for i, group := range groups {
		if v.Nulls.Has(i) {
			continue
		}
		if list := &d.waiting.of[group]; len(*list) < min(cap(*list), d.foldAt) {
			*list = append(*list, v.Floats[i])
			continue
		}
		d.foldIfLong(group)
		d.waiting.add(group, v.Floats[i])
	}
	return nil
}

// fold moves the waiting values of a group to its bins.
func (d *distribution) fold(group uint32) {
	values := d.waiting.of[group]
	d.waiting.of[group] = values[:0]
	d.join(group, d.sorted(values))
}

// sorted returns a bin for each distinct value, in order, borrowed until the next call.
func (d *distribution) sorted(values []float64) []bin {
	column := vector.Vector{Type: types.Double, N: len(values), Floats: values}
	d.rows = vector.Sequence(d.rows, 0, len(values))
	d.sorter.Sort(&vector.Batch{Cols: []*vector.Vector{&column}, N: len(values)}, []order.Key{{}}, d.rows)
	d.added = d.added[:0]
	for _, row := range d.rows {
		d.added = appendDistinct(d.added, bin{values[row], 1})
	}
	return d.added
}

func appendDistinct(bins []bin, b bin) []bin {
	if last := len(bins) - 1; last >= 0 && compareBins(bins[last], b) == 0 {
		bins[last].weight += b.weight
		return bins
	}
	return append(bins, b)
}

// join adds bins, which are in order, to those of a group.
func (d *distribution) join(group uint32, added []bin) {
	d.bins = grown(d.bins, int(group)+1)
	old, merged := d.bins[group], d.merged[:0]
	for len(old)+len(added) > 0 {
		if len(added) == 0 || len(old) > 0 && compareBins(old[0], added[0]) < 0 {
			merged, old = appendDistinct(merged, old[0]), old[1:]
		} else {
			merged, added = appendDistinct(merged, added[0]), added[1:]
		}
	}
	if d.merged = merged; d.mostBins > 0 && len(merged) > 0 {
		merged, d.blurs[group] = coarsened(merged, d.blurs[group], d.mostBins)
	}
	d.binCount -= cap(d.bins[group])
	d.bins[group] = append(d.bins[group][:0], merged...)
	d.binCount += cap(d.bins[group])
}

// coarsened joins, in place, the bins whose values differ only in so many low bits: the fewest, from
// blur on, that leave at most most bins. Each keeps its greatest value. The outcome depends only on
// all the values, not on their order or on when earlier ones were joined.
func coarsened(bins []bin, blur uint8, most int) ([]bin, uint8) {
	var pairs [65]int // of neighbours, by the blur that joins them
	for i := 1; i < len(bins); i++ {
		pairs[blurToJoin(bins[i-1], bins[i])]++
	}
	left := len(bins)
	for level, joined := range pairs {
		if left -= joined; level >= int(blur) && left <= most {
			blur = uint8(level)
			break
		}
	}
	kept := bins[:1]
	for _, b := range bins[1:] {
		if last := &kept[len(kept)-1]; blurToJoin(*last, b) <= int(blur) {
			*last = bin{b.x, last.weight + b.weight}
		} else {
			kept = append(kept, b)
		}
	}
	return kept, blur
}

func blurToJoin(a, b bin) int {
	// Adding zero makes the two zeros one.
	return bits.Len64(math.Float64bits(a.x+0) ^ math.Float64bits(b.x+0))
}

func totalWeight(bins []bin) (total float64) {
	for _, b := range bins {
		total += b.weight
	}
	return total
}

// allBins returns the bins of all a group's values, borrowed until the next call of any method.
func (d *distribution) allBins(group uint32) []bin {
	if len(d.binsOf(group)) == 0 && (d.mostBins == 0 || len(d.waiting.of[group]) <= d.mostBins) {
		return d.sorted(d.waiting.of[group])
	}
	d.fold(group)
	return d.bins[group]
}

// distributionState is the type of the bins, the waiting values and the blur.
func distributionState() *types.Type {
	return types.Struct([]string{"bins", "waiting", "blur"}, []*types.Type{binsType(), types.Array(types.Double), types.TinyInt})
}

func (d *distribution) Partial(groups []uint32, out *vector.Vector) error {
	bins, waiting := out.Kids[0], out.Kids[1]
	for _, group := range groups {
		first := bins.Kids[0].N
		appendBins(bins.Kids[0], d.binsOf(group)...)
		bins.EndList(first)

		values := waiting.Kids[0]
		first, values.Floats = values.N, append(mem.Grow(values.Floats, len(d.waiting.of[group])), d.waiting.of[group]...)
		values.N = len(values.Floats)
		waiting.EndList(first)
		out.Kids[2].AppendInt(int64(d.blurs[group]))
		out.EndStruct()
	}
	return nil
}

func (d *distribution) Merge(groups []uint32, states *vector.Vector) error {
	bins, waiting := states.Kids[0], states.Kids[1]
	for i, group := range groups {
		d.blurs[group] = max(d.blurs[group], uint8(states.Kids[2].Ints[i]))
		if d.added = readBins(d.added[:0], bins, i); len(d.added) > 0 {
			d.join(group, d.added)
		}
		from, to := waiting.Elems(i)
		copy(d.waiting.extend(group, to-from), waiting.Kids[0].Floats[from:to])
		d.foldIfLong(group)
	}
	return nil
}

func (d *distribution) Final(groups []uint32, out *vector.Vector) error {
	for _, group := range groups {
		if len(d.waiting.of[group])+len(d.binsOf(group)) == 0 {
			out.AppendNull()
		} else {
			d.finish(d, group, out)
		}
	}
	return nil
}
