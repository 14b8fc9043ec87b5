package acid

import (
	"errors"
	"slices"

	"hq/formats"
	"hq/formats/orc"
	"hq/vector"
)

// idColumns are the columns that idsOf takes.
var idColumns = []int{orc.OriginalWriteColumn, orc.BucketColumn, orc.RowColumn, orc.CurrentWriteColumn}

// rowIDs are the ROW__IDs of a batch, and the write that each row is of.
type rowIDs struct{ original, bucket, rows, current []int64 }

var (
	errNoIDs = errors.New("the rows have no ROW__ID, though their table is transactional")
	errHive2 = errors.New("the deltas of Hive 2, which hold updates and deletions among their rows, are not supported")
)

func idsOf(columns []*vector.Vector) (rowIDs, error) {
	if slices.ContainsFunc(columns, func(v *vector.Vector) bool { return v.Enc != vector.Flat || v.Nulls.Any() }) {
		return rowIDs{}, errNoIDs
	}
	return rowIDs{columns[0].Ints, columns[1].Ints, columns[2].Ints, columns[3].Ints}, nil
}

func (r *rowIDs) origin(i int) origin { return origin{r.original[i], r.bucket[i]} }

// runs yields the stretches of rows that differ only in their numbers.
func (r *rowIDs) runs(yield func(from, to int) bool) {
	for from := 0; from < len(r.rows); {
		to := from + 1
		for to < len(r.rows) && r.origin(to) == r.origin(from) && r.current[to] == r.current[from] {
			to++
		}
		if !yield(from, to) {
			return
		}
		from = to
	}
}

// A liveRows is the filter that passes the rows of a file that the snapshot sees.
type liveRows struct {
	columns   []int
	writes    *IDs
	partition *partition
	place     place
}

func (l *liveRows) Columns() []int                     { return l.columns }
func (l *liveRows) MayMatch([]formats.Statistics) bool { return true }

func (l *liveRows) Select(b *vector.Batch, keep *vector.Bitmap) error {
	keep.Fill(b.N)
	columns := b.Cols[l.columns[0]:]
	if columns[0].Enc == vector.Constant { // a plain file
		l.removeDeleted(*keep, 0, columns[2].Ints, l.place.origin, l.place.firstRow)
		return nil
	}
	ids, err := idsOf(columns)
	for from, to := range ids.runs {
		if l.place.inDelta && ids.bucket[from] < bucketV1 {
			return errHive2
		}
		if !l.place.mixed || l.writes.has(ids.current[from]) {
			l.removeDeleted(*keep, from, ids.rows[from:to], ids.origin(from), 0)
			continue
		}
		for i := from; i < to; i++ {
			keep.Remove(i)
		}
	}
	return err
}

// removeDeleted checks the rows from a given one on, whose numbers count from firstRow.
func (l *liveRows) removeDeleted(keep vector.Bitmap, from int, numbers []int64, o origin, firstRow int64) {
	deleted := l.partition.deleted[o]
	for i := 0; i < len(numbers) && deleted != nil; i++ {
		if deleted.Contains(uint64(firstRow + numbers[i])) {
			keep.Remove(from + i)
		}
	}
}

// NewReader implements formats.Format.
func (t *Table) NewReader(options *formats.ReadOptions) (formats.Reader, error) {
	r := &reader{table: t, options: options}
	r.live = liveRows{writes: &t.snapshot.Writes}
	for i := range idColumns {
		r.live.columns = append(r.live.columns, len(options.Columns)+i)
	}
	// The filter comes before the query's own, which could fail on a row that is not there.
	checked := *options
	checked.Columns, checked.Filters = slices.Concat(options.Columns, idColumns), append([]formats.Filter{&r.live}, options.Filters...)
	var err error
	if r.whole, err = (orc.Transactional{}).NewReader(options); err == nil {
		r.checked, err = orc.Transactional{}.NewReader(&checked)
	}
	return r, err
}

// A reader reads ROW__IDs only from deltas, and from other files in which some rows may not count.
type reader struct {
	table                *Table
	options              *formats.ReadOptions
	live                 liveRows
	whole, checked, last formats.Reader
	batch                vector.Batch
}

func (r *reader) FiltersExactly() bool { return true }

func (r *reader) Tally() formats.Tally {
	if tallier, ok := r.last.(formats.Tallier); ok {
		return tallier.Tally()
	}
	return formats.Tally{}
}

func (r *reader) Read(f formats.File, start, end int64, emit func(*vector.Batch) error) (err error) {
	if r.live.partition, r.live.place, err = r.table.placeOf(f.Name(), r.options.Env); err != nil {
		return err
	}
	if r.last = r.checked; !r.live.place.inDelta && !r.live.place.mixed && len(r.live.partition.deleted) == 0 {
		r.last = r.whole
	}
	return r.last.Read(f, start, end, func(b *vector.Batch) error {
		r.batch.Cols, r.batch.N = b.Cols[:len(r.options.Columns)], b.N
		return emit(&r.batch)
	})
}
