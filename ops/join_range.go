package ops

import (
	"cmp"
	"slices"

	"hq/ops/hashtable"
	"hq/ops/order"
	"hq/vector"
)

// A rangeSearch finds the build rows whose floor is at most one value of a probing row, and whose
// ceiling is at least another: the intervals around a point, the points in an interval, or overlaps.
// It lists the rows of each key by floor. A binary search finds the last that is low enough, and from
// there it walks back, leaping over the rows whose ceiling is too low.
type rangeSearch struct {
	floor, ceiling rankedColumn
	rows           []uint32      // without those that have a NULL bound
	higher         []int32       // for each of rows, the nearest place before it with a higher ceiling, or -1
	ofKey          []vector.Span // into rows, by the key's first row
}

// A rankedColumn is one bound of the listed rows.
type rankedColumn struct {
	probe  int // the position of the column that it is compared with
	values *vector.Vector
	ranks  []uint64 // parallel to the list
}

// newRangeSearch returns nil if most rows share their key with few others.
func (j *Join) newRangeSearch(floor, ceiling crossing) search {
	keys := j.crowdedKeys()
	if keys == nil {
		return nil
	}
	s := &rangeSearch{
		floor:   rankedColumn{probe: floor.probe, values: j.rows.Cols[floor.build]},
		ceiling: rankedColumn{probe: ceiling.probe, values: j.rows.Cols[ceiling.build]},
		ofKey:   make([]vector.Span, j.rows.N),
	}
	var sorter order.Sorter
	for _, first := range keys {
		start := len(s.rows)
		for row := first; row != hashtable.Absent; row = j.index.Next[row] {
			if !s.floor.values.Nulls.Has(int(row)) && !s.ceiling.values.Nulls.Has(int(row)) {
				s.rows = append(s.rows, row)
			}
		}
		sorter.Sort(j.rows, []order.Key{{Column: floor.build}}, s.rows[start:])
		s.ofKey[first] = vector.Span{Off: uint32(start), Len: uint32(len(s.rows) - start)}
	}
	s.floor.rank(s.rows)
	s.ceiling.rank(s.rows)
	s.higher = make([]int32, len(s.rows))
	for place, row := range s.rows {
		before := int32(place - 1)
		for before >= 0 && s.compare(&s.ceiling, int(before), s.ceiling.ranks[place], s.ceiling.values, int(row)) <= 0 {
			before = s.higher[before]
		}
		s.higher[place] = before
	}
	return s
}

// crowdedKeys returns the first row of each key, or nil unless the average row shares its key with many.
func (j *Join) crowdedKeys() (firsts []uint32) {
	var follows vector.Bitmap
	follows.Clear(j.rows.N)
	pairs := 0
	for first := range uint32(j.rows.N) {
		if follows.Has(int(first)) || j.index.Next[first] == hashtable.Absent {
			continue
		}
		n := 1
		for row := j.index.Next[first]; row != hashtable.Absent; row = j.index.Next[row] {
			follows[row>>6] |= 1 << (row & 63)
			n++
		}
		pairs += n * n
	}
	if pairs < searchedRows*j.rows.N {
		return nil
	}
	return aloneRows(UnmatchedRows, follows, j.rows.N, nil)
}

func (c *rankedColumn) rank(rows []uint32) {
	c.ranks = make([]uint64, len(rows))
	for place, row := range rows {
		c.ranks[place] = order.Rank(c.values, order.Key{}, int(row))
	}
}

// compare orders the bound at a place in the list and row i of v, which has the given rank.
func (s *rangeSearch) compare(bound *rankedColumn, place int, rank uint64, v *vector.Vector, i int) int {
	if own := bound.ranks[place]; own != rank {
		return cmp.Compare(own, rank)
	}
	return vector.Compare(bound.values, int(s.rows[place]), v, i)
}

func (s *rangeSearch) size() int64 { return int64(24*len(s.rows) + 8*len(s.ofKey)) }

func (s *rangeSearch) newFinder() finder {
	return &rangeFinder{rangeSearch: s, scratch: [2]*vector.Vector{vector.New(s.floor.values.Type), vector.New(s.ceiling.values.Type)}}
}

type rangeFinder struct {
	*rangeSearch
	scratch     [2]*vector.Vector
	most, least *vector.Vector // the probe side's columns for the floor and for the ceiling

	row          int
	leastRank    uint64
	start, place int // the part of the list that is left, with both ends
}

func (f *rangeFinder) load(probe []*vector.Vector, _ int) {
	f.most, f.least = probe[f.floor.probe].Flatten(f.scratch[0]), probe[f.ceiling.probe].Flatten(f.scratch[1])
}

func (f *rangeFinder) seek(row int, first uint32) {
	span := f.ofKey[first]
	f.row, f.start, f.place = row, int(span.Off), -1
	if f.most.Nulls.Has(row) || f.least.Nulls.Has(row) {
		return
	}
	rank, low, high := order.Rank(f.most, order.Key{}, row), f.start, f.start+int(span.Len)
	for low < high {
		if middle := (low + high) / 2; f.compare(&f.floor, middle, rank, f.most, row) <= 0 {
			low = middle + 1
		} else {
			high = middle
		}
	}
	f.place, f.leastRank = low-1, order.Rank(f.least, order.Key{}, row)
}

func (f *rangeFinder) next(rows []uint32) []uint32 {
	before := len(rows)
	for f.place >= f.start && len(rows) < before+foundAtOnce {
		if f.compare(&f.ceiling, f.place, f.leastRank, f.least, f.row) < 0 {
			f.place = int(f.higher[f.place])
			continue
		}
		rows = append(rows, f.rows[f.place])
		f.place--
	}
	slices.Sort(rows[before:])
	return rows
}
