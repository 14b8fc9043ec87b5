package jdk

import (
	"bytes"
	"fmt"

	"hq/internal/javaregex"
	"hq/ops/udf"
	"hq/ops/udf/internal/chars"
	"hq/ops/udf/internal/javatext"
	"hq/vector/expr"
	"hq/vector/types"
)

// instanceMethods returns the methods of a type's values by signature, for one worker.
func instanceMethods(c *udf.Call, t *types.Type) map[string]method {
	methods := map[string]method{}
	switch {
	case t.IsNested():
		return nil
	case t.Kind == types.KindString:
		methods = stringMethods(c)
	case t.IsNumeric():
		for name, to := range map[string]*types.Type{
			"byte": types.TinyInt, "short": types.SmallInt, "int": types.Int, "long": types.BigInt, "float": types.Float, "double": types.Double,
		} {
			methods[name+"Value()"] = method{result: to, same: expr.Cast}
		}
	case t.Kind == types.KindTimestamp:
		methods = map[string]method{"getHours()": {same: "hour"}, "getMinutes()": {same: "minute"}, "getSeconds()": {same: "second"}}
		fallthrough
	case t.Kind == types.KindDate:
		for name, same := range map[string]string{"getYear()": "year", "getMonth()": "month", "getDay()": "day", "getDayOfWeek()": "dayofweek"} {
			methods[name] = method{same: same}
		}
	}
	methods["toString()"] = giveText(func(dst []byte, in *invocation) ([]byte, error) {
		return javatext.Append(dst, in.args[0], in.row, c.Env.Zone), nil
	})
	return methods
}

func stringMethods(c *udf.Call) map[string]method {
	test := func(f func(s, other []byte) bool) method {
		return giveBool(func(in *invocation) bool { return f(in.text(0), in.text(1)) })
	}
	search := func(f func(s, part []byte) int) method {
		return giveInt(types.Int, func(in *invocation) int64 {
			if at := f(in.text(0), in.text(1)); at >= 0 {
				return int64(chars.Count(in.text(0)[:at]))
			}
			return -1
		})
	}
	const patternArgument = 2
	patterns := udf.NewCompiler(c, patternArgument, javaregex.CompileWhole)
	return map[string]method{
		"toUpperCase()":             {same: "upper"},
		"toLowerCase()":             {same: "lower"},
		"length()":                  {same: "length"},
		"concat(string)":            {same: "concat"},
		"repeat(int)":               {same: "repeat"},
		"replace(string,string)":    {same: "replace"},
		"replaceAll(string,string)": {same: "regexp_replace"},
		"isEmpty()":                 giveBool(func(in *invocation) bool { return len(in.text(0)) == 0 }),
		"contains(string)":          test(bytes.Contains),
		"startsWith(string)":        test(bytes.HasPrefix),
		"endsWith(string)":          test(bytes.HasSuffix),
		"equals(string)":            test(bytes.Equal),
		"equalsIgnoreCase(string)":  test(bytes.EqualFold),
		"indexOf(string)":           search(bytes.Index),
		"lastIndexOf(string)":       search(bytes.LastIndex),
		"substring(int)":            giveText(substring),
		"substring(int,int)":        giveText(substring),
		"trim()": giveText(func(dst []byte, in *invocation) ([]byte, error) {
			return append(dst, types.TrimControl(in.text(0))...), nil
		}),
		"matches(string)": {result: types.Boolean, run: func(in *invocation) error {
			re, ok := patterns.Get(in.text(1))
			if !ok {
				return errThrown
			}
			in.out.AppendInt(udf.Truth(re.Find(in.text(0))))
			return re.Err()
		}},
	}
}

func substring(dst []byte, in *invocation) ([]byte, error) {
	s := in.text(0)
	length := chars.Count(s)
	begin, end := int(in.integer(1)), length
	if len(in.args) > 2 {
		end = int(in.integer(2))
	}
	if begin < 0 || begin > end || end > length {
		return nil, fmt.Errorf("begin %d, end %d, length %d", begin, end, length)
	}
	from, _ := chars.Skip(s, begin)
	to, _ := chars.Skip(s, end)
	return append(dst, s[from:to]...), nil
}
