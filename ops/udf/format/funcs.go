// Package format holds the functions that write values by the patterns of Java's Formatter and
// DecimalFormat, in the locale of the United States.
package format

import "hq/ops/udf"

// Funcs returns the family.
func Funcs() []*udf.Func {
	return []*udf.Func{
		{Name: "printf", Usage: "printf(format, x1, ...)", Doc: "The values in a format of Java's `String.format`. A DECIMAL is taken as a DOUBLE. The conversions of dates, `%t`, are refused.",
			Examples: udf.Examples("printf('%-4s|%05d|%,.2f', 'ab', 42, 1234.5)", "ab  |00042|1,234.50"), Bind: bindPrintf},
		{Name: "format_number", Usage: "format_number(x, places), format_number(x, pattern)",
			Doc:      "A number with commas between its thousands, rounded half to even; or in a constant pattern of Java's `DecimalFormat`.",
			Examples: udf.Examples("format_number(1234567.125, 2)", "1,234,567.12", "format_number(0.256, '0.0%')", "25.6%"), Bind: bindFormatNumber},
	}
}
