package avro

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hq/vector/types"
)

type kind uint8

const (
	kindNull kind = iota
	kindBoolean
	kindInt
	kindLong
	kindFloat
	kindDouble
	kindBytes
	kindString
	kindFixed
	kindEnum
	kindArray
	kindMap
	kindRecord
	kindUnion
)

var kindNames = [...]string{"null", "boolean", "int", "long", "float", "double", "bytes", "string", "fixed", "enum", "array", "map", "record", "union"}

// A schema is an Avro type. It is never changed once parsed.
type schema struct {
	kind    kind
	name    string // without its namespace
	logical string
	// size is the bytes of each value, or negative if that varies.
	size                        int
	precision, scale, maxLength int
	symbols                     []string
	fallback                    string    // the symbol for those that an enum lacks
	elems                       []*schema // the items, values or branches
	fields                      []field
	// nodes and depth are those of the tree, with each use of a name spelt out. They are zero while it is being parsed.
	nodes, depth int
}

type field struct {
	*schema
	name, doc  string
	aliases    []string
	hasDefault bool
	byDefault  any
}

// mostNodes keeps a short schema that uses its names again and again from standing for a huge one.
const mostNodes = 1 << 20

func (s *schema) String() string {
	if s.logical != "" {
		return kindNames[s.kind] + " (" + s.logical + ")"
	}
	return kindNames[s.kind]
}

// parseSchema parses the schema of a row.
func parseSchema(text string) (*schema, error) {
	decoder := json.NewDecoder(strings.NewReader(withoutComments(text)))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	row, err := schemaParser{}.parse(tree, "")
	if err == nil && row.kind != kindRecord {
		return nil, fmt.Errorf("it is of type %s, and a row must be a record", row)
	}
	return row, err
}

// withoutComments drops the comments that Avro's parser allows, as in the licence atop many schemas.
func withoutComments(text string) string {
	var kept strings.Builder
	for at, quoted := 0, false; at < len(text); at++ {
		switch rest := text[at:]; {
		case quoted && rest[0] == '\\' && len(rest) > 1:
			kept.WriteString(rest[:2])
			at++
		case !quoted && strings.HasPrefix(rest, "/*"):
			comment, _, _ := strings.Cut(rest[2:], "*/")
			at += len(comment) + 3
		case !quoted && strings.HasPrefix(rest, "//"):
			comment, _, _ := strings.Cut(rest, "\n")
			at += len(comment)
		default:
			quoted = quoted != (rest[0] == '"')
			kept.WriteByte(rest[0])
		}
	}
	return kept.String()
}

// A schemaParser holds the named types, by their full names.
type schemaParser map[string]*schema

func (p schemaParser) parse(tree any, namespace string) (s *schema, err error) {
	switch tree := tree.(type) {
	case string:
		return p.named(tree, namespace)
	case []any:
		s = &schema{kind: kindUnion, size: -1}
		err = p.addElems(s, namespace, tree...)
	case map[string]any:
		if s, err = p.object(tree, namespace); err == nil && s.nodes > 0 {
			return s, nil
		}
	default:
		err = fmt.Errorf("%v is not a type", tree)
	}
	if err != nil {
		return nil, err
	}
	return s, s.measure()
}

func (s *schema) measure() error {
	s.nodes, s.depth = 1, 1
	kids := slices.Clone(s.elems)
	for _, field := range s.fields {
		kids = append(kids, field.schema)
	}
	for _, kid := range kids {
		s.nodes, s.depth = s.nodes+kid.nodes, max(s.depth, kid.depth+1)
		switch {
		case s.kind == kindUnion && kid.kind == kindUnion:
			return errors.New("a union holds a union")
		case kid.size < 0 || s.size > mostNodes:
			s.size = -1
		case s.size >= 0:
			s.size += kid.size
		}
	}
	if s.nodes > mostNodes || s.depth > types.MaxNesting {
		return fmt.Errorf("it has over %d types, or over %d levels", mostNodes, types.MaxNesting)
	}
	return nil
}

func (p schemaParser) named(name, namespace string) (*schema, error) {
	if k := slices.Index(kindNames[:kindFixed], name); k >= 0 {
		return &schema{kind: kind(k), size: [...]int{0, 1, -1, -1, 4, 8, -1, -1}[k], nodes: 1, depth: 1}, nil
	}
	s := p[namespace+"."+name]
	if s == nil {
		s = p[qualify(name, "")]
	}
	switch {
	case s == nil:
		return nil, fmt.Errorf("the type %.60q is not defined", name)
	case s.nodes == 0:
		return nil, fmt.Errorf("the type %.60q holds itself, and recursive schemas are not supported", name)
	}
	return s, nil
}

func qualify(name, namespace string) string {
	if strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

func (p schemaParser) addElems(s *schema, namespace string, trees ...any) error {
	for _, tree := range trees {
		elem, err := p.parse(tree, namespace)
		if err != nil {
			return err
		}
		s.elems = append(s.elems, elem)
	}
	return nil
}

func textOf(tree any) string {
	text, _ := tree.(string)
	return text
}

func textsOf(tree any) (texts []string) {
	list, _ := tree.([]any)
	for _, item := range list {
		texts = append(texts, textOf(item))
	}
	return texts
}

// numberOf takes digits in quotes too, as Hive does. It gives zero for all else.
func numberOf(tree any) int {
	n, _ := strconv.ParseInt(fmt.Sprint(tree), 10, 32)
	return int(n)
}

func (p schemaParser) object(tree map[string]any, namespace string) (s *schema, err error) {
	s = &schema{size: -1}
	switch name := textOf(tree["type"]); name {
	case "array":
		s.kind, err = kindArray, p.addElems(s, namespace, tree["items"])
	case "map":
		s.kind, err = kindMap, p.addElems(s, namespace, tree["values"])
	case "enum":
		p.define(s, tree, namespace)
		s.kind, s.symbols, s.fallback = kindEnum, textsOf(tree["symbols"]), textOf(tree["default"])
	case "fixed":
		p.define(s, tree, namespace)
		if s.kind, s.size = kindFixed, numberOf(tree["size"]); s.size < 0 {
			err = errors.New("a fixed type has a negative size")
		}
	case "record", "error":
		s.kind, s.size = kindRecord, 0
		err = p.addFields(s, tree["fields"], p.define(s, tree, namespace))
	default:
		if s, err = p.parse(tree["type"], namespace); err != nil || s.kind >= kindFixed {
			return s, err
		}
	}
	s.logical = strings.ToLower(textOf(tree["logicalType"]))
	s.precision, s.scale, s.maxLength = numberOf(tree["precision"]), numberOf(tree["scale"]), numberOf(tree["maxLength"])
	if err == nil && s.kind < kindFixed {
		err = s.hiveType().Check()
	}
	return s, err
}

// define names a type, and returns its namespace.
func (p schemaParser) define(s *schema, tree map[string]any, namespace string) string {
	if own, ok := tree["namespace"].(string); ok {
		namespace = own
	}
	full := qualify(textOf(tree["name"]), namespace)
	dot := strings.LastIndexByte(full, '.')
	p[full], s.name = s, full[dot+1:]
	return full[:dot]
}

func (p schemaParser) addFields(s *schema, list any, namespace string) (err error) {
	items, ok := list.([]any)
	if !ok {
		return fmt.Errorf("the record %.60q has no list of fields", s.name)
	}
	for _, item := range items {
		tree, _ := item.(map[string]any)
		f := field{name: textOf(tree["name"]), doc: textOf(tree["doc"]), aliases: textsOf(tree["aliases"])}
		f.byDefault, f.hasDefault = tree["default"]
		if f.name == "" {
			return fmt.Errorf("a field of the record %.60q has no name", s.name)
		}
		if f.schema, err = p.parse(tree["type"], namespace); err != nil {
			return err
		}
		s.fields = append(s.fields, f)
	}
	return nil
}

// alternatives returns the branches of a union but null, or else s itself.
func (s *schema) alternatives() []*schema {
	if s.kind != kindUnion {
		return []*schema{s}
	}
	return slices.DeleteFunc(slices.Clone(s.elems), func(branch *schema) bool { return branch.kind == kindNull })
}

// optional returns the one branch of a union of two that is not null, and its index; or else nil.
func (s *schema) optional() (*schema, int) {
	if s.kind == kindUnion && len(s.elems) == 2 {
		for b, branch := range s.elems {
			if branch.kind != kindNull && s.elems[1-b].kind == kindNull {
				return branch, b
			}
		}
	}
	return nil, 0
}
