package json

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hq/internal/jsonscan"
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

// A reader converts values of its document by the rules of HiveJsonReader.
type reader struct {
	writer
	fields  []jsonscan.Value // of the structs being read, innermost last; zero for none
	scratch []byte
}

func bindRead(c *udf.Call) error {
	if err := c.Signature(nil, types.String, types.String); err != nil {
		return err
	}
	name, err := c.RequireConstant(1)
	if err != nil {
		return err
	}
	t, err := types.Parse(name.Str)
	if err != nil {
		return c.Errorf("%v", err)
	}
	c.Returns(t)
	var r reader
	return udf.Rows(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		switch text := args[0].Bytes(i); {
		case len(types.TrimControl(text)) == 0:
			out.AppendNull()
		case !r.Parse(text):
			c.Fail("%.60q is not JSON, or is nested over %d deep", text, jsonscan.MaxDepth)
		default:
			r.members, r.fields = r.members[:0], r.fields[:0]
			if err := r.read(out, 0); err != nil {
				c.Fail("%v", err)
			}
		}
		return c.Failure()
	})
}

func (r *reader) read(out *vector.Vector, v jsonscan.Value) error {
	switch kind, t := r.Kind(v), out.Type; {
	case kind == jsonscan.Null:
		out.AppendNull()
		return nil
	case kind == jsonscan.Array && t.Kind == types.KindArray:
		first := out.Kids[0].N
		for e := range r.Elements(v) {
			if err := r.read(out.Kids[0], e); err != nil {
				return err
			}
		}
		out.EndList(first)
		return nil
	case kind == jsonscan.Object && t.Kind == types.KindMap:
		return r.readMap(out, v)
	case kind == jsonscan.Object && t.Kind == types.KindStruct:
		return r.readStruct(out, v)
	case kind < jsonscan.Array && r.readScalar(out, v):
		return nil
	}
	return fmt.Errorf("%.60s cannot be read as %s", r.appendJSON(nil, v), out.Type)
}

func (r *reader) readMap(out *vector.Vector, v jsonscan.Value) error {
	firstRow, first := out.Kids[0].N, r.pushMembers(v)
	for _, m := range r.members[first:] {
		if err := r.read(out.Kids[0], m.key); err != nil {
			return err
		}
		if err := r.read(out.Kids[1], m.value); err != nil {
			return err
		}
	}
	r.members = r.members[:first]
	out.EndList(firstRow)
	return nil
}

func (r *reader) readStruct(out *vector.Vector, v jsonscan.Value) error {
	first := len(r.fields)
	r.fields = append(r.fields, make([]jsonscan.Value, len(out.Kids))...)
	for key := range r.Keys(v) {
		name := r.Text(key)
		field := slices.IndexFunc(out.Type.Names, func(known string) bool { return strings.EqualFold(known, string(name)) })
		if field < 0 {
			return fmt.Errorf("%s has no field %q", out.Type, name)
		}
		r.fields[first+field] = key + 1
	}
	for k, value := range r.fields[first:] {
		if value == 0 {
			out.Kids[k].AppendNull()
		} else if err := r.read(out.Kids[k], value); err != nil {
			return err
		}
	}
	r.fields = r.fields[:first]
	out.EndStruct()
	return nil
}

// readScalar reports whether it appended a row.
func (r *reader) readScalar(out *vector.Vector, v jsonscan.Value) bool {
	t, kind, text := out.Type, r.Kind(v), r.Text(v)
	if kind == jsonscan.Boolean && (t.IsInteger() || t.IsFloating()) {
		text = strconv.AppendInt(r.scratch[:0], udf.Truth(text[0] == 't'), 10)
	}
	switch {
	case t.IsInteger():
		x, exact := types.ParseInt(text)
		if f, _ := types.ParseDouble(text); !exact {
			x = types.DoubleToInteger(types.KindBigInt, f)
		}
		out.AppendInt(types.Wrap(t.Kind, x))
	case t.IsFloating():
		x, _ := types.ParseDouble(text)
		if t.Kind == types.KindFloat {
			x = float64(float32(x))
		}
		out.AppendFloat(x)
	case t.Kind == types.KindBoolean:
		isFalse := bytes.EqualFold(types.TrimControl(text), []byte("false")) || kind == jsonscan.Integer && r.double(v) == 0
		out.AppendInt(udf.Truth(!isFalse))
	case t.IsText() && kind == jsonscan.Fraction:
		out.AppendBytes(types.FitText(t, bigDecimalText(text)))
	case t.IsText():
		out.AppendBytes(types.FitText(t, text))
	case t.Kind == types.KindBinary:
		var err error
		if r.scratch, err = base64.StdEncoding.AppendDecode(r.scratch[:0], text); err == nil && kind == jsonscan.String {
			text = r.scratch
		}
		out.AppendBytes(text)
	case t.Kind == types.KindDecimal:
		if x, fits := types.ParseDecimal(text, t.Precision, t.Scale); fits {
			out.AppendWide(x)
		} else {
			out.AppendNull()
		}
	case t.Kind == types.KindDate:
		days, ok := types.ParseDate(text)
		out.AppendInt(days)
		return ok
	case t.IsDatetime():
		x, ok := types.ParseTimestamp(text)
		out.AppendWide(x)
		return ok
	default:
		return false
	}
	return true
}

// bigDecimalText returns a number as Java's BigDecimal prints it once its trailing zeros are stripped.
func bigDecimalText(number []byte) []byte {
	mantissa, power, _ := strings.Cut(strings.ToUpper(string(number)), "E")
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	exponent, _ := strconv.ParseInt(power, 10, 32)
	point := len(digits) - len(fraction) + int(exponent) // how many digits come before it
	sign := "-"[:udf.Truth(negative)]
	switch digits = strings.TrimRight(digits, "0"); {
	case digits == "":
		return []byte("0")
	case point > len(digits) || point < -5:
		return fmt.Appendf(nil, "%s%sE%+d", sign, strings.TrimSuffix(digits[:1]+"."+digits[1:], "."), point-1)
	case point <= 0:
		return []byte(sign + "0." + strings.Repeat("0", -point) + digits)
	}
	return []byte(sign + strings.TrimSuffix(digits[:point]+"."+digits[point:], "."))
}
