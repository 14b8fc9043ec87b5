package pattern

import (
	"cmp"
	"encoding/binary"
	"math/bits"

	"hq/internal/javaregex"
	"hq/ops/udf"
	"hq/ops/udf/internal/distinct"
	"hq/vector"
	"hq/vector/types"
)

// appendParts appends the parts of the string at span in data that lie between the matches of re.
func appendParts(parts []vector.Span, data []byte, span vector.Span, re *javaregex.Regexp) []vector.Span {
	s, done := data[span.Off:span.Off+span.Len], 0
	if literal := re.Literal(); len(literal) == 1 {
		return appendFields(parts, data, span, literal[0])
	}
	for found := re.FindSeparator(s); found; found = re.Next(s) {
		from, to := re.Group(0)
		parts, done = append(parts, vector.Span{Off: span.Off + uint32(done), Len: uint32(from - done)}), to
	}
	return append(parts, vector.Span{Off: span.Off + uint32(done), Len: uint32(len(s) - done)})
}

// appendFields is appendParts for a delimiter of one byte, which it seeks in eight bytes at a time.
func appendFields(parts []vector.Span, data []byte, span vector.Span, delimiter byte) []vector.Span {
	const ones, lowBits = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	start, end := int(span.Off), int(span.Off+span.Len)
	at := start
	for ; at < end && at+8 <= len(data); at += 8 {
		differs := binary.LittleEndian.Uint64(data[at:]) ^ uint64(delimiter)*ones
		found := ^(differs&lowBits + lowBits | differs | lowBits)
		if end-at < 8 {
			found &= 1<<(8*(end-at)) - 1
		}
		for ; found != 0; found &= found - 1 {
			stop := at + bits.TrailingZeros64(found)>>3
			parts, start = append(parts, vector.Span{Off: uint32(start), Len: uint32(stop - start)}), stop+1
		}
	}
	for ; at < end; at++ {
		if data[at] == delimiter {
			parts, start = append(parts, vector.Span{Off: uint32(start), Len: uint32(at - start)}), at+1
		}
	}
	return append(parts, vector.Span{Off: uint32(start), Len: uint32(end - start)})
}

func bindSplit(c *udf.Call) error {
	if err := c.Signature(types.Array(types.String), types.String, types.String); err != nil {
		return err
	}
	patterns := udf.NewCompiler(c, 1, javaregex.Compile)
	var flattener udf.Flattener
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		args = flattener.Flatten(args)
		out.Resize(n)
		udf.AddNulls(&out.Nulls, args...)
		data, parts := args[0].Data, out.Kids[0].Spans
		for i, span := range args[0].Spans[:n] {
			if out.Nulls.Has(i) {
				continue
			}
			re, ok := patterns.Get(args[1].Bytes(i))
			if !ok {
				break
			}
			first := len(parts)
			if parts = appendParts(parts, data, span, re); !succeeded(c, re) {
				break
			}
			out.Spans[i] = vector.Span{Off: uint32(first), Len: uint32(len(parts) - first)}
		}
		out.Kids[0].Spans, out.Kids[0].N = parts, len(parts)
		out.Kids[0].Borrow(data)
		return c.Failure()
	}
	return patterns.Check(1)
}

// A mapReader is the state of str_to_map.
type mapReader struct {
	entries []vector.Span
	keys    distinct.Set
}

func bindStrToMap(c *udf.Call) error {
	result := types.Map(types.String, types.String)
	if err := cmp.Or(c.RequireText(), c.Optional(result, 1, types.String, types.String, types.String)); err != nil {
		return err
	}
	defaults := [...][]byte{1: {','}, 2: {':'}}
	var patterns [len(defaults)]*udf.Compiler[*javaregex.Regexp]
	for k := 1; k < len(defaults); k++ {
		c.Default(k, types.String, types.Null)
		patterns[k] = udf.NewCompiler(c, k, javaregex.Compile)
	}
	delimiter := func(args []*vector.Vector, k, i int) (*javaregex.Regexp, bool) {
		if args[k].Nulls.Has(i) {
			return patterns[k].Get(defaults[k])
		}
		return patterns[k].Get(args[k].Bytes(i))
	}
	var flattener udf.Flattener
	var r mapReader
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		args = flattener.Flatten(args)
		for _, kid := range out.Kids {
			kid.Borrow(args[0].Data)
		}
		for i := range n {
			first := out.Kids[0].N
			if !args[0].Nulls.Has(i) { // GenericUDFStringToMap makes an empty map of NULL
				between, ok := delimiter(args, 1, i)
				within, bothOK := delimiter(args, 2, i)
				if !ok || !bothOK {
					break
				}
				r.read(out.Kids[0], out.Kids[1], args[0].Spans[i], between, within)
				if !succeeded(c, between) || !succeeded(c, within) {
					break
				}
			}
			out.EndList(first)
		}
		return c.Failure()
	}
	return nil
}

// read appends the entries of the string at span in the bytes that keys and values borrow.
func (r *mapReader) read(keys, values *vector.Vector, span vector.Span, between, within *javaregex.Regexp) {
	r.entries = appendParts(r.entries[:0], keys.Data, span, between)
	for span.Len > 0 && len(r.entries) > 0 && r.entries[len(r.entries)-1].Len == 0 {
		r.entries = r.entries[:len(r.entries)-1]
	}
	r.keys.Clear()
	for _, key := range r.entries {
		var value vector.Span
		hasValue := within.FindSeparator(keys.Data[key.Off : key.Off+key.Len])
		if hasValue {
			from, to := within.Group(0)
			value, key.Len = vector.Span{Off: key.Off + uint32(to), Len: key.Len - uint32(to)}, uint32(from)
		}
		keys.Spans = append(keys.Spans, key)
		row := r.keys.Add(keys, keys.N)
		if row == keys.N {
			values.Spans = append(values.Spans, value)
			keys.N, values.N = row+1, row+1
		}
		keys.Spans, values.Spans[row] = keys.Spans[:keys.N], value
		if values.Nulls.Remove(row); !hasValue {
			values.Nulls.Add(row)
		}
	}
}
