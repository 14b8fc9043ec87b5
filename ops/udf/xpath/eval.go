package xpath

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"hq/ops/udf"
	"hq/vector/types"
)

// maxVisits is the most nodes that one path may look at in one document.
const maxVisits = 1 << 28

type valueKind uint8

const (
	nodeSet valueKind = iota
	boolean
	number
	text
)

// A value borrows from its evaluator until the next document, or the end of the predicate that made it.
type value struct {
	kind  valueKind
	x     float64 // a number; or 1 for true
	s     []byte
	nodes []int32 // in the order of the document
}

func ofBoolean(b bool) value   { return value{kind: boolean, x: float64(udf.Truth(b))} }
func ofNumber(x float64) value { return value{kind: number, x: x} }
func ofText(s []byte) value    { return value{kind: text, s: s} }

func (v value) truth() bool { return len(v.nodes) > 0 || len(v.s) > 0 || v.x != 0 && !math.IsNaN(v.x) }

// A focus is the context node, and its position among size.
type focus struct {
	node           int32
	position, size int
}

// An expression is a compiled path, or a part of one.
type expression func(e *evaluator, f focus) value

// An evaluator holds a document and the stacks from which values take their memory.
type evaluator struct {
	doc    document
	sets   []int32
	texts  []byte
	args   []value
	visits int
	err    error
}

func (e *evaluator) evaluate(path expression, xml []byte) value {
	e.sets, e.texts, e.visits = e.sets[:0], e.texts[:0], 0
	if e.err = e.doc.parse(xml); e.err != nil {
		return value{}
	}
	return path(e, focus{position: 1, size: 1})
}

// visit counts work, and reports whether the evaluation may go on.
func (e *evaluator) visit(nodes int) bool {
	if e.visits += nodes; e.visits > maxVisits && e.err == nil {
		e.err = fmt.Errorf("the path looks at over %d nodes of one document; use fewer steps such as //", maxVisits)
	}
	return e.err == nil
}

func (e *evaluator) nodesOf(v value) []int32 {
	if v.kind != nodeSet {
		e.err = errors.New("the path gives a value where it must give nodes")
	}
	return v.nodes
}

// setFrom returns the nodes that were pushed since the stack had a size, in order and each once.
func (e *evaluator) setFrom(start int) value {
	slices.Sort(e.sets[start:])
	nodes := slices.Compact(e.sets[start:])
	e.sets = e.sets[:start+len(nodes)]
	return value{nodes: nodes}
}

func (e *evaluator) textOfNode(n int32) []byte {
	nodes := e.doc.nodes
	switch self := &nodes[n]; {
	case self.kind > element:
		return self.value
	case self.end == n+2 && nodes[n+1].kind == textNode:
		return nodes[n+1].value
	}
	start := len(e.texts)
	if within := nodes[n:nodes[n].end]; e.visit(len(within)) {
		for i := range within {
			if within[i].kind == textNode {
				e.texts = append(e.texts, within[i].value...)
			}
		}
	}
	return e.texts[start:]
}

func (e *evaluator) text(v value) []byte {
	start := len(e.texts)
	switch {
	case len(v.nodes) > 0:
		return e.textOfNode(v.nodes[0])
	case v.kind == boolean:
		e.texts = strconv.AppendBool(e.texts, v.truth())
	case v.kind != number:
		return v.s
	case v.x == 0:
		e.texts = append(e.texts, '0')
	case math.IsInf(v.x, 0):
		e.texts = types.AppendDouble(e.texts, v.x)
	default:
		e.texts = strconv.AppendFloat(e.texts, v.x, 'f', -1, 64)
	}
	return e.texts[start:]
}

func (e *evaluator) number(v value) float64 {
	if v.kind == boolean || v.kind == number {
		return v.x
	}
	start := len(e.texts)
	digits := bytes.Trim(e.text(v), spaces)
	e.texts = e.texts[:start]
	if x, ok := types.ParseDouble(digits); ok && len(bytes.Trim(digits, "-.0123456789")) == 0 {
		return x
	}
	return math.NaN()
}

// compare applies a comparison, which holds for nodes if it does for any of them.
func (e *evaluator) compare(operator string, a, b value) bool {
	switch {
	case a.kind == nodeSet && b.kind == boolean:
		a = ofBoolean(a.truth())
	case b.kind == nodeSet && a.kind == boolean:
		b = ofBoolean(b.truth())
	case a.kind == nodeSet:
		return e.anyText(a.nodes, func(s value) bool { return e.compare(operator, s, b) })
	case b.kind == nodeSet:
		return e.anyText(b.nodes, func(s value) bool { return e.compare(operator, a, s) })
	}
	switch equality := operator == "=" || operator == "!="; {
	case equality && (a.kind == boolean || b.kind == boolean):
		return (a.truth() == b.truth()) == (operator == "=")
	case equality && a.kind == text && b.kind == text:
		return bytes.Equal(a.s, b.s) == (operator == "=")
	case equality:
		return (e.number(a) == e.number(b)) == (operator == "=")
	}
	x, y := e.number(a), e.number(b)
	return operator[0] == '<' && x < y || operator[0] == '>' && x > y || len(operator) == 2 && x == y
}

func (e *evaluator) anyText(nodes []int32, test func(value) bool) bool {
	start := len(e.texts)
	return slices.ContainsFunc(nodes, func(n int32) bool {
		e.texts = e.texts[:start]
		return e.visit(1) && test(ofText(e.textOfNode(n)))
	})
}

// filter keeps, of the nodes pushed since the stack had a size, those that pass each predicate in turn.
func (e *evaluator) filter(start int, predicates []expression) {
	for _, predicate := range predicates {
		end, kept, texts := len(e.sets), start, len(e.texts)
		for i := start; i < end && e.visit(1); i++ {
			f := focus{node: e.sets[i], position: i - start + 1, size: end - start}
			if v := predicate(e, f); v.kind == number && v.x == float64(f.position) || v.kind != number && v.truth() {
				e.sets[kept] = f.node
				kept++
			}
			e.sets, e.texts = e.sets[:end], e.texts[:texts]
		}
		e.sets = e.sets[:kept]
	}
}
