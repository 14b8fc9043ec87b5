package inputformat

import (
	"slices"

	"hq/formats"
)

// ReadsFields reports whether fields within a column of the scan may be columns of their own: every part
// has a format that can read them apart, and has the column in the table's type.
func (s *Spec) ReadsFields(env Env, column Column) bool {
	if column.Origin != FromFile || column.Field != nil || s.Transactional() || s.Extremes {
		return false
	}
	return !slices.ContainsFunc(s.Parts, func(part Part) bool {
		format, _ := env.Formats.Lookup(part.Storage) // the scan reports a format that hq lacks
		_, apart := format.(formats.FieldFormat)
		columns := part.Storage.Columns
		return !apart || column.Index >= len(columns) || !columns[column.Index].Type.Equal(column.Ref.Type)
	})
}
