package write

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ql/catalog"
)

// A Txn holds a table's lock, gathers changes to its files, and commits them together with a change
// to the catalog. No file moves before Commit or Drop. It is not safe for concurrent use.
type Txn struct {
	// Table is the table as it is under the lock. It is nil for a plain directory.
	Table *catalog.Table
	// Purge makes what is deleted skip the trash.
	Purge bool

	env      *Env
	subject  subject
	lock     *lock
	lease    *lease
	ownLease bool
	guards   map[guardKey]*guard
	record   record
	dirs     map[string]bool // known to exist, or to be made
	emptied  map[string]bool
	unsynced []string // staged files

	inDefaultPlace *bool // see surveyFor
	recorded       bool  // the commit needs a record though it may move no file

	decide     func(context.Context) error // once prepared, the one step that makes the commit take effect
	takesInput bool                        // the commit removes rows of which those that commit with it are made
}

// A guardKey tells apart the guards for local and for remote directories.
type guardKey struct {
	local  bool
	extent survey
}

// Lock waits for the lock of a table or view, and undoes any commit to it that died.
// The caller must Close the Txn.
func Lock(ctx context.Context, env Env, t *catalog.Table) (*Txn, error) {
	env.sweep(ctx)
	return lockWith(ctx, &env, nil, tableSubject(t), t)
}

// LockNew is Lock for a table that does not exist yet, and that Commit creates.
func LockNew(ctx context.Context, env Env, t *catalog.Table) (*Txn, error) {
	env.sweep(ctx)
	return lockWith(ctx, &env, nil, newTableSubject(t), t)
}

func newTableSubject(t *catalog.Table) subject {
	s := tableSubject(t)
	s.Directory = t.Location
	return s
}

func lockWith(ctx context.Context, env *Env, shared *lease, s subject, t *catalog.Table) (*Txn, error) {
	if t != nil && t.InMetastore {
		if err := t.CheckKind(); err != nil { // even to drop one takes its own engine
			return nil, err
		}
	}
	if err := env.Locks.Write(ctx, t); err != nil {
		return nil, err
	}
	held, err := env.lock(ctx, s)
	if err != nil {
		return nil, err
	}
	current, err := env.settle(ctx, s)
	if s.Directory != "" {
		current = t
	} else if err == nil && current == nil {
		err = catalog.Replaced(t)
	}
	if err != nil {
		held.release(context.WithoutCancel(ctx))
		return nil, err
	}
	tx := &Txn{
		Table: current, env: env, subject: s, lock: held, lease: shared, record: record{Subject: s},
		guards: map[guardKey]*guard{}, dirs: map[string]bool{}, emptied: map[string]bool{},
	}
	if shared == nil {
		tx.lease, tx.ownLease = &lease{env: env}, true
	}
	return tx, nil
}

// Close gives up the lock, and then moves what was replaced to the trash.
func (tx *Txn) Close(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	tx.lock.release(ctx)
	if tx.ownLease {
		tx.lease.finish(ctx)
	}
}

// finish is release for a writer whose result is decided, and which can only warn.
func (l *lease) finish(ctx context.Context) {
	if err := l.release(ctx); err != nil {
		l.env.Warnf("temporary files are left for a later write to clean up: %v", err)
	}
}

// root returns the directory of the table, or the plain directory.
func (tx *Txn) root() string {
	if tx.Table == nil {
		return tx.subject.Directory
	}
	return tx.Table.Location
}

// stagingFor returns a staging directory from which files can be renamed into dir.
func (tx *Txn) stagingFor(ctx context.Context, dir string) (*staging, error) {
	if vfs.Contains(tx.root(), dir) {
		dir = tx.root()
	}
	return tx.lease.stage(ctx, tx.subject, dir, tx.Purge || tx.Table != nil && skipsTrash(tx.Table))
}

func skipsTrash(t *catalog.Table) bool {
	return t.Temporary || t.Flag("auto.purge") || t.Flag("skip.trash")
}

// check passes a delete through the guard.
func (tx *Txn) check(ctx context.Context, dir string, entries []vfs.Entry, whole bool) error {
	extent, err := tx.surveyFor(ctx, dir, entries, whole)
	key := guardKey{vfs.IsLocal(dir), extent}
	if err == nil && tx.guards[key] == nil {
		tx.guards[key], err = newGuard(ctx, tx.env, tx.Table, dir, extent)
	}
	if err != nil {
		return err
	}
	return tx.guards[key].check(ctx, dir, entries, whole)
}

// remove records that an entry goes to a staging directory's "old", and from there to the trash.
func (tx *Txn) remove(ctx context.Context, loc string, entry vfs.Entry) error {
	s, err := tx.stagingFor(ctx, vfs.Dir(loc))
	if err != nil {
		return err
	}
	path, _ := vfs.Rel(s.parent(), loc)
	m := moveOf(entry, loc, vfs.Join(s.oldDir(), path))
	if s.Trash != "" {
		m.Trash = vfs.Join(s.Trash, path)
	}
	tx.record.Removed = append(tx.record.Removed, m)
	return tx.ensure(ctx, vfs.Dir(m.To), &tx.record.Holders, false)
}

// MakeDir makes a directory at the commit, unless it exists.
func (tx *Txn) MakeDir(ctx context.Context, dir string) error {
	return tx.ensure(ctx, dir, &tx.record.Made, false)
}

// ensure adds dir and its parents to a list of the record, unless they exist. With missing, dir is known not to.
func (tx *Txn) ensure(ctx context.Context, dir string, list *[]string, missing bool) error {
	if tx.dirs[dir] {
		return nil
	}
	if !missing && !tx.leaves(dir) {
		entry, err := tx.env.Warehouse.FS.Stat(ctx, dir)
		if tx.dirs[dir] = err == nil && entry.Dir; err == nil && !entry.Dir {
			return fault.Errorf(fault.Semantic, "%s is a file, not a directory", dir)
		}
		if !errors.Is(err, fs.ErrNotExist) || vfs.Dir(dir) == dir {
			return err
		}
	}
	if err := tx.ensure(ctx, vfs.Dir(dir), list, false); err != nil {
		return err
	}
	tx.dirs[dir], *list = true, append(*list, dir)
	return nil
}

// leaves reports whether a directory goes because the table's own is emptied.
func (tx *Txn) leaves(dir string) bool {
	path, inside := vfs.Rel(tx.root(), dir)
	return inside && path != "" && !vfs.Hidden(path) && tx.emptied[tx.root()]
}

// Empty deletes what a directory of the table holds.
func (tx *Txn) Empty(ctx context.Context, dir string) error {
	entries, err := vfs.ListIfExists(ctx, tx.env.Warehouse.FS, dir)
	if err != nil {
		return err
	}
	return tx.removeEntries(ctx, dir, entries)
}

// isWorkInProgress picks hidden directories, which are other writers' and stay. Hidden files go with
// the data: a stale checksum file would make Hadoop reject the next file of that name.
func isWorkInProgress(e vfs.Entry) bool { return e.Dir && vfs.Hidden(e.Name) }

func (tx *Txn) removeEntries(ctx context.Context, dir string, entries []vfs.Entry) error {
	entries = slices.DeleteFunc(slices.Clone(entries), isWorkInProgress)
	if len(entries) == 0 || tx.emptied[dir] {
		return nil
	}
	tx.emptied[dir] = true
	if err := tx.checkPartition(dir); err != nil {
		return err
	}
	if err := tx.check(ctx, dir, entries, false); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := tx.remove(ctx, vfs.Join(dir, entry.Name), entry); err != nil {
			return err
		}
	}
	return nil
}

// checkPartition refuses a partition's directory that is above those of the table's other partitions.
func (tx *Txn) checkPartition(dir string) error {
	if tx.Table == nil || !tx.Table.Partitioned() {
		return nil
	}
	path, inside := vfs.Rel(tx.Table.Location, dir)
	if depth := pathDepth(path); inside && depth < len(tx.Table.PartitionKeys) && (depth == 0 || namesPartitions(tx.Table, path)) {
		return refusal(dir, "holds other partitions of "+tx.Table.FullName())
	}
	return nil
}

// Discard deletes a directory that belongs to the table: its own, or a partition's.
func (tx *Txn) Discard(ctx context.Context, dir string) error {
	entries, err := tx.env.Warehouse.FS.List(ctx, dir)
	isFile := errors.Is(err, vfs.ErrNotDir)
	if errors.Is(err, fs.ErrNotExist) || tx.emptied[dir] {
		return nil
	} else if err != nil && !isFile {
		return err
	}
	entry := vfs.Entry{Dir: true}
	if isFile {
		if entry, err = tx.env.Warehouse.FS.Stat(ctx, dir); err != nil {
			return err
		}
	}
	if err := tx.check(ctx, dir, entries, true); err != nil {
		return err
	}
	tx.emptied[dir] = true
	return tx.remove(ctx, dir, entry)
}

// DiscardPartition is Discard for a partition, of a table that stays.
func (tx *Txn) DiscardPartition(ctx context.Context, p catalog.Partition) error {
	if err := tx.checkPartition(p.Location); err != nil {
		return err
	}
	return tx.Discard(ctx, p.Location)
}

// Move renames a directory of the table, if it exists. The new name must be free, or an empty directory.
func (tx *Txn) Move(ctx context.Context, from, to string) error {
	fsys := tx.env.Warehouse.FS
	entries, err := fsys.List(ctx, from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := tx.check(ctx, from, entries, true); err != nil {
		return err
	}
	if taken, err := vfs.Exists(ctx, fsys, to); err != nil {
		return err
	} else if taken && fsys.Remove(ctx, to) != nil {
		return fault.Errorf(fault.Semantic, "cannot move %s to %s, which already holds files", from, to)
	}
	// The note of a staging directory is what leads a sweep to this commit, should it die.
	if _, err := tx.stagingFor(ctx, vfs.Dir(from)); err != nil {
		return err
	}
	tx.record.Removed = append(tx.record.Removed, move{From: from, To: to, Dir: true})
	return tx.ensure(ctx, vfs.Dir(to), &tx.record.Holders, false)
}
