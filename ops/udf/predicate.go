package udf

import (
	"hq/vector"
	"hq/vector/kernel"
	"hq/vector/types"
)

// A Verdict is a BOOLEAN for each of some rows, as bitmaps. No row is in both.
type Verdict struct {
	True  vector.Bitmap // has a word for every row
	Nulls vector.Bitmap
}

// A Predicate computes a verdict on n rows. It finds out.True of the right size and any content, and out.Nulls empty.
type Predicate func(args []*vector.Vector, n int, out *Verdict) error

// Begin makes v fit to be passed to a Predicate.
func (v *Verdict) Begin(n int) {
	v.True, v.Nulls = vector.Resized(v.True, vector.Words(n)), v.Nulls[:0]
}

// Negate turns true into false and false into true.
func (v *Verdict) Negate(n int) {
	for w := range v.True {
		v.True[w] = ^v.True[w]
	}
	v.True.Trim(n)
	v.True.AndNot(v.Nulls)
}

// AddNulls makes NULL the rows that are so in any of the vectors.
func (v *Verdict) AddNulls(vectors ...*vector.Vector) {
	AddNulls(&v.Nulls, vectors...)
	v.True.AndNot(v.Nulls)
}

// Read sets v from the values of a BOOLEAN vector, which col loads.
func (v *Verdict) Read(src *vector.Vector, col *Column[int64]) {
	kernel.IntsInRange(v.True, col.Flat(src), 1, 1)
	v.AddNulls(src)
}

// Spell makes out a BOOLEAN vector of the n rows.
func (v *Verdict) Spell(n int, out *vector.Vector) {
	out.Resize(n)
	for i := range out.Ints {
		out.Ints[i] = int64(v.True[i>>6] >> (i & 63) & 1)
	}
	out.Nulls.Or(v.Nulls)
}

// Test makes the call a BOOLEAN function that p computes. Filters then need no vector of its results.
func Test(c *Call, p Predicate) error {
	var verdict Verdict
	c.Returns(types.Boolean)
	c.Predicate = p
	c.Kernel = func(args []*vector.Vector, n int, out *vector.Vector) error {
		verdict.Begin(n)
		err := p(args, n, &verdict)
		verdict.Spell(n, out)
		return err
	}
	return nil
}

// Mark sets each of n rows in dst, which has a word for each, as test says.
func Mark(dst vector.Bitmap, n int, test func(i int) bool) {
	for w := range dst {
		var word uint64
		for i := w << 6; i < min(n, w<<6+64); i++ {
			word |= kernel.Bit(test(i)) << (i & 63)
		}
		dst[w] = word
	}
}
