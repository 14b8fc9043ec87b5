package order

import (
	"slices"

	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/mem"
	"hq/vector/types"
)

const (
	// maxBounds is how many words at most cut rows into pieces. There is a piece for each bound, one
	// between two, and one for NULLs at either end, and a piece's number is a byte.
	maxBounds = 126
	// samplesPerBound is how many rows are looked at to place each bound.
	samplesPerBound = 16
	// taskRows is how many rows are worth a task of their own.
	taskRows = 1 << 15
)

// A Range is some rows that tie in the keys before Key.
type Range struct {
	Rows []uint32
	Key  int
}

// Divide lists the rows of the flat batch b so that they fall into ranges of the keys, none over size
// unless it is by nested values or very long strings. Sorting each range sorts the list. Rows of one range stay in their order.
func Divide(b *vector.Batch, keys []Key, size int, run kernel.Runner) (rows []uint32, ranges []Range, err error) {
	d := &divider{batch: b, keys: keys, size: size, run: run}
	rows = vector.Sequence(nil, 0, b.N)
	err = d.divide(rows, 0, 0)
	return rows, d.ranges, err
}

type divider struct {
	batch  *vector.Batch
	keys   []Key
	size   int
	run    kernel.Runner
	ranges []Range
	pieces []uint8
	spare  []uint32
}

// divide cuts up rows that tie in the keys before k, and in the words of that before depth.
func (d *divider) divide(rows []uint32, k, depth int) error {
	if len(rows) == 0 || k == len(d.keys) {
		return nil
	}
	v := d.batch.Cols[d.keys[k].Column]
	if len(rows) <= d.size || v.Type.IsNested() || depth == maxDepth {
		d.ranges = append(d.ranges, Range{rows, k})
		return nil
	}
	c := &cutter{v: v, layout: v.Type.Layout(), key: d.keys[k], depth: depth}
	c.sample(rows, min(maxBounds, 2*len(rows)/d.size))
	ends, err := d.distribute(rows, c)
	start := 0
	for piece, end := range ends {
		some := rows[start:end]
		switch start = end; {
		case len(some) == 0 || err != nil:
		case piece == 0 || piece == len(ends)-1:
			err = d.divide(some, k+1, 0)
		case piece%2 == 1: // between two bounds, which come from its rows, so that it shrinks each time
			err = d.divide(some, k, depth)
		case continues(c.layout, c.bounds[piece/2-1]^c.key.flip(), depth):
			err = d.divide(some, k, depth+1)
		default:
			err = d.divide(some, k+1, 0)
		}
	}
	return err
}

// distribute puts rows in order of piece, and returns where each piece ends.
func (d *divider) distribute(rows []uint32, c *cutter) (ends [256]int, err error) {
	if d.spare == nil {
		d.pieces, d.spare = mem.Make[uint8](len(rows)), mem.Make[uint32](len(rows))
	}
	tasks := slices.Collect(slices.Chunk(rows, taskRows))
	places := make([][256]int, len(tasks))
	err = d.run(len(tasks), func(t int) error {
		pieces, counts := d.pieces[t*taskRows:], &places[t]
		for i, row := range tasks[t] {
			pieces[i] = c.pieceOf(int(row))
			counts[pieces[i]]++
		}
		return nil
	})
	if err != nil {
		return ends, err
	}
	at := 0
	for piece := range ends {
		for t := range places {
			places[t][piece], at = at, at+places[t][piece]
		}
		ends[piece] = at
	}
	err = d.run(len(tasks), func(t int) error {
		pieces, next := d.pieces[t*taskRows:], &places[t]
		for i, row := range tasks[t] {
			d.spare[next[pieces[i]]] = row
			next[pieces[i]]++
		}
		return nil
	})
	copy(rows, d.spare)
	return ends, err
}

// A cutter puts rows into pieces by one word of one key.
type cutter struct {
	v      *vector.Vector
	layout types.Layout
	key    Key
	depth  int
	bounds []uint64
}

func (c *cutter) word(row int) uint64 { return word(c.v, c.layout, row, c.depth) ^ c.key.flip() }

// sample chooses at least one bound, and at most n.
func (c *cutter) sample(rows []uint32, n int) {
	var words []uint64
	for i := range n * samplesPerBound {
		if row := int(rows[i*len(rows)/(n*samplesPerBound)]); !c.v.Nulls.Has(row) {
			words = append(words, c.word(row))
		}
	}
	slices.Sort(words)
	for group := range slices.Chunk(words, samplesPerBound) {
		c.bounds = append(c.bounds, group[len(group)/2])
	}
	if c.bounds = slices.Compact(c.bounds); len(c.bounds) == 0 {
		c.bounds = []uint64{0} // the rows that are not NULL, if any, will be sampled on their own
	}
}

func (c *cutter) pieceOf(row int) uint8 {
	if c.v.Nulls.Has(row) {
		return uint8(255 * kernel.Bit(!c.key.NullsFirst))
	}
	x := c.word(row)
	at := countBelow(c.bounds, x)
	return uint8(1+2*at) + uint8(kernel.Bit(c.bounds[min(at, len(c.bounds)-1)] == x))
}

// countBelow returns how many of the sorted bounds, of which there is at least one, are below x.
// It has no branch on the data.
func countBelow(bounds []uint64, x uint64) int {
	at := 0
	for n := len(bounds); n > 1; n -= n / 2 {
		at += n / 2 & -int(kernel.Bit(bounds[at+n/2-1] < x))
	}
	return at + int(kernel.Bit(bounds[at] < x))
}
