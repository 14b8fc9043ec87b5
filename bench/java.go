package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"time"

	"hq/internal/conf"
	"hq/ql"
)

// javaCases are Hive's own classes, run as a user's are. Each query has %s for the function.
var javaCases = []struct{ name, class, builtIn, query string }{
	{"UDF of a BIGINT", "UDFOPBitNot", "~", "SELECT sum(%s(n)) FROM numbers"},
	{"GenericUDF of a BIGINT", "generic.GenericUDFAbs", "abs", "SELECT sum(%s(n)) FROM numbers"},
	{"GenericUDF of a STRING", "generic.GenericUDFUpper", "upper", "SELECT max(%s(s)) FROM numbers"},
	{"UDTF", "generic.GenericUDTFExplode", "explode", "SELECT sum(x) FROM numbers LATERAL VIEW %s(array(n)) t AS x"},
	{"UDAF, 1,000 groups", "generic.GenericUDAFSum", "sum", "SELECT max(x) FROM (SELECT %s(n) x FROM numbers GROUP BY n %% 1000) t"},
}

// runJava times Java functions, scan included, and checks each against the built-in function.
func runJava(o *options) error {
	classPath, _, _ := strings.Cut(os.Getenv("HQ_TEST_HIVE_JARS"), ",")
	if classPath == "" {
		return errors.New(`no jars of Hive: run eval "$(../.ci/hive-jars)" first`)
	}
	settings := map[string]string{conf.WarehouseDir.Name(): o.scratch + "/java", conf.LogDir.Name(): o.scratch, conf.JavaClassPath.Name(): classPath}
	maps.Copy(settings, o.settings)
	engine, err := ql.Open(settings)
	if err != nil {
		return err
	}
	defer engine.Close()
	session := engine.NewSession()
	defer session.Close()
	const files, perValue = 10, 1000
	values := max(1, int(1000*min(o.scale, 1)))
	_, err = printedBy(session, "CREATE TABLE numbers (n bigint, s string) STORED AS PARQUET")
	for file := 0; file < files && err == nil; file++ {
		_, err = printedBy(session, fmt.Sprintf(`INSERT INTO numbers SELECT a * %d + b, concat('user', a * b) FROM
			(SELECT posexplode(split(space(%d), ' ')) AS (a, x)) t LATERAL VIEW posexplode(split(space(%d), ' ')) u AS b, y`, perValue, values-1, perValue-1))
	}
	if err == nil {
		err = timeJVMStart(o, engine)
	}
	for _, c := range javaCases {
		if err != nil {
			break
		}
		if _, err = printedBy(session, "CREATE TEMPORARY FUNCTION f AS 'org.apache.hadoop.hive.ql.udf."+c.class+"'"); err == nil {
			err = timeJava(o, session, c.name, fmt.Sprintf(c.query, "f"), fmt.Sprintf(c.query, c.builtIn), files*values*perValue)
		}
	}
	return err
}

func timeJVMStart(o *options, engine *ql.Engine) error {
	if o.checkOnly {
		return nil
	}
	took, err := fastest(min(o.runs, 2), func() error {
		session := engine.NewSession()
		_, err := printedBy(session, "CREATE TEMPORARY FUNCTION f AS 'org.apache.hadoop.hive.ql.udf.UDFOPBitNot'")
		if err == nil {
			_, err = printedBy(session, "SELECT f(1)")
		}
		return errors.Join(err, session.Close())
	})
	fmt.Fprintf(o.out, "%-24s %v\n", "a session's first call", took.Round(time.Millisecond))
	return err
}

func timeJava(o *options, session *ql.Session, name, query, builtIn string, rows int) error {
	want, err := printedBy(session, builtIn)
	if err != nil {
		return err
	}
	runs := o.runs
	if o.checkOnly {
		runs = 0
	}
	took, err := fastest(runs, func() error {
		got, err := printedBy(session, query)
		if err == nil && got != want {
			err = fmt.Errorf("%s gave %q, and the built-in function %q", name, got, want)
		}
		return err
	})
	switch {
	case err != nil:
	case o.checkOnly:
		fmt.Fprintf(o.out, "%-24s agrees\n", name)
	default:
		fmt.Fprintf(o.out, "%-24s %.1f million rows a second\n", name, float64(rows)/took.Seconds()/1e6)
	}
	return err
}
