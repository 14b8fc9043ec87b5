package types

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxNesting is how deeply types may lie within types.
const MaxNesting = 200

// Parse reads the name of a type as a catalog holds it, such as "map<string,decimal(9,2)>". It is the
// inverse of String.
func Parse(name string) (*Type, error) {
	p := typeParser{rest: name}
	t := p.parse(0)
	if p.err == nil && strings.TrimSpace(p.rest) != "" {
		p.fail("its end")
	}
	if p.err != nil {
		return nil, fmt.Errorf("bad type %.200q: %w", name, p.err)
	}
	return t, nil
}

// Check returns an error if the precision, scale or length of t itself is out of range.
func (t *Type) Check() error {
	switch {
	case t.Kind == KindDecimal && (t.Precision < 1 || t.Precision > MaxPrecision):
		return fmt.Errorf("Decimal precision out of allowed range [1,%d]", MaxPrecision)
	case t.Kind == KindDecimal && (t.Scale < 0 || t.Scale > t.Precision):
		return fmt.Errorf("Decimal scale must be from 0 to the precision, %d", t.Precision)
	case t.Kind == KindChar && (t.Length < 1 || t.Length > MaxCharLength):
		return fmt.Errorf("Char length %d out of allowed range [1, %d]", t.Length, MaxCharLength)
	case t.Kind == KindVarchar && (t.Length < 1 || t.Length > MaxVarcharLength):
		return fmt.Errorf("Varchar length %d out of allowed range [1, %d]", t.Length, MaxVarcharLength)
	case t.Kind == KindMap && t.Elems[0].IsNested():
		return fmt.Errorf("the key of a map must be primitive, not %s", t.Elems[0])
	}
	return nil
}

type typeParser struct {
	rest string
	err  error
}

func (p *typeParser) fail(want string) {
	if p.err == nil {
		p.err = fmt.Errorf("expected %s at %.20q", want, p.rest)
	}
}

func (p *typeParser) take(mark string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), mark)
	return found && p.err == nil
}

func (p *typeParser) expect(mark string) {
	if !p.take(mark) {
		p.fail(mark)
	}
}

// until returns the text before the next of the marks.
func (p *typeParser) until(marks string) string {
	end := strings.IndexAny(p.rest, marks)
	if end < 0 {
		end = len(p.rest)
	}
	word := p.rest[:end]
	p.rest = p.rest[end:]
	return strings.TrimSpace(word)
}

func (p *typeParser) number() int {
	n, err := strconv.Atoi(p.until(",)"))
	if err != nil {
		p.fail("a number")
	}
	return n
}

func (p *typeParser) parse(depth int) *Type {
	word := strings.ToLower(p.until("<>(),"))
	switch word {
	case "integer":
		word = "int"
	case "double precision":
		word = "double"
	case "numeric":
		word = "decimal"
	}
	kind := slices.Index(kindNames[:], word)
	if kind < 0 || depth > MaxNesting {
		p.rest = word + p.rest
		p.fail(fmt.Sprintf("a type, nested at most %d deep,", MaxNesting))
		return Void
	}
	t := &Type{Kind: Kind(kind)}
	p.parameters(t, depth)
	if p.err == nil {
		p.err = t.Check()
	}
	return t
}

func (p *typeParser) parameters(t *Type, depth int) {
	switch t.Kind {
	case KindDecimal:
		t.Precision = 10
		if p.take("(") {
			if t.Precision = p.number(); p.take(",") {
				t.Scale = p.number()
			}
			p.expect(")")
		}
	case KindChar, KindVarchar:
		p.expect("(")
		t.Length = p.number()
		p.expect(")")
	case KindTimestampLocal:
		if p.take("(") { // Hive may note the zone of the session that made the column
			p.until(")")
			p.expect(")")
		}
	case KindArray, KindMap, KindStruct, KindUnion:
		p.expect("<")
		if t.Kind != KindStruct || !p.take(">") {
			p.elements(t, depth)
		}
	}
}

func (p *typeParser) elements(t *Type, depth int) {
	for more := p.err == nil; more; more = p.take(",") {
		if t.Kind == KindStruct {
			t.Names = append(t.Names, strings.Trim(p.until(":"), "`"))
			p.expect(":")
		}
		t.Elems = append(t.Elems, p.parse(depth+1))
	}
	if t.Kind == KindArray && len(t.Elems) != 1 || t.Kind == KindMap && len(t.Elems) != 2 {
		p.fail("one type for an array, or two for a map,")
	}
	p.expect(">")
}
