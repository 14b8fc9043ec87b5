package main

import (
	"fmt"
	"path/filepath"
)

const (
	cities           = 20
	rowsPerPartition = 100

	partitionQueries = `
-- query all
SELECT city, count(*), sum(amount) FROM visits GROUP BY city;
-- query filter
SELECT page, count(*) FROM visits WHERE visitor < 50 GROUP BY page;
-- query one-day
SELECT count(*), sum(amount) FROM visits WHERE dt = '2023-01-02';`
)

// runPartitions queries a table of 10,000 partitions, each of one small file.
func runPartitions(o *options) error {
	days := max(2, int(500*min(o.scale, 1)))
	rows := fmt.Sprintf(`(SELECT i AS id, (hash(i) %% 5000)::INTEGER AS visitor, '/page/' || hash(i + 1) %% 30 AS page,
		(hash(i + 2) %% 100000 / 100)::DECIMAL(9,2) AS amount, (DATE '2023-01-01' + (i // %d)::INTEGER)::VARCHAR AS dt,
		'c' || i // %d %% %d AS city FROM range(%d) t(i))`, cities*rowsPerPartition, rowsPerPartition, cities, days*cities*rowsPerPartition)
	d := &dataset{name: fmt.Sprint("partitions-", days*cities)}
	d.generate = func(w *worker, directory string) error {
		return w.exec("SET threads = 1", // several would each write a file in some partitions
			copyStatement(rows, filepath.Join(directory, "visits"), fileFormats[baseFormat].copyOptions+", partition_by (dt, city)"))
	}
	if err := d.discover(o); err != nil {
		return err
	}
	queries, err := parseScript(partitionQueries)
	if err != nil {
		return err
	}
	return d.runInFormats(o, suite{name: "partitions", script: *queries})
}
