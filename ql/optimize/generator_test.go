package optimize_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A text is a piece of a query in HiveQL and in SQLite's dialect.
type text struct{ hive, sqlite string }

// both formats the same for each dialect. An argument may be a text.
func both(format string, args ...any) text { return either(format, format, args...) }

func either(hive, sqlite string, args ...any) text {
	hiveArgs, sqliteArgs := slices.Clone(args), slices.Clone(args)
	for i, arg := range args {
		if t, ok := arg.(text); ok {
			hiveArgs[i], sqliteArgs[i] = t.hive, t.sqlite
		}
	}
	return text{fmt.Sprintf(hive, hiveArgs...), fmt.Sprintf(sqlite, sqliteArgs...)}
}

// A generator makes queries over the tables t0 to t3. Those, and every query, have the integer
// columns a, b and c. A scope is the aliases that an expression may use, the nearest last.
type generator struct {
	*rand.Rand
	aliases int
	tables  []string
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) alias() string {
	g.aliases++
	return fmt.Sprint("x", g.aliases)
}

func (g *generator) column(scope []string) string {
	return g.pick(scope...) + "." + g.pick("a", "b", "c")
}

func (g *generator) statement() text {
	g.tables = []string{"t0", "t1", "t2", "t3"}
	if g.IntN(3) > 0 {
		return g.query(2, nil)
	}
	shared := g.query(1, nil)
	g.tables = append(g.tables, "w", "w", "w", "w")
	return both("WITH w AS (%s) %s", shared, g.query(2, nil))
}

func (g *generator) query(depth int, outer []string) text {
	from, own := g.from(depth, outer)
	scope := slices.Concat(outer, own)
	if g.IntN(4) > 0 {
		from = both("%s WHERE %s", from, g.condition(depth, scope))
	}
	if len(outer) > 0 && g.IntN(2) == 0 {
		from = both("%s %s %s = %s", from, g.whereOrAnd(from), g.column(own), g.column(outer))
	}
	value := func() text { return g.value(depth, scope) }
	switch g.IntN(12) {
	case 0, 1:
		return both("SELECT %[1]s a, %s b, %s c FROM %s GROUP BY %[1]s", g.column(own), g.aggregate(own), g.aggregate(own), from)
	case 2:
		return both("SELECT %s a, %s b, count(*) c FROM %s", g.aggregate(own), g.aggregate(own), from)
	case 3:
		return both("SELECT DISTINCT %s a, %s b, %s c FROM %s", value(), value(), value(), from)
	case 4:
		return both("SELECT %[1]s a, %s b, %s OVER (PARTITION BY %[1]s ORDER BY %[4]s NULLS LAST) c FROM %s",
			g.column(own), value(), g.pick("rank()", "count(*)"), g.column(own), from)
	case 5:
		return both("SELECT * FROM (SELECT %s a, %s b, %s c FROM %s ORDER BY 1 NULLS FIRST, 2 DESC NULLS FIRST, 3 NULLS LAST LIMIT %d OFFSET %d) %s",
			g.column(own), g.column(own), g.column(own), from, 1+g.IntN(3), g.IntN(2), g.alias())
	case 6:
		return both("SELECT %s a, %s b, %s c FROM %s %s SELECT * FROM (%s) %s", value(), value(), value(), from,
			g.pick("UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT"), g.query(depth-1, outer), g.alias())
	}
	return both("SELECT %s a, %s b, %s c FROM %s", value(), value(), value(), from)
}

// whereOrAnd continues a FROM clause that may end in WHERE.
func (g *generator) whereOrAnd(from text) string {
	depth := 0
	for i, c := range from.hive {
		depth += strings.Count(string(c), "(") - strings.Count(string(c), ")")
		if depth == 0 && strings.HasPrefix(from.hive[i:], " WHERE ") {
			return "AND"
		}
	}
	return "WHERE"
}

func (g *generator) aggregate(own []string) string {
	return fmt.Sprintf(g.pick("count(%s)", "sum(%s)", "min(%s)", "max(%s)", "count(DISTINCT %s)"), g.column(own))
}

func (g *generator) from(depth int, outer []string) (from text, own []string) {
	for i := range 1 + g.IntN(2) + g.IntN(max(depth, 0)+1) {
		alias := g.alias()
		table := both("%s %s", g.pick(g.tables...), alias)
		if depth > 0 && g.IntN(4) == 0 {
			table = both("(%s) %s", g.query(depth-1, outer), alias)
		}
		if i == 0 {
			from, own = table, []string{alias}
			continue
		}
		on := both("%s = %s", g.column(own), g.column([]string{alias}))
		if own = append(own, alias); g.IntN(3) == 0 {
			on = both("%s %s %s", on, g.pick("AND", "AND", "OR"), g.condition(0, slices.Concat(outer, own)))
		}
		from = both("%s %s JOIN %s ON %s", from, g.pick("", "", "", "LEFT", "LEFT", "RIGHT", "FULL"), table, on)
	}
	return from, own
}

func (g *generator) value(depth int, scope []string) text {
	switch choice := g.IntN(16); {
	case choice == 0:
		return both("%d", g.IntN(4))
	case choice == 1:
		return both("(%s + %s)", g.column(scope), g.column(scope))
	case choice == 2:
		return both("coalesce(%s, %d)", g.column(scope), g.IntN(4))
	case choice == 3:
		return both("CAST(%s AS int)", g.condition(depth, scope))
	case choice == 4 && depth > 0:
		alias := g.alias()
		return both("(SELECT %s + 1 FROM (%s) %s)", g.aggregate([]string{alias}), g.query(depth-1, scope), alias)
	case choice == 5 && depth > 0:
		return both("(SELECT b FROM (%s) %s ORDER BY b NULLS LAST LIMIT 1)", g.query(depth-1, scope), g.alias())
	}
	return both("%s", g.column(scope))
}

func (g *generator) condition(depth int, scope []string) text {
	op := g.pick("=", "=", "<>", "<", "<=", ">", ">=")
	rows := func() text { return both("SELECT a FROM (%s) %s", g.query(depth-1, g.maybe(scope)), g.alias()) }
	switch choice := g.IntN(16); {
	case choice < 4:
		return both("(%s %s %s)", g.condition(depth-g.IntN(2), scope), g.pick("AND", "OR"), g.condition(depth-1, scope))
	case choice == 4:
		return both("(%s IS %s NULL)", g.column(scope), g.pick("", "NOT"))
	case choice == 5:
		return both("(%s %s IN (1, %s))", g.column(scope), g.pick("", "NOT"), g.pick("2", "3", "NULL"))
	case choice == 6:
		return either("(%s <=> %s)", "(%s IS %s)", g.column(scope), g.column(scope))
	case choice == 7 && depth > 0:
		return both("(%s EXISTS (%s))", g.pick("", "NOT"), g.query(depth-1, scope))
	case (choice == 8 || choice == 9) && depth > 0:
		return both("(%s %s IN (%s))", g.column(scope), g.pick("", "NOT"), rows())
	case choice == 10 && depth > 0:
		return either("(%s %s ANY (%s))", "(SELECT iif(max(p), 1, iif(count(*) > count(p), NULL, 0)) FROM (SELECT %s %s a AS p FROM (%s)))",
			g.column(scope), op, rows())
	case choice == 11 && depth > 0:
		return either("(%s %s ALL (%s))", "(SELECT iif(max(NOT p), 0, iif(count(*) > count(p), NULL, 1)) FROM (SELECT %s %s a AS p FROM (%s)))",
			g.column(scope), op, rows())
	case choice == 12:
		return both("(%s %s %d)", g.column(scope), op, g.IntN(4))
	}
	return both("(%s %s %s)", g.column(scope), op, g.value(depth, scope))
}

func (g *generator) maybe(scope []string) []string {
	if g.IntN(2) == 0 {
		return nil
	}
	return scope
}
