package builtin

import (
	"hq/ops/udf"
	"hq/ops/udf/cast"
	"hq/ops/udf/collection"
	"hq/ops/udf/datetime"
	"hq/ops/udf/encoding"
	"hq/ops/udf/format"
	"hq/ops/udf/jdk"
	"hq/ops/udf/json"
	"hq/ops/udf/keyset"
	"hq/ops/udf/mask"
	"hq/ops/udf/misc"
	"hq/ops/udf/numeric"
	"hq/ops/udf/operator"
	"hq/ops/udf/pattern"
	"hq/ops/udf/ranking"
	"hq/ops/udf/stats"
	"hq/ops/udf/table"
	"hq/ops/udf/text"
	"hq/ops/udf/totals"
	"hq/ops/udf/url"
	"hq/ops/udf/xpath"
)

// A Family is a group of functions, and a section of the manual.
type Family struct {
	Title string
	Funcs func() []*udf.Func
}

// Families lists every family, in the order of the manual.
func Families() []Family {
	return []Family{
		{"Operators and conditionals", operator.Funcs},
		{"Casts", cast.Funcs},
		{"Mathematics", numeric.Funcs},
		{"Dates and times", datetime.Funcs},
		{"The session, hashes and checks", misc.Funcs},
		{"Strings", text.Funcs},
		{"LIKE and regular expressions", pattern.Funcs},
		{"Encodings, digests and ciphers", encoding.Funcs},
		{"Masks", mask.Funcs},
		{"JSON", json.Funcs},
		{"URLs", url.Funcs},
		{"Arrays, maps, structs and unions", collection.Funcs},
		{"Table functions", table.Funcs},
		{"Counts, sums and extremes", totals.Funcs},
		{"Window functions", ranking.Funcs},
		{"", keyset.Funcs},
		{"Formatting", format.Funcs},
		{"Statistics and collecting", stats.Funcs},
		{"XPath", xpath.Funcs},
		{"Java methods", jdk.Funcs},
	}
}
