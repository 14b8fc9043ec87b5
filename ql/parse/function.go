package parse

import "hq/internal/fault"

// CreateFunction is CREATE [TEMPORARY] FUNCTION Name AS 'Class' [USING JAR 'path', FILE 'path' ...].
type CreateFunction struct {
	At
	Name      TableName
	Temporary bool
	Class     string
	Using     []Resource
}

// A Resource is something that a function needs. Kind is "jar", "file" or "archive".
type Resource struct{ Kind, Location string }

// DropFunction is DROP [TEMPORARY] FUNCTION.
type DropFunction struct {
	At
	Name                TableName
	Temporary, IfExists bool
}

// Reload is RELOAD [FUNCTION | FUNCTIONS].
type Reload struct{ At }

func (*CreateFunction) statementNode() {}
func (*DropFunction) statementNode()   {}
func (*Reload) statementNode()         {}

func (p *parser) createFunction(at At, temporary bool) Statement {
	c := &CreateFunction{At: at, Temporary: temporary, Name: p.tableName()}
	if temporary && c.Name.Database != "" {
		p.fail(fault.Semantic, c.Name.At, "Temporary function cannot be created with a qualified name.")
	}
	p.expect("as")
	c.Class = p.string()
	if p.accept("using") {
		c.Using = list(p, func() Resource { return Resource{Kind: p.expectAny("jar", "file", "archive"), Location: p.path()} })
	}
	return c
}

func (p *parser) dropFunction(at At, temporary bool) Statement {
	return &DropFunction{At: at, Temporary: temporary, IfExists: p.ifExists(), Name: p.tableName()}
}
