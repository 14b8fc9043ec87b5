package stats

import (
	"slices"

	"hq/internal/fault"
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

// lists holds a growing list for each group.
type lists[T any] struct {
	of       [][]T
	slab     []T // from which the lists take their first few places
	capacity int // of all the lists
}

func (l *lists[T]) add(group uint32, x T) {
	list := &l.of[group]
	if len(*list) == cap(*list) {
		l.enlarge(list, 1)
	}
	*list = append(*list, x)
}

// extend lengthens a list by n, and returns the new places.
func (l *lists[T]) extend(group uint32, n int) []T {
	list := &l.of[group]
	before := len(*list)
	if before+n > cap(*list) {
		l.enlarge(list, n)
	}
	*list = (*list)[:before+n]
	return (*list)[before:]
}

func (l *lists[T]) enlarge(list *[]T, n int) {
	const first, mostFromSlab, slabSize = 4, 64, 1024
	size := max(first, 2*cap(*list), len(*list)+n)
	if size > mostFromSlab {
		l.capacity += size - cap(*list)
		*list = append(make([]T, 0, size), *list...)
		return
	}
	if len(l.slab) < size {
		l.slab, l.capacity = make([]T, slabSize), l.capacity+slabSize
	}
	*list, l.slab = append(l.slab[:0:size], *list...), l.slab[size:]
}

func (l *lists[T]) size(elementSize int) int64 { return int64(24*cap(l.of) + elementSize*l.capacity) }

// A nullFilter drops the rows whose value is NULL.
type nullFilter struct {
	nulls        vector.Bitmap
	rows, groups []uint32
	values       *vector.Vector
}

// apply returns what is left, which is borrowed until the next call.
func (f *nullFilter) apply(groups []uint32, v *vector.Vector) ([]uint32, *vector.Vector) {
	f.nulls = f.nulls[:0]
	if udf.AddNulls(&f.nulls, v); !f.nulls.Any() {
		return groups, v
	}
	f.rows, f.groups = f.rows[:0], f.groups[:0]
	for i, group := range groups {
		if !f.nulls.Has(i) {
			f.rows, f.groups = append(f.rows, uint32(i)), append(f.groups, group)
		}
	}
	if f.values == nil {
		f.values = vector.New(v.Type)
	}
	f.values.Gather(v, f.rows)
	return f.groups, f.values
}

// An unnester lists the elements of partial states that are arrays or maps.
type unnester struct{ rows, groups []uint32 }

// unnest sets the row in the children of each element, and its group.
func (u *unnester) unnest(groups []uint32, states *vector.Vector) {
	total := 0
	for _, span := range states.Spans[:len(groups)] {
		total += int(span.Len)
	}
	u.rows, u.groups = slices.Grow(u.rows[:0], total), slices.Grow(u.groups[:0], total)
	for i, group := range groups {
		for e, to := states.Elems(i); e < to; e++ {
			u.rows, u.groups = append(u.rows, uint32(e)), append(u.groups, group)
		}
	}
}

// checkBytes returns an error once the spans of v can address few more strings. It leaves a margin for the
// next batch, since a vector cannot even be made to pass the limit.
func checkBytes(v *vector.Vector) error {
	const margin = 256 << 20
	if uint64(len(v.Data)) > vector.MaxBytes-margin {
		return fault.Errorf(fault.Runtime, "an aggregate has collected about 4 GB of strings, which is the limit; group by more keys, or collect less")
	}
	for _, kid := range v.Kids {
		if err := checkBytes(kid); err != nil {
			return err
		}
	}
	return nil
}

// A store keeps values by group.
type store interface {
	grow(n int)
	add(groups []uint32, v *vector.Vector)
	// contents returns all the values, and the rows there of each group's.
	contents() (*vector.Vector, [][]uint32)
	size() int64
}

// A bag is a store of all values.
type bag struct {
	values  *vector.Vector
	members lists[uint32]
}

func (b *bag) grow(n int)                             { b.members.of = grown(b.members.of, n) }
func (b *bag) contents() (*vector.Vector, [][]uint32) { return b.values, b.members.of }
func (b *bag) size() int64                            { return b.values.Size() + b.members.size(4) }

func (b *bag) add(groups []uint32, v *vector.Vector) {
	for from := 0; from < len(groups); { // merged states come as runs of one group
		to := from + 1
		for to < len(groups) && groups[to] == groups[from] {
			to++
		}
		places := b.members.extend(groups[from], to-from)
		for i := range places {
			places[i] = uint32(b.values.N + from + i)
		}
		from = to
	}
	b.values.AppendRange(v, 0, len(groups))
}

// A collector is the accumulator whose state and result are an array of what its store keeps.
type collector struct {
	store
	filter   nullFilter
	unnester unnester
	elements *vector.Vector
}

func newCollector(t *types.Type) *collector {
	return &collector{store: &bag{values: vector.New(t)}, elements: vector.New(t)}
}

func newSetCollector(t *types.Type) *collector {
	return &collector{store: newSet(t), elements: vector.New(t)}
}

func bindCollect(newAccumulator func(*types.Type) *collector) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if err := c.Arity(1, 1); err != nil {
			return err
		}
		t := c.Args[0].Type
		if t.Kind == types.KindUnion {
			return c.Mismatch(0, "a primitive, an array, a map or a struct")
		}
		c.Returns(types.Array(t))
		c.StateType, c.OrderMatters = c.Type, udf.OrderShows
		c.NewAccumulator = func() udf.Accumulator { return newAccumulator(t) }
		return nil
	}
}

func (a *collector) Grow(n int)  { a.grow(n) }
func (a *collector) Size() int64 { return a.size() }

func (a *collector) Update(groups []uint32, args []*vector.Vector) error {
	a.add(a.filter.apply(groups, args[0]))
	values, _ := a.contents()
	return checkBytes(values)
}

func (a *collector) Merge(groups []uint32, states *vector.Vector) error {
	a.unnester.unnest(groups, states)
	a.elements.Gather(states.Kids[0], a.unnester.rows)
	return a.Update(a.unnester.groups, []*vector.Vector{a.elements})
}

func (a *collector) Partial(groups []uint32, out *vector.Vector) error { return a.Final(groups, out) }

func (a *collector) Final(groups []uint32, out *vector.Vector) error {
	values, members := a.contents()
	total := 0
	for _, group := range groups {
		total += len(members[group])
	}
	rows := slices.Grow(a.unnester.rows[:0], total)
	out.Resize(len(groups))
	for i, group := range groups {
		out.Spans[i] = vector.Span{Off: uint32(len(rows)), Len: uint32(len(members[group]))}
		rows = append(rows, members[group]...)
	}
	a.unnester.rows = rows
	out.Kids[0].AppendRows(values, rows)
	return checkBytes(out)
}
