package xpath

import (
	"bytes"
	"math"
	"sync"
	"unicode/utf8"

	"hq/ops/udf/internal/chars"
)

// A function of XPath takes from least to most arguments. If it may take one, that is by default the context node.
type function struct {
	least, most int
	apply       func(e *evaluator, f focus, args []value) value
}

func ofFocus(f func(focus) value) function {
	return function{0, 0, func(_ *evaluator, at focus, _ []value) value { return f(at) }}
}

func ofOne(least int, f func(e *evaluator, v value) value) function {
	return function{least, 1, func(e *evaluator, _ focus, args []value) value { return f(e, args[0]) }}
}

func ofTexts(f func(a, b []byte) value) function {
	return function{2, 2, func(e *evaluator, _ focus, args []value) value { return f(e.text(args[0]), e.text(args[1])) }}
}

func rounding(f func(float64) float64) function {
	return ofOne(1, func(e *evaluator, v value) value { return ofNumber(f(e.number(v))) })
}

func naming(f func(*node) []byte) function {
	return ofOne(0, func(e *evaluator, v value) value {
		if nodes := e.nodesOf(v); len(nodes) > 0 {
			return ofText(f(&e.doc.nodes[nodes[0]]))
		}
		return ofText(nil)
	})
}

var library = sync.OnceValue(func() map[string]function {
	return map[string]function{
		"last":          ofFocus(func(f focus) value { return ofNumber(float64(f.size)) }),
		"position":      ofFocus(func(f focus) value { return ofNumber(float64(f.position)) }),
		"true":          ofFocus(func(focus) value { return ofBoolean(true) }),
		"false":         ofFocus(func(focus) value { return ofBoolean(false) }),
		"name":          naming(func(n *node) []byte { return n.name }),
		"local-name":    naming(localName),
		"namespace-uri": naming(func(*node) []byte { return nil }),
		"count":         ofOne(1, func(e *evaluator, v value) value { return ofNumber(float64(len(e.nodesOf(v)))) }),
		"sum":           ofOne(1, sum),
		"boolean":       ofOne(1, func(_ *evaluator, v value) value { return ofBoolean(v.truth()) }),
		"not":           ofOne(1, func(_ *evaluator, v value) value { return ofBoolean(!v.truth()) }),
		"number":        ofOne(0, func(e *evaluator, v value) value { return ofNumber(e.number(v)) }),
		"floor":         rounding(math.Floor),
		"ceiling":       rounding(math.Ceil),
		"round":         rounding(round),

		"string":           ofOne(0, func(e *evaluator, v value) value { return ofText(e.text(v)) }),
		"string-length":    ofOne(0, func(e *evaluator, v value) value { return ofNumber(float64(chars.Count(e.text(v)))) }),
		"normalize-space":  ofOne(0, normalizeSpace),
		"starts-with":      ofTexts(func(a, b []byte) value { return ofBoolean(bytes.HasPrefix(a, b)) }),
		"contains":         ofTexts(func(a, b []byte) value { return ofBoolean(bytes.Contains(a, b)) }),
		"substring-before": ofTexts(func(a, b []byte) value { return ofText(a[:max(bytes.Index(a, b), 0)]) }),
		"substring-after": ofTexts(func(a, b []byte) value {
			_, after, _ := bytes.Cut(a, b)
			return ofText(after)
		}),
		"concat":    {2, math.MaxInt, concat},
		"substring": {2, 3, substring},
		"translate": {3, 3, translate},
	}
})

func round(x float64) float64 { return math.Copysign(math.Floor(x+0.5), x) }

func sum(e *evaluator, v value) value {
	total, nodes := 0.0, e.nodesOf(v)
	for i := range nodes {
		total += e.number(value{nodes: nodes[i:]})
	}
	return ofNumber(total)
}

func normalizeSpace(e *evaluator, v value) value {
	s := bytes.Trim(e.text(v), spaces)
	start := len(e.texts)
	for i, c := range s {
		if !isSpace(c) {
			e.texts = append(e.texts, c)
		} else if !isSpace(s[i-1]) {
			e.texts = append(e.texts, ' ')
		}
	}
	return ofText(e.texts[start:])
}

func concat(e *evaluator, _ focus, args []value) value {
	for i, arg := range args {
		args[i] = ofText(e.text(arg))
	}
	start := len(e.texts)
	for _, arg := range args {
		e.texts = append(e.texts, arg.s...)
	}
	return ofText(e.texts[start:])
}

func substring(e *evaluator, _ focus, args []value) value {
	s, first, end := e.text(args[0]), round(e.number(args[1])), math.Inf(1)
	if len(args) == 3 {
		end = first + round(e.number(args[2]))
	}
	if !(first < end) { // as also if either is NaN
		return ofText(nil)
	}
	offset := func(position float64) int {
		at, _ := chars.Skip(s, int(min(max(position-1, 0), float64(len(s)))))
		return at
	}
	return ofText(s[offset(first):offset(end)])
}

func translate(e *evaluator, _ focus, args []value) value {
	s, from, to := e.text(args[0]), e.text(args[1]), e.text(args[2])
	start := len(e.texts)
	for r := range chars.All(s) {
		at := bytes.IndexRune(from, r)
		if at < 0 {
			e.texts = utf8.AppendRune(e.texts, r)
			continue
		}
		at, _ = chars.Skip(to, chars.Count(from[:at]))
		size, _ := chars.Skip(to[at:], 1)
		e.texts = append(e.texts, to[at:at+size]...)
	}
	return ofText(e.texts[start:])
}
