package ql_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"hq/formats"
	"hq/ql"
	"hq/ql/parse"
	"hq/vector"
)

// newSession returns a session in an empty warehouse, and what removes both.
func newSession() (session *ql.Session, remove func()) {
	dir, err := os.MkdirTemp("", "hq-example-")
	if err != nil {
		log.Fatal(err)
	}
	// With a directory of configuration of its own, the engine does not look for a cluster's.
	engine, err := ql.Open(map[string]string{"hive.metastore.warehouse.dir": dir, "hive.log.dir": dir, "hq.conf.dir": dir})
	if err != nil {
		log.Fatal(err)
	}
	session = engine.NewSession()
	return session, func() {
		if err := errors.Join(session.Close(), engine.Close(), os.RemoveAll(dir)); err != nil {
			log.Fatal(err)
		}
	}
}

// A script is run a statement at a time. Text takes rows as Hive's command line prints them.
func ExampleSession_Execute_script() {
	session, remove := newSession()
	defer remove()
	const script = `
		CREATE TABLE visits (visitor string, seconds int) PARTITIONED BY (city string) STORED AS PARQUET;
		INSERT INTO visits VALUES ('ana', 30, 'lisbon'), ('bo', 12, 'beijing'), ('caio', 5, 'lisbon');
		SELECT city, sum(seconds) FROM visits GROUP BY city ORDER BY city;`
	out := ql.Output{Text: func(lines []byte) error {
		_, err := os.Stdout.Write(lines)
		return err
	}}
	for statement := range parse.Split(script) {
		if _, err := session.Execute(context.Background(), statement.Text, out); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// beijing	12
	// lisbon	35
}

// Batch lends the engine's own columns. Flatten copies only one that is a constant or a dictionary.
func ExampleOutput_batches() {
	session, remove := newSession()
	defer remove()
	var scratch *vector.Vector
	var total int64
	summary, err := session.Execute(context.Background(), "SELECT explode(array(1, 2, NULL, 4)) AS n", ql.Output{
		Columns: func(columns []formats.Column) error {
			fmt.Println(columns[0].Name, columns[0].Type)
			scratch = vector.New(columns[0].Type)
			return nil
		},
		Batch: func(b *vector.Batch) error {
			column := b.Cols[0].Flatten(scratch)
			for row, n := range column.Ints[:b.N] {
				if !column.Nulls.Has(row) {
					total += n
				}
			}
			return nil
		},
	})
	fmt.Println(summary.Rows, total, err)
	// Output:
	// n int
	// 4 7 <nil>
}

// A parameter is a value, whatever it holds.
func ExampleSession_Execute_parameters() {
	session, remove := newSession()
	defer remove()
	out := ql.Output{Batch: func(b *vector.Batch) error {
		fmt.Println(b.Cols[0].Value(0).Str, b.Cols[1].Value(0).Int)
		return nil
	}}
	if _, err := session.Execute(context.Background(), "SELECT upper(?), ? + 1", out, "it's ${env:home}; --", 41); err != nil {
		log.Fatal(err)
	}
	// Output: IT'S ${ENV:HOME}; -- 42
}

func ExampleError() {
	session, remove := newSession()
	defer remove()
	_, err := session.Execute(context.Background(), "SELECT 1,\n  nosuch", ql.Output{})
	if failure, ok := errors.AsType[*ql.Error](err); ok {
		fmt.Println("line", failure.Line, "column", failure.Column)
	}
	// Output: line 2 column 2
}
