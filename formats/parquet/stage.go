package parquet

import (
	"hq/formats"
	"hq/vector"
	"hq/vector/types"
)

// A stage is a filter, and what it has said of its column's dictionary.
type stage struct {
	filter  formats.Filter
	columns []int
	stats   []formats.Statistics

	scalar  *scalarColumn // its column, if it has just one, and that is a scalar of the file
	serial  uint64        // of the dictionary that was put to the filter
	set     vector.Bitmap // the codes that pass
	passing passing
	settled bool // the open page is coded, and set decides its rows

	null       *vector.Vector
	nullPasses vector.Bitmap
}

// passing is how many of a dictionary's values pass, NULL among them.
type passing uint8

const (
	passUnknown passing = iota // the filter failed on a value, which perhaps no kept row has
	passNone
	passSome
	passAll
)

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
	if s.serial != c.dictionary.serial {
		s.serial, s.passing = c.dictionary.serial, s.judge(&c.dictionary, b)
	}
	s.settled = s.passing != passUnknown
	if s.passing == passNone {
		return c.pageEnd, nil
	}
	return row, nil
}

// judge puts each value of a dictionary to the filter, with b as scratch.
func (s *stage) judge(d *dictionary, b *vector.Batch) passing {
	passes := func(values *vector.Vector, result *vector.Bitmap) bool {
		b.Cols[s.columns[0]], b.N, *result = values, values.N, (*result)[:0]
		return values.N == 0 || s.filter.Select(b, result) == nil
	}
	if s.null == nil {
		null := vector.Of(d.base.Type, types.Null)
		if !passes(null, &s.nullPasses) {
			return passUnknown
		}
		s.null = null
	}
	if !passes(d.lookup, &s.set) {
		return passUnknown
	}
	s.set.Add(d.size) // also makes the set cover every code
	mayBeNull := s.scalar.field.def > 0
	if !mayBeNull || !s.nullPasses.Has(0) {
		s.set.Remove(d.size)
	}
	switch count := s.set.Count(); {
	case count == 0:
		return passNone
	case count > d.size || count == d.size && !mayBeNull:
		return passAll
	}
	return passSome
}
