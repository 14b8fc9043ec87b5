package algebra

import (
	"slices"

	"hq/ops/udf/java"
	"hq/vector/expr"
)

// CanFail reports whether e can raise an error for one row and not for another, so that a query may
// guard it with a condition. Limits on the size of a result do not count.
func CanFail(e *expr.Expr) bool {
	return e.Any(func(call *expr.Expr) bool {
		if call.Kind != expr.KindCall {
			return false
		}
		switch call.Name {
		case "assert_true", "enforce_constraint", "reflect", "reflect2", "java_method", "json_read", "create_union",
			"encode", "decode", "sentences", "mask", "printf", "in_file",
			"xpath", "xpath_string", "xpath_boolean", "xpath_number", "xpath_double", "xpath_float", "xpath_long", "xpath_int", "xpath_short":
			return true
		case "rlike", "regexp", "regexp_extract", "regexp_replace", "split", "str_to_map", "array_slice", "format_number",
			"div", "width_bucket", "from_utc_timestamp", "to_utc_timestamp", "tumbling_window",
			"lpad", "rpad", "repeat", "space", "date_format", "from_unixtime", "unix_timestamp", "to_unix_timestamp":
			// These fail only on a bad pattern, size or divisor, which follows the first argument.
			return len(call.Args) > 1 && slices.ContainsFunc(call.Args[1:], func(arg *expr.Expr) bool { return !IsConstant(arg) })
		}
		_, isJava := java.Parse(call.Name)
		return isJava
	})
}
