package formats

import (
	"fmt"
	"slices"
	"strings"
)

// A Describer is a Format whose files name their own columns, so that they can be queried by path.
type Describer interface {
	Format
	// Recognizes reports whether a file is of the format, given its first 64 bytes or more, if it has them.
	Recognizes(head []byte) bool
	// Describe returns the columns of a file. A reader must find each of them by its name.
	Describe(f File) ([]Column, error)
}

// The properties of a table whose columns were inferred from its files.
const (
	// InferredProperty makes a Describer find columns only by name. With FromSomeFiles, each file is
	// also checked against the table when it is read.
	InferredProperty            = "hq.inferred"
	FromAllFiles, FromSomeFiles = "all", "some"
	// ShadowedProperty lists, with commas, the columns of the files that partition columns replace.
	ShadowedProperty = "hq.shadowed"
)

// WarnOfColumn tells the user that a file of an inferred table has a column or field that the table lacks.
func WarnOfColumn(warn func(string), properties map[string]string, name string) {
	if !slices.Contains(strings.Split(properties[ShadowedProperty], ","), name) {
		warn(fmt.Sprintf("%.60q is in the data but was not in the sample that gave the columns, and is not read; "+
			"the option 'sample'='all' finds every column", name))
	}
}
