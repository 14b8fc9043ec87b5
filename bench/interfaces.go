package main

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"hq/bench/internal/loopback"
	"hq/internal/conf"
	"hq/internal/hs2/client"
	"hq/ql"
	"hq/ql/sqldriver"
	"hq/vector"
)

// An entrance is one of the ways in which users call hq, with a warehouse of its own.
type entrance struct {
	name string
	data string // a directory that its statements may write to
	// run takes a statement to its last row, and returns the number of rows.
	run   func(statement string) (int, error)
	close func() error
}

// entrances make each of them under a directory.
var entrances = []func(o *options, dir string) (*entrance, error){throughCommand, throughServer, throughDriver}

// lineCounter is a writer that counts lines.
type lineCounter int

func (c *lineCounter) Write(text []byte) (int, error) {
	*c += lineCounter(bytes.Count(text, []byte{'\n'}))
	return len(text), nil
}

// throughCommand starts a process for each statement, as shell scripts do.
func throughCommand(o *options, dir string) (*entrance, error) {
	run := func(statement string) (int, error) {
		var lines lineCounter
		var messages bytes.Buffer
		process := exec.Command(o.hqCLI, "-S", "-e", statement)
		process.Env, process.Stdout, process.Stderr = homeIn(dir), &lines, &messages
		if err := process.Run(); err != nil {
			return 0, fmt.Errorf("%w: %s", err, &messages)
		}
		return int(lines), nil
	}
	return &entrance{name: "command", data: filepath.Join(dir, "data"), run: run, close: func() error { return nil }}, nil
}

// homeIn returns an environment in which a program finds, and leaves, nothing in the user's own directories.
func homeIn(dir string) []string {
	return append(os.Environ(), "HOME="+dir, "XDG_DATA_HOME="+dir, "XDG_STATE_HOME="+dir)
}

func throughServer(_ *options, dir string) (*entrance, error) {
	server, err := loopback.Start(dir)
	if err != nil {
		return nil, err
	}
	var session *client.Client
	url, err := client.ParseURL("jdbc:hive2://" + server.Addr())
	if err == nil {
		url.User, url.Password = "bench", server.Password
		session, err = client.Dial(context.Background(), url, nil)
	}
	if err != nil {
		return nil, errors.Join(err, server.Close())
	}
	run := func(statement string) (rows int, err error) {
		_, err = session.Execute(context.Background(), statement, ql.Output{Batch: func(b *vector.Batch) error {
			rows += b.N
			return nil
		}})
		return rows, err
	}
	return &entrance{name: "server", data: server.Data, run: run, close: func() error { return errors.Join(session.Close(), server.Close()) }}, nil
}

func throughDriver(_ *options, dir string) (*entrance, error) {
	engine, err := ql.Open(map[string]string{conf.WarehouseDir.Name(): filepath.Join(dir, "warehouse"), conf.LogDir.Name(): dir})
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(sqldriver.NewConnector(engine))
	run := func(statement string) (int, error) { return scanAll(db, statement) }
	return &entrance{name: "driver", data: filepath.Join(dir, "data"), run: run, close: func() error { return errors.Join(db.Close(), engine.Close()) }}, nil
}

func scanAll(db *sql.DB, statement string) (count int, err error) {
	rows, err := db.Query(statement)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	targets := make([]any, len(columns))
	for c := range targets {
		targets[c] = new(any)
	}
	for ; err == nil && rows.Next(); count++ {
		err = rows.Scan(targets...)
	}
	return count, errors.Join(err, rows.Err())
}
