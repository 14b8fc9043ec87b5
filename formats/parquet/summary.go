package parquet

import (
	"github.com/parquet-go/parquet-go/format"

	"hq/formats"
)

// fullDictionary is about the size at which writers give up a dictionary, and store later values plainly.
const fullDictionary = 1_000_000

// Summarize implements formats.Summarizer. It counts the dictionaries of one row group only.
func (r *reader) Summarize(f formats.File, start, end int64, dictionaries bool) (summaries []formats.Summary, err error) {
	if err := r.moveTo(f); err != nil {
		return nil, err
	}
	for i, group := range r.footer.groups {
		if offset := r.starts[i]; group.rows == 0 || offset < start || offset >= end {
			continue
		}
		summary := formats.Summary{Rows: group.rows, Columns: make([]formats.ColumnSummary, len(r.columns))}
		for at, c := range r.columns {
			switch c := c.(type) {
			case *constantColumn:
				summary.Columns[at].AllNull = !c.isOffset
			case *scalarColumn:
				if err := c.chunk.parseFor(c.field, r.footer.chunks[group.from+c.field.leaf], group.rows, &r.source); err != nil {
					return nil, err
				}
				summary.Columns[at] = r.summarizeChunk(c, dictionaries && summaries == nil)
			}
		}
		summaries = append(summaries, summary)
	}
	return summaries, nil
}

func (r *reader) summarizeChunk(c *scalarColumn, dictionary bool) formats.ColumnSummary {
	summary := formats.ColumnSummary{Statistics: r.statistics(c), Nulls: max(c.chunk.stats.nulls, 0)}
	summary.MayContain = nil
	if dictionary {
		const headerGuess = 256
		var first page
		c.view.Reset()
		err := first.read(&r.source, &c.view, c.chunk.offset, c.chunk.offset+min(c.chunk.size, headerGuess))
		if err == nil && first.kind == format.DictionaryPage && first.size < fullDictionary {
			summary.Distinct = first.values
		}
	}
	return summary
}
