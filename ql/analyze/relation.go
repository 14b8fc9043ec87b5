package analyze

import (
	"cmp"
	"slices"
	"strings"

	"hq/internal/fault"
	"hq/ql/analyze/algebra"
	"hq/ql/parse"
	"hq/ql/plan"
	"hq/vector/expr"
)

// A field is a name for a column of a relation.
type field struct {
	database, table, name string
	label                 string // what a header puts before the name
	title                 string // if set, the name that the column has in a statement's result
	ref                   *expr.Expr
	virtual               bool // no star selects it
	merged                bool // by USING, so only its table's name reaches it
}

func (f field) resultName() string { return cmp.Or(f.title, f.name) }

// A relation is a node with names for its columns. Several fields may name one column.
type relation struct {
	node   *plan.Node
	fields []field
	byName map[string][]int // built on first use
}

func (r *relation) refs() []*expr.Expr {
	return algebra.Map(r.fields, func(f field) *expr.Expr { return f.ref })
}

// on returns the same names over a node that still yields their columns.
func (r *relation) on(node *plan.Node) *relation {
	return &relation{node: node, fields: r.fields, byName: r.byName}
}

// withRefs returns the same names for the columns of another node, by position.
func (r *relation) withRefs(node *plan.Node) *relation {
	fields := slices.Clone(r.fields)
	for i := range fields {
		fields[i].ref = node.Out[i]
	}
	return &relation{node: node, fields: fields}
}

// as returns r under an alias. The names, if there are any, replace those of its leading columns.
func (r *relation) as(at parse.Node, alias string, names []string) (*relation, error) {
	if len(names) > len(r.fields) {
		return nil, errorAt(at, "'%s' has %d columns, but %d names are given", alias, len(r.fields), len(names))
	}
	fields := make([]field, len(r.fields))
	for i, f := range r.fields {
		fields[i] = field{table: alias, label: alias, name: f.name, ref: f.ref}
		if i < len(names) {
			fields[i].name = names[i]
		}
	}
	return &relation{node: r.node, fields: fields}, nil
}

// named returns the columns of node under their own names.
func named(node *plan.Node) *relation {
	return &relation{node: node, fields: algebra.Map(node.Out, func(column *expr.Expr) field {
		return field{name: column.Name, ref: column}
	})}
}

// find returns the position of the field of a name, or -1. The table may be "".
func (r *relation) find(at parse.Node, table, name string) (int, error) {
	if r.byName == nil {
		r.byName = make(map[string][]int, len(r.fields))
		for i, f := range r.fields {
			r.byName[f.name] = append(r.byName[f.name], i)
		}
	}
	found := -1
	for _, i := range r.byName[name] {
		switch f := r.fields[i]; {
		case table == "" && f.merged, table != "" && f.table != table:
		case found < 0:
			found = i
		case f.table != r.fields[found].table:
			return 0, errorAt(at, "Column %s Found in more than One Tables/Subqueries", name)
		case f.ref.ID != r.fields[found].ref.ID:
			return 0, errorAt(at, "Ambiguous column reference '%s'", name)
		}
	}
	return found, nil
}

func (r *relation) hasTable(alias string) bool {
	return slices.ContainsFunc(r.fields, func(f field) bool { return f.table == alias })
}

// star returns the fields that * or table.* selects.
func (r *relation) star(star *parse.Star) ([]field, error) {
	fields, _ := algebra.Split(r.fields, func(f field) bool {
		if star.Table == "" {
			return !f.virtual && !f.merged
		}
		return !f.virtual && f.table == star.Table && (star.Database == "" || f.database == star.Database)
	})
	switch {
	case len(fields) > 0:
		return fields, nil
	case star.Table == "":
		return nil, errorAt(star, "Invalid column reference '*': there is no table to select from")
	}
	tables := algebra.Map(r.fields, func(f field) string { return f.table })
	return nil, errorAt(star, "Invalid table alias '%s'%s", star.Table, fault.DidYouMean(star.Table, slices.Compact(tables)))
}

// maxListed is the most names that an error lists.
const maxListed = 20

// unknownColumn returns the error for a name that is neither a column nor a table among fields.
func unknownColumn(at parse.Node, what, name string, fields []field) error {
	var columns, tables []string
	for _, f := range fields {
		if !f.virtual {
			columns, tables = append(columns, f.name), append(tables, f.table)
		}
	}
	hint := fault.DidYouMean(name, slices.Concat(columns, slices.Compact(tables)))
	if len(columns) > maxListed {
		columns = append(columns[:maxListed], "...")
	}
	return errorAt(at, "Invalid %s '%s': (possible column names are: %s)%s", what, name, strings.Join(columns, ", "), hint)
}

// A site is where in a statement a query stands.
type site struct {
	database string  // of table names that have none
	with     *with   // the common table expressions in scope
	outer    *binder // of the expression that holds the query, if any does
}
