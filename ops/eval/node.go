package eval

import (
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// A scope is a set of rows, and the nodes that compute terms for them. The outermost one is a batch
// or a dictionary. An inner one is the rows of its parent that reach a branch.
type scope struct {
	compiler     *compiler
	parent       *scope
	nodes        map[*term]*node
	deduplicated map[*term]*node // by column
	entries      bool            // the rows are those of a dictionary, or some of them

	epoch   uint64 // counts the sets of rows, so that nodes know when their results are stale
	n       int
	columns []*vector.Vector // of the outermost scope
	rows    []uint32         // of an inner scope, in its parent
}

func newScope(c *compiler, parent *scope) *scope {
	return &scope{compiler: c, parent: parent, nodes: map[*term]*node{}, deduplicated: map[*term]*node{}, entries: parent != nil && parent.entries}
}

func (s *scope) begin(columns []*vector.Vector, n int) {
	s.epoch++
	s.columns, s.n = columns, n
}

// has reports whether t is known to s or to a scope around it.
func (s *scope) has(t *term) bool { return s != nil && (s.nodes[t] != nil || s.parent.has(t)) }

// node returns the node that computes t for the rows of s.
func (s *scope) node(t *term) *node {
	if n := s.nodes[t]; n != nil {
		return n
	}
	var n *node
	switch kind := t.expr.Kind; {
	case kind == expr.KindConstant:
		n = s.constant(t)
	case s.parent != nil && (kind == expr.KindColumn || s.parent.has(t)):
		n = s.gathered(s.parent.node(t))
	case kind == expr.KindColumn:
		n = s.newNode(t.expr.Type)
		n.compute = func() (*vector.Vector, error) { return s.columns[t.position], nil }
	case t.mixed || t.only == nil:
		n = s.call(t)
	default:
		n = s.perEntry(t, s.call(t))
	}
	s.nodes[t] = n
	return n
}

// A node computes a term for the rows of a scope, at most once for each set of rows. It has compute,
// or for a BOOLEAN decide, or both.
type node struct {
	scope *scope
	t     *types.Type

	compute     func() (*vector.Vector, error)
	result      *vector.Vector
	resultEpoch uint64
	own         *vector.Vector

	decide       func(out *udf.Verdict) error
	verdict      udf.Verdict
	verdictEpoch uint64
	booleans     udf.Column[int64]
}

func (s *scope) newNode(t *types.Type) *node { return &node{scope: s, t: t} }

// fresh returns the node's own vector, empty.
func (n *node) fresh() *vector.Vector {
	if n.own == nil {
		n.own = vector.New(n.t)
	}
	n.own.Reset()
	return n.own
}

// values returns the node's results as a vector, which the caller must not change.
func (n *node) values() (result *vector.Vector, err error) {
	switch {
	case n.resultEpoch == n.scope.epoch:
		return n.result, nil
	case n.compute != nil:
		result, err = n.compute()
	default:
		if _, err = n.test(); err == nil {
			result = n.fresh()
			n.verdict.Spell(n.scope.n, result)
		}
	}
	if err == nil {
		n.result, n.resultEpoch = result, n.scope.epoch
	}
	return result, err
}

// test returns the results of a BOOLEAN node as bitmaps, which the caller must not change.
func (n *node) test() (*udf.Verdict, error) {
	if n.verdictEpoch == n.scope.epoch {
		return &n.verdict, nil
	}
	n.verdict.Begin(n.scope.n)
	if n.decide != nil {
		if err := n.decide(&n.verdict); err != nil {
			return nil, err
		}
	} else {
		v, err := n.values()
		if err != nil {
			return nil, err
		}
		n.verdict.Read(v, &n.booleans)
	}
	n.verdictEpoch = n.scope.epoch
	return &n.verdict, nil
}

func (s *scope) constant(t *term) *node {
	if t.base == nil {
		t.base, t.baseID = vector.Of(t.expr.Type, t.expr.Value), vector.NewBaseID()
	}
	n := s.newNode(t.expr.Type)
	n.compute = func() (*vector.Vector, error) {
		out := n.fresh()
		out.SetConstant(t.base, t.baseID, s.n)
		return out, nil
	}
	return n
}

// gathered returns a node for the rows of s among those of a node of its parent.
func (s *scope) gathered(outer *node) *node {
	n := s.newNode(outer.t)
	n.compute = func() (*vector.Vector, error) {
		v, err := outer.values()
		if err != nil || s.n == s.parent.n {
			return v, err
		}
		out := n.fresh()
		out.Gather(v, s.rows)
		return out, nil
	}
	return n
}

func (s *scope) call(t *term) *node {
	switch t.expr.Name {
	case expr.And, expr.Or:
		return s.connective(t)
	case expr.Not:
		return s.negation(t)
	case expr.Case, expr.Coalesce:
		return s.choice(t)
	}
	n := s.newNode(t.expr.Type)
	c, err := s.compiler.bind(t)
	if err != nil {
		n.compute = func() (*vector.Vector, error) { return nil, err }
		return n
	}
	terms := t.args
	if t.expr.Name == expr.In { // its kernel holds the items, which may be thousands
		terms = terms[:1]
	}
	arguments := s.arguments(terms)
	if c.Predicate != nil {
		n.decide = func(out *udf.Verdict) error {
			args, err := arguments()
			if err != nil {
				return err
			}
			return c.Predicate(args, s.n, out)
		}
		return n
	}
	var view vector.Vector // never reset, so it never takes its source's memory for its own
	n.compute = func() (*vector.Vector, error) {
		args, err := arguments()
		switch {
		case err != nil:
			return nil, err
		case c.Relabels && args[0].Base == nil:
			relabel(&view, args[0], n.t)
			return &view, nil
		}
		out := n.fresh()
		return out, c.Kernel(args, s.n, out)
	}
	return n
}

// arguments returns a function that computes the terms.
func (s *scope) arguments(terms []*term) func() ([]*vector.Vector, error) {
	nodes, args := make([]*node, len(terms)), make([]*vector.Vector, len(terms))
	for i, t := range terms {
		nodes[i] = s.node(t)
	}
	return func() (_ []*vector.Vector, err error) {
		for i, n := range nodes {
			if args[i], err = n.values(); err != nil {
				return nil, err
			}
		}
		return args, nil
	}
}

// relabel makes view the values of the flat or narrow src under another type.
func relabel(view, src *vector.Vector, t *types.Type) {
	*view = *src
	view.Type = t
	if t.Layout() == types.LayoutWide && src.Type.Layout() == types.LayoutInt {
		view.Enc = vector.Narrow
	}
}
