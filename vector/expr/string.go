package expr

import (
	"strconv"
	"strings"
	"unicode"

	"hq/vector/types"
)

// String spells e for people, much as Hive's EXPLAIN does.
func (e *Expr) String() string { return string(e.append(nil)) }

// List spells expressions with commas between them.
func List(exprs []*Expr) string { return string(appendList(nil, exprs, ", ")) }

func (e *Expr) append(dst []byte) []byte {
	switch {
	case e.Kind == KindConstant:
		return appendConstant(dst, e.Type, e.Value)
	case e.Kind == KindColumn && e.Name == "":
		return strconv.AppendInt(append(dst, "_col"...), int64(e.ID), 10)
	case e.Kind == KindColumn:
		return append(dst, e.Name...)
	case e.Name == Cast:
		return append(e.Args[0].append(append(dst, "CAST("...)), " AS "+e.Type.String()+")"...)
	case e.Name == And || e.Name == Or || len(e.Args) == 2 && !strings.ContainsFunc(e.Name, unicode.IsLetter):
		return append(appendList(append(dst, '('), e.Args, " "+e.Name+" "), ')')
	}
	return append(appendList(append(dst, e.Name+"("...), e.Args, ", "), ')')
}

func appendList(dst []byte, exprs []*Expr, separator string) []byte {
	for i, e := range exprs {
		if i > 0 {
			dst = append(dst, separator...)
		}
		dst = e.append(dst)
	}
	return dst
}

func appendConstant(dst []byte, t *types.Type, v types.Value) []byte {
	switch {
	case v.Null:
		return append(dst, "null"...)
	case t.Layout() == types.LayoutBytes:
		quoted := strconv.Quote(v.Str) // so that a plan's line stays one line
		return append(dst, "'"+quoted[1:len(quoted)-1]+"'"...)
	case t.IsDatetime():
		return append(types.AppendValue(append(dst, strings.ToUpper(t.Kind.String())+"'"...), t, v), '\'')
	case !t.IsNested():
		return types.AppendValue(dst, t, v)
	}
	elems := make([]*Expr, len(v.Elems))
	for i, elem := range v.Elems {
		elems[i] = Constant(t.Elems[(int(v.Int)+i)%len(t.Elems)], elem)
	}
	return append(appendList(append(dst, t.Kind.String()+"("...), elems, ", "), ')')
}
