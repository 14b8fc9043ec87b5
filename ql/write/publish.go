package write

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"hq/formats"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ql/catalog"
)

// A delivery is what a statement has for one partition, or for an unpartitioned table or a directory.
type delivery struct {
	name                   string           // canonical
	storage                *formats.Storage // of its files
	overwrite, ifNotExists bool
	files                  []arrival

	counted bool // rows and columns describe the files
	rows    int64
	columns []catalog.ColumnStats

	// What the lock finds.
	part    catalog.Partition
	isNew   bool
	missing bool // the directory
	entries []vfs.Entry
}

// An arrival is a file that is ready to be renamed into a table.
type arrival struct {
	loc             string
	entry           vfs.Entry
	stem, extension string // of the name that it wants
	staged          bool   // hq wrote it, so it is not synced yet
}

func (d *delivery) addWritten(f *file, entry vfs.Entry, columns []formats.Column) {
	if len(d.files) == 0 {
		d.columns = f.stats
	} else {
		d.columns = MergeColumnStats(columns, d.columns, f.stats)
	}
	task := f.bucket // Hive reads a file's bucket from the number that its name starts with
	if task < 0 {
		task = len(d.files)
	}
	d.rows += f.rows
	d.files = append(d.files, arrival{loc: f.loc, entry: entry, stem: fmt.Sprintf("%06d_0", task), extension: f.extension, staged: true})
}

// A publication turns deliveries into one commit.
type publication struct {
	tx          *Txn
	target      *target        // the first that has rows for it; nil for a LOAD
	planned     *catalog.Table // as the statement saw it
	readsTarget bool
	deliveries  []*delivery

	since  *overlay // of the commits after the statement's snapshot, if it read the table
	change catalog.Change
}

// prepare is Txn.prepare for the deliveries.
func (p *publication) prepare(ctx context.Context) error {
	if p.tx.Table != nil {
		p.change.ColumnStats = map[string][]catalog.ColumnStats{}
		if err := p.checkTable(ctx); err != nil {
			return err
		}
	}
	if err := p.locate(ctx); err != nil {
		return err
	}
	for _, d := range p.deliveries {
		if d.ifNotExists && !d.isNew {
			continue
		}
		if err := p.place(ctx, d); err != nil {
			return err
		}
	}
	return p.tx.prepare(ctx, p.change)
}

func (p *publication) creates() bool { return p.tx.Table != nil && p.tx.subject.Directory != "" }

// checkTable makes sure that the files still suit the table.
func (p *publication) checkTable(ctx context.Context) error {
	t, env := p.tx.Table, p.tx.env
	if p.creates() {
		return p.claimDirectory(ctx)
	}
	if t.Location != p.planned.Location || !catalog.SameStorage(t.Storage, p.planned.Storage) || !maps.Equal(shaping(t), shaping(p.planned)) {
		return p.conflict("altered")
	}
	for n := p.planned.Commit + 1; n <= t.Commit && p.readsTarget; n++ {
		r, err := env.Warehouse.readRecord(ctx, p.tx.subject, n)
		if err != nil {
			return err
		}
		if r == nil {
			return p.conflict("changed")
		}
		p.since = p.since.with(r)
	}
	return nil
}

// shaping returns the properties of a table that may shape its files.
func shaping(t *catalog.Table) map[string]string {
	properties := maps.Clone(t.Properties)
	maps.DeleteFunc(properties, func(key, _ string) bool {
		return key == catalog.CommentProperty || strings.HasPrefix(key, "last_modified_")
	})
	return properties
}

func (p *publication) conflict(how string) error {
	return fault.Errorf(fault.Environment, "another statement has %s %s meanwhile; nothing was written, so run this one again", how, p.planned.FullName())
}

// claimDirectory clears the directory of a new table of what a dropped table left there.
func (p *publication) claimDirectory(ctx context.Context) error {
	t, env := p.tx.Table, p.tx.env
	if other, err := env.Catalog.Table(ctx, t.Database, t.Name); err == nil && other.Temporary == t.Temporary {
		return catalog.AlreadyExists(t)
	} else if err != nil && !errors.Is(err, catalog.ErrNotFound) {
		return err
	}
	entries, err := vfs.ListIfExists(ctx, env.Warehouse.FS, t.Location)
	entries = slices.DeleteFunc(entries, isWorkInProgress)
	if err != nil || len(entries) == 0 {
		return err
	}
	if err := p.tx.check(ctx, t.Location, entries, true); err != nil {
		return err
	}
	p.tx.emptied[t.Location] = true
	for _, entry := range entries {
		if err := p.tx.remove(ctx, vfs.Join(t.Location, entry.Name), entry); err != nil {
			return err
		}
	}
	return nil
}

// locate finds each delivery's partition, and lists its directory.
func (p *publication) locate(ctx context.Context) (err error) {
	t, env := p.tx.Table, p.tx.env
	var existing map[string]catalog.Partition
	if t != nil && t.Partitioned() && !p.creates() {
		wanted := map[string]bool{}
		for _, d := range p.deliveries {
			wanted[d.name] = true
		}
		if existing, err = partitionsByValue(ctx, env.Catalog, t, func(name string) bool { return wanted[name] }); err != nil {
			return err
		}
	}
	return inParallel(p.deliveries, func(d *delivery) (err error) {
		var known bool
		if d.part, known = existing[d.name]; !known {
			d.part, d.isNew = p.planned.NewPartition(d.name, env.Call.Now.Unix()), d.name != ""
			if t != nil && d.name == "" {
				d.part.Stats = t.Stats
			}
		}
		if p.creates() && (d.name == "" || p.tx.emptied[t.Location]) {
			d.missing = d.name != ""
			return nil
		}
		d.entries, err = env.Warehouse.FS.List(ctx, d.part.Location)
		if d.missing = errors.Is(err, fs.ErrNotExist); d.missing {
			return nil
		}
		return err
	})
}

// place records the renames of one delivery, and its change to the catalog.
func (p *publication) place(ctx context.Context, d *delivery) (err error) {
	tx, dir, kept := p.tx, d.part.Location, d.entries
	if d.missing {
		err = tx.ensure(ctx, dir, &tx.record.Made, true)
	}
	if err == nil && d.overwrite {
		kept, err = p.clear(ctx, d)
	}
	if err != nil {
		return err
	}
	holdsOld := slices.ContainsFunc(kept, isData)
	if holdsOld && !d.overwrite && p.target != nil && p.planned.Flag("immutable") { // SemanticAnalyzer.checkImmutableTable
		return fault.Errorf(fault.Semantic, "Inserting into a non-empty immutable table is not allowed %s; "+
			"use INSERT OVERWRITE, or unset its property immutable", p.planned.FullName())
	}
	if holdsOld && !catalog.SameStorage(appendStorage(p.planned.Storage, d.part.Storage), d.storage) {
		return p.conflict("altered a partition of")
	}
	taken := map[string]bool{}
	for _, entry := range kept {
		taken[entry.Name] = true
	}
	for _, a := range d.files {
		if a, err = p.bringNear(ctx, a, dir); err != nil {
			return err
		}
		if a, err = p.setApart(ctx, a, d, taken); err != nil {
			return err
		}
		name := freeName(a, taken)
		taken[name] = true
		tx.record.Added = append(tx.record.Added, moveOf(a.entry, a.loc, vfs.Join(dir, name)))
		if a.staged {
			tx.unsynced = append(tx.unsynced, a.loc)
		}
	}
	if tx.Table != nil {
		p.register(ctx, d, kept)
	}
	return nil
}

func isData(e vfs.Entry) bool { return !vfs.Hidden(e.Name) }

// clear removes what an overwrite replaces, and returns what stays. A statement that read the table
// replaces only what it read: rows appended since its snapshot stay, as if they had come after it.
func (p *publication) clear(ctx context.Context, d *delivery) (kept []vfs.Entry, err error) {
	dir, present := d.part.Location, map[string]vfs.Entry{}
	var replaced []vfs.Entry
	for _, entry := range d.entries {
		if loc := vfs.Join(dir, entry.Name); p.since != nil && p.since.isAdded(loc, entry) {
			kept = append(kept, entry)
		} else {
			replaced, present[loc] = append(replaced, entry), entry
		}
	}
	if p.since == nil {
		return nil, p.tx.removeEntries(ctx, dir, replaced)
	}
	// A commit that was undone has a record too, but what that names is still there.
	lost := len(replaced) == 0 && len(p.since.places(dir)) > 0
	for _, m := range p.since.children[dir] {
		entry, ok := present[m.From]
		lost = lost || !ok || !m.is(entry)
	}
	if lost {
		return nil, p.conflict("replaced rows of")
	}
	return kept, p.tx.removeEntries(ctx, dir, replaced)
}

// bringNear copies a file into a staging directory on the file system of dir, if it may be on another.
func (p *publication) bringNear(ctx context.Context, a arrival, dir string) (arrival, error) {
	if !a.staged || vfs.Contains(p.tx.root(), dir) {
		return a, nil
	}
	s, err := p.tx.stagingFor(ctx, dir)
	if err != nil || vfs.Contains(s.Dir, a.loc) {
		return a, err
	}
	fsys, near := p.tx.env.Warehouse.FS, s.nextFile()
	if err = fsys.Rename(ctx, a.loc, near); errors.Is(err, vfs.ErrCrossDevice) {
		err = vfs.Copy(ctx, fsys, a.loc, near)
	}
	if err == nil {
		a.loc = near
		a.entry, err = fsys.Stat(ctx, near)
	}
	return a, err
}

// setApart makes sure that a file does not replace one of its own name, size and time, by which readers
// and the undoing of a commit tell the two apart. A file of hq's gets a new time, and any other a new name.
func (p *publication) setApart(ctx context.Context, a arrival, d *delivery, taken map[string]bool) (arrival, error) {
	isTwin := func() bool {
		i, found := slices.BinarySearchFunc(d.entries, freeName(a, taken), func(e vfs.Entry, name string) int { return strings.Compare(e.Name, name) })
		return found && d.entries[i].Size == a.entry.Size && d.entries[i].ModTime.Equal(a.entry.ModTime)
	}
	if vfs.IsObjectStore(d.part.Location) { // where every new file has a name of its own
		return a, nil
	}
	if a.staged && isTwin() {
		fsys, again := p.tx.env.Warehouse.FS, a.loc+"-again"
		time.Sleep(clockTick)
		err := vfs.Copy(ctx, fsys, a.loc, again)
		if err == nil {
			a.loc = again
			a.entry, err = fsys.Stat(ctx, again)
		}
		if err != nil {
			return a, err
		}
	}
	for isTwin() {
		taken[freeName(a, taken)] = true
	}
	return a, nil
}

// clockTick is the longest step of the clock from which Linux takes the times of files.
const clockTick = 10 * time.Millisecond

// freeName returns the name that a file wants or else the first free one with Hive's "_copy_N".
func freeName(a arrival, taken map[string]bool) string {
	name := a.stem + a.extension
	for n := 1; taken[name]; n++ {
		name = a.stem + "_copy_" + strconv.Itoa(n) + a.extension
	}
	return name
}

// splitName cuts a file's name before its last extension, which names its codec.
func splitName(name string) (stem, extension string) {
	extension = path.Ext(name)
	return strings.TrimSuffix(name, extension), extension
}

// FileStats counts the data files in a listing. If that holds a directory, it knows nothing.
func FileStats(entries []vfs.Entry) catalog.Stats {
	stats := catalog.Stats{HasFiles: true}
	for _, entry := range entries {
		switch {
		case !isData(entry):
		case entry.Dir:
			return catalog.Stats{}
		default:
			stats.Files, stats.Bytes = stats.Files+1, stats.Bytes+entry.Size
		}
	}
	return stats
}

// register adds a delivery's partition and statistics to the change. The old row count is carried
// forward only if the files that were kept are still the ones that it counted.
func (p *publication) register(ctx context.Context, d *delivery, kept []vfs.Entry) {
	t, old, stats, columns := p.tx.Table, d.part.Stats, FileStats(kept), d.columns
	fresh := stats.HasFiles && stats.Files == 0
	stats.HasRows, stats.Rows = d.counted && (fresh || old.HasRows && old.Files == stats.Files && old.Bytes == stats.Bytes && stats.HasFiles), d.rows
	if !stats.HasRows {
		stats.Rows, columns = 0, nil
	} else if !fresh && p.tx.env.Warehouse.Metastore != nil {
		stats.Rows += old.Rows
	} else if !fresh {
		before, _ := p.tx.env.Catalog.ColumnStats(ctx, t, d.part.Name) // statistics never fail a write
		if stats.Rows, columns = old.Rows+d.rows, before; len(d.files) > 0 {
			columns = MergeColumnStats(t.Storage.Columns, before, d.columns)
		}
	}
	for _, a := range d.files {
		stats.Files, stats.Bytes = stats.Files+1, stats.Bytes+a.entry.Size
	}
	if p.tx.env.Warehouse.Metastore != nil {
		columns = nil // Hive plans by counts of distinct values, which only ANALYZE makes
	}
	p.change.ColumnStats[d.part.Name] = columns
	now := p.tx.env.Call.Now.Unix()
	if d.name == "" {
		p.change.Table = t.Clone()
		p.change.Table.Stats, p.change.Table.Modified = stats, now
		return
	}
	d.part.Storage, d.part.Stats, d.part.Modified = d.storage, stats, now
	p.change.Put = append(p.change.Put, d.part)
}
