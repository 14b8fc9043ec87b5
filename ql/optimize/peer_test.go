package optimize_test

import (
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hq/ql/optimize"
)

var queries = flag.Int("queries", 80, "how many generated queries to compare with SQLite")

// SQLite runs a correlated subquery for each row, and so shares no method with the analyzer.
func TestGeneratedQueriesAgreeWithSQLite(t *testing.T) {
	w := newWarehouse(t)
	peer := newPeer(w)
	optional := optimize.OptionalPasses()
	for seed := range *queries {
		g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
		query := g.statement()
		want := peerRows(t, peer, query.sqlite)
		for _, setting := range [][2]string{{"on", ""}, {"off", ""}, {"on", g.pick(optional...)}} {
			w.set("hq.optimizer", setting[0])
			w.set("hq.optimizer.skip", setting[1])
			if _, err := w.tryPlan(query.hive); err != nil {
				t.Fatalf("seed %d, %v: %s\n%v", seed, setting, query.hive, err)
			}
			if got := slices.Sorted(strings.Lines(w.run(query.hive))); !slices.Equal(got, want) {
				t.Fatalf("seed %d, %v: %s\n got %q\nwant %q", seed, setting, query.hive, got, want)
			}
		}
		w.set("hq.optimizer.skip", "")
		w.wantMisled(uint64(seed), query.hive, want)
	}
}

// newPeer gives hq and SQLite the same tables. t1 is partitioned in hq, and t2 is Parquet.
func newPeer(w *warehouse) *sql.DB {
	peer, err := sql.Open("sqlite", ":memory:")
	must(w.t, err)
	w.t.Cleanup(func() { must(w.t, peer.Close()) })
	peer.SetMaxOpenConns(1)
	g := &generator{Rand: rand.New(rand.NewPCG(0, 0))}
	for table, size := range []int{6, 9, 4, 1} {
		rows := make([]string, size)
		for i := range rows {
			value := func() string { return g.pick("0", "1", "1", "2", "2", "3", "NULL") }
			rows[i] = fmt.Sprintf("(%s, %s, %s)", value(), value(), value())
		}
		create := fmt.Sprintf("CREATE TABLE t%d (a int, b int, c int);", table)
		insert := fmt.Sprintf("INSERT INTO t%d VALUES %s", table, strings.Join(rows, ", "))
		_, err := peer.Exec(create + insert)
		must(w.t, err)
		switch table {
		case 1:
			create = "CREATE TABLE t1 (a int, b int) PARTITIONED BY (c int);"
		case 2:
			create = "CREATE TABLE t2 (a int, b int, c int) STORED AS PARQUET;"
		}
		w.run(create + insert)
	}
	return peer
}

func peerRows(t *testing.T, peer *sql.DB, query string) []string {
	rows, err := peer.Query(query)
	if err != nil {
		t.Fatalf("SQLite: %s\n%v", query, err)
	}
	defer rows.Close()
	var lines []string
	for rows.Next() {
		var a, b, c any
		must(t, rows.Scan(&a, &b, &c))
		lines = append(lines, strings.ReplaceAll(fmt.Sprintf("%v\t%v\t%v\n", a, b, c), "<nil>", "NULL"))
	}
	must(t, rows.Err())
	slices.Sort(lines)
	return lines
}
