package parquet

import (
	"hq/formats"
	"hq/formats/columnar"
	"hq/vector"
)

// A stage is a filter, and what it has said of its column's dictionary.
type stage struct {
	filter  formats.Filter
	columns []int
	stats   []formats.Statistics

	scalar  *scalarColumn // its column, if it has just one, and that is a scalar of the file
	serial  uint64        // of the dictionary that was put to the filter
	verdict columnar.Verdict
	settled bool // the open page is coded, and the verdict decides its rows
}

func (s *stage) bind(columns []column) {
	s.scalar, s.settled = nil, false
	if len(s.columns) == 1 {
		s.scalar, _ = columns[s.columns[0]].(*scalarColumn)
	}
}

// consultDictionary opens the page that holds a row, and returns the first row from there on that its
// dictionary does not rule out.
func (s *stage) consultDictionary(row int64, b *vector.Batch) (int64, error) {
	c := s.scalar
	if c == nil {
		return row, nil
	}
	if err := c.open(row); err != nil {
		return row, c.blame(err)
	}
	if s.settled = c.coded(); !s.settled {
		return row, nil
	}
	if d := &c.dictionary; s.serial != d.serial {
		s.serial = d.serial
		s.verdict.Judge(s.filter, d.lookup, d.size, c.field.def > 0, b)
	}
	s.settled = s.verdict.Passing != columnar.PassUnknown
	if s.verdict.Passing == columnar.PassNone {
		return c.pageEnd, nil
	}
	return row, nil
}
