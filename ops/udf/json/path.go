package json

import (
	"math"
	"strconv"
	"strings"

	"hq/internal/jsonscan"
)

const everyElement = -1

// A step of a path takes a member, unless it has no key, and then elements.
type step struct {
	key     []byte
	indexes []int
}

type path struct {
	steps []step
	root  jsonscan.Kind // that the text must have, if there are steps
}

// compilePath returns nil for a path that can find nothing. Like UDFJson, it passes over whatever
// follows a key that is not an index.
func compilePath(text string) (*path, error) {
	p := &path{root: jsonscan.Object}
	rest, rooted := strings.CutPrefix(text, "$")
	switch {
	case rooted && rest == "":
		return p, nil
	case !rooted || rest[0] != '.' && rest[0] != '[':
		return nil, nil
	}
	for i, part := range strings.Split(strings.TrimPrefix(rest, "."), ".") {
		key := part[:strings.IndexFunc(part+"[", func(r rune) bool { return !isKeyCharacter(r) })]
		if i == 0 && strings.HasPrefix(part, "[") {
			p.root = jsonscan.Array
		} else if key == "" {
			return nil, nil
		}
		p.steps = append(p.steps, step{key: []byte(key), indexes: indexesIn(part)})
	}
	return p, nil
}

func isKeyCharacter(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("_-: \t\n\v\f\r", r)
}

func indexesIn(part string) (indexes []int) {
	for _, opened := range strings.Split(part, "[")[1:] {
		inside, _, closed := strings.Cut(opened, "]")
		switch {
		case closed && inside == "*":
			indexes = append(indexes, everyElement)
		case closed && inside != "" && strings.Trim(inside, "0123456789") == "":
			index, _ := strconv.ParseUint(inside, 10, 64) // the greatest, if it is too great
			indexes = append(indexes, int(min(index, math.MaxInt32)))
		}
	}
	return indexes
}

// A finder follows paths in its document. What it has reached is one value, or a list that it gathered.
type finder struct {
	writer
	reached, spare []jsonscan.Value
	gathered       bool
	byShape        bool // what was reached depends on nothing but the text's shape

	outcomes [jsonscan.ShapeSlots]outcome
}

// An outcome is the one value, if any, that a path reaches in each text of a shape.
type outcome struct {
	shape uint64
	path  *path
	value jsonscan.Value
	found bool
}

func (f *finder) follow(p *path) bool {
	f.byShape = true
	if root := f.Kind(0); root != p.root && (len(p.steps) > 0 || root != jsonscan.Array) {
		return false
	}
	f.reached, f.gathered = append(f.reached[:0], 0), false
	for i := range p.steps {
		s := &p.steps[i]
		if len(s.key) > 0 && !f.takeMember(s.key) || len(s.indexes) > 0 && !f.takeElements(s.indexes) {
			return false
		}
	}
	return true
}

func (f *finder) appendFound(dst []byte, p *path) ([]byte, bool) {
	o := &f.outcomes[f.Shape()%jsonscan.ShapeSlots]
	if o.shape != f.Shape() || o.path != p {
		found := f.follow(p)
		if found && f.gathered {
			return f.appendGathered(dst), true
		}
		if *o = (outcome{shape: f.Shape(), found: found}); found {
			o.value = f.reached[0]
		}
		if f.byShape {
			o.path = p
		}
	}
	if !o.found {
		return nil, false
	}
	return f.appendResult(dst, o.value), f.Kind(o.value) != jsonscan.Null
}

func (f *finder) appendGathered(dst []byte) []byte {
	opener := byte('[')
	for _, v := range f.reached {
		dst, opener = f.appendJSON(append(dst, opener), v), ','
	}
	return append(dst, ']')
}

// advance makes next what has been reached, and reports whether that is anything.
func (f *finder) advance(next []jsonscan.Value) bool {
	f.reached, f.spare = next, f.reached
	return len(next) > 0
}

// takeMember takes, of a list, the members of all its objects, with those that are arrays spread out.
func (f *finder) takeMember(key []byte) (found bool) {
	if !f.gathered {
		if f.Kind(f.reached[0]) != jsonscan.Array {
			f.reached[0], found = f.Member(f.reached[0], key)
			return found
		}
		f.index(everyElement)
	}
	next := f.spare[:0]
	for _, v := range f.reached {
		member, found := f.Member(v, key)
		switch {
		case !found || f.Kind(member) == jsonscan.Null:
		case f.Kind(member) == jsonscan.Array:
			for e := range f.Elements(member) {
				next = append(next, e)
			}
		default:
			next = append(next, member)
		}
	}
	f.gathered, f.byShape = true, false // which members are null is no part of the shape
	return f.advance(next)
}

func (f *finder) takeElements(indexes []int) bool {
	if f.gathered {
		if first := indexes[0]; first >= len(f.reached) {
			return false
		} else if first != everyElement {
			f.reached = append(f.reached[:0], f.reached[first])
		}
		indexes = indexes[1:]
	}
	for _, index := range indexes {
		if !f.index(index) {
			return false
		}
	}
	f.gathered = len(f.reached) > 1
	return true
}

// index takes an element, or every one, of each array that has been reached.
func (f *finder) index(index int) bool {
	next := f.spare[:0]
	for _, v := range f.reached {
		position := 0
		for e := range f.Elements(v) {
			if index == everyElement || index == position {
				next = append(next, e)
			}
			position++
		}
	}
	return f.advance(next)
}
