// Package pathtable makes a table of a path: a file, a directory or a glob. The format comes from the
// content of the files, the columns from a sample of them, and partitions from key=value directories.
package pathtable

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ql/catalog"
	"hq/ql/parse"
)

// Database is the database of every path's table. No other database can have such a name.
const Database = "(path)"

// A Table is a path as a table. Its Location is the file, or the deepest directory that holds all matches.
type Table struct {
	*catalog.Table
	// Parts hold the files. Several may have one name, and an unpartitioned table may have several.
	Parts []catalog.Partition
	// Matched says that a glob chose the files, so that Location may hold others.
	Matched bool
}

// A Catalog adds, to the tables that one statement sees, the paths that it has opened.
// It belongs to the goroutine that plans the statement.
type Catalog struct {
	catalog.Catalog
	Env inputformat.Env // all files are reached through its FS
	// Input returns the location of a copy of standard input.
	Input func(context.Context) (string, error)

	opened map[string]*Table // by name
}

// Open returns the table of a path. A statement that names it twice gets the same files and columns.
func (c *Catalog) Open(ctx context.Context, path *parse.Path) (*Table, error) {
	t, err := c.open(ctx, path)
	return t, fault.Locate(path.Pos, err)
}

func (c *Catalog) open(ctx context.Context, path *parse.Path) (*Table, error) {
	location, err := c.locate(ctx, path)
	if err != nil {
		return nil, err
	}
	options, name := path.OptionMap(), location
	for _, option := range slices.Sorted(maps.Keys(options)) {
		name += fmt.Sprintf(" %q=%q", option, options[option])
	}
	if t := c.opened[name]; t != nil {
		return t, nil
	}
	t, err := build(ctx, c.Env, location, options)
	if err != nil {
		return nil, err
	}
	if c.opened == nil {
		c.opened = map[string]*Table{}
	}
	t.Name, c.opened[name] = name, t
	return t, nil
}

func (c *Catalog) locate(ctx context.Context, path *parse.Path) (string, error) {
	if path.IsInput() {
		return c.Input(ctx)
	}
	return vfs.Qualify(path.Text, conf.DefaultFS.Get(c.Env.Call.Settings))
}

// Table implements catalog.Catalog.
func (c *Catalog) Table(ctx context.Context, database, name string) (*catalog.Table, error) {
	if t := c.opened[name]; t != nil && database == Database {
		return t.Table, nil
	}
	return c.Catalog.Table(ctx, database, name)
}

func (c *Catalog) find(t *catalog.Table) *Table {
	if t.Database != Database {
		return nil
	}
	return c.opened[t.Name]
}

// PartitionNames implements catalog.Catalog.
func (c *Catalog) PartitionNames(ctx context.Context, t *catalog.Table) ([]string, error) {
	path := c.find(t)
	if path == nil {
		return c.Catalog.PartitionNames(ctx, t)
	}
	names := make([]string, len(path.Parts))
	for i, part := range path.Parts {
		names[i] = part.Name
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Partitions implements catalog.Catalog. Those of a path come in the order of its files.
func (c *Catalog) Partitions(ctx context.Context, t *catalog.Table, names []string) ([]catalog.Partition, error) {
	path := c.find(t)
	if path == nil {
		return c.Catalog.Partitions(ctx, t, names)
	}
	wanted := make(map[string]bool, len(names))
	for _, name := range names {
		wanted[name] = true
	}
	return slices.DeleteFunc(slices.Clone(path.Parts), func(p catalog.Partition) bool { return !wanted[p.Name] }), nil
}

// ColumnStats implements catalog.Catalog.
func (c *Catalog) ColumnStats(ctx context.Context, t *catalog.Table, partition string) ([]catalog.ColumnStats, error) {
	if c.find(t) != nil {
		return nil, nil
	}
	return c.Catalog.ColumnStats(ctx, t, partition)
}
