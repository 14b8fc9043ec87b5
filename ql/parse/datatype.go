package parse

import (
	"slices"

	"hq/internal/fault"
	"hq/vector/types"
)

// The longest CHAR and VARCHAR.
const (
	maxCharLength    = 255
	maxVarcharLength = 65535
)

var plainTypes = [...]struct {
	name string
	typ  *types.Type
}{
	{"string", types.String}, {"int", types.Int}, {"integer", types.Int}, {"bigint", types.BigInt},
	{"smallint", types.SmallInt}, {"tinyint", types.TinyInt}, {"boolean", types.Boolean}, {"float", types.Float},
	{"real", types.Float}, {"date", types.Date}, {"binary", types.Binary}, {"timestamplocaltz", types.TimestampLocal},
}

func (p *parser) dataType() *types.Type {
	defer p.leave(p.enter())
	for _, plain := range plainTypes {
		if p.accept(plain.name) {
			return plain.typ
		}
	}
	switch at := p.here(); {
	case p.accept("double"):
		p.accept("precision")
		return types.Double
	case p.accept("timestamp"):
		if p.clause("with", "local", "time", "zone") {
			return types.TimestampLocal
		}
		return types.Timestamp
	case p.acceptAny("decimal", "numeric", "dec") != "":
		return p.decimalType()
	case p.accept("char"):
		return types.Char(p.typeLength("Char", maxCharLength))
	case p.accept("varchar"):
		return types.Varchar(p.typeLength("Varchar", maxVarcharLength))
	case p.accept("datetime"):
		p.fail(fault.Semantic, at, "DATETIME type isn't supported yet. Please use DATE or TIMESTAMP instead")
	case p.at("array"), p.at("map"), p.at("struct"), p.at("uniontype"):
		return p.nestedType()
	}
	p.unrecognized("column type")
	return types.Void
}

func (p *parser) decimalType() *types.Type {
	precision, scale := 10, 0
	if p.accept("(") {
		precision = p.countIn("Decimal precision", 1, types.MaxPrecision)
		if p.accept(",") {
			scale = p.countIn("Decimal scale", 0, precision)
		}
		p.expect(")")
	}
	return types.Decimal(precision, scale)
}

func (p *parser) typeLength(name string, most int) int {
	p.expect("(")
	length := p.countIn(name+" length", 1, most)
	p.expect(")")
	return length
}

func (p *parser) countIn(what string, least, most int) int {
	at, n := p.here(), p.count()
	if n < int64(least) || n > int64(most) {
		p.fail(fault.Semantic, at, "%s %d out of allowed range [%d, %d]", what, n, least, most)
	}
	return int(n)
}

func (p *parser) nestedType() *types.Type {
	kind := p.token().key
	p.advance()
	p.expect("<")
	defer p.expect(">")
	switch kind {
	case "array":
		return types.Array(p.dataType())
	case "map":
		at, key := p.here(), p.dataType()
		if key.IsNested() {
			p.fail(fault.Parse, at, "the key of a map must have a primitive type, not %s", key)
		}
		p.expect(",")
		return types.Map(key, p.dataType())
	case "uniontype":
		return types.Union(list(p, p.dataType)...)
	}
	var names []string
	fields := list(p, func() *types.Type {
		name, _ := p.anyName()
		names = append(names, name)
		p.expect(":")
		field := p.dataType()
		p.comment()
		return field
	})
	return types.Struct(slices.Clip(names), fields)
}
