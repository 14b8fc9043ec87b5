package ops

import (
	"slices"

	"hq/ops/hashtable"
	"hq/vector"
	"hq/vector/expr"
)

// A search spares a join most of the pairs that would fail its condition, where the keys leave many.
// The pairs that it finds are still tested.
type search interface {
	newFinder() finder
	size() int64
}

// A finder is one worker's use of a search.
type finder interface {
	// load takes the probe side's Columns.
	load(probe []*vector.Vector, n int)
	// seek turns to a row of those. first is the first build row of its key.
	seek(row int, first uint32)
	// next appends more of the build rows that may match it: foundAtOnce, or all that are left.
	next(rows []uint32) []uint32
}

const (
	// searchedRows is the fewest build rows for a key that are worth a search.
	searchedRows = 16
	// foundAtOnce is the most rows that a finder gives at a time. So many are in the build side's order.
	foundAtOnce = 64
)

// newSearch returns nil if the condition of the sealed join allows none.
func (j *Join) newSearch() (search, error) {
	if j.Cond == nil || j.index.Next == nil || j.rows.N < searchedRows {
		return nil, nil
	}
	conditions := expr.Conjuncts(j.Cond)
	floors, ceilings := j.bounds(conditions)
	if floors != nil && ceilings != nil {
		return j.newRangeSearch(floors[0], ceilings[0]), nil
	}
	if len(j.Keys) > 0 {
		return nil, nil
	}
	for _, cond := range conditions {
		if equalities := j.alternatives(cond); equalities != nil {
			return j.newEitherSearch(equalities)
		}
	}
	return nil, nil
}

// A crossing is the positions of two columns of one type, one on each side of a join.
type crossing struct{ build, probe int }

// crossingOf returns where the two arguments of a comparison are, and whether a is the build side's.
func (j *Join) crossingOf(a, b *expr.Expr) (c crossing, buildFirst, ok bool) {
	if buildFirst = slices.ContainsFunc(j.Build.Columns, a.Same); !buildFirst {
		a, b = b, a
	}
	c = crossing{slices.IndexFunc(j.Build.Columns, a.Same), slices.IndexFunc(j.Probe.Columns, b.Same)}
	return c, buildFirst, c.build >= 0 && c.probe >= 0 && a.Type.Equal(b.Type) && !a.Type.IsNested()
}

// bounds returns the conditions that keep a build column at or below a probe column, and at or above one.
func (j *Join) bounds(conditions []*expr.Expr) (floors, ceilings []crossing) {
	for _, cond := range conditions {
		low, high := cond.Inequality()
		if low == nil {
			continue
		}
		switch c, buildIsLow, ok := j.crossingOf(low, high); {
		case !ok:
		case buildIsLow:
			floors = append(floors, c)
		default:
			ceilings = append(ceilings, c)
		}
	}
	return floors, ceilings
}

// alternatives returns an equality from each branch of an OR, or nil.
func (j *Join) alternatives(cond *expr.Expr) (equalities []crossing) {
	if !cond.Is(expr.Or) {
		return nil
	}
	for i, branch := range cond.Args {
		for _, part := range expr.Conjuncts(branch) {
			if !part.Is(expr.Equal) || len(equalities) > i {
				continue
			}
			if c, _, ok := j.crossingOf(part.Args[0], part.Args[1]); ok {
				equalities = append(equalities, c)
			}
		}
		if len(equalities) == i {
			return nil
		}
	}
	return equalities
}

// An eitherSearch finds the rows that pass any of several equalities, with an index for each.
type eitherSearch struct {
	equalities []crossing
	indexes    []*hashtable.Index
}

func (j *Join) newEitherSearch(equalities []crossing) (search, error) {
	s := &eitherSearch{equalities: equalities}
	for _, c := range equalities {
		index, err := hashtable.NewIndex(j.rows.Cols[c.build:][:1], j.rows.N, []bool{false}, j.env.Parallel)
		if err != nil {
			return nil, err
		}
		s.indexes = append(s.indexes, index)
	}
	return s, nil
}

func (s *eitherSearch) size() (size int64) {
	for _, index := range s.indexes {
		size += index.Size()
	}
	return size
}

func (s *eitherSearch) newFinder() finder {
	f := &eitherFinder{eitherSearch: s, first: make([][]uint32, len(s.indexes)), heads: make([]uint32, len(s.indexes))}
	for _, index := range s.indexes {
		f.probers = append(f.probers, index.NewProber())
	}
	return f
}

// An eitherFinder merges the chains of the indexes, which are in order.
type eitherFinder struct {
	*eitherSearch
	probers []*hashtable.Prober
	first   [][]uint32 // by index and probing row
	heads   []uint32   // by index
}

func (f *eitherFinder) load(probe []*vector.Vector, n int) {
	for k, c := range f.equalities {
		f.first[k] = vector.Resized(f.first[k], n)
		f.probers[k].First(probe[c.probe:][:1], f.first[k])
	}
}

func (f *eitherFinder) seek(row int, _ uint32) {
	for k := range f.heads {
		f.heads[k] = f.first[k][row]
	}
}

func (f *eitherFinder) next(rows []uint32) []uint32 {
	for range foundAtOnce {
		row := slices.Min(f.heads) // Absent is above every row
		if row == hashtable.Absent {
			break
		}
		rows = append(rows, row)
		for k, head := range f.heads {
			switch next := f.indexes[k].Next; {
			case head != row:
			case next == nil:
				f.heads[k] = hashtable.Absent
			default:
				f.heads[k] = next[row]
			}
		}
	}
	return rows
}
