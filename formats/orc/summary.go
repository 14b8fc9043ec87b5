package orc

import (
	"math"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// A summary is the statistics of a column in a row group, a stripe or a file that is being written.
type summary struct {
	values   int
	hasNull  bool
	total    int            // the true booleans, or the bytes of strings
	extremes *vector.Vector // candidates for the bounds; nil for a nested type
}

func newSummary(t *types.Type) summary {
	if t.IsNested() {
		return summary{}
	}
	return summary{extremes: vector.New(t)}
}

// moveTo adds s to the summary of a larger part, and empties it.
func (s *summary) moveTo(larger *summary) {
	larger.values, larger.total, larger.hasNull = larger.values+s.values, larger.total+s.total, larger.hasNull || s.hasNull
	if s.extremes != nil {
		columnar.AppendExtremes(larger.extremes, s.extremes)
		s.extremes.Reset()
	}
	*s = summary{extremes: s.extremes}
}

// encode returns a ColumnStatistics message.
func (s *summary) encode() message {
	m := message(nil).uint(statsValues, s.values).uint(statsHasNull, int(kernel.Bit(s.hasNull)))
	if s.extremes == nil {
		return m
	}
	switch t := s.extremes.Type; t.Kind {
	case types.KindBoolean:
		return m.bytes(statsBooleans, message(nil).packed(1, s.total))
	case types.KindBinary:
		return m.bytes(statsBinaries, message(nil).signed(1, int64(s.total)))
	}
	v := vector.New(s.extremes.Type)
	columnar.AppendExtremes(v, s.extremes)
	if bounds := s.encodeBounds(v); bounds != nil {
		return m.bytes(protowire.Number(boundsField(v.Type)), bounds)
	}
	return m
}

// encodeBounds returns the statistics of a type, given the least and the greatest value, or nil.
func (s *summary) encodeBounds(v *vector.Vector) (m message) {
	if v.N == 0 {
		return nil
	}
	switch boundsField(v.Type) {
	case statsFloats:
		low, high := v.Floats[0], v.Floats[1]
		if math.IsNaN(low) { // readers know by the sum that the bounds leave a value out
			m, low, high = m.fixed(boundSum, math.Float64bits(low)), math.Inf(-1), math.Inf(1)
		}
		if low == 0 { // Java orders the two zeros
			low = math.Copysign(0, -1)
		}
		if high == 0 {
			high = math.Abs(high)
		}
		return m.fixed(boundMin, math.Float64bits(low)).fixed(boundMax, math.Float64bits(high))
	case statsStrings:
		low, high := columnar.StringBounds(v.Bytes(0), v.Bytes(1))
		if low == nil || !utf8.Valid(low) || !utf8.Valid(high) {
			return nil
		}
		return m.bytes(boundMin, low).bytes(boundMax, high).signed(boundSum, int64(s.total))
	case statsDecimals:
		return m.bytes(boundMin, types.AppendDecimal(nil, v.Wide(0), v.Type.Scale)).bytes(boundMax, types.AppendDecimal(nil, v.Wide(1), v.Type.Scale))
	case statsTimestamps: // without its nanoseconds, the greatest stands for all of its millisecond
		millis := func(t types.Int128) int64 { return t.Hi*1000 + int64(t.Lo)/nanosPerMilli }
		return m.signed(boundMinUTC, millis(v.Wides[0])).signed(boundMaxUTC, millis(v.Wides[1]))
	}
	return m.signed(boundMin, v.Ints[0]).signed(boundMax, v.Ints[1])
}

// A bloomShape is the size of the Bloom filters of a file.
type bloomShape struct{ bytes, hashes int }

// newBloomShape returns the best shape for a number of values and a chance of false positives.
func newBloomShape(values int, chance float64) bloomShape {
	bits := -float64(values) * math.Log(chance) / (math.Ln2 * math.Ln2)
	return bloomShape{bytes: 8 * (int(bits)/64 + 1), hashes: max(1, int(math.Round(bits/float64(values)*math.Ln2)))}
}

// hasBlooms reports whether hq writes Bloom filters for a type. Readers disagree on how to hash the others.
func hasBlooms(t *types.Type) bool {
	return t.IsInteger() || t.IsFloating() || t.Kind == types.KindDate || t.Layout() == types.LayoutBytes
}

// encode returns the BloomFilter message of a flat vector that has no NULL.
func (b bloomShape) encode(v *vector.Vector) message {
	set := make([]byte, b.bytes)
	add := func(hash uint64) {
		for i := range b.hashes {
			bit := bloomBit(hash, i, set)
			set[bit>>3] |= 1 << (bit & 7)
		}
	}
	for _, x := range v.Ints {
		add(hashInt(x))
	}
	for _, x := range v.Floats {
		add(hashInt(int64(math.Float64bits(x))))
	}
	for i := range v.Spans {
		add(hashBytes(v.Bytes(i)))
	}
	return message(nil).uint(bloomHashes, b.hashes).bytes(bloomBytes, set)
}
