package generate

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hq/internal/fault"
	"hq/ops/udf/builtin"
	"hq/ql"
)

const testSeed = 7

// open returns a function that runs a statement on the generator's tables and returns its sorted rows.
func open(t *testing.T, settings ...string) func(statement string) ([]string, error) {
	t.Helper()
	dir := t.TempDir()
	engine, err := ql.Open(map[string]string{"hive.metastore.warehouse.dir": filepath.Join(dir, "warehouse")})
	if err != nil {
		t.Fatal(err)
	}
	session := engine.NewSession()
	t.Cleanup(func() {
		for _, closeIt := range []func() error{session.Close, engine.Close} {
			if err := closeIt(); err != nil {
				t.Error(err)
			}
		}
	})
	run := func(statement string) ([]string, error) {
		var text strings.Builder
		_, err := session.Execute(context.Background(), statement, ql.Output{Text: func(lines []byte) error {
			text.Write(lines)
			return nil
		}})
		return slices.Sorted(strings.Lines(text.String())), err
	}
	declarations, err := WriteTables(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, statement := range append(declarations, settings...) {
		if _, err := run(statement); err != nil {
			t.Fatal(err)
		}
	}
	return run
}

// Each row makes a condition true, false or NULL, so the three filters share out the rows.
func TestFiltersPartitionRows(t *testing.T) {
	t.Parallel()
	run := open(t)
	rows := func(query string) []string {
		result, err := run(query)
		if err != nil {
			t.Errorf("%s: %v", query, err)
		}
		return result
	}
	for i := range 200 {
		choices := newSource(queries, testSeed, "partition", i)
		all := choices.expand("SELECT a.id, a.k, b.id, b.s FROM <relation> a <join> <relation> b ON <on>", 1)
		condition := choices.expand("(<residual>)", 2)
		if i%2 == 0 {
			all = choices.expand("SELECT a.id, a.k, a.s FROM <relation> a", 2)
			condition = choices.expand("(<filter>)", 2)
		}
		parts := slices.Concat(rows(all+" WHERE "+condition), rows(all+" WHERE NOT "+condition),
			rows(all+" WHERE "+condition+" IS NULL"))
		slices.Sort(parts)
		if whole := rows(all); !slices.Equal(parts, whole) {
			t.Errorf("%s, split by %s:\nwhole: %q\nparts: %q", all, condition, whole, parts)
		}
	}
}

func TestOptimizerKeepsAnswers(t *testing.T) {
	t.Parallel()
	optimized, plain := open(t), open(t, "SET hq.optimizer=false", "SET hq.batch.rows=3")
	for i := range 500 {
		query := Query(testSeed, i)
		got, err := optimized(query)
		want, plainErr := plain(query)
		if err != nil || plainErr != nil || !slices.Equal(got, want) {
			t.Errorf("%s\noptimized: %q, %v\n    plain: %q, %v", query, got, err, want, plainErr)
		}
	}
}

// A function may refuse its arguments, but not by a bug, and its result must not depend on how its
// rows are cut into batches or on whether they passed a filter.
func TestExpressionsIgnoreBatches(t *testing.T) {
	t.Parallel()
	whole, cut := open(t), open(t, "SET hq.batch.rows=5")
	list, refused := Expressions(testSeed, 10), 0
	for _, e := range list {
		query := fmt.Sprintf("SELECT %s FROM %s", e.SQL, EdgeTable)
		want, err := whole(query)
		if err != nil {
			if refused++; fault.KindOf(err) == fault.Internal {
				t.Errorf("%s: %v", e.SQL, err)
			}
			continue
		}
		if !e.Aggregate {
			query = query + " WHERE id % 3 = 0 UNION ALL " + query + " WHERE id % 3 <> 0"
		}
		if got, err := cut(query); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s:\nwhole: %q\n  cut: %q, %v", e.SQL, want, got, err)
		}
	}
	if refused > len(list)/4 {
		t.Errorf("%d of %d expressions were refused, so little was checked", refused, len(list))
	}
}

func TestEveryFunctionIsCalled(t *testing.T) {
	called := map[string]bool{}
	for _, e := range Expressions(testSeed, 1) {
		called[e.Topic] = true
	}
	for _, f := range builtin.All() {
		if answerable(f) && !called[f.Name] && !strings.HasPrefix(f.Usage, f.Name+"()") {
			t.Errorf("%s has no example that calls it, so the generator leaves it out", f.Name)
		}
	}
}
