package builtin

import (
	"hq/ops/udf"
)

// A Family is a group of functions, and a section of the manual.
type Family struct {
	Title string
	Funcs func() []*udf.Func
}

// Families lists every family, in the order of the manual.
func Families() []Family {
	return []Family{}
}
