// Package ddl runs the statements that change or show the catalog, and those that change a table's
// files without a query: LOAD DATA and TRUNCATE.
package ddl

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"hq/internal/fault"
	"hq/ops"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/pathtable"
	"hq/ql/plan"
	"hq/ql/write"
)

// Env is what a statement is given.
type Env struct {
	write.Env
	Paths *pathtable.Catalog
	// Analyze turns a query or an INSERT into a plan that is not optimized yet.
	Analyze func(context.Context, parse.Statement) (*plan.Plan, error)
	// Execute optimizes a plan, and runs it with a sink for each root.
	Execute func(context.Context, *plan.Plan, []ops.Sink) error
	// HasJars says that the session has added a jar, which may hold any SerDe.
	HasJars bool
}

// A Result is what a statement prints. Columns is empty if it prints nothing.
type Result struct {
	Columns []string
	Rows    [][]string // as HiveServer2 gives them; a cell that is missing is NULL
	Padded  []string   // the same rows as Hive's command line prints them
	// Database is the session's new database, after USE.
	Database string
}

// A runner runs one statement.
type runner struct {
	Env
	ctx context.Context
}

// Run runs a statement that is one of the catalog's.
func Run(ctx context.Context, env Env, statement parse.Statement) (*Result, error) {
	r := &runner{env, ctx}
	switch s := statement.(type) {
	case *parse.Use:
		_, err := r.Catalog.Database(ctx, s.Database)
		return &Result{Database: s.Database}, err
	case *parse.Show:
		return r.show(s)
	case *parse.Describe:
		if s.Path != nil {
			return r.describePath(s)
		}
		return r.describe(s)
	case *parse.DescribeDatabase:
		return r.describeDatabase(s)
	case *parse.Msck:
		return r.msck(s)
	}
	return &Result{}, r.change(statement)
}

func (r *runner) change(statement parse.Statement) error {
	switch s := statement.(type) {
	case *parse.CreateDatabase:
		return r.createDatabase(s)
	case *parse.AlterDatabase:
		return r.alterDatabase(s)
	case *parse.DropDatabase:
		return r.dropDatabase(s)
	case *parse.CreateTable:
		return r.createTable(s)
	case *parse.CreateView:
		return r.createView(s)
	case *parse.AlterTable:
		return r.alterTable(s)
	case *parse.DropTable:
		return r.dropTable(s)
	case *parse.Truncate:
		return r.truncate(s)
	case *parse.Analyze:
		return r.analyze(s)
	case *parse.Load:
		return r.load(s)
	}
	return fault.Errorf(fault.Internal, "%T is not a statement of the catalog", statement)
}

// Destroys reports whether a statement can replace or delete data.
func Destroys(statement parse.Statement) bool {
	switch s := statement.(type) {
	case *parse.Insert:
		for _, branch := range s.Branches {
			if branch.Overwrite || branch.Directory != nil {
				return true
			}
		}
	case *parse.Load:
		return s.Overwrite
	case *parse.DFS:
		return slices.ContainsFunc(s.Words, func(word string) bool { return word == "-rm" || word == "-rmr" || word == "-mv" || word == "-f" })
	case *parse.AlterTable:
		_, drops := s.Action.(*parse.DropPartitions)
		return drops
	case *parse.Explain:
		return s.Analyze && Destroys(s.Statement)
	case *parse.DropTable, *parse.DropDatabase, *parse.Truncate:
		return true
	}
	return false
}

func (r *runner) database(name parse.TableName) string { return cmp.Or(name.Database, r.Call.Database) }

func (r *runner) now() int64 { return r.Call.Now.Unix() }

// table looks a table or view up.
func (r *runner) table(name parse.TableName) (*catalog.Table, error) {
	t, err := r.Catalog.Table(r.ctx, r.database(name), name.Name)
	if errors.Is(err, catalog.ErrNotFound) {
		err = fault.Locate(name.Pos, catalog.AsWritten(err, name.String()))
	}
	return t, err
}

// shown returns a table with the columns of its own schema, if its format has one.
func (r *runner) shown(t *catalog.Table) (*catalog.Table, error) {
	if !r.Formats.HasOwnSchema(t.Storage) {
		return t, nil
	}
	resolved, err := r.Resolve(r.ctx, t.Storage, t.Properties)
	if err != nil {
		return nil, err
	}
	t = t.Clone()
	t.Storage.Columns = resolved.Columns
	return t, nil
}

// locked runs work with the table's lock held.
func (r *runner) locked(t *catalog.Table, work func(*write.Txn) error) error {
	tx, err := write.Lock(r.ctx, r.Env.Env, t)
	if err != nil {
		return err
	}
	defer tx.Close(r.ctx)
	return work(tx)
}

func refuse(at parse.Node, format string, args ...any) error {
	return fault.At(fault.Semantic, at.Position(), format, args...)
}

func setAll(properties map[string]string, pairs []parse.Property) map[string]string {
	if properties == nil {
		properties = map[string]string{}
	}
	for _, pair := range pairs {
		properties[pair.Key] = pair.Value
	}
	return properties
}

// list returns a result of one column.
func list(column string, lines []string) *Result {
	result := &Result{Columns: []string{column}, Padded: lines}
	for _, line := range lines {
		result.Rows = append(result.Rows, []string{line})
	}
	return result
}

// grid returns the result that Hive makes of tab-separated text: it reads the text back as rows of
// the columns, and prints a missing cell as a space.
func grid(text string, columns ...string) *Result {
	result, detailed := &Result{Columns: columns}, false
	for line := range strings.Lines(text) {
		cells := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", len(columns))
		// HiveServer2 gives the cells without their padding, but for the details that DESCRIBE FORMATTED adds.
		row := slices.Clone(cells)
		if detailed = detailed || strings.HasPrefix(line, "# Detailed "); !detailed {
			row = mapped(cells, func(cell string) string { return strings.TrimRight(cell, " ") })
		}
		result.Rows = append(result.Rows, row)
		result.Padded = append(result.Padded, strings.Join(cells, "\t")+strings.Repeat("\t ", len(columns)-len(cells)))
	}
	return result
}
