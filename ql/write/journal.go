package write

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ql/catalog"
)

// A subject is what one journal and one lock are about: a table that exists, or else a directory,
// which may be about to become a table.
type subject struct {
	Directory       string `json:",omitempty"`
	Database, Table string `json:",omitempty"`
	ID              int64  `json:",omitempty"`
}

func tableSubject(t *catalog.Table) subject {
	return subject{Database: t.Database, Table: t.Name, ID: t.ID}
}

func (s subject) key() string {
	if s.Directory != "" {
		return "d" + digest(s.Directory)
	}
	return "t" + strconv.FormatInt(s.ID, 16)
}

// lookup returns the subject's table as it is now, or nil if there is none by that name and ID.
func (s subject) lookup(ctx context.Context, c catalog.Catalog) (*catalog.Table, error) {
	if s.Table == "" {
		return nil, nil
	}
	t, err := c.Table(ctx, s.Database, s.Table)
	if session, ok := c.(*catalog.Session); ok && err == nil && t.Temporary && t.ID != s.ID {
		return s.lookup(ctx, session.Catalog)
	}
	if errors.Is(err, catalog.ErrNotFound) || err == nil && t.ID != s.ID && (s.Directory == "" || t.CreatedAs != s.ID) {
		return nil, nil
	}
	return t, err
}

// A record is what one commit intends. It is complete and synced before the first rename.
type record struct {
	Subject subject
	// In this order: directories are made for what is removed, it is removed, directories are made
	// for the new files, and those are added.
	Holders []string `json:",omitempty"`
	Removed []move   `json:",omitempty"`
	Vacated []string `json:",omitempty"` // on an object store, directories that go file by file
	Made    []string `json:",omitempty"` // parents first, like Holders
	Added   []move   `json:",omitempty"`

	// For readers: the partitions that the commit adds, and those that it drops, moves or lays out
	// anew, as they were.
	New []string            `json:",omitempty"`
	Was []catalog.Partition `json:",omitempty"`
}

// A move is one rename. Size and Modified tell its file from a later one of the same name.
type move struct {
	From, To string
	Trash    string `json:",omitempty"` // where To goes after the commit
	Dir      bool   `json:",omitempty"`
	Copied   bool   `json:",omitempty"` // on an object store, so Modified does not last
	Size     int64
	Modified int64
}

func moveOf(entry vfs.Entry, from, to string) move {
	if entry.Dir {
		return move{From: from, To: to, Dir: true}
	}
	return move{From: from, To: to, Size: entry.Size, Modified: entry.ModTime.UnixNano()}
}

func (m move) is(entry vfs.Entry) bool {
	return m.Dir == entry.Dir && (m.Dir || m.Size == entry.Size && (m.Copied || m.Modified == entry.ModTime.UnixNano()))
}

const (
	// grace is the least time between a record's appearing and its first rename. It lets a reader
	// look at the journal once in that time, rather than after each of its calls.
	grace = 2 * time.Millisecond
	// retention is how long a record stays in the journal for readers that began before it.
	retention = 48 * time.Hour
)

func (w *Warehouse) recordLocation(s subject, number int64) string {
	return vfs.Join(w.journalDir(), s.key()+"."+strconv.FormatInt(number, 10))
}

// readRecord returns nil if there is no such record.
func (w *Warehouse) readRecord(ctx context.Context, s subject, number int64) (*record, error) {
	loc := w.recordLocation(s, number)
	data, err := vfs.ReadFile(ctx, w.own(), loc)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	r := new(record)
	if err := json.Unmarshal(data, r); err != nil {
		return nil, fault.Corrupt(loc, -1, "the record of a commit is damaged: %w", err)
	}
	return r, nil
}

// touched returns the directories whose entries the record's renames change.
func (r *record) touched() []string {
	var dirs []string
	for _, dir := range slices.Concat(r.Holders, r.Made) {
		dirs = append(dirs, vfs.Dir(dir))
	}
	for _, m := range slices.Concat(r.Removed, r.Added) {
		dirs = append(dirs, vfs.Dir(m.From), vfs.Dir(m.To))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// apply makes the record's renames, and syncs them.
func (r *record) apply(ctx context.Context, fsys vfs.FS) error {
	step := func(dirs []string, moves []move) error {
		if err := inParallel(dirs, func(dir string) error { return fsys.MkdirAll(ctx, dir) }); err != nil {
			return err
		}
		return inParallel(moves, func(m move) error { return fsys.Rename(ctx, m.From, m.To) })
	}
	if err := step(r.Holders, r.Removed); err != nil {
		return err
	}
	if err := removeEmpty(ctx, fsys, r.Vacated); err != nil {
		return err
	}
	if err := step(r.Made, r.Added); err != nil {
		return err
	}
	return fsys.Sync(ctx, r.touched())
}

// undo reverses whichever of the record's renames were made. It may be repeated, and touches only
// the files that the record names.
func (r *record) undo(ctx context.Context, fsys vfs.FS) error {
	step := func(dirs []string, moves []move, reverse func(move, context.Context, vfs.FS) error) error {
		if err := inParallel(moves, func(m move) error { return reverse(m, ctx, fsys) }); err != nil {
			return err
		}
		return removeEmpty(ctx, fsys, dirs)
	}
	if err := step(r.Made, r.Added, move.withdraw); err != nil {
		return err
	}
	if err := inParallel(r.Vacated, func(dir string) error { return fsys.MkdirAll(ctx, dir) }); err != nil {
		return err
	}
	if err := step(r.Holders, r.Removed, move.reverse); err != nil {
		return err
	}
	var dirs []string
	for _, dir := range r.touched() {
		if found, err := vfs.Exists(ctx, fsys, dir); err != nil {
			return err
		} else if found {
			dirs = append(dirs, dir)
		}
	}
	return fsys.Sync(ctx, dirs)
}

// withdraw reverses the adding of a file, unless another of that name has taken its place.
func (m move) withdraw(ctx context.Context, fsys vfs.FS) error {
	entry, err := fsys.Stat(ctx, m.To)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !m.is(entry) {
		return nil
	}
	if err == nil {
		err = fsys.MkdirAll(ctx, vfs.Dir(m.From))
	}
	if err != nil {
		return err
	}
	return m.reverse(ctx, fsys)
}

// reverse renames back. If either name is not as the rename left it, then the rename was never made,
// is reversed already, or another engine has written since.
func (m move) reverse(ctx context.Context, fsys vfs.FS) error {
	err := fsys.Rename(ctx, m.To, m.From)
	if m.Copied && errors.Is(err, fs.ErrExist) {
		return m.dropCopy(ctx, fsys)
	}
	return excuse(ctx, fsys, m.To, err)
}

// excuse forgives the failure of a step of undo that had nothing to do at loc, or whose way is
// taken. Whatever made the commit fail, such as a permission, must not also stop its undoing.
func excuse(ctx context.Context, fsys vfs.FS, loc string, err error) error {
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) || errors.Is(err, vfs.ErrCrossDevice) {
		return nil
	}
	if _, statErr := fsys.Stat(ctx, loc); errors.Is(statErr, fs.ErrNotExist) {
		return nil
	}
	return err
}

// settle undoes the subject's last commit if that never took effect, and returns its table as it
// then is, or nil. The caller holds the lock.
func (e *Env) settle(ctx context.Context, s subject) (*catalog.Table, error) {
	if s.Directory != "" {
		return nil, e.settleDirectory(ctx, s)
	}
	t, err := s.lookup(ctx, e.Catalog)
	if t == nil {
		return nil, err
	}
	r, err := e.Warehouse.readRecord(ctx, s, t.Commit+1)
	if r == nil {
		return t, err
	}
	if err := r.undo(ctx, e.Warehouse.FS); err != nil {
		return nil, fmt.Errorf("cannot undo an unfinished commit to %s: %w", t.FullName(), err)
	}
	change, err := e.undoPartitions(ctx, t, r)
	if err != nil {
		return nil, err
	}
	change.Table = t.Clone()
	change.Table.Commit++ // a number is never used twice, so no reader can take a later record for this one
	return change.Table, e.Catalog.Update(ctx, t, change)
}

// settleDirectory is settle for a directory, which has no readers and so only ever one record.
// That took effect if the table that it was to make exists; with no table, when it was removed.
func (e *Env) settleDirectory(ctx context.Context, s subject) error {
	r, err := e.Warehouse.readRecord(ctx, s, 1)
	if r == nil {
		return err
	}
	made, err := r.Subject.lookup(ctx, e.Catalog)
	if err == nil && made == nil {
		err = r.undo(ctx, e.Warehouse.FS)
	}
	if err != nil {
		return fmt.Errorf("cannot undo an unfinished commit to %s: %w", s.Directory, err)
	}
	return e.Warehouse.removeDirectoryRecord(ctx, s)
}

func (w *Warehouse) removeDirectoryRecord(ctx context.Context, s subject) error {
	if err := w.own().Remove(ctx, w.recordLocation(s, 1)); err != nil {
		return err
	}
	return w.own().Sync(ctx, []string{w.journalDir()})
}
