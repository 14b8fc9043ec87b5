package jdk

import (
	"errors"
	"math"
	"math/bits"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"hq/ops/udf"
	"hq/ops/udf/internal/strictmath"
	"hq/vector/expr"
	"hq/vector/types"
)

var errThrown = errors.New("the method throws an exception")

// staticMethods returns the methods of a class by signature, for one worker.
func staticMethods(c *udf.Call, class string) map[string]method {
	switch class {
	case "java.lang.StrictMath":
		return mathMethods(strictmath.Exp)
	case "java.lang.Math": // any result within one unit of the last place is right; Go's exp is nearer to HotSpot's
		return mathMethods(math.Exp)
	case "java.lang.Integer":
		return integerMethods(types.Int, "parseInt")
	case "java.lang.Long":
		return integerMethods(types.BigInt, "parseLong")
	case "java.lang.Double":
		parse := method{result: types.Double, run: parseDouble}
		return map[string]method{
			"parseDouble(string)": parse, "valueOf(string)": parse,
			"toString(double)": giveFloat(types.Double, func(in *invocation) float64 { return in.float(0) }),
			"isNaN(double)":    giveBool(func(in *invocation) bool { return math.IsNaN(in.float(0)) }),
		}
	case "java.lang.System":
		return map[string]method{"currentTimeMillis()": giveInt(types.BigInt, func(*invocation) int64 { return time.Now().UnixMilli() })}
	case "java.util.UUID":
		return map[string]method{"randomUUID()": {same: "uuid"}}
	case "java.net.URLDecoder":
		return formMethods(c, "decode", (*formCodec).decode)
	case "java.net.URLEncoder":
		return formMethods(c, "encode", (*formCodec).encode)
	case "org.apache.commons.codec.digest.DigestUtils":
		return map[string]method{
			"md5Hex(string)": {same: "md5"}, "shaHex(string)": {same: "sha1"}, "sha1Hex(string)": {same: "sha1"},
			"sha256Hex(string)": sha2(256), "sha384Hex(string)": sha2(384), "sha512Hex(string)": sha2(512),
		}
	}
	return nil
}

func sha2(bits int64) method {
	return method{same: "sha2", extra: []*expr.Expr{expr.Constant(types.Int, types.Value{Int: bits})}}
}

func parseDouble(in *invocation) error {
	x, ok := types.ParseDouble(types.TrimControl(in.text(0)))
	if !ok {
		return errThrown
	}
	in.out.AppendFloat(x)
	return nil
}

func mathMethods(exp func(float64) float64) map[string]method {
	methods := map[string]method{
		"random()":      giveFloat(types.Double, func(*invocation) float64 { return rand.Float64() }),
		"round(double)": giveInt(types.BigInt, func(in *invocation) int64 { return round(types.KindBigInt, in.float(0)) }),
		"round(float)":  giveInt(types.Int, func(in *invocation) int64 { return round(types.KindInt, in.float(0)) }),
	}
	for name, f := range map[string]func(float64) float64{
		"floor": math.Floor, "ceil": math.Ceil, "rint": math.RoundToEven, "sqrt": math.Sqrt, "cbrt": strictmath.Cbrt,
		"exp": exp, "log": strictmath.Log, "sin": strictmath.Sin, "cos": strictmath.Cos, "tan": strictmath.Tan,
		"asin": strictmath.Asin, "acos": strictmath.Acos, "atan": strictmath.Atan,
	} {
		methods[name+"(double)"] = giveFloat(types.Double, func(in *invocation) float64 { return f(in.float(0)) })
	}
	for name, f := range map[string]func(x, y float64) float64{"pow": strictmath.Pow, "atan2": strictmath.Atan2} {
		methods[name+"(double,double)"] = giveFloat(types.Double, func(in *invocation) float64 { return f(in.float(0), in.float(1)) })
	}
	for _, t := range []*types.Type{types.Float, types.Double} {
		one, two := parameters(t)
		methods["abs"+one] = giveFloat(t, func(in *invocation) float64 { return math.Abs(in.float(0)) })
		methods["max"+two] = giveFloat(t, func(in *invocation) float64 { return max(in.float(0), in.float(1)) })
		methods["min"+two] = giveFloat(t, func(in *invocation) float64 { return min(in.float(0), in.float(1)) })
	}
	for _, t := range []*types.Type{types.Int, types.BigInt} {
		one, two := parameters(t)
		methods["abs"+one] = giveInt(t, func(in *invocation) int64 { return max(in.integer(0), -in.integer(0)) })
		methods["max"+two] = giveInt(t, func(in *invocation) int64 { return max(in.integer(0), in.integer(1)) })
		methods["min"+two] = giveInt(t, func(in *invocation) int64 { return min(in.integer(0), in.integer(1)) })
	}
	return methods
}

// parameters spells one and two parameters of a type.
func parameters(t *types.Type) (one, two string) {
	return "(" + t.String() + ")", "(" + t.String() + "," + t.String() + ")"
}

func round(kind types.Kind, x float64) int64 {
	whole := math.Floor(x)
	return types.DoubleToInteger(kind, whole+float64(udf.Truth(x-whole >= 0.5)))
}

func integerMethods(t *types.Type, parseName string) map[string]method {
	unused := types.UnusedBits(t.Kind)
	unsigned := func(in *invocation) uint64 { return uint64(in.integer(0)) << unused >> unused }
	radix := func(in *invocation) int {
		if len(in.args) > 1 {
			return int(in.integer(1))
		}
		return 10
	}
	parse := method{result: t, run: func(in *invocation) error {
		x, err := strconv.ParseInt(string(in.text(0)), max(radix(in), 1), 64-int(unused))
		in.out.AppendInt(x)
		return err
	}}
	format := giveText(func(dst []byte, in *invocation) ([]byte, error) {
		base := radix(in)
		if base < 2 || base > 36 {
			base = 10
		}
		return strconv.AppendInt(dst, in.integer(0), base), nil
	})
	one, _ := parameters(t)
	methods := map[string]method{
		parseName + "(string)": parse, parseName + "(string,int)": parse, "valueOf(string)": parse, "valueOf(string,int)": parse,
		"valueOf" + one: format, "toString" + one: format, "toString" + strings.Replace(one, ")", ",int)", 1): format,
		"bitCount" + one: giveInt(types.Int, func(in *invocation) int64 { return int64(bits.OnesCount64(unsigned(in))) }),
	}
	for name, base := range map[string]int{"toBinaryString": 2, "toOctalString": 8, "toHexString": 16} {
		methods[name+one] = giveText(func(dst []byte, in *invocation) ([]byte, error) {
			return strconv.AppendUint(dst, unsigned(in), base), nil
		})
	}
	return methods
}
