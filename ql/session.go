package ql

import (
	"context"
	"errors"
	"os"

	"hq/internal/conf"
	"hq/internal/jvm"
	"hq/internal/vfs"
	"hq/ql/catalog"
	"hq/ql/ddl"
	"hq/ql/parse"
	"hq/ql/write"
)

// A Session holds the current database, settings, variables, macros, functions, added files and temporary
// tables. It runs one statement at a time; use a Session for each goroutine.
type Session struct {
	engine    *Engine
	settings  *conf.Settings
	variables map[string]string // by full name, such as hivevar:dt
	database  string
	macros    map[string]*parse.CreateMacro
	functions functions
	machine   *jvm.Machine
	resources resources
	catalogs  map[*write.Warehouse]*catalog.Session
	logWarned bool
	ownFiles  ownFiles
	input     standardInput
	guest     *guest // nil unless the session is confined
}

// NewSession returns a session in the default database. Close it to drop its temporary tables.
func (e *Engine) NewSession() *Session {
	return &Session{
		engine:    e,
		settings:  e.settings.Clone(),
		variables: map[string]string{},
		database:  catalog.DefaultDatabase,
		macros:    map[string]*parse.CreateMacro{},
		functions: newFunctions(),
		machine:   new(jvm.Machine),
		catalogs:  map[*write.Warehouse]*catalog.Session{},
	}
}

// Execute runs one statement, after substituting its variables; parse.Split cuts a script into them.
// It returns when out has had all the rows, or soon after ctx is cancelled. An error is an *Error.
//
// Each ? in the statement stands for the next of parameters: nil, a bool, an int, an int64, a float64,
// a string, a []byte, or a time.Time, which is the TIMESTAMP that it reads in UTC. A parameter is never
// part of the text, so nothing in it is parsed, substituted or logged.
func (s *Session) Execute(ctx context.Context, statement string, out Output, parameters ...any) (Summary, error) {
	d := &driver{Session: s, out: &delivery{Output: out}, text: statement, parameters: parameters}
	if err := d.run(ctx); err != nil {
		return Summary{}, newError(d.text, err)
	}
	return Summary{Rows: d.out.rows}, nil
}

// Close ends the session's JVM, and drops its temporary tables and its copies of added files, and those that killed
// processes left.
func (s *Session) Close() error {
	err := errors.Join(s.machine.Close(), s.resources.close())
	for warehouse := range s.catalogs {
		d := &driver{Session: s, out: &delivery{}}
		prepareErr := d.prepare(warehouse)
		if prepareErr == nil {
			prepareErr = ddl.DropTemporary(context.Background(), d.ddlEnv())
		}
		err = errors.Join(err, prepareErr)
	}
	clear(s.catalogs)
	err = errors.Join(err, s.ownFiles.close())
	if s.guest != nil {
		s.guest.confinement.release(s.guest)
	}
	vfs.SweepScratch(vfs.ScratchRoot(conf.ScratchDir.Get(s.settings)))
	return err
}

// MemoryLimit returns the bytes that the operators of the session's statements may hold.
func (s *Session) MemoryLimit() int64 { return memoryLimit(s.settings) }

// ReadScript returns the text of a local file, or of one at a URI such as hdfs://host/job.sql.
func (s *Session) ReadScript(ctx context.Context, path string) (string, error) {
	if err := s.settings.Permit("reading scripts"); err != nil {
		return "", err
	}
	if scheme, _, _ := vfs.Split(path); scheme == "" {
		text, err := os.ReadFile(path) // also a pipe, such as /dev/stdin
		return string(text), err
	}
	location, err := vfs.Qualify(path, conf.DefaultFS.Get(s.settings))
	if err != nil {
		return "", err
	}
	text, err := vfs.ReadFile(ctx, s.files(), location)
	return string(text), err
}
