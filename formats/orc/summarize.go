package orc

import (
	"fmt"

	"hq/formats"
)

// Summarize implements formats.Summarizer. It counts the dictionaries of one stripe only.
func (r *reader) Summarize(f formats.File, start, end int64, dictionaries bool) (summaries []formats.Summary, err error) {
	if err := r.moveTo(f); err != nil {
		return nil, err
	}
	for i, info := range r.file.stripes {
		if info.rows == 0 || info.offset < start || info.offset >= end {
			continue
		}
		if r.statistics, err = r.file.stripeStatistics(r.statistics[:0], i); err != nil {
			return nil, r.file.Blame(r.file.metadata.offset, fmt.Errorf("stripe statistics: %w", err))
		}
		r.stripe.stripeInfo, r.stripe.file = info, &r.file
		summaries = append(summaries, r.summarizeStripe(dictionaries && summaries == nil && r.stripe.readFooter() == nil))
	}
	return summaries, nil
}

func (r *reader) summarizeStripe(hasLayouts bool) formats.Summary {
	summary := formats.Summary{Rows: r.stripe.rows, Columns: make([]formats.ColumnSummary, len(r.columns))}
	for i, c := range r.columns {
		column := &summary.Columns[i]
		if c.constant != nil {
			column.AllNull = c.root != nil
			continue
		}
		id := c.root.element.id
		if hasLayouts && r.stripe.layouts[id].encoding&withDictionary != 0 {
			column.Distinct = r.stripe.layouts[id].dictionarySize
		}
		if len(r.statistics) != len(r.file.types) {
			continue
		}
		column.Statistics = r.interpret(c.root, r.statistics[id])
		var p parser
		for f := range p.fields(r.statistics[id]) {
			if f.number == statsValues && f.value > 0 {
				column.Nulls = max(summary.Rows-f.size(), 0)
			}
		}
	}
	return summary
}
