package eval

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"hq/internal/conf"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

var env = &udf.Env{Now: time.Unix(1600000000, 0), Zone: time.UTC, Settings: conf.New()}

// A generator draws expressions, and batches for them, from small pools of awkward values.
type generator struct {
	*rand.Rand
	columns []*expr.Expr
	pools   []*vector.Vector
	ids     []uint64
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
	g.add(types.Boolean, "true", "false")
	g.add(types.TinyInt, "0", "1", "-128", "127")
	g.add(types.Int, "0", "1", "2", "-3", "2147483647")
	g.add(types.BigInt, "0", "2", "9007199254740993", "-9223372036854775808")
	g.add(types.Float, "0", "1.5", "0.1")
	g.add(types.Double, "0", "-0", "1.5", "2", "NaN", "-Infinity")
	g.add(types.Decimal(9, 2), "0", "1.5", "2", "-9999999.99")
	g.add(types.Decimal(18, 0), "1", "-3", "999999999999999999")
	g.add(types.Decimal(30, 4), "0", "2", "1.5", "-0.0001")
	g.add(types.Decimal(38, 0), "2", "-99999999999999999999999999999999999999")
	g.add(types.String, "", "2", "1.5", "abc", "9007199254740992", "2020-02-29")
	g.add(types.Varchar(3), "2", "ab ", "abc")
	g.add(types.Date, "2020-02-29", "1969-12-31")
	g.add(types.Timestamp, "2020-02-29 00:00:00", "1969-12-31 23:59:59.5")
	g.addValues(types.Array(types.Int), types.Value{}, types.Value{Elems: []types.Value{{Int: 2}, types.Null, {Int: 1}}})
	g.addValues(types.Map(types.String, types.Double), types.Value{}, types.Value{Elems: []types.Value{{Str: "abc"}, {Float: math.Pi}, {Str: "2"}, types.Null}})
	return g
}

func (g *generator) add(t *types.Type, texts ...string) {
	values := make([]types.Value, len(texts))
	for i, text := range texts {
		values[i], _ = types.ParseValue(t, text)
	}
	g.addValues(t, values...)
}

func (g *generator) addValues(t *types.Type, values ...types.Value) {
	g.columns = append(g.columns, expr.Column(expr.ColumnID(len(g.columns)+1), t.String(), t))
	g.pools, g.ids = append(g.pools, vector.Of(t, append(values, types.Null)...)), append(g.ids, vector.NewBaseID())
}

// batch returns n rows whose columns have any encodings.
func (g *generator) batch(n int) *vector.Batch {
	b := &vector.Batch{N: n}
	for c, pool := range g.pools {
		v, drawn := vector.New(pool.Type), 1+g.IntN(pool.N)
		v.SetDictionary(pool, g.ids[c]*uint64(g.IntN(2)), n)
		for i := range v.Codes {
			v.Codes[i] = uint32(g.IntN(drawn))
		}
		switch g.IntN(5) {
		case 0:
			v.SetConstant(vector.Of(pool.Type, pool.Value(drawn-1)), vector.NewBaseID(), n)
		case 1, 2:
			v = v.Flatten(vector.New(pool.Type))
		}
		b.Cols = append(b.Cols, v)
	}
	return b
}

var arities = map[string]int{
	"+": 2, "-": 2, "*": 2, "/": 2, "%": 2, "pmod": 2, "negative": 1, "=": 2, "<>": 2, "<": 2, "<=": 2, ">": 2, ">=": 2, "<=>": 2,
	"between": 3, "in": 4, "and": 3, "or": 2, "not": 1, "isnull": 1, "isnotnull": 1, "isnottrue": 1, "if": 3, "when": 5, "coalesce": 3,
	"nullif": 2, "greatest": 2, "least": 3, "index": 2, "abs": 1, "round": 1, "year": 1, "hash": 2, "cast": 1,
}

var names = slices.Sorted(maps.Keys(arities))

func (g *generator) constant(column int) *expr.Expr {
	return expr.Constant(g.pools[column].Type, g.pools[column].Value(g.IntN(g.pools[column].N)))
}

// expression returns an expression that uses one column more than the others.
func (g *generator) expression(depth, favourite int) *expr.Expr {
	column := []int{favourite, g.IntN(len(g.columns))}[g.IntN(2)]
	switch {
	case depth > 0 && g.IntN(5) > 0:
		return g.call(names, depth, favourite)
	case g.IntN(3) == 0:
		return g.constant(column)
	}
	return g.columns[column]
}

func (g *generator) condition(depth, favourite int) *expr.Expr {
	return g.call([]string{"=", "<>", "<", "<=", ">", ">=", "between", "in", "and", "or", "not", "isnull", "isnotnull"}, depth, favourite)
}

func (g *generator) call(choices []string, depth, favourite int) *expr.Expr {
	for {
		name := choices[g.IntN(len(choices))]
		args := make([]*expr.Expr, arities[name])
		for i := range args {
			isCondition := name == "and" || name == "or" || name == "not" || (name == "if" || name == "when") && i%2 == 0 && i+1 < len(args)
			switch {
			case isCondition && depth > 1:
				args[i] = g.condition(depth-1, favourite)
			case name == "in" && i > 0 && g.IntN(8) > 0:
				args[i] = g.constant(favourite)
			default:
				args[i] = g.expression(depth-1, favourite)
			}
		}
		e, err := builtin.Resolve(env, name, args)
		if name == "cast" {
			e, err = builtin.Cast(env, args[0], g.pools[g.IntN(len(g.pools))].Type)
		}
		if err == nil {
			return e
		}
	}
}
