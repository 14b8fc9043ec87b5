package encoding

import (
	"cmp"
	"strings"

	"hq/ops/udf"
	"hq/ops/udf/internal/chars"
	"hq/ops/udf/internal/charset"
	"hq/vector"
	"hq/vector/types"
)

func bindEncode(c *udf.Call) error {
	if err := cmp.Or(c.RequireText(), c.Signature(types.Binary, types.String, types.String)); err != nil {
		return err
	}
	return convert(c, (*charset.Charset).AppendEncoded)
}

func bindDecode(c *udf.Call) error {
	if err := cmp.Or(c.Require("binary", isBinary, 0), c.RequireText(1), c.Signature(types.String, types.Binary, types.String)); err != nil {
		return err
	}
	return convert(c, (*charset.Charset).AppendDecoded)
}

// convert fails on a character that does not convert only if the character set is a constant, as Hive does.
func convert(c *udf.Call, f func(set *charset.Charset, dst, s []byte) ([]byte, bool)) error {
	sets := udf.NewCompiler(c, 1, charset.Named)
	if err := sets.Check(1); err != nil {
		return err
	}
	name, strict := c.Constant(1)
	err := udf.BinaryText(c, func(dst, s, name []byte) ([]byte, bool) {
		set, ok := sets.Get(name)
		if !ok {
			return nil, false
		}
		if dst, ok = f(set, dst, s); strict && !ok {
			c.Fail("%.60q is not valid in %s", s, name)
		}
		return dst, true
	})
	if byRow := c.Kernel; strings.EqualFold(name.Str, "UTF-8") {
		c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
			v := args[0]
			if v.Enc != vector.Flat || !chars.SurelyASCII(v) {
				return byRow(args, n, out)
			}
			out.Resize(n)
			out.Borrow(v.Data)
			out.Nulls.Or(v.Nulls)
			copy(out.Spans, v.Spans)
			return nil
		}
	}
	return err
}
