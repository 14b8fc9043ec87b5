package inputformat

import (
	"slices"

	"hq/formats"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// wantsExtremes reports whether the scan may leave out rows as Spec.Extremes allows.
func (s *Spec) wantsExtremes() bool {
	return s.Extremes && len(s.Filters) == 0 && s.Sample == (Sample{}) &&
		!slices.ContainsFunc(s.Columns, func(c Column) bool { return c.Origin != FromFile && c.Origin != FromPartition })
}

// readExtremes gives two rows for each stretch of a piece, the least and the greatest value of each column,
// if the file's metadata has them all. It reports whether it did.
func (r *layoutReader) readExtremes(f *file, piece Piece) (bool, error) {
	summarizer, ok := r.reader.(formats.Summarizer)
	inexact := func(ref *expr.Expr) bool { return !ref.Type.IsInteger() && ref.Type.Kind != types.KindDate }
	if !ok || !r.spec.wantsExtremes() || r.convert != nil || slices.ContainsFunc(r.refs, inexact) {
		return false, nil
	}
	summaries, err := summarizer.Summarize(f, piece.Start, piece.End, false)
	if err != nil {
		return true, err
	}
	for _, summary := range summaries {
		if slices.ContainsFunc(summary.Columns, func(c formats.ColumnSummary) bool { return !c.HasRange && !c.AllNull }) {
			return false, nil
		}
	}
	b := vector.NewBatch(expr.Types(r.refs))
	for i := range 2 * len(summaries) {
		b.Reset()
		for c, column := range summaries[i/2].Columns {
			value := [2]types.Value{column.Min, column.Max}[i%2]
			if column.AllNull {
				value = types.Null
			}
			b.Cols[c].AppendValue(value)
		}
		b.N = 1
		if err := r.receive(b); err != nil {
			return true, err
		}
	}
	return true, nil
}
