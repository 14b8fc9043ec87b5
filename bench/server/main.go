// Command server measures hq serve: soak loads it with many clients, and compare times it beside
// Apache Hive's HiveServer2. docs/server.md has the method.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"hq/bench/internal/loopback"
)

var (
	clients  = flag.Int("clients", 200, "for soak, how many clients there are")
	duration = flag.Duration("time", 10*time.Minute, "for soak, how long they run")
	think    = flag.Duration("think", 2*time.Second, "for soak, a client's mean pause between two actions")
	rows     = flag.Int("rows", 5_000_000, "for compare, how many rows are fetched")
)

func main() {
	flag.Parse()
	run := map[string]func(*site) error{"soak": soak, "compare": compare}[flag.Arg(0)]
	if run == nil || flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: server [flags] soak|compare")
		flag.PrintDefaults()
		os.Exit(2)
	}
	if err := withSite(run); err != nil {
		fmt.Fprintln(os.Stderr, "server:", err)
		os.Exit(1)
	}
}

// A site is the server that is measured.
type site struct {
	*loopback.Server
	dir string
}

func withSite(run func(*site) error) error {
	dir, err := os.MkdirTemp("", "hq-server-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, err := loopback.Start(dir)
	if err != nil {
		return err
	}
	return errors.Join(run(&site{server, dir}), server.Close())
}

// An event is a row of the table events, and follows from its number.
type event struct {
	id, kind, amount int
	user             string
}

const kinds = 1000

func eventOf(id int) event {
	return event{id, id % kinds, id * 7919 % 10007, fmt.Sprint("user", id%4999)}
}

// writeEvents writes n events as text, and returns the statement that makes a table of them.
func (s *site) writeEvents(table string, n int) (create string, err error) {
	dir := filepath.Join(s.Data, table)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	file, err := os.Create(filepath.Join(dir, "events.csv"))
	if err != nil {
		return "", err
	}
	out := bufio.NewWriter(file)
	for id := range n {
		e := eventOf(id)
		fmt.Fprintf(out, "%d,%d,%d,%s\n", e.id, e.kind, e.amount, e.user)
	}
	const form = "create external table %s (id bigint, kind int, amount int, who string) row format delimited fields terminated by ',' location 'file://%s'"
	return fmt.Sprintf(form, table, dir), errors.Join(out.Flush(), file.Close())
}
