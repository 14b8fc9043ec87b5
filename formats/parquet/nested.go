package parquet

import (
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"hq/formats/columnar"
	"hq/vector"
)

const (
	entriesPerWindow = 1 << 18 // what a window is sized to hold of one leaf, going by the chunk's mean
	maxEntries       = 1 << 26 // and the most that it may
)

var errShape = errors.New("the columns of a nested field disagree on its shape")

// A nestedColumn is an array, a map or a struct, put together from the levels and values of its leaves.
type nestedColumn struct {
	root      *node
	leaves    []*nestedLeaf
	maxRows   int
	decodedAt int64
	out       *vector.Vector
}

// A node is a type within a nested column, and how the file's levels express it.
type node struct {
	out  *vector.Vector
	kids []*node
	// levels are those of any leaf within the node; nil if the file lacks the node.
	levels *nestedLeaf
	place  level  // an entry within this starts a row of the node,
	def    uint32 // which is NULL below this definition level,
	elems  level  // and one within this starts an element of an array or a map
	starts []rowStart
}

// A level marks out the entries that repeat no deeper than rep, and are defined at least down to def.
type level struct{ rep, def uint32 }

// count returns 1 for an entry within l, and otherwise 0.
func (l level) count(rep, def uint32) int { return int(^((l.rep - rep) | (def - l.def)) >> 31) }

// A rowStart is the first entry of a row of a node: the elements before it, and its definition level.
type rowStart struct{ elem, def uint32 }

func (c *nestedColumn) start(group *openGroup) error {
	c.decodedAt, c.maxRows = -1, entriesPerWindow
	for _, l := range c.leaves {
		if err := l.start(group.chunks[l.field.leaf], group.rows); err != nil {
			return err
		}
		l.row, l.rows, l.pending = 0, group.rows, nil
		c.maxRows = min(c.maxRows, int(max(1, entriesPerWindow/(l.chunk.values/group.rows))))
	}
	return nil
}

func (c *nestedColumn) limit(_ int64, n int) int { return min(n, c.maxRows) }

func (c *nestedColumn) read(w *columnar.Window) (*vector.Vector, error) {
	if c.decodedAt != w.Start {
		c.decodedAt = w.Start
		c.root.out.Reset()
		for _, l := range c.leaves {
			if err := l.readRows(w.Start, w.N); err != nil {
				return nil, l.blame(err)
			}
		}
		if !c.root.assemble(w.N) {
			return nil, c.leaves[0].blame(errShape)
		}
	}
	return columnar.PickVector(c.out, c.root.out, w), nil
}

// assemble gives the node's vector its n rows, once the leaves have theirs, and reports whether the levels agree.
func (d *node) assemble(n int) bool {
	switch {
	case d.levels == nil:
		columnar.FillNulls(d.out, n)
		return true
	case !d.out.Type.IsNested():
		return d.out.N == n
	}
	rows, elems := d.findRows()
	if rows != n {
		return false
	}
	if d.out.N = n; d.elems.rep == 0 {
		elems = n
	} else if d.out.Spans = vector.Resized(d.out.Spans, n); n > 0 && d.starts[0].elem != 0 {
		return false
	}
	for i, start := range d.starts[:n] {
		if start.def < d.def {
			d.out.Nulls.Add(i)
		}
		if d.elems.rep > 0 {
			d.out.Spans[i] = vector.Span{Off: start.elem, Len: d.starts[i+1].elem - start.elem}
		}
	}
	return !slices.ContainsFunc(d.kids, func(kid *node) bool { return !kid.assemble(elems) })
}

// findRows fills d.starts, with one more for the end, and counts rows and elements. It has no branch
// on the levels, which are hard to predict.
func (d *node) findRows() (rows, elems int) {
	defs := d.levels.defLevels
	d.starts = vector.Resized(d.starts, len(defs)+1)
	reps, starts, place, within := d.levels.repLevels[:len(defs)], d.starts, d.place, d.elems
	for i, def := range defs {
		starts[rows] = rowStart{elem: uint32(elems), def: def}
		rows += place.count(reps[i], def)
		elems += within.count(reps[i], def)
	}
	starts[rows].elem = uint32(elems)
	return rows, elems
}

// A nestedLeaf reads whole rows of a leaf within a nested column.
type nestedLeaf struct {
	*leaf
	out     *vector.Vector // nil if only the levels are wanted
	slotDef uint32         // the definition level from which an entry is a row of out

	row, rows            int64    // the row that starts at the next entry; those of the row group
	pending, repBuf      []uint32 // repetition levels that are decoded, but whose entries are not taken yet
	repLevels, defLevels []uint32 // of the window
	heldCodes            []uint32 // of the window, as long as it has only codes
}

func (l *nestedLeaf) readRows(row int64, n int) error {
	for l.row < row {
		if err := l.skipPages(row); err != nil {
			return err
		}
		if err := l.advance(min(row-l.row, vector.BatchRows), false); err != nil {
			return err
		}
	}
	l.heldCodes = l.heldCodes[:0]
	if err := l.advance(int64(n), true); err != nil {
		return err
	}
	return l.lookUp(l.out.Gather)
}

// skipPages passes, unloaded, the pages whose headers show that they end before a row.
func (l *nestedLeaf) skipPages(row int64) error {
	for l.position < l.chunk.values {
		if err := l.open(l.position); err != nil {
			return err
		}
		rows := l.pageEnd - l.position
		if l.field.rep > 0 {
			if l.page.kind != format.DataPageV2 || l.position > l.pageStart || l.page.rows == 0 {
				break
			}
			rows = l.page.rows
		}
		if l.row+rows > row {
			break
		}
		l.row, l.position, l.pending = l.row+rows, l.pageEnd, nil
	}
	return nil
}

// advance takes the entries of the next n rows, and keeps them or not.
func (l *nestedLeaf) advance(n int64, keep bool) error {
	l.repLevels, l.defLevels = l.repLevels[:0], l.defLevels[:0]
	goal, first := l.row+n, true
	// The last row is complete only once the next one is seen to start, perhaps on another page.
	for l.position < l.chunk.values && (l.row < goal || !first && l.field.rep > 0) {
		if err := l.fillPending(); err != nil {
			return err
		}
		if first && l.pending[0] != 0 {
			return errors.New("a row starts in the middle of a list")
		}
		count, started := leadingRows(l.pending, goal-l.row)
		l.row += started
		if count == 0 {
			break
		}
		if err := l.take(count, keep); err != nil {
			return err
		}
		first = false
	}
	if l.row < goal || l.row == l.rows && l.position < l.chunk.values {
		return fmt.Errorf("the levels do not make the %d rows of the row group", l.rows)
	}
	return nil
}

// leadingRows returns how many entries there are before more than limit rows start, and how many start in them.
func leadingRows(reps []uint32, limit int64) (entries int, rows int64) {
	for i, rep := range reps {
		if rows += int64((rep - 1) >> 31); rows > limit {
			return i, limit
		}
	}
	return len(reps), rows
}

func (l *nestedLeaf) fillPending() error {
	if len(l.pending) > 0 {
		return nil
	}
	if err := l.open(l.position); err != nil {
		return err
	}
	if !l.loaded {
		if err := l.load(); err != nil {
			return err
		}
	}
	l.repBuf = vector.Resized(l.repBuf, int(min(l.pageEnd-l.position, vector.BatchRows)))
	l.pending = l.repBuf
	return readLevels(&l.reps, l.pending, l.field.rep)
}

func readLevels(h *hybrid, dst []uint32, top uint32) error {
	if top == 0 {
		clear(dst)
		return nil
	}
	largest, err := h.read(dst)
	if largest > top {
		return errLevel
	}
	return err
}

// take consumes the next n pending entries.
func (l *nestedLeaf) take(n int, keep bool) error {
	if !keep {
		l.repLevels, l.defLevels = l.repLevels[:0], l.defLevels[:0]
	}
	at := len(l.defLevels)
	if at > maxEntries {
		return fmt.Errorf("the rows of one batch hold over %d elements; lower hq.batch.rows", maxEntries)
	}
	l.repLevels, l.defLevels = append(l.repLevels, l.pending[:n]...), slices.Grow(l.defLevels, n)[:at+n]
	l.pending, l.position = l.pending[n:], l.position+int64(n)
	complete := l.field.def == 0 || l.defs.repeats(l.field.def, n)
	if err := readLevels(&l.defs, l.defLevels[at:], l.field.def); err != nil || l.out == nil {
		return err
	}
	slots := n
	if l.nulls = l.nulls[:0]; !complete {
		slots = l.markNulls(l.defLevels[at:], l.slotDef)
	}
	if !keep {
		return l.skipValues(slots - l.nulls.Count())
	}
	if err := l.decode(slots); err != nil {
		return err
	}
	if l.plain == nil && l.out.N == 0 {
		l.heldCodes = append(l.heldCodes, l.rowCodes...)
		return nil
	}
	if err := l.lookUp(l.out.AppendRows); err != nil {
		return err
	}
	return l.appendDecoded(l.out)
}

// lookUp gives l.out the values of the codes that are held, by copying or by borrowing them.
func (l *nestedLeaf) lookUp(add func(*vector.Vector, []uint32)) error {
	codes := l.heldCodes
	if l.heldCodes = codes[:0]; len(codes) == 0 {
		return nil
	}
	if l.dictionary.exceeds(codes, columnar.MaxBatchBytes) {
		return columnar.ErrBatchSize
	}
	add(l.dictionary.base, codes)
	return nil
}

// markNulls sets l.nulls from definition levels, and returns how many of them are rows: those from slotDef on.
func (l *leaf) markNulls(defs []uint32, slotDef uint32) int {
	l.nulls.Clear(len(defs))
	slots, nulls, slot, present := 0, l.nulls, level{def: slotDef}, level{def: l.field.def}
	for _, def := range defs {
		isSlot := slot.count(0, def)
		if isSlot > present.count(0, def) {
			nulls[slots>>6] |= 1 << (slots & 63)
		}
		slots += isSlot
	}
	l.nulls.Trim(slots)
	return slots
}
