// Package xpath holds the functions that evaluate XPath 1.0 on XML text.
//
// As in Hive, whose parser is not aware of namespaces, a name in a path matches the part of a name
// that follows any prefix. Nothing outside the text is ever read: a DTD is passed over.
package xpath

import (
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

// Funcs returns the family.
func Funcs() []*udf.Func {
	const sample = `'<r><v n="a">3</v><v n="b">4.5</v></r>'`
	number := func(name string, t *types.Type, result string, aliases ...string) *udf.Func {
		return &udf.Func{Name: name, Aliases: aliases, Usage: name + "(xml, path)", Doc: "The value of a path as a number of type " + t.String() + ".",
			Examples: udf.Examples(name+"("+sample+", 'sum(r/v)')", result), Bind: bind(t, appendNumber)}
	}
	return []*udf.Func{
		{Name: "xpath", Usage: "xpath(xml, path)", Doc: "The text and attribute nodes that a path selects. Elements are left out. Malformed XML is an error, " +
			"as are nesting over 1,000 deep, an entity that a DTD declares, the namespace axis, `id()` and `lang()`.",
			Examples: udf.Examples("xpath("+sample+", '//v[. > 3]/@n')", `["b"]`), Bind: bind(types.Array(types.String), appendNodes)},
		{Name: "xpath_string", Usage: "xpath_string(xml, path)", Doc: "The value of a path as text: that of the first node it selects. NULL if the path is not valid.",
			Examples: udf.Examples("xpath_string("+sample+", 'r/v[last()]')", "4.5"),
			Bind:     bind(types.String, func(e *evaluator, v value, out *vector.Vector) { out.AppendBytes(e.text(v)) })},
		{Name: "xpath_boolean", Usage: "xpath_boolean(xml, path)", Doc: "Whether a path is true, or selects a node.",
			Examples: udf.Examples("xpath_boolean("+sample+", 'r/w')", "false"),
			Bind:     bind(types.Boolean, func(_ *evaluator, v value, out *vector.Vector) { out.AppendInt(udf.Truth(v.truth())) })},
		number("xpath_short", types.SmallInt, "7"),
		number("xpath_int", types.Int, "7"),
		number("xpath_long", types.BigInt, "7"),
		number("xpath_float", types.Float, "7.5"),
		number("xpath_double", types.Double, "7.5", "xpath_number"),
	}
}

func appendNumber(e *evaluator, v value, out *vector.Vector) {
	switch x := e.number(v); out.Type.Kind {
	case types.KindDouble:
		out.AppendFloat(x)
	case types.KindFloat:
		out.AppendFloat(float64(float32(x)))
	default:
		out.AppendInt(types.DoubleToInteger(out.Type.Kind, x))
	}
}

func appendNodes(e *evaluator, v value, out *vector.Vector) {
	first := out.Kids[0].N
	for _, n := range e.nodesOf(v) {
		if e.doc.nodes[n].kind > element {
			out.Kids[0].AppendBytes(e.doc.nodes[n].value)
		}
	}
	out.EndList(first)
}

func bind(result *types.Type, appendResult func(*evaluator, value, *vector.Vector)) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if err := c.Signature(result, types.String, types.String); err != nil {
			return err
		}
		paths := udf.NewCompiler(c, 1, compile)
		var e evaluator
		return udf.Rows(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
			xml := args[0].Bytes(i)
			path, _ := paths.Get(args[1].Bytes(i))
			switch {
			case path != nil && len(xml) > 0:
				if appendResult(&e, e.evaluate(path, xml), out); e.err != nil {
					c.Fail("%v", e.err)
				}
			case result.IsNested():
				out.EndList(out.Kids[0].N)
			default:
				out.AppendNull()
			}
			return c.Failure()
		})
	}
}
