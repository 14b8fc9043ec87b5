package serde

import (
	"errors"
	"slices"

	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// A textColumn holds one column of a batch as text.
type textColumn struct {
	*speller
	name  string
	data  []byte        // the vector's own, or ownData
	spans []vector.Span // the vector's own, ownSpans or expanded

	ownData            []byte
	ownSpans, expanded []vector.Span
	flat               *vector.Vector
	baseID             uint64 // of the dictionary that ownData spells
	numbers            numberRange
}

// longestColumn keeps the text of a batch's column within reach of a span.
const longestColumn = 256 << 20

var errTooLong = errors.New("the batch must be encoded in parts")

func (c *textColumn) size() int64 {
	return int64(cap(c.ownData)+8*cap(c.ownSpans)+8*cap(c.expanded)) + c.flat.Size() + c.numbers.size()
}

// spell sets data and spans to the text of v. The entries of a dictionary are spelt once each.
func (c *textColumn) spell(v *vector.Vector) error {
	const mostEntriesPerRow = 16
	switch v = c.numbers.encode(v); {
	case v.Enc == vector.Flat || v.Enc == vector.Narrow:
		return c.spellFlat(v)
	case c.t.IsNested() && v.Enc == vector.Dictionary: // an entry that no row uses must raise no error
		return c.spellFlat(v.Flatten(c.flat))
	case v.BaseID != 0 && v.BaseID == c.baseID:
		c.data, c.spans = c.ownData, c.ownSpans
	case v.Base.N > v.N && (v.BaseID == 0 || v.Base.N > mostEntriesPerRow*v.N):
		return c.spellFlat(v.Flatten(c.flat))
	default:
		if err := c.spellFlat(v.Base); err != nil {
			return err
		}
		if c.copied(v.Base) {
			c.baseID = v.BaseID
		}
	}
	c.expanded = vector.Resized(c.expanded, v.N)
	if v.Enc == vector.Constant {
		kernel.Fill(c.expanded, c.spans[0])
	} else {
		kernel.Gather(c.expanded, c.spans, v.Codes)
	}
	c.spans = c.expanded
	return nil
}

// copied reports whether the text of v goes to ownData. Otherwise its own bytes serve, which would be
// slow if they were so few that most fields lay near their end.
func (c *textColumn) copied(v *vector.Vector) bool {
	plain := c.t.Kind == types.KindString || c.t.Kind == types.KindVarchar
	return !plain || c.escaped || v.Nulls.Any() || len(v.Data) < 16*kernel.JoinSlack
}

func (c *textColumn) spellFlat(v *vector.Vector) (err error) {
	if !c.copied(v) {
		c.data, c.spans = v.Data, v.Spans
		return nil
	}
	data, spans := c.ownData[:0], vector.Resized(c.ownSpans, v.N)
	integer, date := c.t.IsInteger(), c.t.Kind == types.KindDate
	narrow, delimited := c.t.Kind == types.KindDecimal && len(v.Wides) == 0, len(c.kids) > 0
	for i := 0; i < len(spans) && err == nil; i++ {
		start := len(data)
		switch {
		case v.Nulls.Has(i):
			data = append(data, c.null...)
		case integer:
			data = types.AppendInt(data, v.Ints[i])
		case narrow:
			data = types.AppendNarrowDecimal(data, v.Ints[i], c.t.Scale)
		case date:
			data = types.AppendDate(data, v.Ints[i])
		case start > longestColumn:
			err = errTooLong
		case delimited:
			data, err = c.value(data, v, i)
		default:
			data = c.scalar(data, v, i)
		}
		spans[i] = between(start, len(data))
	}
	data = append(data, make([]byte, kernel.JoinSlack)...)
	c.data, c.spans, c.ownData, c.ownSpans, c.baseID = data, spans, data, spans, 0
	return err
}

// A numberRange makes a dictionary of a long column whose numbers or dates lie close together, so
// that each is spelt only once.
type numberRange struct {
	base, encoded *vector.Vector // base holds every number from its first to its last
	id            uint64
	credit        int // rows since base was last made; they pay for making it again
	tooWide       bool
}

// widestRange covers 20 years of dates.
const widestRange = 8192

func (r *numberRange) size() int64 {
	if r.base == nil {
		return 0
	}
	return r.base.Size() + r.encoded.Size()
}

// encode returns v, or the same values as a dictionary.
func (r *numberRange) encode(v *vector.Vector) *vector.Vector {
	if r.tooWide || v.Enc != vector.Flat || v.Type.Layout() != types.LayoutInt || v.Nulls.Any() {
		return v
	}
	r.credit += v.N
	if r.covers(v) || r.credit > 2*widestRange && r.widen(v) && r.covers(v) {
		return r.encoded
	}
	return v
}

// covers reports whether base holds all the values of v, and if so leaves their codes in encoded.
func (r *numberRange) covers(v *vector.Vector) bool {
	if r.base == nil {
		return false
	}
	r.encoded.SetDictionary(r.base, r.id, v.N)
	codes, first, n := r.encoded.Codes, r.base.Ints[0], uint64(r.base.N)
	for i, x := range v.Ints[:len(codes)] {
		if uint64(x-first) >= n {
			return false
		}
		codes[i] = uint32(x - first)
	}
	return true
}

// widen makes base hold the values of v too, unless that would take too many.
func (r *numberRange) widen(v *vector.Vector) bool {
	first, last := slices.Min(v.Ints), slices.Max(v.Ints)
	if r.base != nil {
		first, last = min(first, r.base.Ints[0]), max(last, r.base.Ints[r.base.N-1])
	}
	if uint64(last-first) >= widestRange {
		*r = numberRange{tooWide: true}
		return false
	}
	*r = numberRange{base: vector.New(v.Type), encoded: vector.New(v.Type), id: vector.NewBaseID()}
	for i := range last - first + 1 {
		r.base.AppendInt(first + i)
	}
	return true
}
