package parse

import "hq/internal/fault"

func (p *parser) comment() string {
	if !p.accept("comment") {
		return ""
	}
	return p.string()
}

func (p *parser) location() string {
	if !p.accept("location") {
		return ""
	}
	return p.path()
}

// path parses a string that names a place. An empty one, as an empty variable leaves, is refused.
func (p *parser) path() string {
	at, path := p.here(), p.string()
	if path == "" {
		p.fail(fault.Semantic, at, "Can not create a Path from an empty string")
	}
	return path
}

func (p *parser) properties() []Property {
	return parenthesized(p, func() Property {
		key := p.string()
		p.expect("=")
		return Property{Key: key, Value: p.string()}
	})
}

func (p *parser) tableProperties() []Property {
	if !p.accept("tblproperties") {
		return nil
	}
	return p.properties()
}

func (p *parser) serdeProperties() []Property {
	if !p.clause("with", "serdeproperties") {
		return nil
	}
	return p.properties()
}

func (p *parser) rowFormat() *RowFormat {
	format := &RowFormat{At: p.here()}
	if !p.clause("row", "format") {
		return nil
	}
	if p.expectAny("delimited", "serde") == "serde" {
		format.SerDe, format.Properties = p.className(), p.serdeProperties()
	} else {
		format.Properties = p.delimiters()
	}
	return format
}

func (p *parser) className() string {
	at, name := p.here(), p.string()
	if name == "" {
		p.fail(fault.Semantic, at, "The name of a class cannot be empty")
	}
	return name
}

func (p *parser) delimiters() (properties []Property) {
	add := func(keys ...string) string {
		value := p.string()
		for _, key := range keys {
			properties = append(properties, Property{Key: key, Value: value})
		}
		return value
	}
	if p.clause("fields", "terminated", "by") {
		add("field.delim", "serialization.format")
		if p.clause("escaped", "by") {
			add("escape.delim")
		}
	}
	if p.clause("collection", "items", "terminated", "by") {
		add("collection.delim")
	}
	if p.clause("map", "keys", "terminated", "by") {
		add("mapkey.delim")
	}
	if p.clause("lines", "terminated", "by") {
		if at, end := p.here(), add("line.delim"); end != "\n" && end != "10" {
			p.fail(fault.Semantic, at, `LINES TERMINATED BY only supports newline '\n' right now`)
		}
	}
	if p.clause("null", "defined", "as") {
		add("serialization.null.format")
	}
	return properties
}

func (p *parser) storedAs() *FileFormat {
	if p.at("stored", "by") {
		p.unsupported(p.here(), "STORED BY (a storage handler such as HBase or Iceberg)")
	}
	if !p.clause("stored", "as") {
		return nil
	}
	return new(p.fileFormat())
}

func (p *parser) fileFormat() FileFormat {
	format := FileFormat{At: p.here()}
	if p.accept("inputformat") {
		format.InputFormat = p.className()
		p.expect("outputformat")
		format.OutputFormat = p.className()
	} else {
		format.Name = p.name()
	}
	return format
}

// partitionSpec parses [PARTITION (column [= value], ...)].
func (p *parser) partitionSpec() PartitionSpec {
	if !p.accept("partition") {
		return nil
	}
	return parenthesized(p, func() PartitionValue {
		value := PartitionValue{At: p.here(), Column: p.name(), Op: p.acceptAny("=")}
		if value.Op != "" {
			value.Value = p.signedLiteral()
		}
		return value
	})
}

func (p *parser) requiredPartitionSpec() PartitionSpec {
	if !p.at("partition") {
		p.mismatched("PARTITION")
	}
	return p.partitionSpec()
}

func (p *parser) partitionComparison() PartitionValue {
	return PartitionValue{
		At: p.here(), Column: p.name(), Op: p.expectAny("=", "<>", "<", "<=", ">", ">=", "like"), Value: p.signedLiteral(),
	}
}
