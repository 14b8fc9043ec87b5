package sqldriver

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"hq/ql"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *sql.DB {
	dir := t.TempDir()
	engine, err := ql.Open(map[string]string{"hive.metastore.warehouse.dir": dir, "hive.log.dir": dir, "hq.conf.dir": dir})
	check(t, err)
	db := sql.OpenDB(NewConnector(engine))
	t.Cleanup(func() { check(t, errors.Join(db.Close(), engine.Close())) })
	return db
}

func TestAParameterComesBackAsItWent(t *testing.T) {
	db := open(t)
	values := []any{
		nil, true, false, int64(0), int64(-1), int64(math.MinInt32), int64(math.MinInt32 - 1), int64(math.MaxInt32 + 1),
		int64(math.MinInt64), int64(math.MaxInt64), 0.1, -1e300, 5e-324, math.Inf(1), math.Inf(-1),
		"", "'; DROP TABLE t; --", `\'\\\n\u0041`, "${env:HOME} ${x}", "? ?", "/* -- \r\n\x00\xff中",
		[]byte{}, []byte{0, 0xff, '\''}, time.Date(1969, 12, 31, 23, 59, 59, 123456789, time.UTC),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		text := make([]byte, random.IntN(12))
		for i := range text {
			const alphabet = "'\"`\\;-/*${}?%_\n u0"
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		values = append(values, string(text))
	}
	for _, want := range values {
		var got any
		if err := db.QueryRow("SELECT /* ? */ ? WHERE '?' <> ''", want).Scan(&got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, %v; want %#v", got, err, want)
		}
	}
}

func TestWhereAParameterMayStand(t *testing.T) {
	db := open(t)
	_, err := db.Exec("CREATE TABLE t (n int) PARTITIONED BY (p string)")
	check(t, err)
	insert, err := db.Prepare("INSERT INTO t PARTITION (p = ?) VALUES (?), (?)")
	check(t, err)
	defer insert.Close()
	for i, p := range []string{"../a/b", "c"} {
		_, err = insert.Exec(p, 2*i, 2*i+1)
		check(t, err)
	}
	noon := time.Date(2024, 5, 1, 20, 0, 0, 0, time.FixedZone("", 8*3600))
	for _, c := range []struct {
		query string
		args  []any
		want  string // the first value, or a part of the error
	}{
		{"SELECT sum(n) FROM t WHERE p = ?", []any{"../a/b"}, "1"},
		{"SELECT n FROM t WHERE n IN (?, ?, ?) ORDER BY n LIMIT ? OFFSET ?", []any{0, 2, 3, 1, 2}, "3"},
		{"SELECT substr(?, ?)", []any{"hive", -2}, "ve"},
		{"SELECT string(? + INTERVAL ? DAYS)", []any{noon, 2}, "2024-05-03 12:00:00"},
		{"SELECT CAST(? AS decimal(38, 2))", []any{"123456789012345678901234.5"}, "123456789012345678901234.50"},
		{"SELECT string(?)", []any{math.NaN()}, "NaN"},
		{"SELECT ?, ?", []any{1}, "line 1:10 the parameter marker has no value"},
		{"SELECT ?", []any{1, 2}, "has 1 parameter markers, and was given 2 values"},
		{"SELECT 1 LIMIT ?", []any{"1"}, "must be a whole number"},
		{"SELECT * FROM ?", []any{"t"}, "ParseException"},
		{"CREATE VIEW v AS SELECT ?", []any{1}, "A parameter marker in a view"},
		{"SET a=?", []any{1}, "takes no parameters"},
		{"SELECT ?", []any{sql.Named("a", 1)}, "named parameter a is not supported"},
	} {
		var got string
		if err := db.QueryRow(c.query, c.args...).Scan(&got); got != c.want && (err == nil || len(c.want) < 5 || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %q, %v; want %q", c.query, got, err, c.want)
		}
	}
}

func TestTypes(t *testing.T) {
	rows, err := open(t).Query(`SELECT 1Y, float(1.5), 1.25, CAST('a' AS char(3)), DATE '1960-01-02',
		TIMESTAMPLOCALTZ '2020-01-01 08:00:00 Asia/Shanghai', map('k', array(1)), INTERVAL '1-2' YEAR TO MONTH`)
	check(t, err)
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	check(t, err)
	var names []string
	var targets, got []any
	for _, column := range columns {
		names, targets = append(names, column.DatabaseTypeName()), append(targets, reflect.New(column.ScanType()).Interface())
	}
	rows.Next()
	check(t, rows.Scan(targets...))
	for _, target := range targets {
		got = append(got, reflect.ValueOf(target).Elem().Elem().Interface())
	}
	want := []any{int64(1), 1.5, "1.25", "a  ", time.Date(1960, 1, 2, 0, 0, 0, 0, time.UTC), time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), `{"k":[1]}`, "1-2"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
	if got := strings.Join(names, ","); got != "TINYINT,FLOAT,DECIMAL,CHAR,DATE,TIMESTAMP WITH LOCAL TIME ZONE,MAP,INTERVAL_YEAR_MONTH" {
		t.Errorf("got %s", got)
	}
	if precision, scale, ok := columns[2].DecimalSize(); precision != 3 || scale != 2 || !ok {
		t.Errorf("got decimal(%d, %d), %v", precision, scale, ok)
	}
}

const numbers = "SELECT i FROM (SELECT posexplode(split(space(99999), ' ')) AS (i, s)) t"

const endless = numbers + " LATERAL VIEW explode(split(space(99999), ' ')) u AS b"

func TestRowsStreamInOrderOnManyConnections(t *testing.T) {
	db := open(t)
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			rows, err := db.Query(numbers)
			if err != nil {
				return err
			}
			defer rows.Close()
			var got, want int
			for ; rows.Next() && rows.Scan(&got) == nil && got == want; want++ {
			}
			if want != 100000 {
				t.Errorf("row %d is %d", want, got)
			}
			return rows.Err()
		})
	}
	check(t, group.Wait())
}

func TestAQueryThatIsLeftFreesItsSession(t *testing.T) {
	conn, err := open(t).Conn(t.Context())
	check(t, err)
	defer conn.Close()
	_, err = conn.ExecContext(t.Context(), "SET hivevar:kept=yes")
	check(t, err)
	for _, cancels := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		rows, err := conn.QueryContext(ctx, endless)
		check(t, err)
		if _, err := conn.ExecContext(ctx, "SELECT 1"); err == nil {
			t.Error("two statements ran in one session")
		}
		if cancels {
			for cancel(); rows.Next(); {
			}
			if !errors.Is(rows.Err(), context.Canceled) {
				t.Errorf("got %v", rows.Err())
			}
		}
		check(t, rows.Close())
		var kept string
		if err := conn.QueryRowContext(t.Context(), "SELECT '${kept}'").Scan(&kept); kept != "yes" {
			t.Errorf("got %q, %v", kept, err)
		}
	}
}

func TestFailures(t *testing.T) {
	db := open(t)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := db.ExecContext(ctx, endless); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	rows, err := db.Query("SELECT assert_true(i < 50000) FROM (" + numbers + ") n")
	check(t, err)
	defer rows.Close()
	for rows.Next() {
	}
	if _, ok := errors.AsType[*ql.Error](rows.Err()); !ok {
		t.Errorf("a failure after the first rows gave %v", rows.Err())
	}
	if _, err := db.Begin(); err == nil {
		t.Error("a transaction began")
	}
	if _, err := sql.Open("hq", "?hq.threads=many"); err == nil {
		t.Error("a wrong setting was taken")
	}
}
