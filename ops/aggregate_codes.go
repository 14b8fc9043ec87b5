package ops

import (
	"slices"

	"hq/ops/hashtable"
	"hq/vector"
	"hq/vector/mem"
	"hq/vector/types"
)

// keyCodes lists the keys of an aggregation that are grouped by code. Where there are several keys,
// strings that repeat are: the keys then pack into a word or two,
// and no string is hashed or copied for each row. The columns from one side of a join share a code.
type keyCodes []codedKeys

type codedKeys struct {
	keys []int
	book *hashtable.Codebook
}

// maxBooks is the most codebooks of an aggregation.
const maxBooks = 14

// A keyForm says which of a row's keys lack a code: none, those of codebook form-1, or more, which makes
// all stay as they are. Equal keys have one form, so each form is grouped on its own.
type keyForm uint8

const (
	plainForm keyForm = maxBooks + 1
	keyForms          = plainForm + 1
)

// chooseCodes judges by the keys of the first batch.
func chooseCodes(keys []*vector.Vector, budget *mem.Budget) (codes keyCodes) {
	taken, varying := make([]bool, len(keys)), 0
	for _, key := range keys {
		if key.Enc != vector.Constant {
			varying++
		}
	}
	for k, key := range keys {
		if len(keys) == 1 || len(codes) == maxBooks || taken[k] || key.Type.Layout() != types.LayoutBytes || !repeats(key) {
			continue
		}
		var set codedKeys
		var columns []*types.Type
		for other, v := range keys {
			if other == k || !taken[other] && hashtable.Twins(key, v) {
				taken[other], set.keys, columns = true, append(set.keys, other), append(columns, v.Type)
			}
		}
		if len(set.keys) == 1 && key.Enc != vector.Constant && varying == 1 {
			continue // its codebook would be as large as the table of groups
		}
		set.book = hashtable.NewCodebook(columns, budget)
		codes = append(codes, set)
	}
	return codes
}

// longKey is the mean length from which flat strings cost more to copy for each group than to code for each row.
const longKey = 48

// repeats reports whether strings come as a dictionary or a constant, or else are long and mostly repeats.
func repeats(v *vector.Vector) bool {
	if v.Base != nil {
		return true
	}
	bytes := 0
	for _, s := range v.Spans {
		bytes += int(s.Len)
	}
	if bytes < longKey*v.N {
		return false
	}
	table := hashtable.New([]*types.Type{v.Type})
	table.InsertRare([]*vector.Vector{v}, make([]uint32, v.N))
	return table.Len() <= v.N/2
}

// A keyLayout is the keys of one form: a code from each of some codebooks, and then the other keys.
type keyLayout struct {
	codes keyCodes
	books []int
	plain []int
	types []*types.Type
}

func (codes keyCodes) layout(form keyForm, keys []*types.Type) keyLayout {
	l, coded := keyLayout{codes: codes}, make([]bool, len(keys))
	for book, set := range codes {
		if form == plainForm || book == int(form)-1 {
			continue
		}
		l.books, l.types = append(l.books, book), append(l.types, hashtable.CodeType)
		for _, k := range set.keys {
			coded[k] = true
		}
	}
	for k, t := range keys {
		if !coded[k] {
			l.plain, l.types = append(l.plain, k), append(l.types, t)
		}
	}
	return l
}

// decode sets the first columns of out to the keys that those of coded stand for.
func (l keyLayout) decode(coded, out []*vector.Vector) {
	for i, book := range l.books {
		for column, k := range l.codes[book].keys {
			l.codes[book].book.Decode(coded[i], column, out[k])
		}
	}
	for i, k := range l.plain {
		out[k] = coded[len(l.books)+i]
	}
}

// A keyCoder is one worker's means to code keys.
type keyCoder struct {
	coders  []*hashtable.Coder
	codes   []*vector.Vector // of the current batch, by codebook
	columns []*vector.Vector
	forms   []keyForm
	rows    [keyForms][]uint32
}

// split codes the keys of b, and calls take for each form with its rows, or with nil if all have it.
func (c *keyCoder) split(codes keyCodes, b *vector.Batch, take func(form keyForm, rows []uint32) error) error {
	c.codes, c.forms = c.codes[:0], c.forms[:0]
	for book, set := range codes {
		if book == len(c.coders) {
			c.coders = append(c.coders, set.book.NewCoder())
		}
		c.columns = c.columns[:0]
		for _, k := range set.keys {
			c.columns = append(c.columns, b.Cols[k])
		}
		if c.codes = append(c.codes, c.coders[book].Code(c.columns)); c.coders[book].Missed {
			c.noteUnlisted(book)
		}
	}
	if len(c.forms) == 0 {
		return take(0, nil)
	}
	if !slices.ContainsFunc(c.forms, func(form keyForm) bool { return form != c.forms[0] }) {
		return take(c.forms[0], nil)
	}
	for row, form := range c.forms {
		c.rows[form] = append(c.rows[form], uint32(row))
	}
	for form, rows := range c.rows {
		if c.rows[form] = rows[:0]; len(rows) == 0 {
			continue
		}
		if err := take(keyForm(form), rows); err != nil {
			return err
		}
	}
	return nil
}

func (c *keyCoder) noteUnlisted(book int) {
	codes := c.codes[book]
	if len(c.forms) == 0 {
		c.forms = vector.Resized(c.forms, codes.N)
		clear(c.forms)
	}
	for i, form := range c.forms {
		switch holder, at := codes.At(i); {
		case holder.Ints[at] != hashtable.Unlisted:
		case form == 0:
			c.forms[i] = keyForm(book + 1)
		default:
			c.forms[i] = plainForm
		}
	}
}

// appendKeys appends the keys of the current batch b in the given layout.
func (c *keyCoder) appendKeys(keys []*vector.Vector, l keyLayout, b *vector.Batch) []*vector.Vector {
	for _, book := range l.books {
		keys = append(keys, c.codes[book])
	}
	for _, k := range l.plain {
		keys = append(keys, b.Cols[k])
	}
	return keys
}
