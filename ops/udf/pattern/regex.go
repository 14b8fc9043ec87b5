package pattern

import (
	"bytes"
	"cmp"

	"hq/internal/javaregex"
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

// succeeded reports whether the searches of re stayed within its limits, and fails the call if not.
func succeeded(c *udf.Call, re *javaregex.Regexp) bool {
	if re.Err() != nil {
		c.Fail("%v", re.Err())
	}
	return re.Err() == nil
}

func bindRLike(c *udf.Call) error {
	c.Costly = true
	if err := cmp.Or(c.RequireText(), c.Signature(types.Boolean, types.String, types.String)); err != nil {
		return err
	}
	patterns := udf.NewCompiler(c, 1, javaregex.Compile)
	if err := patterns.Check(1); err != nil {
		return err
	}
	if text, _ := c.Constant(1); text.Str != "" {
		if re, _ := patterns.Get([]byte(text.Str)); len(re.Required()) > 1 {
			return testStrings(c, func(v *vector.Vector, matched vector.Bitmap) error {
				matchHolders(v, re.Required(), matched, func(start, end int) bool { return re.Contains(v.Data[start:end]) })
				return re.Err()
			})
		}
	}
	return udf.Binary(c, func(s, text []byte) (int64, bool) {
		re, ok := patterns.Get(text)
		if !ok {
			return 0, false
		}
		return udf.Truth(len(text) > 0 && re.Contains(s)), succeeded(c, re)
	})
}

func bindExtract(c *udf.Call) error {
	c.Costly = true
	if err := c.Optional(types.String, 2, types.String, types.String, types.Int); err != nil {
		return err
	}
	patterns := udf.NewCompiler(c, 1, javaregex.Compile)
	return udf.Part(c, func(s []byte, args []*vector.Vector, i int) ([]byte, bool) {
		re, ok := patterns.Get(args[1].Bytes(i))
		if !ok || !re.Find(s) {
			return nil, ok && succeeded(c, re)
		}
		group := 1
		if len(args) == 3 {
			group = int(args[2].Ints[i])
		}
		if group < 0 || group > re.Groups() {
			c.Fail("No group %d in %q", group, args[1].Bytes(i))
			return nil, false
		}
		from, to := re.Group(group)
		if from < 0 {
			return nil, false
		}
		return s[from:to], true
	})
}

// A replacer is an expression and the replacement that it last met.
type replacer struct {
	re   *javaregex.Regexp
	text []byte
	with *javaregex.Replacement
}

func bindReplace(c *udf.Call) error {
	c.Costly = true
	if err := c.Signature(types.String, types.String, types.String, types.String); err != nil {
		return err
	}
	replacers := udf.NewCompiler(c, 1, func(pattern string) (*replacer, error) {
		re, err := javaregex.Compile(pattern)
		return &replacer{re: re}, err
	})
	return udf.TernaryText(c, func(dst, s, pattern, with []byte) ([]byte, bool) {
		r, ok := replacers.Get(pattern)
		if !ok {
			return nil, false
		}
		if r.with == nil || !bytes.Equal(with, r.text) {
			r.text, r.with = append(r.text[:0], with...), r.re.Replacement(string(with))
		}
		dst, err := r.re.AppendReplaced(dst, s, r.with, len(dst)+udf.MaxText)
		if err != nil {
			c.Fail("%v", err)
		}
		return dst, err == nil
	})
}
