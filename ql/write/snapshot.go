package write

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ql/catalog"
)

// A Snapshot shows one statement each table as it was when the statement first looked it up,
// whatever hq commits to it meanwhile. It takes no lock and writes nothing: it follows the journal,
// hides the files that later commits added, and finds the ones that they replaced.
// It is safe for concurrent use.
type Snapshot struct {
	warehouse *Warehouse
	catalog   catalog.Catalog

	mu      sync.Mutex
	tables  map[[2]string]*pinned
	checked time.Time // when the last look at the journal began
	later   *overlay  // nil while there is no later commit; never changed once set here
}

type pinned struct {
	table *catalog.Table
	later []*record
}

// An overlay indexes the renames of the commits that a snapshot must not see.
type overlay struct {
	added    map[string][]move // by new name
	removed  map[string][]move // by old name, oldest first
	children map[string][]move // the first of each of removed, by parent
}

// Snapshot returns a snapshot of the tables in a session's catalog.
func (w *Warehouse) Snapshot(c catalog.Catalog) *Snapshot {
	return &Snapshot{warehouse: w, catalog: c, tables: map[[2]string]*pinned{}}
}

// Catalog returns the catalog through which the statement must look its tables up.
func (s *Snapshot) Catalog() catalog.Catalog { return snapshotCatalog{s.catalog, s} }

// FS returns the file system through which the statement must read them.
func (s *Snapshot) FS() vfs.FS { return snapshotFS{s.warehouse.FS, s} }

// refresh returns an overlay of every commit that may have renamed a file before now.
func (s *Snapshot) refresh(ctx context.Context) (*overlay, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	idle := time.Since(s.checked)
	if idle < grace {
		return s.later, nil
	}
	if idle > retention && !s.checked.IsZero() {
		return nil, fault.Errorf(fault.Environment, "the query was idle for over %v, and its tables may have changed", retention)
	}
	began := time.Now()
	for _, p := range s.tables {
		for {
			r, err := s.warehouse.readRecord(ctx, tableSubject(p.table), p.table.Commit+int64(len(p.later))+1)
			if err != nil {
				return nil, err
			}
			if r == nil {
				break
			}
			p.later, s.later = append(p.later, r), s.later.with(r)
		}
	}
	s.checked = began
	return s.later, nil
}

// with returns a copy of o that also undoes r.
func (o *overlay) with(r *record) *overlay {
	next := &overlay{map[string][]move{}, map[string][]move{}, map[string][]move{}}
	if o != nil {
		next = &overlay{cloneIndex(o.added), cloneIndex(o.removed), cloneIndex(o.children)}
	}
	for _, m := range r.Removed {
		if next.isAdded(m.From, m.entry()) {
			continue
		}
		if next.removed[m.From] = append(next.removed[m.From], m); len(next.removed[m.From]) == 1 {
			next.children[vfs.Dir(m.From)] = append(next.children[vfs.Dir(m.From)], m)
		}
	}
	for _, dir := range r.Vacated {
		next.children[dir] = slices.Clip(next.children[dir]) // it is known, even if empty
		next.children[vfs.Dir(dir)] = append(next.children[vfs.Dir(dir)], move{From: dir, Dir: true})
	}
	for _, m := range r.Added {
		next.added[m.To] = append(next.added[m.To], m)
	}
	return next
}

func cloneIndex(index map[string][]move) map[string][]move {
	clone := make(map[string][]move, len(index))
	for key, moves := range index {
		clone[key] = slices.Clip(moves)
	}
	return clone
}

func (m move) entry() vfs.Entry {
	return vfs.Entry{Name: vfs.Base(m.From), Dir: m.Dir, Size: m.Size, ModTime: time.Unix(0, m.Modified)}
}

func (o *overlay) isAdded(loc string, entry vfs.Entry) bool {
	return slices.ContainsFunc(o.added[loc], func(m move) bool { return m.is(entry) })
}

// places returns where later commits may have taken loc, in the order in which it would pass them.
func (o *overlay) places(loc string) []string {
	var places []string
	for above := loc; o != nil && vfs.Dir(above) != above; above = vfs.Dir(above) {
		below, _ := vfs.Rel(above, loc)
		for _, m := range o.removed[above] {
			places = append(places, vfs.Join(m.To, below))
			if m.Trash != "" {
				places = append(places, vfs.Join(m.Trash, below))
			}
		}
	}
	return places
}

// restore turns a listing of dir into the one from before the later commits.
func (o *overlay) restore(dir string, entries []vfs.Entry) []vfs.Entry {
	entries = slices.DeleteFunc(entries, func(e vfs.Entry) bool {
		loc := vfs.Join(dir, e.Name)
		return o.isAdded(loc, e) || o.removed[loc] != nil
	})
	for _, m := range o.children[dir] {
		entries = append(entries, m.entry())
	}
	vfs.SortEntries(entries)
	return slices.CompactFunc(entries, func(a, b vfs.Entry) bool { return a.Name == b.Name }) // a vacated directory may still be there
}

// emptied reports whether a later commit took something from a directory, which on an object store may have gone with it.
func (o *overlay) emptied(dir string) bool {
	_, known := o.children[dir]
	return known && vfs.IsObjectStore(dir)
}

type snapshotFS struct {
	vfs.FS
	*Snapshot
}

// follow calls try on each place where loc may be, until one has it. A commit that is in progress
// or being undone can move it meanwhile, so it goes round more than once.
func follow[T any](o *overlay, loc string, try func(place string) (T, error)) (found T, err error) {
	places := append(o.places(loc), loc)
	for range 4 {
		for _, place := range places {
			if found, err = try(place); !errors.Is(err, fs.ErrNotExist) {
				return found, err
			}
		}
	}
	return found, fault.Errorf(fault.Environment, "%s was replaced while the query ran, and is not in the trash; run the query again", loc)
}

func (s snapshotFS) List(ctx context.Context, dir string) ([]vfs.Entry, error) {
	entries, listErr := s.FS.List(ctx, dir)
	for seen := (*overlay)(nil); ; {
		later, err := s.refresh(ctx)
		switch {
		case err != nil:
			return nil, err
		case later != seen && len(later.places(dir)) > 0:
			seen = later
			entries, listErr = follow(later, dir, func(place string) ([]vfs.Entry, error) {
				return s.warehouse.following(ctx, dir, place).List(ctx, place)
			})
		case later == nil || listErr != nil && (!errors.Is(listErr, fs.ErrNotExist) || !later.emptied(dir)):
			return entries, listErr
		default:
			return later.restore(dir, entries), nil
		}
	}
}

func (s snapshotFS) open(ctx context.Context, loc string, size int64) (vfs.File, error) {
	file, openErr := s.FS.Open(ctx, loc, size)
	for seen := (*overlay)(nil); ; {
		later, err := s.refresh(ctx)
		if err == nil && (later == seen || len(later.places(loc)) == 0) {
			return file, openErr
		}
		if openErr == nil {
			_ = file.Close() // it may be the new file of the same name
		}
		if err != nil {
			return nil, err
		}
		seen = later
		file, openErr = follow(later, loc, func(place string) (vfs.File, error) { return s.openOld(ctx, later, loc, place, size) })
	}
}

// openOld opens place, unless what lies there is a file that a later commit added as loc.
func (s snapshotFS) openOld(ctx context.Context, later *overlay, loc, place string, size int64) (vfs.File, error) {
	fsys := s.warehouse.following(ctx, loc, place)
	check := func() error {
		entry, err := fsys.Stat(ctx, place)
		if err == nil && later.isAdded(loc, entry) {
			return fs.ErrNotExist
		}
		return err
	}
	if err := check(); err != nil {
		return nil, err
	}
	file, err := fsys.Open(ctx, place, size)
	if err != nil {
		return nil, err
	}
	if err := check(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

type snapshotCatalog struct {
	catalog.Catalog
	snapshot *Snapshot
}

func (c snapshotCatalog) Table(ctx context.Context, database, name string) (*catalog.Table, error) {
	s, key := c.snapshot, [2]string{database, name}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tables[key] == nil {
		t, err := c.Catalog.Table(ctx, database, name)
		if err != nil || t.IsView() {
			return t, err
		}
		s.tables[key], s.checked = &pinned{table: t}, time.Time{}
	}
	return s.tables[key].table, nil
}

// oldPartitions returns the partitions that later commits have changed, as they were; nil stands for
// one that did not exist. It is called after the catalog has answered, so it misses no commit.
func (s *Snapshot) oldPartitions(ctx context.Context, t *catalog.Table) (map[string]*catalog.Partition, error) {
	if _, err := s.refresh(ctx); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	old := map[string]*catalog.Partition{}
	if p := s.tables[[2]string{t.Database, t.Name}]; p != nil {
		for _, r := range slices.Backward(p.later) {
			for _, name := range r.New {
				old[name] = nil
			}
			for i, was := range r.Was {
				old[was.Name] = &r.Was[i]
			}
		}
	}
	return old, nil
}

func (c snapshotCatalog) PartitionNames(ctx context.Context, t *catalog.Table) ([]string, error) {
	names, err := c.Catalog.PartitionNames(ctx, t)
	if err != nil {
		return nil, err
	}
	old, err := c.snapshot.oldPartitions(ctx, t)
	if len(old) == 0 {
		return names, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { _, changed := old[name]; return changed })
	for name, p := range old {
		if p != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

func (c snapshotCatalog) Partitions(ctx context.Context, t *catalog.Table, names []string) ([]catalog.Partition, error) {
	parts, err := c.Catalog.Partitions(ctx, t, names)
	if err != nil {
		return nil, err
	}
	old, err := c.snapshot.oldPartitions(ctx, t)
	if len(old) == 0 {
		return parts, err
	}
	parts = slices.DeleteFunc(parts, func(p catalog.Partition) bool { _, changed := old[p.Name]; return changed })
	for _, name := range names {
		if p := old[name]; p != nil {
			parts = append(parts, *p)
		}
	}
	slices.SortFunc(parts, func(a, b catalog.Partition) int { return strings.Compare(a.Name, b.Name) })
	return parts, nil
}
