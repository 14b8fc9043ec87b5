package optimize_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/vfs"
	"hq/ops/udf"
	"hq/ql"
	"hq/ql/analyze"
	"hq/ql/analyze/algebra"
	"hq/ql/optimize"
	"hq/ql/parse"
	"hq/ql/plan"
	"hq/ql/write"
	"hq/vector/expr"
)

// A warehouse runs statements through a session, and plans them beside it.
type warehouse struct {
	t       testing.TB
	session *ql.Session
	env     optimize.Env
}

func newWarehouse(t testing.TB) *warehouse {
	return openWarehouse(t, filepath.Join(t.TempDir(), "warehouse"))
}

func openWarehouse(t testing.TB, dir string) *warehouse {
	engine, err := ql.Open(map[string]string{"hive.metastore.warehouse.dir": dir, "hive.log.dir": t.TempDir()})
	must(t, err)
	call := &udf.Env{Zone: time.UTC, Database: "default", Settings: conf.New()}
	must(t, call.Settings.Set("hive.metastore.warehouse.dir", dir))
	files := vfs.NewRouter(nil)
	opened, err := write.OpenWarehouse(files, call.Settings)
	must(t, err)
	scan := inputformat.Env{FS: files, Formats: inputformat.NewRegistry(), Call: call, Threads: 1, Warn: func(string) {}}
	w := &warehouse{t: t, session: engine.NewSession(), env: optimize.Env{Call: call, Catalog: opened.Catalog, Scan: scan, Estimates: &inputformat.Estimates{}}}
	t.Cleanup(func() {
		must(t, w.session.Close())
		must(t, engine.Close())
		must(t, opened.Close())
	})
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *warehouse) set(name, value string) {
	must(w.t, w.session.Set(name, value))
	must(w.t, w.env.Call.Settings.Set(name, value))
}

// try runs a script, and returns what it printed.
func (w *warehouse) try(script string) (string, error) {
	var printed strings.Builder
	out := ql.Output{Text: func(lines []byte) error {
		printed.Write(lines)
		return nil
	}}
	for statement := range parse.Split(script) {
		if _, err := w.session.Execute(w.t.Context(), statement.Text, out); err != nil {
			return "", err
		}
	}
	return printed.String(), nil
}

func (w *warehouse) run(script string) string {
	w.t.Helper()
	printed, err := w.try(script)
	if err != nil {
		w.t.Fatalf("%s\n%v", script, err)
	}
	return printed
}

func (w *warehouse) analyze(text string) (*plan.Plan, error) {
	statement, err := parse.Parse(text, parse.Options{})
	if err != nil {
		return nil, err
	}
	return analyze.Query(w.t.Context(), analyze.Env{Call: w.env.Call, Catalog: w.env.Catalog}, statement)
}

// tryPlan plans a statement, and checks the plan after each pass.
func (w *warehouse) tryPlan(text string) (*plan.Plan, error) {
	p, err := w.analyze(text)
	if err != nil {
		return nil, err
	}
	return p, optimize.PlanChecked(w.t.Context(), w.env, p)
}

// shape spells a plan without its projections. A table shows its columns, [partitions], {filters}, and ! for Extremes;
// a join shows its build side last; a shared node is spelt once, and then as "same".
func shape(p *plan.Plan) string {
	seen := map[*plan.Node]bool{}
	var spell func(*plan.Node) string
	spell = func(n *plan.Node) string {
		if _, projects := n.Op.(*plan.Project); seen[n] && !projects {
			return "same"
		}
		seen[n] = true
		parts := algebra.Map(n.In, spell)
		name := strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%T", n.Op), "*plan."))
		switch op := n.Op.(type) {
		case *plan.Project:
			return parts[0]
		case *plan.Scan:
			return spellScan(n, op)
		case *plan.Filter:
			parts = append(parts, op.Cond.String())
		case *plan.Sort:
			name += fmt.Sprint(op.Top)
		case *plan.Window:
			if op.Top > 0 {
				name += fmt.Sprint(op.Top, map[bool]string{true: "dense"}[op.Dense])
			}
		case *plan.Join:
			name = []string{"inner", "left", "right", "full", "semi", "anti", "mark", "single"}[op.Kind] + fmt.Sprint(len(op.Keys))
			if op.BuildLeft {
				name, parts[0], parts[1] = name+"-swapped", parts[1], parts[0]
			}
			if op.Cond != nil {
				name += "+"
			}
		}
		return name + "(" + strings.Join(parts, ", ") + ")"
	}
	return strings.Join(algebra.Map(p.Roots, spell), "; ")
}

func spellScan(n *plan.Node, op *plan.Scan) string {
	text := op.Table + "<" + expr.List(n.Out) + ">"
	if op.Partitioned {
		text += fmt.Sprint(algebra.Map(op.Spec.Parts, func(part inputformat.Part) string { return part.Name }))
	}
	if op.Spec.Extremes {
		text += "!"
	}
	if op.Spec.Filters != nil {
		text += "{" + expr.List(op.Spec.Filters) + "}"
	}
	return text
}
