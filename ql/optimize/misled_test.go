package optimize_test

import (
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hq/formats/formattest"
	"hq/inputformat"
	"hq/ops"
	"hq/ql/exec"
	"hq/ql/plan"
	"hq/vector"
	"hq/vector/mem"
)

// lies makes up estimates, so that tiny tables get every plan that large ones can. It is a seed.
type lies uint64

func (l lies) Of(_ context.Context, _ inputformat.Env, spec *inputformat.Spec) inputformat.Estimate {
	r := rand.New(rand.NewPCG(uint64(l), uint64(crc32.ChecksumIEEE([]byte(fmt.Sprint(len(spec.Parts), len(spec.Columns)))))))
	e := inputformat.Estimate{Rows: math.Pow10(r.IntN(7)), Columnar: r.IntN(4) == 0}
	e.Bytes = e.Rows * math.Pow10(2+r.IntN(6))
	for range spec.Columns {
		e.Columns = append(e.Columns, inputformat.ColumnEstimate{
			Distinct: math.Floor(math.Pow(e.Rows, r.Float64()*r.Float64())), NullShare: float64(r.IntN(3)) / 2,
			HasRange: r.IntN(2) == 0, High: float64(r.IntN(9)),
		})
	}
	return e
}

// lines is a sink that spells its rows as a session prints them.
type lines struct{ all []string }

func (*lines) Order() ops.Order                                  { return ops.Ordered }
func (l *lines) NewLocal(context.Context) (ops.LocalSink, error) { return l, nil }
func (*lines) Flush() error                                      { return nil }

func (l *lines) Push(_ int, b *vector.Batch) error {
	for _, row := range formattest.Spell(b) {
		l.all = append(l.all, strings.ReplaceAll(row, "|", "\t")+"\n")
	}
	return nil
}

// wantMisled checks the sorted rows of a query that was planned on false estimates, and returns the plan.
func (w *warehouse) wantMisled(seed uint64, query string, want []string) *plan.Plan {
	w.t.Helper()
	misled := *w
	misled.env.Estimates = lies(seed)
	p, err := misled.tryPlan(query)
	var got lines
	if err == nil {
		_, err = exec.Run(w.t.Context(), exec.Env{Scan: w.env.Scan, Budget: mem.NewBudget(1 << 30)}, p, []ops.Sink{&got})
	}
	if err != nil {
		w.t.Fatalf("seed %d: %s\n%v", seed, query, err)
	}
	if slices.Sort(got.all); !slices.Equal(got.all, want) {
		w.t.Fatalf("seed %d: %s\n%s\n got %q\nwant %q", seed, query, shape(p), got.all, want)
	}
	return p
}

// A rewritable makes queries of the forms that depend on costs. Its structure comes from one source of
// chance and its details from another, so that it can repeat the one without the other.
type rewritable struct {
	structure, details *generator
}

func (r rewritable) from() (from string, scope []string) {
	g := r.structure
	for i := range 1 + g.IntN(3) {
		alias := fmt.Sprint("x", i)
		table := g.pick("t0", "t1", "t2", "t0", "t1", "t2", "t3", "ranked", "(SELECT a, coalesce(b, 1) b, c FROM t0)")
		if i == 0 {
			from = table + " " + alias
		} else {
			from += fmt.Sprintf(" %s JOIN %s %s ON %s = %s", g.pick("", "", "", "LEFT", "LEFT", "RIGHT", "FULL"), table, alias, g.column(scope), g.column([]string{alias}))
			if g.IntN(4) == 0 {
				from += " AND " + r.condition([]string{alias})
			}
		}
		scope = append(scope, alias)
	}
	from += " WHERE " + r.condition(scope)
	if g.IntN(5) == 0 {
		from += fmt.Sprintf(" AND %s EXISTS (SELECT 1 FROM t2 e WHERE e.a = %s AND %s)", g.pick("", "NOT"), g.column(scope), r.condition([]string{"e"}))
	}
	return from, scope
}

func (r rewritable) condition(scope []string) string {
	g := r.structure
	if g.IntN(3) > 0 {
		g = r.details
	}
	if g.IntN(4) == 0 {
		return "1 = 1"
	}
	return g.column(scope) + g.pick(" = 1", " = 2", " < 3", " > 0", " > 7", " <> 2", " IS NULL", " IS NOT NULL")
}

func (r rewritable) aggregate(scope []string) string {
	g := r.details
	value := func() string {
		return g.pick(g.column(scope), g.column(scope), g.column(scope)+" + 1", "coalesce("+g.column(scope)+", 5)", "0", "1")
	}
	switch g.IntN(8) {
	case 0:
		return "count(*)"
	case 1:
		return "count(DISTINCT " + value() + ")"
	case 2, 3:
		return fmt.Sprintf("%s(CASE WHEN %s THEN %s %s END)", g.pick("sum", "count", "min"), r.condition(scope), value(), g.pick("", "ELSE "+value()))
	}
	return g.pick("sum", "count", "min", "max") + "(" + value() + ")"
}

func (r rewritable) query() string {
	from, scope := r.from()
	key, other := r.structure.column(scope), r.structure.column(scope)
	form, calls := r.structure.IntN(5), rewritable{r.details, r.details}
	switch form {
	case 0:
		return fmt.Sprintf("SELECT %s a, %s b, %s c FROM %s", key, r.details.column(scope), r.details.column(scope), from)
	case 1:
		return fmt.Sprintf("SELECT %s a, %s b, %s c FROM %s", calls.aggregate(scope), calls.aggregate(scope), calls.aggregate(scope), from)
	case 2:
		return fmt.Sprintf("SELECT %[1]s a, %[2]s + 1 b, %[3]s c FROM %[4]s GROUP BY %[1]s, %[2]s + 1", key, other, calls.aggregate(scope), from)
	}
	return fmt.Sprintf("SELECT %[1]s a, %s b, %s c FROM %s GROUP BY %[1]s", key, calls.aggregate(scope), calls.aggregate(scope), from)
}

func rewritableStatement(seed uint64) string {
	details := &generator{Rand: rand.New(rand.NewPCG(seed, 2))}
	twin := func() string { return rewritable{&generator{Rand: rand.New(rand.NewPCG(seed, 3))}, details}.query() }
	const with = "WITH ranked AS (SELECT a, rank() OVER (ORDER BY t1.b NULLS LAST) b, c FROM t1) "
	switch details.IntN(4) {
	case 0:
		return with + twin()
	case 1:
		return with + fmt.Sprintf("SELECT l.a, l.b, r.c FROM (%s) l %s JOIN (%s) r ON l.a = r.a", twin(), details.pick("", "LEFT", "FULL"), twin())
	case 2:
		return with + fmt.Sprintf(", w AS (%s) SELECT l.a, l.b, r.c FROM w l JOIN w r ON l.a = r.b UNION ALL %s", twin(), twin())
	}
	return with + twin() + " UNION ALL " + twin() + " UNION ALL " + twin()
}

func TestRewritesByCostAgreeWithSQLite(t *testing.T) {
	w := newWarehouse(t)
	peer := newPeer(w)
	changed := map[string]int{"group_early": 0, "reuse_work": 0, "copy_growing": 0}
	for seed := range uint64(2 * *queries) {
		query := rewritableStatement(seed)
		want := peerRows(t, peer, query)
		w.set("hq.optimizer.skip", "")
		whole := shape(w.wantMisled(seed, query, want))
		for pass := range changed {
			if w.set("hq.optimizer.skip", pass); changed[pass] < 2 && shape(w.wantMisled(seed, query, want)) != whole {
				changed[pass]++
			}
		}
	}
	for pass, times := range changed {
		if times == 0 {
			t.Errorf("%s changed no plan", pass)
		}
	}
}
