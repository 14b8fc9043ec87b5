package analyze

import (
	"errors"
	"fmt"

	"hq/internal/fault"
	"hq/ql/analyze/algebra"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/plan"
	"hq/vector/expr"
)

// A definition is a view or a common table expression. It is analyzed on first use, and later uses
// share its node; the optimizer decides whether to copy it.
type definition struct {
	relation *relation
	open     bool // its analysis has begun
}

// use returns the rows of d. A later use gets columns of its own, so that two can be joined.
func (a *analyzer) use(d *definition, at *parse.Table, analyze func() (*relation, error)) (*relation, error) {
	switch {
	case d.relation != nil:
		return d.relation.withRefs(a.rename(d.relation.node, d.relation.refs())), nil
	case d.open:
		return nil, errorAt(at, "Recursive definition of '%s' detected", at.Name)
	}
	d.open = true
	var err error
	d.relation, err = analyze()
	return d.relation, err
}

// rename returns columns of n as new columns.
func (a *analyzer) rename(n *plan.Node, columns []*expr.Expr) *plan.Node {
	n = algebra.Compute(a.plan, n, columns)
	for i, column := range columns {
		if a.partitionKeys.Has(column) {
			a.partitionKeys.Add(n.Out[i])
		}
	}
	return n
}

// A with is a WITH clause in scope.
type with struct {
	ctes      map[string]*cte
	enclosing *with
}

type cte struct {
	definition
	source *parse.CTE
	site   site
}

// declare returns s with the entries of a WITH clause in scope.
func (s site) declare(ctes []parse.CTE) (site, error) {
	if len(ctes) == 0 {
		return s, nil
	}
	s.with = &with{ctes: make(map[string]*cte, len(ctes)), enclosing: s.with}
	for i := range ctes {
		source := &ctes[i]
		if s.with.ctes[source.Name] != nil {
			return s, errorAt(source, "Ambiguous table alias '%s'", source.Name)
		}
		s.with.ctes[source.Name] = &cte{source: source, site: site{database: s.database, with: s.with}}
	}
	return s, nil
}

// findCTE returns the entry of a name, or nil. Within its own text, a name means what it did outside.
func (s site) findCTE(name parse.TableName) (found *cte, recursive bool) {
	for w := s.with; w != nil && name.Database == ""; w = w.enclosing {
		switch c := w.ctes[name.Name]; {
		case c == nil:
		case c.open && c.relation == nil:
			recursive = true
		default:
			return c, false
		}
	}
	return nil, recursive
}

func (a *analyzer) useCTE(c *cte, at *parse.Table) (*relation, error) {
	return a.use(&c.definition, at, func() (*relation, error) {
		r, err := a.query(c.source.Query, c.site)
		if err != nil {
			return nil, err
		}
		return r.as(c.source, c.source.Name, c.source.Columns)
	})
}

func (a *analyzer) useView(view *catalog.Table, at *parse.Table) (*relation, error) {
	d := a.views[view.FullName()]
	if d == nil {
		d = &definition{}
		a.views[view.FullName()] = d
	}
	return a.use(d, at, func() (*relation, error) {
		r, err := a.expandView(view)
		return r, within(err, at, "VIEW "+view.FullName())
	})
}

// expandView analyzes the text of a view, and gives it the columns that it was created with.
func (a *analyzer) expandView(view *catalog.Table) (*relation, error) {
	spellings, database := a.spellings, a.viewDatabase
	a.spellings, a.viewDatabase = nil, view.ViewDatabase
	defer func() { a.spellings, a.viewDatabase = spellings, database }()
	if err := view.CheckPlain(); err != nil {
		return nil, err
	}
	text := view.ViewText
	if view.InMetastore { // another engine's text may need a current database that was not recorded
		text = view.ViewExpanded
	}
	q, err := parse.ParseQuery(text)
	if err != nil {
		return nil, err
	}
	r, err := a.query(q, site{database: view.ViewDatabase})
	if err != nil {
		return nil, err
	}
	columns, err := viewColumns(view, r)
	if err != nil {
		return nil, err
	}
	r = named(a.rename(r.node, columns))
	for i, column := range view.Storage.Columns {
		r.fields[i].name = column.Name
	}
	return r, nil
}

// viewColumns picks a view's columns from its query, whose stars may select more than they once did.
func viewColumns(view *catalog.Table, r *relation) ([]*expr.Expr, error) {
	byName := map[string][]*expr.Expr{}
	for _, f := range r.fields {
		byName[f.resultName()] = append(byName[f.resultName()], f.ref)
	}
	var columns []*expr.Expr
	for _, name := range view.ViewColumns {
		if len(byName[name]) == 0 {
			break
		}
		columns, byName[name] = append(columns, byName[name][0]), byName[name][1:]
	}
	switch want := len(view.Storage.Columns); {
	case len(columns) == want:
		return columns, nil
	case len(view.ViewColumns) == want:
		return nil, fault.Errorf(fault.Semantic, "Invalid column reference '%s'", view.ViewColumns[len(columns)])
	case len(r.fields) == want:
		return r.refs(), nil
	default:
		return nil, fault.Errorf(fault.Semantic, "The query has %d columns instead of %d", len(r.fields), want)
	}
}

// A storedError is a fault in text that is not the statement's own.
type storedError struct{ error }

// within moves an error in stored text to the place where the statement uses that text.
// Of definitions within each other it names the innermost.
func within(err error, at parse.Node, what string) error {
	kind := fault.KindOf(err)
	if err == nil || kind != fault.Semantic && kind != fault.Parse {
		return err
	}
	stored, nested := errors.AsType[storedError](err)
	if !nested {
		stored = storedError{fmt.Errorf("in definition of %s: %w", what, err)}
	}
	return errorAt(at, "%w", stored)
}
