package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

const (
	cities           = 20
	rowsPerPartition = 100
)

// runPartitions queries a table of 10,000 partitions, each of one small file.
func runPartitions(o *options) error {
	days := max(2, int(500*min(o.scale, 1)))
	visits := table{
		columns:  []column{{"id", "BIGINT"}, {"visitor", "INTEGER"}, {"page", "VARCHAR"}, {"amount", "DECIMAL(9,2)"}},
		dividers: []column{{"dt", "VARCHAR"}, {"city", "VARCHAR"}},
	}
	rows := fmt.Sprintf(`(SELECT i AS id, (hash(i) %% 5000)::INTEGER AS visitor, '/page/' || hash(i + 1) %% 30 AS page,
		(hash(i + 2) %% 100000 / 100)::DECIMAL(9,2) AS amount, (DATE '2023-01-01' + (i // %d)::INTEGER)::VARCHAR AS dt,
		'c' || i // %d %% %d AS city FROM range(%d) t(i))`, cities*rowsPerPartition, rowsPerPartition, cities, days*cities*rowsPerPartition)
	formats := []string{"text", "parquet"}
	directory, err := cached(o, fmt.Sprint("partitions-", days*cities), "DuckDB", func(w *worker, directory string) error {
		statements := []string{"SET threads = 1"} // several would each write a file in some partitions
		for _, format := range formats {
			statements = append(statements, copyStatement(rows, filepath.Join(directory, format), fileFormats[format].copyOptions+", partition_by (dt, city)"))
		}
		return w.exec(statements...)
	})
	if err != nil {
		return err
	}
	s := suite{title: fmt.Sprintf("%d partitions of %d rows", days*cities, rowsPerPartition)}
	for _, format := range formats {
		t, location := visits.named("visits_"+format), filepath.Join(directory, format)
		s.setup[hq] = append(s.setup[hq], t.inHQ(format, location), "MSCK REPAIR TABLE "+t.name)
		s.setup[duck] = append(s.setup[duck], t.inDuckDB(format, location))
		for _, query := range [][2]string{
			{"all", "SELECT city, count(*), sum(amount) FROM {t} GROUP BY city"},
			{"filter", "SELECT page, count(*) FROM {t} WHERE visitor < 50 GROUP BY page"},
			{"one-day", "SELECT count(*), sum(amount) FROM {t} WHERE dt = '2023-01-02'"},
		} {
			text := strings.Replace(query[1], "{t}", t.name, 1)
			s.cases = append(s.cases, benchCase{name: format + "-" + query[0], sql: [2]string{text, text}})
		}
	}
	return s.run(o)
}
