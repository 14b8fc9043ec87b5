package write

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ql/catalog"
	"hq/ql/catalog/metastore"
)

// OpenMetastore returns the warehouse of the Metastore at uris. Its journal is in the user's data
// directory. It does no I/O.
func OpenMetastore(fsys vfs.FS, client *metastore.Client, uris string) (*Warehouse, error) {
	data, err := dataDirectory()
	if err != nil {
		return nil, err
	}
	state := vfs.Join(data, "metastores/"+digest(uris))
	counted := &countedCatalog{Client: client, dir: vfs.Path(vfs.Join(state, "commits"))}
	return &Warehouse{FS: fsys, Catalog: counted, Metastore: client, state: state}, nil
}

// A countedCatalog gives a Metastore's tables their commit numbers, from files beside the journal.
// In a table's parameters a number would not be safe: Hive writes back parameters that it read long
// before, and a number that went back would make the next writer undo a finished commit.
type countedCatalog struct {
	*metastore.Client
	dir string
}

func (c *countedCatalog) path(t *catalog.Table) string {
	return filepath.Join(c.dir, tableSubject(t).key())
}

func (c *countedCatalog) Table(ctx context.Context, database, name string) (*catalog.Table, error) {
	t, err := c.Client.Table(ctx, database, name)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(c.path(t))
	if errors.Is(err, fs.ErrNotExist) {
		return t, nil
	} else if err != nil {
		return nil, err
	}
	if t.Commit, err = strconv.ParseInt(string(text), 10, 64); err != nil {
		return nil, fault.Corrupt(c.path(t), -1, "the commit number of %s is damaged", t.FullName())
	}
	return t, nil
}

// Update raises the number last, so that a commit takes effect only with all of its calls.
func (c *countedCatalog) Update(ctx context.Context, t *catalog.Table, change catalog.Change) error {
	if err := c.Client.Update(ctx, t, change); err != nil || change.Table == nil || change.Table.Commit == t.Commit {
		return err
	}
	return c.store(ctx, t, change.Table.Commit)
}

// DropTable passes the record of the drop, in case a table made in the same second gets t's ID.
func (c *countedCatalog) DropTable(ctx context.Context, t *catalog.Table) error {
	if err := c.Client.DropTable(ctx, t); err != nil || t.IsView() {
		return err
	}
	return c.store(ctx, t, t.Commit+1)
}

// store replaces a number in one step. The caller holds the table's lock.
func (c *countedCatalog) store(ctx context.Context, t *catalog.Table, number int64) error {
	draft := c.path(t) + ".new"
	if err := os.MkdirAll(c.dir, 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(draft, strconv.AppendInt(nil, number, 10), 0o666); err != nil {
		return err
	}
	if err := (vfs.Local{}).Sync(ctx, []string{vfs.FromPath(draft)}); err != nil {
		return err
	}
	if err := os.Rename(draft, c.path(t)); err != nil {
		return err
	}
	return vfs.Local{}.Sync(ctx, []string{vfs.FromPath(c.dir), vfs.FromPath(filepath.Dir(c.dir))})
}

// undoPartitions returns the change that takes back what a Metastore was told of a commit whose
// files have just been put back. A new partition stays if another engine has filled it since.
func (e *Env) undoPartitions(ctx context.Context, t *catalog.Table, r *record) (catalog.Change, error) {
	if !t.InMetastore {
		return catalog.Change{}, nil
	}
	change, old := catalog.Change{Put: r.Was}, map[string]bool{}
	for _, was := range r.Was {
		old[was.Location] = true
	}
	added, err := e.Catalog.Partitions(ctx, t, r.New)
	for _, p := range added {
		entries, err := vfs.ListIfExists(ctx, e.Warehouse.FS, p.Location)
		if err != nil {
			return change, err
		}
		if old[p.Location] || !slices.ContainsFunc(entries, isData) {
			change.Drop = append(change.Drop, p.Name)
		}
	}
	return change, err
}
