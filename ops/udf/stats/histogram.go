package stats

import (
	"cmp"
	"slices"

	"hq/ops/udf"
	"hq/ops/udf/internal/javanumber"
	"hq/vector"
	"hq/vector/types"
)

// A histogram is Hive's NumericHistogram, after Ben-Haim and Tom-Tov: once it has a bin too many, it
// joins the two that are closest.
type histogram struct {
	bins  []bin
	draws javanumber.Random // the state of Java's generator that breaks ties, relative to its first
}

// random returns the next double of java.util.Random with Hive's seed.
func (h *histogram) random() float64 {
	start := javanumber.NewRandom(31183)
	generator := h.draws ^ start
	x := generator.Double()
	h.draws = generator ^ start
	return x
}

func (h *histogram) add(x float64) {
	if i, found := slices.BinarySearchFunc(h.bins, bin{x: x}, compareBins); found {
		h.bins[i].weight++
	} else {
		h.bins = slices.Insert(h.bins, i, bin{x, 1})
	}
}

func (h *histogram) trim(size int) {
	for len(h.bins) > size {
		at, least, ties := 0, h.bins[1].x-h.bins[0].x, 1.0
		for i := 1; i < len(h.bins)-1; i++ {
			if gap := h.bins[i+1].x - h.bins[i].x; gap < least {
				at, least, ties = i, gap, 1
			} else if gap == least {
				if ties++; h.random() <= 1/ties {
					at = i
				}
			}
		}
		a, b := h.bins[at], h.bins[at+1]
		weight := a.weight + b.weight
		h.bins[at+1] = bin{float64(a.x*(a.weight/weight)) + float64(b.x/weight*b.weight), weight}
		h.bins = slices.Delete(h.bins, at, at+1)
	}
}

// histograms is the accumulator of a histogram.
type histograms struct {
	of       []histogram
	size     int
	capacity int // of all the bins
	finish   func(bins []bin, out *vector.Vector)
	input    *vector.Vector
}

func bindHistogram(c *udf.Call) error {
	if err := c.Arity(2, 2); err != nil {
		return err
	}
	size, err := count(c, 1, 2)
	if err := cmp.Or(asDouble(c, 0), err); err != nil {
		return err
	}
	c.Returns(binsType())
	return accumulateHistograms(c, size, appendHistogram)
}

func accumulateHistograms(c *udf.Call, size int, finish func([]bin, *vector.Vector)) error {
	c.StateType, c.OrderMatters = binsType(), udf.OrderShows
	c.NewAccumulator = func() udf.Accumulator {
		return &histograms{size: size, finish: finish, input: vector.New(types.Double)}
	}
	return nil
}

func appendHistogram(bins []bin, out *vector.Vector) {
	first := out.Kids[0].N
	appendBins(out.Kids[0], bins...)
	out.EndList(first)
}

func (a *histograms) Grow(n int)  { a.of = grown(a.of, n) }
func (a *histograms) Size() int64 { return int64(32*cap(a.of) + 16*a.capacity) }

func (a *histograms) Update(groups []uint32, args []*vector.Vector) error {
	v := args[0].Flatten(a.input)
	for i, group := range groups {
		if h := &a.of[group]; !v.Nulls.Has(i) {
			before := cap(h.bins)
			h.add(v.Floats[i])
			h.trim(a.size)
			a.capacity += cap(h.bins) - before
		}
	}
	return nil
}

func (a *histograms) Partial(groups []uint32, out *vector.Vector) error {
	for _, group := range groups {
		appendHistogram(a.of[group].bins, out)
	}
	return nil
}

func (a *histograms) Merge(groups []uint32, states *vector.Vector) error {
	for i, group := range groups {
		h := &a.of[group]
		before := cap(h.bins)
		all := readBins(h.bins, states, i)
		slices.SortFunc(all, compareBins)
		h.bins = all[:0]
		for _, b := range all {
			h.bins = appendDistinct(h.bins, b)
		}
		h.trim(a.size)
		a.capacity += cap(h.bins) - before
	}
	return nil
}

func (a *histograms) Final(groups []uint32, out *vector.Vector) error {
	for _, group := range groups {
		if bins := a.of[group].bins; len(bins) > 0 {
			a.finish(bins, out)
		} else {
			out.AppendNull()
		}
	}
	return nil
}
