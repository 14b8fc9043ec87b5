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
	hoursInDay = 24
	wantedDay  = 1
	repeats    = 50 // of the statement, in one timed run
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

func (c *calendar) text(statement string) (string, error) { return printedBy(c.session, statement) }

func printedBy(session *ql.Session, statement string) (string, error) {
	var printed []byte
	_, err := session.Execute(context.Background(), statement, ql.Output{Text: func(lines []byte) error {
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
	ours, err := c.timeHQ(o, dirs[0])
	if err != nil {
		return err
	}
	if o.alone {
		fmt.Fprintf(o.out, "warm: hq %v\nfresh: hq %v\n", ours.warm, ours.fresh)
		return nil
	}
	theirs, err := c.timeHive(o.runs)
	if err == nil {
		compare := func(what string, ours, theirs time.Duration) {
			fmt.Fprintf(o.out, "%s: hq %v, Hive %v (%.1fx)\n", what, ours.Round(10*time.Microsecond), theirs.Round(10*time.Microsecond), theirs.Seconds()/ours.Seconds())
		}
		compare("warm, each of many in one session", ours.warm, theirs.warm)
		compare("fresh, hq's whole process and only the first statement of a JVM that has started", ours.fresh, theirs.fresh)
	}
	return err
}

// compileTimes are those of an EXPLAIN in a session that has run many, and in a new process.
type compileTimes struct{ warm, fresh time.Duration }

func (c *calendar) timeHQ(o *options, site string) (times compileTimes, err error) {
	explain := "EXPLAIN " + c.query(wantedDay)
	// Many runs, since they also warm the Metastore up for both engines.
	times.warm, err = fastest(4*o.runs, func() (err error) {
		for i := 0; i < repeats && err == nil; i++ {
			_, err = c.text(explain)
		}
		return err
	})
	if times.warm /= repeats; err != nil {
		return times, err
	}
	times.fresh, err = fastest(o.runs, func() error {
		return succeed(exec.Command(o.hqCLI, "--hiveconf", conf.SiteDir.Name()+"="+site, "--hiveconf", conf.LogDir.Name()+"="+o.scratch, "-e", explain))
	})
	return times, err
}

func succeed(command *exec.Cmd) error {
	if printed, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", command.Path, err, printed)
	}
	return nil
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

// timeHive starts a Hive of its own. Each time is the difference between two scripts, which leaves out
// the start of the JVM, of the client and of a session.
func (c *calendar) timeHive(runs int) (times compileTimes, err error) {
	uris, _ := c.session.Get(conf.MetastoreURIs.Name())
	hive := func(args ...string) func() error {
		return func() error {
			command := exec.Command("../conformance/hive/hive", append([]string{"--hiveconf", conf.MetastoreURIs.Name() + "=" + uris}, args...)...)
			command.Env = append(os.Environ(), "TZ=Etc/UTC") // the script keeps a JVM for each zone
			return succeed(command)
		}
	}
	stop, explain := hive("--stop"), "EXPLAIN "+c.query(wantedDay)+";"
	if err := stop(); err != nil {
		return times, err
	}
	defer func() { err = errors.Join(err, stop()) }()
	idle, err := fastest(2, hive("-e", "SET a=b"))
	if err != nil {
		return times, err
	}
	start := time.Now()
	if err := hive("-e", explain)(); err != nil {
		return times, err
	}
	times.fresh = time.Since(start) - idle
	many, err := fastest(runs, hive("-e", strings.Repeat(explain, 1+repeats)))
	one, oneErr := fastest(runs, hive("-e", explain))
	times.warm = (many - one) / repeats
	return times, errors.Join(err, oneErr)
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
