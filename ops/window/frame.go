package window

import (
	"cmp"
	"sort"

	"hq/internal/fault"
	"hq/ops/order"
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

// A Frame is the rows that a call sees.
type Frame struct {
	Range      bool // offsets count in the value of the order key, not in rows
	Start, End Bound
}

// A Bound is an end of a frame.
type Bound struct {
	Unbounded bool
	Offset    int64 // negative is PRECEDING, zero CURRENT ROW, positive FOLLOWING
}

// apply sets the frame of each row of w.
func (f Frame) apply(w *udf.WindowRows, b *vector.Batch, orderBy []order.Key) error {
	start, err := f.edge(f.Start, 0, w, b, orderBy)
	if err != nil {
		return err
	}
	end, err := f.edge(f.End, 1, w, b, orderBy)
	if err != nil {
		return err
	}
	w.Frame = vector.Resized(w.Frame, w.N)
	for i := range w.Frame {
		from := start(i)
		w.Frame[i] = vector.Span{Off: from, Len: max(from, end(i)) - from}
	}
	return nil
}

// edge returns the way to find, for a row, the first row of its frame (past is 0) or the one past its last (1).
func (f Frame) edge(bound Bound, past uint32, w *udf.WindowRows, b *vector.Batch, orderBy []order.Key) (func(int) uint32, error) {
	ofPeers := func(i int) uint32 { return w.Peers[i].Off + past*w.Peers[i].Len }
	switch {
	case bound.Unbounded:
		return func(i int) uint32 { return w.Partition[i].Off + past*w.Partition[i].Len }, nil
	case !f.Range:
		offset := max(-int64(w.N), min(bound.Offset, int64(w.N))) + int64(past)
		return func(i int) uint32 {
			p := w.Partition[i]
			return uint32(max(int64(p.Off), min(int64(i)+offset, int64(p.Off+p.Len))))
		}, nil
	case bound.Offset == 0:
		return ofPeers, nil
	case len(orderBy) > 1:
		return nil, fault.Errorf(fault.Semantic, "A RANGE frame with an offset needs exactly one ORDER BY key")
	}
	key := orderBy[0]
	v, direction := b.Cols[key.Column], 1
	if key.Descending {
		direction = -1
	}
	compare := shiftedComparison(v, bound.Offset*int64(direction))
	if compare == nil {
		return ofPeers, nil // as in Hive, two strings or booleans are at no distance or an endless one
	}
	return func(i int) uint32 {
		if v.Nulls.Has(i) {
			return ofPeers(i)
		}
		p := w.Partition[i]
		return p.Off + uint32(sort.Search(int(p.Len), func(k int) bool {
			if row := int(p.Off) + k; !v.Nulls.Has(row) {
				return direction*compare(row, i) >= int(past)
			}
			return !key.NullsFirst
		}))
	}, nil
}

// shiftedComparison returns what compares row j of v with row i plus delta, or nil if v has no distances.
// Dates count in days, and timestamps in seconds.
func shiftedComparison(v *vector.Vector, delta int64) func(j, i int) int {
	shift := types.Widen(delta)
	switch t := v.Type; {
	case t.IsFloating():
		return func(j, i int) int { return types.CompareFloats(v.Floats[j], v.Floats[i]+float64(delta)) }
	case t.Kind == types.KindDecimal:
		var fits bool
		if shift, fits = types.Rescale(shift, 0, types.MaxPrecision, t.Scale); !fits {
			return func(int, int) int { return cmp.Compare(0, delta) }
		}
	case t.Layout() == types.LayoutWide:
		shift = types.Int128{Hi: max(-1<<60, min(delta, 1<<60))}
	case !t.IsInteger() && t.Kind != types.KindDate:
		return nil
	}
	return func(j, i int) int {
		x := v.Wide(i)
		target := x.Add(shift)
		if (x.Hi < 0) == (shift.Hi < 0) && (target.Hi < 0) != (shift.Hi < 0) {
			return cmp.Compare(0, delta) // the target lies beyond every value
		}
		return v.Wide(j).Cmp(target)
	}
}
