package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"hq/internal/conf"
	"hq/ql"
)

const (
	hoursInDay  = 24
	wantedDay   = 1
	hiveRepeats = 20
)

// A calendar is a table of hourly partitions in a Metastore. All days but one share a directory that
// hq refuses to read, so a query succeeds only if it lists no other day.
type calendar struct {
	session    *ql.Session
	name, root string
	partitions int
}

func dayName(day int) string {
	return time.Date(2012, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func (c *calendar) query(day int) string {
	return fmt.Sprintf("SELECT count(*), sum(n) FROM %s WHERE dt = '%s'", c.name, dayName(day))
}

func (c *calendar) text(statement string) (string, error) {
	var printed []byte
	_, err := c.session.Execute(context.Background(), statement, ql.Output{Text: func(lines []byte) error {
		printed = append(printed, lines...)
		return nil
	}})
	return string(printed), err
}

// runMetastore compiles a query for one day of 100,000 partitions, in hq and in Hive.
func runMetastore(o *options) error {
	dirs := filepath.SplitList(os.Getenv("HQ_TEST_METASTORES"))
	if len(dirs) == 0 {
		return errors.New(`no Metastore: run eval "$(../.ci/cluster up metastore)" first`)
	}
	settings := map[string]string{conf.SiteDir.Name(): dirs[0], conf.LogDir.Name(): o.scratch}
	maps.Copy(settings, o.settings)
	engine, err := ql.Open(settings)
	if err != nil {
		return err
	}
	defer engine.Close()
	c := &calendar{session: engine.NewSession(), partitions: max(3*hoursInDay, int(100_000*min(o.scale, 1)))}
	defer c.session.Close()
	c.name = fmt.Sprint("hours_", c.partitions)
	c.root = filepath.Join(o.cache, c.name)
	if err := c.fill(); err != nil {
		return err
	}
	if err := c.check(); err != nil {
		return err
	}
	fmt.Fprintf(o.out, "one day of %d partitions: only its %d directories were listed\n", c.partitions, hoursInDay)
	if o.checkOnly {
		return nil
	}
	ours, err := fastest(o.runs, func() error {
		_, err := c.text("EXPLAIN " + c.query(wantedDay))
		return err
	})
	if fmt.Fprintf(o.out, "compile in hq:   %v\n", ours); err != nil || o.alone {
		return err
	}
	theirs, err := c.timeHive(o.runs)
	if err == nil {
		fmt.Fprintf(o.out, "compile in Hive: %v (%.1fx)\n", theirs, theirs.Seconds()/ours.Seconds())
	}
	return err
}

// fill adds the partitions that an earlier run has not.
func (c *calendar) fill() error {
	err := os.MkdirAll(filepath.Join(c.root, "other", "_delta_log"), 0o755)
	for hour := range hoursInDay {
		dir := filepath.Join(c.root, fmt.Sprint(hour))
		err = errors.Join(err, os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "rows"), fmt.Appendln(nil, hour), 0o644))
	}
	if err == nil {
		_, err = c.text(fmt.Sprintf("CREATE EXTERNAL TABLE IF NOT EXISTS %s (n int) PARTITIONED BY (dt string, hr int) LOCATION 'file:%s'", c.name, c.root))
	}
	if err != nil {
		return err
	}
	listed, err := c.text("SHOW PARTITIONS " + c.name)
	for next := strings.Count(listed, "\n"); next < c.partitions && err == nil; {
		var add strings.Builder
		for end := min(next+5000, c.partitions); next < end; next++ {
			dir := "other"
			if next/hoursInDay == wantedDay {
				dir = fmt.Sprint(next % hoursInDay)
			}
			fmt.Fprintf(&add, " PARTITION (dt='%s', hr=%d) LOCATION '%s'", dayName(next/hoursInDay), next%hoursInDay, dir)
		}
		_, err = c.text("ALTER TABLE " + c.name + " ADD" + add.String())
	}
	return err
}

func (c *calendar) check() error {
	got, err := c.text(c.query(wantedDay))
	if want := fmt.Sprintf("%d\t%d\n", hoursInDay, hoursInDay*(hoursInDay-1)/2); err != nil || got != want {
		return errors.Join(fmt.Errorf("the query gave %q instead of %q", got, want), err)
	}
	if _, err := c.text(c.query(wantedDay + 1)); err == nil {
		return errors.New("another day could be read, so the check proves nothing")
	}
	return nil
}

// timeHive takes the time of a script with one EXPLAIN from that of one with many, which leaves out
// the start of a session.
func (c *calendar) timeHive(runs int) (time.Duration, error) {
	uris, _ := c.session.Get(conf.MetastoreURIs.Name())
	var times [2]time.Duration
	for i, repeats := range []int{1 + hiveRepeats, 1} {
		script := strings.Repeat("EXPLAIN "+c.query(wantedDay)+";", repeats)
		var err error
		times[i], err = fastest(runs, func() error {
			if printed, err := exec.Command("../conformance/hive/hive", "--hiveconf", conf.MetastoreURIs.Name()+"="+uris, "-e", script).CombinedOutput(); err != nil {
				return fmt.Errorf("in Hive: %w: %s", err, printed)
			}
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	return (times[0] - times[1]) / hiveRepeats, nil
}

// fastest returns the least time of some runs, after one that warms up.
func fastest(runs int, work func() error) (best time.Duration, err error) {
	err = work()
	for i := 0; i < runs && err == nil; i++ {
		start := time.Now()
		err = work()
		if took := time.Since(start); i == 0 || took < best {
			best = took
		}
	}
	return best, err
}
