// Package sqldriver lets database/sql use hq, in the same process. Importing it registers the driver
// "hq", whose data source name is a database and settings, both optional:
//
//	db, err := sql.Open("hq", "sales?hive.metastore.warehouse.dir=/data/warehouse&hq.threads=4")
//
// Each connection is a ql.Session, and those of one sql.DB share an engine. A ? in a statement is a
// parameter, as ql.Session.Execute describes. There are no transactions: each statement is atomic.
package sqldriver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"hq/ql"
	"hq/ql/parse"
)

func init() { sql.Register("hq", hqDriver{}) }

type hqDriver struct{}

// Open returns a connection with an engine of its own. database/sql calls OpenConnector instead.
func (hqDriver) Open(name string) (driver.Conn, error) {
	c, err := openConnector(name)
	if err != nil {
		return nil, err
	}
	opened, err := c.connect(context.Background())
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	opened.owned = c
	return opened, nil
}

func (hqDriver) OpenConnector(name string) (driver.Connector, error) { return openConnector(name) }

// NewConnector returns what sql.OpenDB needs to use an engine, which stays the caller's to close.
func NewConnector(engine *ql.Engine) driver.Connector { return &connector{engine: engine} }

type connector struct {
	engine     *ql.Engine
	ownsEngine bool
	database   string
}

func openConnector(name string) (*connector, error) {
	database, query, _ := strings.Cut(name, "?")
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, fmt.Errorf("the settings in the data source name: %w", err)
	}
	settings := map[string]string{}
	for key := range values {
		settings[key] = values.Get(key)
	}
	engine, err := ql.Open(settings)
	return &connector{engine: engine, ownsEngine: true, database: database}, err
}

func (c *connector) Driver() driver.Driver { return hqDriver{} }

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) { return c.connect(ctx) }

func (c *connector) connect(ctx context.Context) (*conn, error) {
	session := c.engine.NewSession()
	if c.database != "" {
		if _, err := session.Execute(ctx, "USE "+parse.QuoteName(c.database), ql.Output{}); err != nil {
			return nil, errors.Join(err, session.Close())
		}
	}
	return &conn{session: session}, nil
}

// Close is called by sql.DB.Close.
func (c *connector) Close() error {
	if !c.ownsEngine {
		return nil
	}
	return c.engine.Close()
}

type conn struct {
	session *ql.Session
	owned   *connector // closed with it, or nil
	open    *rows      // of its latest query
}

func (c *conn) Close() error {
	if c.open != nil {
		c.open.stop()
	}
	err := c.session.Close()
	if c.owned != nil {
		err = errors.Join(err, c.owned.Close())
	}
	return err
}

func (c *conn) Begin() (driver.Tx, error) {
	return nil, errors.New("transactions are not supported by hq")
}

func (c *conn) Prepare(query string) (driver.Stmt, error) { return statement{c, query}, nil }

// begin returns the parameters of the next statement, if the session is free for one.
func (c *conn) begin(args []driver.NamedValue) ([]any, error) {
	if c.open != nil && c.open.running() {
		return nil, errors.New("close the rows of the connection's last query first")
	}
	parameters := make([]any, len(args))
	for i, arg := range args {
		if arg.Name != "" {
			return nil, fmt.Errorf("the named parameter %s is not supported by hq; use ?", arg.Name)
		}
		parameters[i] = arg.Value
	}
	return parameters, nil
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	parameters, err := c.begin(args)
	if err == nil {
		_, err = c.session.Execute(ctx, query, ql.Output{}, parameters...)
	}
	return driver.ResultNoRows, err
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	parameters, err := c.begin(args)
	if err != nil {
		return nil, err
	}
	c.open, err = startRows(ctx, c.session, query, parameters)
	return c.open, err
}

// A statement is planned anew for each run, since its parameters decide which partitions it reads.
type statement struct {
	conn  *conn
	query string
}

func (statement) Close() error  { return nil }
func (statement) NumInput() int { return -1 }

func (s statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.query, args)
}

func (s statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.query, args)
}

func (s statement) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), unnamed(args))
}

func (s statement) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), unnamed(args))
}

func unnamed(values []driver.Value) []driver.NamedValue {
	args := make([]driver.NamedValue, len(values))
	for i, value := range values {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
	}
	return args
}
