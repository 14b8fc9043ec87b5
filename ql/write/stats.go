package write

import (
	"math"

	"hq/formats"
	"hq/ql/catalog"
	"hq/vector"
	"hq/vector/types"
)

// A tally gathers the statistics of one column while it is written.
type tally struct {
	nulls, values int64
	sum, longest  int64 // of lengths; sum also counts the trues
	low, high     types.Value
	ranged        bool
	scratch       *vector.Vector
}

func (t *tally) add(v *vector.Vector) {
	if v.Enc == vector.Constant || v.Enc == vector.Dictionary {
		if t.scratch == nil {
			t.scratch = vector.New(v.Type)
		}
		v = v.Flatten(t.scratch)
	}
	nulls := v.Nulls.Count()
	t.nulls, t.values = t.nulls+int64(nulls), t.values+int64(v.N-nulls)
	if nulls == 0 {
		t.addRun(v, 0, v.N)
		return
	}
	for from := 0; from < v.N; from++ {
		to := from
		for to < v.N && !v.Nulls.Has(to) {
			to++
		}
		t.addRun(v, from, to)
		from = to
	}
}

// addRun takes rows of which none is NULL.
func (t *tally) addRun(v *vector.Vector, from, to int) {
	if from == to {
		return
	}
	switch layout := v.Type.Layout(); {
	case v.Type.Kind == types.KindBoolean:
		for _, x := range v.Ints[from:to] {
			t.sum += x
		}
	case layout == types.LayoutInt || v.Enc == vector.Narrow:
		low, high := int64(math.MaxInt64), int64(math.MinInt64)
		for _, x := range v.Ints[from:to] {
			low, high = min(low, x), max(high, x)
		}
		if v.Enc == vector.Narrow {
			t.widen(types.Value{Wide: types.Widen(low)}, types.Value{Wide: types.Widen(high)})
		} else {
			t.widen(types.Value{Int: low}, types.Value{Int: high})
		}
	case layout == types.LayoutFloat:
		t.addFloats(v.Floats[from:to])
	case layout == types.LayoutWide:
		t.addWides(v.Wides[from:to])
	case layout == types.LayoutBytes:
		sum, longest := t.sum, t.longest
		for _, span := range v.Spans[from:to] {
			sum, longest = sum+int64(span.Len), max(longest, int64(span.Len))
		}
		t.sum, t.longest = sum, longest
	}
}

// addFloats leaves NaN out.
func (t *tally) addFloats(values []float64) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, x := range values {
		if x < low {
			low = x
		}
		if x > high {
			high = x
		}
	}
	if low <= high {
		t.widen(types.Value{Float: low}, types.Value{Float: high})
	}
}

func (t *tally) addWides(values []types.Int128) {
	low, high := values[0], values[0]
	for _, x := range values {
		if x.Cmp(low) < 0 {
			low = x
		} else if x.Cmp(high) > 0 {
			high = x
		}
	}
	t.widen(types.Value{Wide: low}, types.Value{Wide: high})
}

// less compares two numbers or times of one type, which differ in only one field.
func less(a, b types.Value) bool { return a.Int < b.Int || a.Float < b.Float || a.Wide.Cmp(b.Wide) < 0 }

func (t *tally) widen(low, high types.Value) {
	if !t.ranged || less(low, t.low) {
		t.low = low
	}
	if !t.ranged || less(t.high, high) {
		t.high = high
	}
	t.ranged = true
}

func (t *tally) stats(column formats.Column) catalog.ColumnStats {
	stats := catalog.ColumnStats{Name: column.Name, Nulls: t.nulls, Values: t.values, MaxLength: t.longest}
	if column.Type.Kind == types.KindBoolean {
		stats.Trues = t.sum
	} else {
		stats.TotalLength = t.sum
	}
	if t.ranged {
		stats.Min = string(catalog.AppendKeyValue(nil, column.Type, t.low))
		stats.Max = string(catalog.AppendKeyValue(nil, column.Type, t.high))
	}
	return stats
}

// MergeColumnStats returns the statistics of two sets of rows together, for the columns that both describe.
func MergeColumnStats(columns []formats.Column, a, b []catalog.ColumnStats) []catalog.ColumnStats {
	others := make(map[string]catalog.ColumnStats, len(b))
	for _, y := range b {
		others[y.Name] = y
	}
	byName := make(map[string]catalog.ColumnStats, len(a))
	for _, x := range a {
		byName[x.Name] = x
	}
	var merged []catalog.ColumnStats
	for _, column := range columns {
		x, inA := byName[column.Name]
		y, inB := others[column.Name]
		if !inA || !inB {
			continue
		}
		var bounds tally
		for _, side := range []catalog.ColumnStats{x, y} {
			low, hasLow := types.ParseValue(column.Type, side.Min)
			high, hasHigh := types.ParseValue(column.Type, side.Max)
			if side.Min != "" && hasLow && hasHigh {
				bounds.widen(low, high)
			}
		}
		both := bounds.stats(column)
		both.Nulls, both.Values, both.Trues = x.Nulls+y.Nulls, x.Values+y.Values, x.Trues+y.Trues
		both.TotalLength, both.MaxLength = x.TotalLength+y.TotalLength, max(x.MaxLength, y.MaxLength)
		both.Distinct = max(x.Distinct, y.Distinct)
		merged = append(merged, both)
	}
	return merged
}
