package xpath

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxDepth is the deepest nesting of elements, and of a path.
const maxDepth = 1000

type nodeKind uint8

const (
	root nodeKind = iota
	element
	attribute
	textNode
	comment
	instruction
)

// Nodes are numbered in the order of the document, where attributes follow their element.
type node struct {
	kind        nodeKind
	parent, end int32 // the parent of the root is -1; end is the first node that is not within this one
	name, value []byte
}

// A document is the nodes of an XML text, which it borrows.
type document struct {
	nodes   []node
	decoded []byte // holds the values that are not plain parts of the text

	rest    []byte // still to read
	open    int32  // the element being read
	depth   int
	problem string
}

func (d *document) parse(xml []byte) error {
	*d = document{nodes: append(d.nodes[:0], node{parent: -1}), decoded: d.decoded[:0], rest: xml}
	roots := 0
	for len(d.rest) > 0 && d.problem == "" {
		switch {
		case d.rest[0] != '<':
			d.characters()
		case d.accept("</"):
			d.endTag()
		case d.accept("<!--"):
			d.add(comment, nil, d.until("-->"))
		case d.depth > 0 && d.accept("<![CDATA["):
			d.addText(d.decode(d.until("]]>"), ""))
		case roots == 0 && d.accept("<!DOCTYPE"):
			d.skipDoctype()
		case d.accept("<?"):
			if name, data := d.name(), bytes.TrimLeft(d.until("?>"), spaces); string(name) != "xml" {
				d.add(instruction, name, data)
			}
		default:
			if d.depth == 0 {
				roots++
			}
			d.rest = d.rest[1:]
			d.startTag()
		}
	}
	d.require(d.depth == 0, "an element is not closed")
	d.require(roots == 1, "there must be one root element")
	d.nodes[0].end = int32(len(d.nodes))
	if d.problem != "" {
		return fmt.Errorf("malformed XML near byte %d of %.60q: %s", len(xml)-len(d.rest), xml, d.problem)
	}
	return nil
}

func (d *document) require(holds bool, problem string) {
	if !holds && d.problem == "" {
		d.problem = problem
	}
}

func (d *document) accept(prefix string) bool {
	found := len(d.rest) >= len(prefix) && string(d.rest[:len(prefix)]) == prefix
	if found {
		d.rest = d.rest[len(prefix):]
	}
	return found
}

// until returns what comes before a terminator, and passes both.
func (d *document) until(terminator string) []byte {
	before, after, found := bytes.Cut(d.rest, []byte(terminator))
	d.require(found, "the text ends too soon")
	d.rest = after
	return before
}

const spaces = " \t\r\n"

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func (d *document) skipSpace() (skipped bool) {
	for ; len(d.rest) > 0 && isSpace(d.rest[0]); skipped = true {
		d.rest = d.rest[1:]
	}
	return skipped
}

func startsName(c byte) bool    { return (c|0x20)-'a' < 26 || c == '_' || c >= utf8.RuneSelf }
func continuesName(c byte) bool { return startsName(c) || c-'0' < 10 || c == '-' || c == '.' }

func (d *document) name() []byte {
	size := 0
	for size < len(d.rest) && (continuesName(d.rest[size]) || d.rest[size] == ':') {
		size++
	}
	name := d.rest[:size]
	d.require(size > 0 && (startsName(name[0]) || name[0] == ':'), "a name is missing")
	d.rest = d.rest[size:]
	return name
}

func (d *document) add(kind nodeKind, name, value []byte) {
	d.nodes = append(d.nodes, node{kind: kind, parent: d.open, end: int32(len(d.nodes) + 1), name: name, value: value})
}

func (d *document) characters() {
	size := bytes.IndexByte(d.rest, '<')
	if size < 0 {
		size = len(d.rest)
	}
	if raw := d.rest[:size]; d.depth > 0 {
		d.addText(d.decode(raw, "&"))
	} else {
		d.require(len(bytes.Trim(raw, spaces)) == 0, "there is text outside the root element")
	}
	d.rest = d.rest[size:]
}

// addText joins text that follows text, as after a CDATA section.
func (d *document) addText(text []byte) {
	if last := &d.nodes[len(d.nodes)-1]; last.kind == textNode && last.parent == d.open {
		last.value = append(last.value, text...) // the first time, this copies: decode leaves no capacity
	} else if len(text) > 0 {
		d.add(textNode, nil, text)
	}
}

// decode makes each line end a newline. It replaces references if special has an ampersand, and turns
// whatever else it has into a space.
func (d *document) decode(raw []byte, special string) []byte {
	plain := true
	for _, c := range raw {
		if c < ' ' || c == '&' {
			d.require(c == '&' || isSpace(c), "there is a control character")
			plain = plain && c != '\r' && strings.IndexByte(special, c) < 0
		}
	}
	if plain {
		return slices.Clip(raw)
	}
	start := len(d.decoded)
	for len(raw) > 0 && d.problem == "" {
		c := raw[0]
		if raw = raw[1:]; c == '\r' {
			c, raw = '\n', bytes.TrimPrefix(raw, []byte{'\n'})
		}
		switch {
		case strings.IndexByte(special, c) < 0:
			d.decoded = append(d.decoded, c)
		case c == '&':
			name, rest, closed := bytes.Cut(raw, []byte{';'})
			r := reference(name)
			d.require(closed && r > 0, "an & starts no reference to a character or a standard entity")
			d.decoded, raw = utf8.AppendRune(d.decoded, r), rest
		default:
			d.decoded = append(d.decoded, ' ')
		}
	}
	return slices.Clip(d.decoded[start:])
}

// reference returns the character that a name stands for, or zero.
func reference(name []byte) rune {
	if i := slices.Index([]string{"lt", "gt", "amp", "quot", "apos"}, string(name)); i >= 0 {
		return rune(`<>&"'`[i])
	}
	digits, numeric := bytes.CutPrefix(name, []byte{'#'})
	digits, hexadecimal := bytes.CutPrefix(digits, []byte{'x'})
	base := 10
	if hexadecimal {
		base = 16
	}
	code, err := strconv.ParseUint(string(digits), base, 21)
	if !numeric || err != nil || !utf8.ValidRune(rune(code)) || code < ' ' && !isSpace(byte(code)) {
		return 0
	}
	return rune(code)
}

func (d *document) startTag() {
	d.add(element, d.name(), nil)
	d.open, d.depth = int32(len(d.nodes)-1), d.depth+1
	d.require(d.depth <= maxDepth, "elements are nested over 1000 deep")
	for d.problem == "" {
		spaced := d.skipSpace()
		switch {
		case d.accept(">"):
			return
		case d.accept("/>"):
			d.close()
			return
		}
		d.require(spaced, "a tag is not closed")
		d.attribute()
	}
}

func (d *document) attribute() {
	name := d.name()
	d.skipSpace()
	d.require(d.accept("="), "an attribute has no value")
	d.skipSpace()
	quote := `"`
	if !d.accept(quote) {
		quote = `'`
		d.require(d.accept(quote), "a value has no quotes")
	}
	raw := d.until(quote)
	d.require(bytes.IndexByte(raw, '<') < 0, "a value holds <")
	if prefix, _, _ := bytes.Cut(name, []byte{':'}); string(prefix) != "xmlns" {
		d.add(attribute, name, d.decode(raw, "&\t\n"))
	}
}

func (d *document) endTag() {
	d.require(string(d.name()) == string(d.nodes[d.open].name), "an end tag does not match its start tag")
	d.skipSpace()
	if d.require(d.accept(">"), "a tag is not closed"); d.problem == "" {
		d.close()
	}
}

func (d *document) close() {
	// Xerces keeps attributes in the order of their names.
	first := int(d.open) + 1
	last := first
	for last < len(d.nodes) && d.nodes[last].kind == attribute {
		last++
	}
	slices.SortFunc(d.nodes[first:last], func(a, b node) int { return bytes.Compare(a.name, b.name) })
	for n := first; n < last; n++ {
		d.nodes[n].end = int32(n + 1)
		d.require(n == first || !bytes.Equal(d.nodes[n].name, d.nodes[n-1].name), "an attribute is repeated")
	}
	d.nodes[d.open].end = int32(len(d.nodes))
	d.open, d.depth = d.nodes[d.open].parent, d.depth-1
}

func (d *document) skipDoctype() {
	if end := bytes.IndexAny(d.rest, "[>"); end >= 0 && d.rest[end] == '[' {
		d.until("]")
	}
	d.until(">")
}
