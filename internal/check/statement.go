package check

import (
	"errors"
	"reflect"
	"strings"

	"hq/internal/conf"
	"hq/internal/fault"
	"hq/ops/udf/builtin"
	"hq/ql"
	"hq/ql/catalog"
	"hq/ql/dfs"
	"hq/ql/parse"
	"hq/ql/write"
)

// embedded is HiveQL that starts on some line of a file.
type embedded struct {
	file string
	line int
	text string
}

// script checks statements in a session of their own, in which only SET has an effect.
func (c *checker) script(script embedded) (err error) {
	session := c.engine.NewSession()
	defer func() { err = errors.Join(err, session.Close()) }()
	for name, value := range c.options.Variables {
		if err := session.Set("hivevar:"+name, value); err != nil {
			return err
		}
	}
	for statement := range parse.Split(script.text) {
		c.Statements++
		if !isForCommandLine(statement.Text) {
			c.statement(session, embedded{script.file, script.line + statement.Line - 1, statement.Text})
		}
	}
	return nil
}

func isForCommandLine(text string) bool {
	switch strings.ToLower(strings.Fields(text + " .")[0]) {
	case "source", "quit", "exit":
		return true
	}
	return text[0] == '!'
}

func (c *checker) statement(session *ql.Session, s embedded) {
	text, err := session.Substitute(parse.StripComments(s.text))
	var tree parse.Statement
	if err == nil {
		quoting, _ := session.Get(conf.QuotedIdentifiers.Name())
		tree, err = parseDespiteVariables(text, parse.Options{DoubleQuotedNames: quoting == "standard"})
	}
	if err != nil {
		c.refuse(s.file, s.line, err).Unchecked = errors.Is(err, errUnknownValue)
		return
	}
	walk(reflect.ValueOf(tree), func(node any) {
		if call, ok := node.(*parse.Call); ok {
			c.call(s, call)
		} else if err := c.node(session, node); err != nil && !isStandIn(err.Error()) {
			c.refuse(s.file, s.line, err)
		}
	})
}

func (c *checker) call(s embedded, call *parse.Call) {
	if builtin.Lookup(call.Name) == nil && call.Name != "grouping" && !isStandIn(call.Name) {
		c.refuse(s.file, s.line, fault.Locate(call.Pos, builtin.Unknown(call.Name))).function = unqualified(call.Name)
	}
}

// node returns the error that a part of a statement meets in any warehouse.
func (c *checker) node(session *ql.Session, node any) error {
	switch n := node.(type) {
	case *parse.CreateMacro:
		c.functions[n.Name] = true
	case *parse.CreateFunction:
		c.functions[n.Name.Name] = true
	case *parse.Set:
		if n.Assign && !isStandIn(n.Key+n.Value) {
			return session.Set(n.Key, n.Value)
		}
	case *parse.Resources:
		if n.Verb == "add" && n.Kind == "archive" {
			return errors.New("ADD ARCHIVE is not supported by hq")
		}
	case *parse.DFS:
		return dfs.Check(n.Words)
	case *parse.CreateTable:
		if n.Transactional {
			return errTransactional
		}
		return c.storage(n.RowFormat, n.FileFormat)
	case *parse.DirectoryTarget:
		return c.storage(n.RowFormat, n.FileFormat)
	case *parse.Property:
		if strings.EqualFold(n.Key, catalog.TransactionalProperty) && strings.EqualFold(n.Value, "true") {
			return errTransactional
		}
	}
	return nil
}

var errTransactional = errors.New("creating transactional (ACID) tables is not supported")

func (c *checker) storage(rows *parse.RowFormat, file *parse.FileFormat) error {
	storage, err := write.NewStorage(c.formats, rows, file, "textfile")
	if err != nil {
		return err
	}
	if _, err = c.formats.Lookup(storage); err != nil && rows != nil {
		return fault.Locate(rows.Pos, err)
	}
	return err
}

// walk calls visit with a pointer to each struct of a syntax tree. It uses reflection so that no new
// kind of node can be missed.
func walk(v reflect.Value, visit func(node any)) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		walk(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), visit)
		}
	case reflect.Struct:
		if v.CanAddr() && v.CanInterface() {
			visit(v.Addr().Interface())
		}
		for i := range v.NumField() {
			walk(v.Field(i), visit)
		}
	}
}
