package main

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

//go:embed Timer.java
var timerSource []byte

// A race is a query that is timed over JDBC, from its submission to its closing.
type race struct {
	name, query string
	fetchSize   int           // 0 for the one that the server advises
	patience    time.Duration // how long it is repeated to warm up, and then again to be timed
	checksum    int           // the sum of its numbers, and of the lengths of its strings
}

func races() []race {
	var all, few int
	for id := range *rows {
		e := eventOf(id)
		all += e.id + e.kind + e.amount + len(e.user)
	}
	for id := 9; id < fewEvents; id += 10 {
		few += eventOf(id).amount
	}
	return []race{
		{"small: filter", "select amount from few where id = 20", 0, 10 * time.Second, eventOf(20).amount},
		{"small: group", "select sum(amount) from few where id % 10 = 9 group by kind", 0, 10 * time.Second, few},
		{"fetch, as advised", "select * from events", 0, 5 * time.Second, all},
		{"fetch, 1000 a time", "select * from events", 1000, 5 * time.Second, all},
		{"fetch, 10000 a time", "select * from events", 10_000, 5 * time.Second, all},
	}
}

func compare(s *site) error {
	hive, driver := os.Getenv("HQ_TEST_HIVESERVER"), os.Getenv("HQ_TEST_JDBC_4")
	if hive == "" || driver == "" {
		return errors.New(`first run eval "$(../.ci/clients/install; HQ_JAVA_OPTIONS= ../.ci/cluster up hiveserver)"`)
	}
	var script strings.Builder
	for table, n := range map[string]int{"events": *rows, "few": fewEvents} {
		create, err := s.writeEvents(table, n)
		if err != nil {
			return err
		}
		fmt.Fprintf(&script, "drop table if exists %s\n%s\n", table, create)
	}
	all := races()
	for _, r := range all {
		fmt.Fprintf(&script, "%s\t%d\t%d\t%d\n", r.query, r.fetchSize, r.patience.Milliseconds(), r.checksum)
	}
	ours, err := s.time(driver, s.Addr(), s.Password, script.String())
	if err != nil {
		return fmt.Errorf("hq: %w", err)
	}
	theirs, err := s.time(driver, hive, "any", script.String())
	if err != nil {
		return fmt.Errorf("HiveServer2: %w", err)
	}
	fmt.Printf("%-20s %12s %12s %8s\n", "median", "hq", "HiveServer2", "ratio")
	for i, r := range all {
		fmt.Printf("%-20s %12v %12v %7.1fx\n", r.name, ours[i].Round(time.Microsecond), theirs[i].Round(time.Microsecond), float64(theirs[i])/float64(ours[i]))
	}
	return nil
}

// time runs Timer.java in a JVM of its own, and returns its medians.
func (s *site) time(driver, address, password, script string) (medians []time.Duration, err error) {
	source := filepath.Join(s.dir, "Timer.java")
	if err := os.WriteFile(source, timerSource, 0o600); err != nil {
		return nil, err
	}
	var messages strings.Builder
	java := exec.Command("java", "-cp", driver, source, "jdbc:hive2://"+address+"/default")
	java.Stdin, java.Stderr = strings.NewReader(password+"\n"+script), &messages
	output, err := java.Output()
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, &messages)
	}
	for field := range strings.FieldsSeq(string(output)) {
		nanoseconds, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return nil, err
		}
		medians = append(medians, time.Duration(nanoseconds))
	}
	return medians, nil
}
