// Package json holds the functions that read JSON text.
package json

import (
	"hq/internal/jsonscan"
	"hq/ops/udf"
	"hq/vector/types"
)

// Funcs returns the family.
func Funcs() []*udf.Func {
	return []*udf.Func{
		{Name: "get_json_object", Usage: "get_json_object(json, path)",
			Doc: "The value at a path made of `$`, `.key`, `[index]` and `[*]`; an object or array is given as JSON. " +
				"NULL if there is none, or the text is not valid or nests over 1,000 deep. A key in a path has only ASCII letters, digits, spaces, `_`, `-` and `:`.",
			Examples: udf.Examples(`get_json_object('{"a":[{"b":1},{"b":2.50}]}', '$.a[1].b')`, "2.5",
				`get_json_object('{"a":[{"b":1},{"b":"x"}]}', '$.a.b')`, `[1,"x"]`),
			Bind: bindGet},
		{Name: "json_tuple", Kind: udf.Table, Usage: "json_tuple(json, key1, key2, ...)",
			Doc:      "One row with the values of an object's keys, as get_json_object gives them.",
			Examples: udf.Examples(`json_tuple('{"a":1,"b":[2]}', 'b', 'c', 'a')`, "[2]\tNULL\t1"), Bind: bindTuple},
		{Name: "json_read", Usage: "json_read(json, type)", Doc: "The text as a value of a type, whose name is a constant. Text that does not fit it is an error.",
			Examples: udf.Examples(`json_read('[{"a":"1"},{}]', 'array<struct<a:int>>')`, `[{"a":1},{"a":null}]`), Bind: bindRead},
	}
}

func bindGet(c *udf.Call) error {
	if err := c.Signature(types.String, types.String, types.String); err != nil {
		return err
	}
	paths := udf.NewCompiler(c, 1, compilePath)
	var f finder
	return udf.BinaryText(c, func(dst, text, pathText []byte) ([]byte, bool) {
		p, _ := paths.Get(pathText)
		if p == nil || !f.Parse(text) {
			return nil, false
		}
		return f.appendFound(dst, p)
	})
}

// A lookup is where a key was found, or zero, in the texts of one shape.
type lookup struct {
	shape  uint64
	key    []byte
	member jsonscan.Value
}

func bindTuple(c *udf.Call) error {
	var w writer
	lookups := make([][jsonscan.ShapeSlots]lookup, len(c.Args))
	return udf.Tuple(c, w.Parse, func(dst []byte, column int, key []byte) ([]byte, bool) {
		l := &lookups[column][w.Shape()%jsonscan.ShapeSlots]
		if l.shape != w.Shape() || string(l.key) != string(key) {
			l.shape, l.key = w.Shape(), append(l.key[:0], key...)
			l.member, _ = w.Member(0, key)
		}
		if l.member == 0 || w.Kind(l.member) == jsonscan.Null {
			return nil, false
		}
		return w.appendResult(dst, l.member), true
	})
}
