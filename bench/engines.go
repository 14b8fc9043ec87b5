package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	"hq/formats"
	"hq/ql"
	"hq/vector"
	"hq/vector/mem"
	"hq/vector/types"
)

const memoryLimit = "hq.memory.limit"

type hqEngine struct {
	engine  *ql.Engine
	session *ql.Session
}

func openHQ(config engineConfig) (engine, error) {
	settings := map[string]string{
		"hive.metastore.warehouse.dir": filepath.Join(config.Scratch, "warehouse"),
		"hive.log.dir":                 config.Scratch,
		"hq.scratch.dir":               config.Scratch,
		"hq.threads":                   strconv.Itoa(config.Threads),
	}
	maps.Copy(settings, config.Settings)
	e, err := ql.Open(settings)
	if err != nil {
		return nil, err
	}
	session := e.NewSession()
	mem.LimitHeap(session.MemoryLimit()) // as the command does
	return &hqEngine{engine: e, session: session}, nil
}

func (e *hqEngine) version() string { return "" }

func (e *hqEngine) Close() error { return errors.Join(e.session.Close(), e.engine.Close()) }

func (e *hqEngine) run(ctx context.Context, r *request, result *answer) error {
	out := ql.Output{Batch: func(*vector.Batch) error { return nil }}
	switch {
	case r.PrintTo != "":
		file, err := os.Create(r.PrintTo)
		if err != nil {
			return err
		}
		defer file.Close()
		out.Text = func(lines []byte) error {
			_, err := file.Write(lines)
			return err
		}
	case result != nil:
		out.Columns = func(columns []formats.Column) error {
			for _, column := range columns {
				result.Columns = append(result.Columns, column.Name)
			}
			return nil
		}
		next := 0 // the row to keep, counted from the start of the batch
		out.Batch = func(b *vector.Batch) error {
			for ; next < b.N; next += max(1, r.Every) {
				row := make([]cell, len(b.Cols))
				for c, column := range b.Cols {
					row[c] = hqCell(column.Type, column.Value(next))
				}
				result.Rows = append(result.Rows, row)
			}
			next -= b.N
			return nil
		}
	}
	_, err := e.session.Execute(ctx, r.SQL, out)
	return err
}

func hqCell(t *types.Type, v types.Value) cell {
	switch {
	case v.Null:
		return cell{Kind: nullCell}
	case t.IsFloating():
		return floatCell(v.Float)
	case t.IsExact():
		return cell{Kind: exactCell, Text: string(types.AppendValue(nil, t, v)), Scale: t.Scale}
	case t.Kind == types.KindDate:
		return timeCell(time.Unix(v.Int*types.SecondsPerDay, 0))
	case t.Kind == types.KindTimestamp:
		return timeCell(time.Unix(v.Wide.Hi, int64(v.Wide.Lo)))
	}
	return cell{Kind: textCell, Text: string(types.AppendValue(nil, t, v))}
}

type duckEngine struct {
	*sql.DB
	release string
}

func (e duckEngine) version() string { return e.release }

func openDuckDB(config engineConfig) (engine, error) {
	db, err := sql.Open("duckdb", "")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	_, err = db.Exec(fmt.Sprintf(`SET threads = %d; SET temp_directory = %s; SET autoinstall_known_extensions = false;
		SET default_null_order = 'nulls_last_on_asc_first_on_desc'`, config.Threads, duckString(config.Scratch)))
	e := duckEngine{DB: db}
	err = errors.Join(err, db.QueryRow("SELECT ltrim(version(), 'v')").Scan(&e.release))
	return e, err
}

// run leaves a result that is not wanted in DuckDB's own memory, so no conversion to Go is timed.
func (e duckEngine) run(ctx context.Context, r *request, result *answer) error {
	if result == nil {
		_, err := e.ExecContext(ctx, r.SQL)
		return err
	}
	rows, err := e.QueryContext(ctx, r.SQL)
	if err != nil {
		return err
	}
	defer rows.Close()
	if result.Columns, err = rows.Columns(); err != nil {
		return err
	}
	for rows.Next() {
		row := make([]cell, len(result.Columns))
		targets := make([]any, len(row))
		for c := range row {
			targets[c] = &row[c]
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		result.Rows = append(result.Rows, row)
	}
	return rows.Err()
}

// Scan makes c a value from DuckDB.
func (c *cell) Scan(value any) error {
	switch v := value.(type) {
	case nil:
		*c = cell{Kind: nullCell}
	case int8, int16, int32, int64, uint8, uint16, uint32, uint64, *big.Int:
		*c = cell{Kind: exactCell, Text: fmt.Sprint(v)}
	case duckdb.Decimal:
		*c = cell{Kind: exactCell, Text: v.String(), Scale: int(v.Scale)}
	case float32:
		*c = floatCell(float64(v))
	case float64:
		*c = floatCell(v)
	case time.Time:
		*c = timeCell(v)
	case []byte:
		*c = cell{Kind: textCell, Text: string(v)}
	default:
		*c = cell{Kind: textCell, Text: fmt.Sprint(v)}
	}
	return nil
}

func duckString(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

func hiveString(s string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(s) + "'"
}
