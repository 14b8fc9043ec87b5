package analyze

import (
	"context"
	"slices"
	"strings"

	"hq/internal/fault"
	"hq/ql/analyze/algebra"
	"hq/ql/parse"
	"hq/vector/expr"
)

// Expand returns the text of a query as Hive stores it for a view (UnparseTranslator): each table has
// its database, each column has its table, and stars are spelt out. Aliases stay as they were written.
func Expand(ctx context.Context, env Env, text string) (string, error) {
	q, err := parse.ParseQuery(text)
	if err != nil {
		return "", err
	}
	a := newAnalyzer(ctx, env)
	a.spellings = map[fault.Pos]parse.Spelling{}
	if err := a.result(q); err != nil {
		return "", err
	}
	return parse.Respell(text, a.spellings)
}

// spell notes the full form of a name's first parts, if the statement is being expanded.
func (a *analyzer) spell(at parse.Node, parts int, text string) {
	if a.spellings != nil {
		a.spellings[at.Position()] = parse.Spelling{Parts: parts, Text: text}
	}
}

func qualified(table, name string) string {
	return parse.QuoteName(table) + "." + parse.QuoteName(name)
}

// spellColumn notes a column whose name starts at first and has the given number of parts.
func (b *binder) spellColumn(first parse.Expr, parts int, name string, column *expr.Expr) {
	if b.spellings == nil || column == nil {
		return
	}
	if _, isAlias := b.aliases[name]; isAlias && parts == 1 && b.aliasesFirst {
		return
	}
	for scope := b; scope != nil; scope = scope.site.outer {
		for _, f := range scope.input.fields {
			if f.ref == column && f.name == name && f.table != "" && !f.merged {
				b.spell(first, parts, qualified(f.table, name))
				return
			}
		}
	}
}

// spellStar notes the columns of a star, unless one has no table or no name of its own to be called by.
func (a *analyzer) spellStar(star *parse.Star, fields []field) {
	if a.spellings == nil || slices.ContainsFunc(fields, func(f field) bool { return f.table == "" }) {
		return
	}
	names := algebra.Map(fields, func(f field) string { return qualified(f.table, f.name) })
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names) {
		a.spell(star, 3, strings.Join(names, ", "))
	}
}
