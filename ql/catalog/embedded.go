package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	_ "modernc.org/sqlite" // the driver of database/sql

	"hq/internal/fault"
)

// formatVersion is kept in SQLite's user_version. A catalog of any other version is refused.
const formatVersion = 1

// Definitions are JSON. A partition is one packed record (see appendRecord), so that thousands
// cross the driver as one value; its storage descriptor is a row of storages, shared by its peers.
const schema = `
CREATE TABLE databases (name TEXT PRIMARY KEY, location TEXT NOT NULL, definition TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE tables (
	id INTEGER PRIMARY KEY,
	db TEXT NOT NULL REFERENCES databases, name TEXT NOT NULL, location TEXT NOT NULL, definition TEXT NOT NULL,
	UNIQUE (db, name));
CREATE TABLE functions (
	db TEXT NOT NULL REFERENCES databases, name TEXT NOT NULL, definition TEXT NOT NULL, PRIMARY KEY (db, name)) WITHOUT ROWID;
CREATE TABLE storages (
	id INTEGER PRIMARY KEY AUTOINCREMENT, table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE,
	base TEXT NOT NULL, definition TEXT NOT NULL, UNIQUE (table_id, base, definition));
CREATE TABLE partitions (
	table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE, name TEXT NOT NULL,
	record BLOB NOT NULL, outside TEXT, PRIMARY KEY (table_id, name)) WITHOUT ROWID;
CREATE INDEX partitions_outside ON partitions (table_id, outside) WHERE outside IS NOT NULL;
CREATE TABLE column_stats (
	table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE, name TEXT NOT NULL,
	definition TEXT NOT NULL, PRIMARY KEY (table_id, name));`

// Embedded is the Catalog in an SQLite file. It opens, and if need be makes, the file on first use.
type Embedded struct {
	path, warehouse string

	mu sync.Mutex
	db *sql.DB
}

// NewEmbedded returns the catalog in the file at path, or with "" one in memory. warehouse becomes
// the location of a new catalog's default database.
func NewEmbedded(path, warehouse string) *Embedded {
	return &Embedded{path: path, warehouse: warehouse}
}

// Close releases the file. A later call opens it again.
func (c *Embedded) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.db == nil {
		return nil
	}
	db := c.db
	c.db = nil
	return db.Close()
}

func (c *Embedded) open(ctx context.Context) (*sql.DB, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.db != nil {
		return c.db, nil
	}
	name := ":memory:"
	if c.path != "" {
		if err := os.MkdirAll(filepath.Dir(c.path), 0o777); err != nil {
			return nil, err
		}
		name = (&url.URL{Scheme: "file", Path: c.path}).String()
	}
	// A rollback journal, unlike a write-ahead log, works on NFS and for readers who may not write.
	db, err := sql.Open("sqlite", name+"?_txlock=immediate&_pragma=busy_timeout(120000)&_pragma=foreign_keys(1)&_pragma=journal_mode(truncate)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // so that this process queues for the file here, and not in SQLite's sleeps
	if err := c.prepare(context.WithoutCancel(ctx), db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	c.db = db
	return db, nil
}

func (c *Embedded) prepare(ctx context.Context, db *sql.DB) error {
	var version int
	if err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	if version == 0 {
		err := transact(ctx, db, nil, func(s store) error {
			if err := s.get(&version, "PRAGMA user_version"); err != nil || version != 0 {
				return err // another process was first
			}
			version = formatVersion
			if err := s.exec(fmt.Sprintf("%s PRAGMA user_version = %d", schema, version)); err != nil {
				return err
			}
			return s.createDatabase(&Database{
				Name: DefaultDatabase, Comment: "Default Hive database", Location: c.warehouse, Owner: "public", OwnerKind: "ROLE",
			})
		})
		if err != nil {
			return err
		}
	}
	if version != formatVersion {
		return fmt.Errorf("its format is version %d, and this hq knows only version %d; use the hq that wrote it", version, formatVersion)
	}
	return nil
}

// A store is one transaction.
type store struct{ tx *sql.Tx }

func transact(ctx context.Context, db *sql.DB, options *sql.TxOptions, work func(store) error) error {
	tx, err := db.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after Commit
	if err := work(store{tx}); err != nil {
		return err
	}
	return tx.Commit()
}

func (c *Embedded) run(ctx context.Context, options *sql.TxOptions, work func(store) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if s, ok := ctx.Value(transactionKey{c}).(store); ok {
		return work(s)
	}
	db, err := c.open(ctx)
	if err == nil {
		// A transaction is short, and one that is cancelled as it commits would have no known outcome.
		err = transact(context.WithoutCancel(ctx), db, options, work)
	}
	if _, ours := errors.AsType[*fault.Error](err); err != nil && !ours {
		return fault.Errorf(fault.Environment, "the catalog %s: %w", c.path, err)
	}
	return err
}

func (c *Embedded) write(ctx context.Context, work func(store) error) error {
	return c.run(ctx, nil, work)
}

type transactionKey struct{ catalog *Embedded }

// Atomically makes one transaction of the calls that work makes with the context that it is given.
// Any other call waits until work has returned.
func (c *Embedded) Atomically(ctx context.Context, work func(context.Context) error) error {
	return c.write(ctx, func(s store) error { return work(context.WithValue(ctx, transactionKey{c}, s)) })
}

func read[T any](ctx context.Context, c *Embedded, work func(store) (T, error)) (result T, err error) {
	err = c.run(ctx, &sql.TxOptions{ReadOnly: true}, func(s store) error {
		result, err = work(s)
		return err
	})
	return result, err
}

func (s store) exec(query string, args ...any) error {
	_, err := s.tx.Exec(query, args...)
	return err
}

func (s store) get(into any, query string, args ...any) error {
	return s.tx.QueryRow(query, args...).Scan(into)
}

// collect returns a T for each row, scanned into the fields that fields points at.
func collect[T any](s store, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := s.tx.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var one T
		if err := rows.Scan(fields(&one)...); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

func (s store) names(query string, args ...any) ([]string, error) {
	return collect(s, func(name *string) []any { return []any{name} }, query, args...)
}

// Databases implements Catalog.
func (c *Embedded) Databases(ctx context.Context) ([]string, error) {
	return read(ctx, c, store.databases)
}

func (s store) databases() ([]string, error) {
	return s.names("SELECT name FROM databases ORDER BY name")
}

// Database implements Catalog.
func (c *Embedded) Database(ctx context.Context, name string) (*Database, error) {
	return read(ctx, c, func(s store) (*Database, error) { return s.database(name) })
}

func (s store) database(name string) (*Database, error) {
	var definition []byte
	err := s.get(&definition, "SELECT definition FROM databases WHERE name = ?", name)
	if errors.Is(err, sql.ErrNoRows) {
		known, err := s.databases()
		if err != nil {
			return nil, err
		}
		return nil, DatabaseNotFound(name, known)
	}
	if err != nil {
		return nil, err
	}
	db := new(Database)
	return db, json.Unmarshal(definition, db)
}

// CreateDatabase implements Catalog.
func (c *Embedded) CreateDatabase(ctx context.Context, db *Database) error {
	return c.write(ctx, func(s store) error { return s.createDatabase(db) })
}

func (s store) createDatabase(db *Database) error {
	if _, err := s.database(db.Name); err == nil {
		return DatabaseExists(db.Name)
	} else if !errors.Is(err, ErrNotFound) {
		return err
	}
	return s.exec("INSERT INTO databases VALUES (?, ?, ?)", db.Name, db.Location, encode(db))
}

// AlterDatabase implements Catalog.
func (c *Embedded) AlterDatabase(ctx context.Context, db *Database) error {
	return c.write(ctx, func(s store) error {
		if _, err := s.database(db.Name); err != nil {
			return err
		}
		return s.exec("UPDATE databases SET location = ?, definition = ? WHERE name = ?", db.Location, encode(db), db.Name)
	})
}

// DropDatabase implements Catalog.
func (c *Embedded) DropDatabase(ctx context.Context, name string) error {
	return c.write(ctx, func(s store) error {
		tables, err := s.tables(name)
		if err != nil {
			return err
		}
		if len(tables) > 0 {
			return fault.Errorf(fault.Semantic, "Database %s is not empty. One or more tables exist.", name)
		}
		return s.exec("DELETE FROM databases WHERE name = ?", name)
	})
}

// Tables implements Catalog.
func (c *Embedded) Tables(ctx context.Context, database string) ([]Listed, error) {
	return read(ctx, c, func(s store) ([]Listed, error) { return s.tables(database) })
}

func (s store) tables(database string) ([]Listed, error) {
	if _, err := s.database(database); err != nil {
		return nil, err
	}
	return collect(s, func(t *Listed) []any { return []any{&t.Name, &t.View} },
		"SELECT name, location = '' FROM tables WHERE db = ? ORDER BY name", database)
}

// Table implements Catalog.
func (c *Embedded) Table(ctx context.Context, database, name string) (*Table, error) {
	return read(ctx, c, func(s store) (*Table, error) {
		var definition []byte
		err := s.get(&definition, "SELECT definition FROM tables WHERE db = ? AND name = ?", database, name)
		if errors.Is(err, sql.ErrNoRows) {
			return nil, s.tableNotFound(database, name)
		}
		if err != nil {
			return nil, err
		}
		t := new(Table)
		return t, json.Unmarshal(definition, t)
	})
}

func (s store) tableNotFound(database, name string) error {
	if _, err := s.database(database); err != nil {
		return fault.Errorf(fault.KindOf(err), "Table not found %s.%s: %w", database, name, err)
	}
	known, err := s.names("SELECT name FROM tables WHERE db = ?", database)
	if err != nil {
		return err
	}
	return TableNotFound(database, name, known)
}

// checkFree fails unless t's database exists and no other table there has t's name.
func (s store) checkFree(t *Table) error {
	if _, err := s.database(t.Database); err != nil {
		return err
	}
	var taken bool
	if err := s.get(&taken, "SELECT count(*) FROM tables WHERE db = ? AND name = ? AND id <> ?", t.Database, t.Name, t.ID); err != nil {
		return err
	}
	if taken {
		return AlreadyExists(t)
	}
	return nil
}

// AlreadyExists returns the ErrExists of a table whose name is taken.
func AlreadyExists(t *Table) error {
	return lookupFailure(ErrExists, "Table already exists: "+t.FullName())
}

func (s store) checkCurrent(t *Table) error {
	var found bool
	if err := s.get(&found, "SELECT count(*) FROM tables WHERE id = ? AND db = ? AND name = ?", t.ID, t.Database, t.Name); err != nil {
		return err
	}
	if !found {
		return Replaced(t)
	}
	return nil
}

// CreateTable implements Catalog.
func (c *Embedded) CreateTable(ctx context.Context, t *Table, change Change) error {
	return c.write(ctx, func(s store) error {
		if err := s.checkFree(t); err != nil {
			return err
		}
		if err := s.exec("INSERT INTO tables VALUES (?, ?, ?, ?, ?)", t.ID, t.Database, t.Name, t.Location, encode(t)); err != nil {
			return err
		}
		return s.apply(t, change)
	})
}

// Update implements Catalog.
func (c *Embedded) Update(ctx context.Context, t *Table, change Change) error {
	return c.write(ctx, func(s store) error {
		if err := s.checkCurrent(t); err != nil {
			return err
		}
		return s.apply(t, change)
	})
}

func (s store) apply(t *Table, change Change) error {
	id := t.ID
	if change.Table != nil {
		t = change.Table
		if err := s.checkFree(t); err != nil {
			return err
		}
		err := s.exec("UPDATE tables SET db = ?, name = ?, location = ?, definition = ? WHERE id = ?", t.Database, t.Name, t.Location, encode(t), id)
		if err != nil {
			return err
		}
	}
	if err := s.dropPartitions(id, change.Drop); err != nil {
		return err
	}
	if err := s.putPartitions(id, t.Location, change.Put); err != nil {
		return err
	}
	return s.putColumnStats(id, change.ColumnStats)
}

// DropTable implements Catalog.
func (c *Embedded) DropTable(ctx context.Context, t *Table) error {
	return c.write(ctx, func(s store) error {
		if err := s.checkCurrent(t); err != nil {
			return err
		}
		return s.exec("DELETE FROM tables WHERE id = ?", t.ID)
	})
}

// Claims implements Catalog.
func (c *Embedded) Claims(ctx context.Context) ([]Claim, error) {
	return read(ctx, c, func(s store) ([]Claim, error) {
		return collect(s, func(c *Claim) []any { return []any{&c.Location, &c.Database, &c.Table} }, `
			SELECT location, name, '' FROM databases UNION ALL
			SELECT definition ->> 'ManagedLocation', name, '' FROM databases WHERE definition ->> 'ManagedLocation' <> '' UNION ALL
			SELECT location, db, name FROM tables WHERE location <> '' UNION ALL
			SELECT outside, db, t.name FROM partitions INDEXED BY partitions_outside JOIN tables t ON id = table_id WHERE outside IS NOT NULL`)
	})
}

// encode returns the JSON of a definition. Those are plain data, which always has some.
func encode(definition any) string {
	data, _ := json.Marshal(definition)
	return string(data)
}
