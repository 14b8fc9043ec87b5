package orc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"hq/formats/columnar"
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// A columnWriter gathers one column of a stripe, at any depth, a row group at a time.
type columnWriter struct {
	id     int
	typ    *types.Type
	kids   []*columnWriter
	blooms *bloomShape // or nil

	present, data, second, words sink // second has lengths, scales or fractions, and words a dictionary
	groups                       []message
	bloomIndex                   message
	group, stripe, file          summary

	// The first values of a stripe decide whether its strings get a dictionary.
	decided, coded bool
	interner       columnar.Interner
	dictionary     *vector.Vector

	picked, dense, padded *vector.Vector
	rows                  []uint32
	ints                  []int64
	bytes                 []byte
}

func newColumnWriter(t *types.Type) *columnWriter {
	c := &columnWriter{typ: t, group: newSummary(t), stripe: newSummary(t), file: newSummary(t)}
	c.picked, c.dense = vector.New(t), vector.New(t)
	c.present, c.words = sink{kind: presentStream, form: packedBits}, sink{kind: dictionaryStream, form: unindexed}
	c.data, c.second = sink{kind: dataStream, form: inRuns}, sink{kind: lengthStream, form: inRuns}
	switch {
	case t.Kind == types.KindBoolean:
		c.data.form = packedBits
	case t.Layout() == types.LayoutBytes:
		c.dictionary, c.padded = vector.New(t), vector.New(t)
	case t.IsFloating():
		c.data.form = plainBytes
	case t.Kind == types.KindDecimal:
		c.data.form, c.second.kind = plainBytes, secondaryStream
	case t.Layout() == types.LayoutWide:
		c.second.kind = secondaryStream
	}
	return c
}

// sinks returns the streams of the stripe, in the order of their positions.
func (c *columnWriter) sinks() (sinks []*sink) {
	if c.stripe.hasNull {
		sinks = append(sinks, &c.present)
	}
	switch layout := c.typ.Layout(); {
	case layout == types.LayoutStruct:
		return sinks
	case layout == types.LayoutList:
		return append(sinks, &c.second)
	case c.coded:
		return append(sinks, &c.data, &c.second, &c.words)
	case layout == types.LayoutBytes || c.second.kind == secondaryStream:
		return append(sinks, &c.data, &c.second)
	}
	return append(sinks, &c.data)
}

// encoding returns the ColumnEncoding message of the stripe.
func (c *columnWriter) encoding() (m message) {
	switch t := c.typ; {
	case c.coded:
		m = m.uint(encodingKind, withRunsV2|withDictionary).uint(encodingDictionarySize, c.dictionary.N)
	case t.Kind == types.KindBoolean, t.Kind == types.KindTinyInt, t.IsFloating(), t.Kind == types.KindStruct, t.Kind == types.KindUnion:
		m = m.uint(encodingKind, 0)
	default:
		m = m.uint(encodingKind, withRunsV2)
	}
	if c.blooms != nil {
		m = m.uint(encodingBloom, utf8Encoding)
	}
	return m
}

// waiting returns about how many bytes the stripe has so far, before compression.
func (c *columnWriter) waiting() int {
	n := len(c.present.data) + len(c.data.data) + len(c.second.data) + len(c.bloomIndex)
	if c.coded {
		n += len(c.dictionary.Data)
	}
	return n
}

func (c *columnWriter) size() int64 {
	n := int64(cap(c.present.data)+cap(c.data.data)+cap(c.second.data)+cap(c.bloomIndex)+cap(c.bytes)+4*cap(c.rows)+8*cap(c.ints)) +
		c.picked.Size() + c.dense.Size()
	if c.dictionary != nil {
		n += c.dictionary.Size() + c.padded.Size() + c.interner.Size()
	}
	return n
}

// addGroup adds the flat rows of a row group. Timestamps are stored in a zone that is so many seconds behind UTC.
func (c *columnWriter) addGroup(v *vector.Vector, behind int64) error {
	c.present.mark()
	c.data.mark()
	c.second.mark()
	c.present.addPresence(v.Nulls, v.N)
	if c.group.hasNull = v.Nulls.Any(); c.group.hasNull {
		c.rows = slices.DeleteFunc(vector.Sequence(c.rows, 0, v.N), func(row uint32) bool { return v.Nulls.Has(int(row)) })
		c.dense.Gather(v, c.rows)
		v = c.dense
	}
	if c.typ.Kind == types.KindChar {
		v = c.pad(v)
	}
	if c.group.values = v.N; !c.typ.IsNested() {
		columnar.AppendExtremes(c.group.extremes, v)
	}
	if c.blooms != nil {
		c.bloomIndex = c.bloomIndex.bytes(1, c.blooms.encode(v))
	}
	err := c.addValues(v, behind)
	c.groups = append(c.groups, c.group.encode())
	c.group.moveTo(&c.stripe)
	return err
}

func (c *columnWriter) pad(v *vector.Vector) *vector.Vector {
	out := c.padded
	columnar.EachValue(out, v, func(i int) {
		start := len(out.Data)
		out.Data = types.AppendChar(out.Data, v.Bytes(i), c.typ.Length)
		out.EndBytes(start)
	})
	return out
}

// addValues adds a flat vector that has no NULL.
func (c *columnWriter) addValues(v *vector.Vector, behind int64) error {
	switch c.typ.Kind {
	case types.KindBoolean:
		for _, x := range v.Ints {
			c.data.addBit(x)
			c.group.total += int(x)
		}
	case types.KindTinyInt:
		c.addBytes(v.Ints)
	case types.KindFloat:
		for _, x := range v.Floats {
			c.data.data = binary.LittleEndian.AppendUint32(c.data.data, math.Float32bits(float32(x)))
		}
	case types.KindDouble:
		for _, x := range v.Floats {
			c.data.data = binary.LittleEndian.AppendUint64(c.data.data, math.Float64bits(x))
		}
	case types.KindDecimal:
		c.addDecimals(v)
	case types.KindTimestamp:
		return c.addTimestamps(v, behind)
	case types.KindTimestampLocal:
		return c.addTimestamps(v, 0)
	case types.KindString, types.KindVarchar, types.KindChar, types.KindBinary:
		c.addStrings(v)
	case types.KindArray, types.KindMap, types.KindStruct, types.KindUnion:
		return c.addNested(v, behind)
	default:
		c.data.data = appendIntRuns(c.data.data, v.Ints, true)
	}
	return nil
}

func (c *columnWriter) addBytes(values []int64) {
	c.bytes = vector.Resized(c.bytes, len(values))
	for i, x := range values {
		c.bytes[i] = byte(x)
	}
	c.data.data = appendByteRuns(c.data.data, c.bytes)
}

func (c *columnWriter) addDecimals(v *vector.Vector) {
	data := c.data.data
	for _, x := range v.Ints {
		data = binary.AppendVarint(data, x)
	}
	for _, x := range v.Wides {
		sign := uint64(x.Hi >> 63)
		low, high := x.Lo<<1^sign, (uint64(x.Hi)<<1|x.Lo>>63)^sign
		for ; high != 0; low, high = low>>7|high<<57, high>>7 {
			data = append(data, byte(low)|0x80)
		}
		data = binary.AppendUvarint(data, low)
	}
	c.data.data, c.ints = data, vector.Resized(c.ints, v.N)
	kernel.Fill(c.ints, int64(c.typ.Scale))
	c.second.data = appendIntRuns(c.second.data, c.ints, true)
}

var errLastSecond = errors.New("ORC cannot store an instant within the last second before 1970; cast it to TIMESTAMP, or drop its fraction")

// unstorable reports whether a time would read back a second late from a zone that is so many seconds behind UTC.
func unstorable(t types.Int128, behind int64) bool {
	return t.Hi+behind == -1 && borrowsSecond(-1, int64(t.Lo))
}

func (c *columnWriter) addTimestamps(v *vector.Vector, behind int64) error {
	c.ints = vector.Resized(c.ints, v.N)
	for i, t := range v.Wides {
		if unstorable(t, behind) {
			return errLastSecond
		}
		c.ints[i] = t.Hi - epoch2015 + int64(kernel.Bit(borrowsSecond(t.Hi+behind, int64(t.Lo))))
	}
	c.data.data = appendIntRuns(c.data.data, c.ints, true)
	for i, t := range v.Wides {
		nanos, zeros := int64(t.Lo), int64(0)
		if nanos != 0 && nanos%100 == 0 {
			for nanos, zeros = nanos/100, 1; nanos%10 == 0; nanos /= 10 {
				zeros++
			}
		}
		c.ints[i] = nanos<<3 | zeros
	}
	c.second.data = appendIntRuns(c.second.data, c.ints, false)
	return nil
}

func (c *columnWriter) addStrings(v *vector.Vector) {
	for _, span := range v.Spans {
		c.group.total += int(span.Len)
	}
	if v.N == 0 {
		return
	}
	if c.coded || !c.decided && c.typ.Kind != types.KindBinary {
		c.rows = c.interner.AppendCodes(c.rows[:0], v, c.dictionary)
		c.coded = c.coded || 5*c.dictionary.N <= 4*v.N // as orc.dictionary.key.threshold is by default
	}
	if c.decided = true; !c.coded {
		c.addDirect(&c.data, v)
		return
	}
	c.ints = vector.Resized(c.ints, v.N)
	for i, code := range c.rows {
		c.ints[i] = int64(code)
	}
	c.data.data = appendIntRuns(c.data.data, c.ints, false)
}

func (c *columnWriter) addDirect(text *sink, v *vector.Vector) {
	for i := range v.Spans {
		text.data = append(text.data, v.Bytes(i)...)
	}
	c.addLengths(v)
}

func (c *columnWriter) addLengths(v *vector.Vector) {
	c.ints = vector.Resized(c.ints, v.N)
	for i, span := range v.Spans {
		c.ints[i] = int64(span.Len)
	}
	c.second.data = appendIntRuns(c.second.data, c.ints, false)
}

func (c *columnWriter) addNested(v *vector.Vector, behind int64) error {
	switch c.typ.Layout() {
	case types.LayoutList:
		c.addLengths(v)
	case types.LayoutUnion:
		c.addBytes(v.Ints)
	}
	for k, kid := range c.kids {
		values := v.Kids[k]
		if c.typ.Kind != types.KindStruct {
			kid.picked.Gather(values, c.rowsOfKid(v, k))
			values = kid.picked
		}
		if err := kid.addGroup(values, behind); err != nil && c.id == 0 { // the fields of the root are the table's columns
			return fmt.Errorf("column %s: %w", c.typ.Names[k], err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// rowsOfKid lists the rows of a child that a list or a union uses.
func (c *columnWriter) rowsOfKid(v *vector.Vector, k int) []uint32 {
	c.rows = c.rows[:0]
	for _, span := range v.Spans {
		for i := range span.Len {
			c.rows = append(c.rows, span.Off+i)
		}
	}
	for i, tag := range v.Ints {
		if tag == int64(k) {
			c.rows = append(c.rows, uint32(i))
		}
	}
	return c.rows
}

// seal completes the streams of the stripe.
func (c *columnWriter) seal() {
	switch {
	case c.coded:
		c.addDirect(&c.words, c.dictionary)
		c.data.form, c.second.form = inRuns, unindexed
	case c.dictionary != nil:
		c.data.form, c.second.form = plainBytes, inRuns
	}
}

// endStripe forgets the stripe, but for its statistics.
func (c *columnWriter) endStripe() {
	for _, s := range []*sink{&c.present, &c.data, &c.second, &c.words} {
		s.reset()
	}
	c.groups, c.bloomIndex, c.decided, c.coded = c.groups[:0], c.bloomIndex[:0], false, false
	c.stripe.moveTo(&c.file)
	if c.dictionary != nil {
		c.dictionary.Reset()
		c.interner.Reset()
	}
}
