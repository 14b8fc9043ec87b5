package xpath

import "bytes"

// An axis is the first node that lies in some direction from a node, and a way to get the next. Each
// returns -1 for none.
type axis struct {
	first func(nodes []node, from int32) int32
	next  func(nodes []node, from, at int32) int32
	keeps func(nodes []node, from, at int32) bool // nil for all but attributes
}

func self(_ []node, from int32) int32         { return from }
func parentOf(nodes []node, from int32) int32 { return nodes[from].parent }
func none([]node, int32, int32) int32         { return -1 }
func anyNode([]node, int32, int32) bool       { return true }

// before returns n if it is below limit.
func before(n, limit int32) int32 {
	if n < limit {
		return n
	}
	return -1
}

func axisNamed(name string) (a axis, found bool) {
	inward := func(nodes []node, from, at int32) int32 { return before(at+1, nodes[from].end) }
	inside := func(nodes []node, from int32) int32 { return inward(nodes, from, from) }
	upward := func(nodes []node, _, at int32) int32 { return nodes[at].parent }
	sideways := func(nodes []node, _, at int32) int32 { return before(nodes[at].end, nodes[nodes[at].parent].end) }
	backward := func(_ []node, _, at int32) int32 { return at - 1 }
	previous := func(_ []node, from int32) int32 { return from - 1 }
	switch name {
	case "self":
		return axis{self, none, anyNode}, true
	case "parent":
		return axis{parentOf, none, anyNode}, true
	case "ancestor":
		return axis{parentOf, upward, anyNode}, true
	case "ancestor-or-self":
		return axis{self, upward, anyNode}, true
	case "child":
		return axis{inside, sideways, nil}, true
	case "attribute":
		return axis{inside, sideways, func(nodes []node, _, at int32) bool { return nodes[at].kind == attribute }}, true
	case "descendant":
		return axis{inside, inward, nil}, true
	case "descendant-or-self":
		return axis{self, inward, func(nodes []node, from, at int32) bool { return at == from || nodes[at].kind != attribute }}, true
	case "following":
		after := func(nodes []node, from int32) int32 { return before(nodes[from].end, nodes[0].end) }
		return axis{after, func(nodes []node, _, at int32) int32 { return inward(nodes, 0, at) }, nil}, true
	case "preceding":
		return axis{previous, backward, func(nodes []node, from, at int32) bool { return nodes[at].end <= from && nodes[at].kind != attribute }}, true
	case "following-sibling":
		return axis{func(nodes []node, from int32) int32 {
			if from == 0 || nodes[from].kind == attribute {
				return -1
			}
			return sideways(nodes, from, from)
		}, sideways, nil}, true
	case "preceding-sibling":
		return axis{func(nodes []node, from int32) int32 { return previousSibling(nodes, from, from) }, previousSibling, nil}, true
	}
	return axis{}, false
}

func previousSibling(nodes []node, _, at int32) int32 {
	parent := nodes[at].parent
	if at--; at == parent {
		return -1
	}
	for nodes[at].parent != parent {
		at = nodes[at].parent
	}
	return at
}

// A step selects the nodes on an axis that pass a test and some predicates.
type step struct {
	axis
	anyKind    bool
	kind       nodeKind
	name       string // empty for any
	predicates []expression
}

func localName(n *node) []byte { return n.name[bytes.IndexByte(n.name, ':')+1:] }

func (s *step) selects(nodes []node, from, at int32) bool {
	n := &nodes[at]
	if !s.anyKind && n.kind != s.kind || s.name != "" && string(localName(n)) != s.name {
		return false
	}
	if s.keeps == nil {
		return n.kind != attribute
	}
	return s.keeps(nodes, from, at)
}

func (s *step) apply(e *evaluator, origins []int32) value {
	nodes, start := e.doc.nodes, len(e.sets)
	for _, from := range origins {
		first := len(e.sets)
		for at := s.first(nodes, from); at >= 0 && e.visit(1); at = s.next(nodes, from, at) {
			if s.selects(nodes, from, at) {
				e.sets = append(e.sets, at)
			}
		}
		if e.filter(first, s.predicates); len(e.sets)-start > 2*len(nodes) {
			e.setFrom(start)
		}
	}
	return e.setFrom(start)
}
