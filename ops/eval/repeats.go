package eval

import (
	"hq/ops/hashtable"
	"hq/vector"
	"hq/vector/types"
)

// fewestRepeating is the fewest rows in which repeats are looked for.
const fewestRepeating = 64

// withoutRepeats returns a node for a column of strings that turns a flat vector into a dictionary, if
// at most half of its values are distinct. Text files have no dictionaries of their own.
func (s *scope) withoutRepeats(t *term) *node {
	column := s.node(t)
	if s.entries || t.expr.Type.Layout() != types.LayoutBytes {
		return column
	}
	if n := s.deduplicated[t]; n != nil {
		return n
	}
	table, base := hashtable.New([]*types.Type{t.expr.Type}), vector.New(t.expr.Type)
	var rows []uint32
	skip, backoff := 0, 0 // after a batch that did not suit, the next few are not examined
	n := s.newNode(t.expr.Type)
	n.compute = func() (*vector.Vector, error) {
		v, err := column.values()
		if err != nil || v.Enc != vector.Flat || v.N < fewestRepeating {
			return v, err
		}
		if skip > 0 {
			skip--
			return v, nil
		}
		out := n.fresh()
		out.SetDictionary(base, 0, v.N)
		table.Reset()
		if table.InsertRare([]*vector.Vector{v}, out.Codes); table.Len() > v.N/2 {
			backoff = min(2*backoff+1, 63)
			skip = backoff
			return v, nil
		}
		backoff, rows = 0, vector.Sequence(rows, 0, table.Len())
		table.Keys(rows, []*vector.Vector{base})
		return out, nil
	}
	s.deduplicated[t] = n
	return n
}
