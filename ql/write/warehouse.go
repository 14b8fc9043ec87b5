// Package write changes the files of tables: it stages new files, publishes them in one commit, and
// passes every delete through a guard and into a trash.
//
// A commit locks its table, records the renames that it intends in the journal, makes them, and then
// raises the table's commit number in the catalog. That last step is the moment at which it takes
// effect. A reader that knows the table at number n sees it without the renames of every later
// record, whether those are in progress, finished or dead (see Snapshot). The next writer undoes a
// record whose number never reached the catalog.
package write

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/vfs"
	"hq/ops/udf"
	"hq/ql/catalog"
	"hq/ql/catalog/metastore"
	"hq/vector/mem"
)

// A Warehouse is a catalog with the journal, locks and trash that belong to it.
// It is safe for concurrent use.
type Warehouse struct {
	FS       vfs.FS
	Catalog  catalog.Catalog
	Location string // "" with a Metastore, which places databases itself
	// Metastore is what Catalog is made of, or nil if that is the embedded one.
	Metastore *metastore.Client

	state string // the location of the directory that holds the catalog and the journal
	whole vfs.FS // what FS is a part of, if it is confined
}

// OpenWarehouse returns the warehouse with an embedded catalog that the settings name. It does no I/O.
func OpenWarehouse(fsys vfs.FS, settings *conf.Settings) (*Warehouse, error) {
	dir := conf.WarehouseDir.Get(settings)
	if dir == "" {
		data, err := dataDirectory()
		if err != nil {
			return nil, err
		}
		dir = vfs.Join(data, "warehouse")
	}
	location, err := vfs.Qualify(dir, conf.DefaultFS.Get(settings))
	if err != nil {
		return nil, err
	}
	state := vfs.Join(location, vfs.StateName)
	if !vfs.IsLocal(location) {
		data, err := dataDirectory()
		if err != nil {
			return nil, err
		}
		state = vfs.Join(data, "catalogs/"+digest(location))
	}
	embedded := catalog.NewEmbedded(vfs.Path(vfs.Join(state, "catalog.db")), location)
	return &Warehouse{FS: fsys, Catalog: embedded, Location: location, state: state}, nil
}

func dataDirectory() (string, error) {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return vfs.FromPath(filepath.Join(dir, "hq")), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no place for the catalog (set %s): %w", conf.WarehouseDir.Name(), err)
	}
	return vfs.FromPath(filepath.Join(home, ".local", "share", "hq")), nil
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// On returns the same warehouse, with its files reached through fsys. Only the original is closed.
func (w *Warehouse) On(fsys vfs.FS) *Warehouse {
	view := *w
	view.FS = fsys
	return &view
}

// Close releases the catalog.
func (w *Warehouse) Close() error {
	if closer, ok := w.Catalog.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// The directories in a warehouse's state.
func (w *Warehouse) journalDir() string { return vfs.Join(w.state, "journal") }
func (w *Warehouse) locksDir() string   { return vfs.Join(w.state, "locks") }
func (w *Warehouse) leasesDir() string  { return vfs.Join(w.state, "writes") }
func (w *Warehouse) trashDir() string   { return vfs.Join(w.state, "trash") }

// Env is what a statement that writes is given.
type Env struct {
	Warehouse *Warehouse
	Catalog   catalog.Catalog  // the session's
	Locks     *metastore.Locks // the statement's; may be nil
	Formats   *inputformat.Registry
	Call      *udf.Env
	Memory    *mem.Budget
	Threads   int
	Warn      func(message string) // safe for concurrent use
}

// Qualify turns a path in a statement into a location. With local, it is on this machine unless it
// says otherwise.
func (e *Env) Qualify(path string, local bool) (string, error) {
	defaultFS := vfs.LocalFS
	if !local {
		defaultFS = conf.DefaultFS.Get(e.Call.Settings)
	}
	loc, err := vfs.Qualify(path, defaultFS)
	if err != nil {
		return "", err
	}
	return loc, e.Warehouse.checkAllowed(loc)
}

// Warnf calls Warn, unless that is nil.
func (e *Env) Warnf(format string, args ...any) {
	if e.Warn != nil {
		e.Warn(fmt.Sprintf(format, args...))
	}
}
