package eval

import (
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/kernel"
)

// A memo holds a term of one column, computed for each entry of that column's current dictionary.
type memo struct {
	term   *term
	column *node
	scope  *scope // the entries; made when first needed
	root   *node

	base     *vector.Vector
	baseID   uint64
	epoch    uint64 // of the column's scope, when seen last grew
	seen     int    // rows that have come with this dictionary
	state    memoState
	resultID uint64
	flat     *vector.Vector // the results as a dictionary's base, once asked for
	scratch  *vector.Vector
}

type memoState uint8

const (
	waiting memoState = iota // for enough rows to repay computing every entry
	ready
	failed // on some entry, which perhaps no row uses; so the rows are computed instead
)

// perEntry returns a node for t that works on the entries of a dictionary or constant vector where
// that pays, and otherwise leaves the rows to direct.
func (s *scope) perEntry(t *term, direct *node) *node {
	m := &memo{term: t, column: s.node(t.only)}
	if t.costly {
		m.column = s.withoutRepeats(t.only)
	}
	n := s.newNode(t.expr.Type)
	n.compute = func() (*vector.Vector, error) {
		src, entries := m.values()
		if entries == nil {
			return direct.values()
		}
		out := n.fresh()
		if src.Enc == vector.Constant {
			out.SetConstant(entries, m.resultID, s.n)
		} else {
			out.SetDictionary(entries, m.resultID, s.n)
			copy(out.Codes, src.Codes)
		}
		return out, nil
	}
	n.decide = func(out *udf.Verdict) error {
		if src, entries := m.verdict(); entries != nil {
			spread(&out.True, entries.True, src)
			if entries.Nulls.Any() {
				spread(&out.Nulls, entries.Nulls, src)
			}
			return nil
		}
		verdict, err := direct.test()
		if err == nil {
			copy(out.True, verdict.True)
			out.Nulls.Or(verdict.Nulls)
		}
		return err
	}
	return n
}

// spread sets dst to the rows of the dictionary or constant src whose entries are in table.
func spread(dst *vector.Bitmap, table vector.Bitmap, src *vector.Vector) {
	switch {
	case src.Enc == vector.Dictionary:
		*dst = vector.Resized(*dst, vector.Words(src.N))
		kernel.LookUpBits(*dst, src.Codes[:src.N], table)
	case table.Has(0):
		dst.Fill(src.N)
	default:
		dst.Clear(src.N)
	}
}

// open returns the column if its entries are to be used, with m.scope set to them; otherwise nil.
func (m *memo) open() *vector.Vector {
	src, err := m.column.values()
	if err != nil || src.Base == nil {
		return nil
	}
	if outer := m.column.scope; m.epoch != outer.epoch {
		if src.BaseID == 0 || src.BaseID != m.baseID || src.Base != m.base {
			m.base, m.baseID, m.seen, m.state = src.Base, src.BaseID, 0, waiting
		}
		m.epoch, m.seen = outer.epoch, m.seen+src.N
	}
	// A dictionary that lasts is likely to bring more rows than have come so far.
	if m.state == waiting && (m.seen >= src.Base.N || m.baseID != 0 && 2*m.seen >= src.Base.N) {
		m.begin()
	}
	if m.state != ready {
		return nil
	}
	return src
}

func (m *memo) begin() {
	if m.scope == nil {
		m.scope = newScope(m.column.scope.compiler, nil)
		m.scope.entries = true
		entries := m.scope.newNode(m.column.t)
		entries.compute = func() (*vector.Vector, error) { return m.base, nil }
		m.scope.nodes[m.term.only] = entries
		m.root, m.scratch = m.scope.node(m.term), vector.New(m.term.expr.Type)
	}
	m.scope.begin(nil, m.base.N)
	m.state, m.flat, m.resultID = ready, nil, 0
	if m.baseID != 0 {
		m.resultID = vector.NewBaseID()
	}
}

// values returns the column and the result for each of its entries, or nils.
func (m *memo) values() (src, entries *vector.Vector) {
	if src = m.open(); src != nil && m.flat == nil {
		v, err := m.root.values()
		if err != nil {
			m.state = failed
			return nil, nil
		}
		m.flat = v.Flatten(m.scratch)
	}
	if src == nil {
		return nil, nil
	}
	return src, m.flat
}

// verdict is values for a BOOLEAN term. Both bitmaps have a word for every entry, unless Nulls is empty.
func (m *memo) verdict() (src *vector.Vector, entries *udf.Verdict) {
	if src = m.open(); src == nil {
		return nil, nil
	}
	entries, err := m.root.test()
	if err != nil {
		m.state = failed
		return nil, nil
	}
	for len(entries.Nulls) > 0 && len(entries.Nulls) < len(entries.True) {
		entries.Nulls = append(entries.Nulls, 0)
	}
	return src, entries
}
