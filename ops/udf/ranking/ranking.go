// Package ranking holds the window functions: those that rank a row, and those that look at its neighbours.
package ranking

import (
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

// Funcs returns the family.
func Funcs() []*udf.Func {
	entry := func(name, params, doc, call, result string, bind func(*udf.Call) error) *udf.Func {
		return &udf.Func{
			Name: name, Kind: udf.Window, Usage: name + "(" + params + ") OVER (...)", Doc: doc, Bind: bind,
			Examples: []udf.Example{{Call: name + "(" + call + ") OVER (ORDER BY 1)", Result: result}},
		}
	}
	return []*udf.Func{
		entry("row_number", "", "The row's place in its partition, from 1.", "", "1", bindRank(rowNumber)),
		entry("rank", "", "The place of the first of the row's peers.", "", "1", bindRank(rank)),
		entry("dense_rank", "", "The place of the row's peers, with no gaps.", "", "1", bindRank(denseRank)),
		entry("percent_rank", "", "The share of the other rows that sort before the row.", "", "0.0", bindShare(percentRank)),
		entry("cume_dist", "", "The share of the rows that do not sort after the row.", "", "1.0", bindShare(cumulativeShare)),
		entry("ntile", "n", "The row's bucket, of n that are as equal as can be.", "4", "1", bindTile),
		entry("lag", "x [, n [, default]]", "x from n rows back, by default one.", "5, 1, 0", "0", bindShift(-1)),
		entry("lead", "x [, n [, default]]", "x from n rows on, by default one.", "5, 0", "5", bindShift(1)),
		entry("first_value", "x [, skip_nulls]", "x from the first row of the frame.", "5", "5", bindEdge(false)),
		entry("last_value", "x [, skip_nulls]", "x from the last row of the frame.", "5", "5", bindEdge(true)),
	}
}

// bindRank binds a function that gives an INT for row i, from that of the row before.
// As in Hive, any arguments are ignored.
func bindRank(of func(w *udf.WindowRows, i uint32, previous int64) int64) func(*udf.Call) error {
	return func(c *udf.Call) error {
		c.Returns(types.Int)
		c.Sees = udf.OnlyPlaces
		c.WindowKernel = func(w *udf.WindowRows, out *vector.Vector) error {
			out.Resize(w.N)
			var place int64
			for i := range out.Ints {
				place = of(w, uint32(i), place)
				out.Ints[i] = place
			}
			return nil
		}
		return nil
	}
}

// placeOf returns how many rows of its partition come before row i.
func placeOf(w *udf.WindowRows, i uint32) int64 {
	return w.Outside.Before + int64(i-w.Partition[i].Off)
}

// sizeOf returns the number of rows in the partition of row i.
func sizeOf(w *udf.WindowRows, i uint32) int64 {
	return w.Outside.Before + int64(w.Partition[i].Len) + w.Outside.After
}

func rowNumber(w *udf.WindowRows, i uint32, _ int64) int64 { return placeOf(w, i) + 1 }

func rank(w *udf.WindowRows, i uint32, _ int64) int64 {
	first := w.Peers[i].Off
	return placeOf(w, first) + 1 - udf.Truth(first == 0)*w.Outside.PeersBefore
}

func denseRank(w *udf.WindowRows, i uint32, previous int64) int64 {
	switch i {
	case w.Partition[i].Off:
		return w.Outside.Ranks + 1
	case w.Peers[i].Off:
		return previous + 1
	}
	return previous
}

func bindTile(c *udf.Call) error {
	if err := c.Signature(types.Int, types.Int); err != nil {
		return err
	}
	n, err := c.RequireConstant(0)
	if err != nil {
		return err
	}
	if n.Null || n.Int < 1 {
		return c.Errorf("the number of buckets must be positive")
	}
	return bindRank(func(w *udf.WindowRows, i uint32, _ int64) int64 {
		place, rows := placeOf(w, i), sizeOf(w, i)
		size, larger := rows/n.Int, rows%n.Int // the first buckets take a row more
		if place < larger*(size+1) {
			return place/(size+1) + 1
		}
		return (place-larger)/size + 1
	})(c)
}

func bindShare(of func(w *udf.WindowRows, i uint32) float64) func(*udf.Call) error {
	return func(c *udf.Call) error {
		c.Returns(types.Double)
		c.Sees = udf.OnlyPlaces
		c.WindowKernel = func(w *udf.WindowRows, out *vector.Vector) error {
			out.Resize(w.N)
			for i := range out.Floats {
				out.Floats[i] = of(w, uint32(i))
			}
			return nil
		}
		return nil
	}
}

func percentRank(w *udf.WindowRows, i uint32) float64 {
	return float64(rank(w, i, 0)-1) / float64(max(1, sizeOf(w, i)-1))
}

func cumulativeShare(w *udf.WindowRows, i uint32) float64 {
	last := w.Peers[i].Off + w.Peers[i].Len - 1
	return float64(placeOf(w, last)+1+udf.Truth(int(last) == w.N-1)*w.Outside.PeersAfter) / float64(sizeOf(w, i))
}
