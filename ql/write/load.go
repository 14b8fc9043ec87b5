package write

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"hq/formats"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ppr"
	"hq/ql/catalog"
	"hq/ql/parse"
)

// Load runs LOAD DATA into one directory with no buckets. With LOCAL it copies the files, and otherwise it moves them.
func Load(ctx context.Context, env Env, t *catalog.Table, stmt *parse.Load) error {
	if err := t.CheckWritable(); err != nil {
		return err
	}
	name, err := t.SpecName(stmt.Partition)
	if err != nil {
		return err
	}
	env.sweep(ctx)
	l := loader{env: &env, table: t, stmt: stmt, part: t.NewPartition(name, 0), lease: &lease{env: &env}}
	defer l.lease.finish(context.WithoutCancel(ctx))
	return l.run(ctx)
}

// ErrNestedSource is what Load returns, having done nothing, for a source that holds a directory.
var ErrNestedSource = errors.New("the source of LOAD DATA holds a directory")

// LoadSources returns the locations of the files and directories that LOAD DATA names, for a caller that inserts their rows.
func LoadSources(ctx context.Context, env Env, t *catalog.Table, stmt *parse.Load) ([]string, error) {
	l := loader{env: &env, table: t, stmt: stmt, part: t.NewPartition("", 0)}
	sources, err := l.findSources(ctx)
	var files []string
	for _, source := range sources {
		if err := l.checkSource(ctx, source, t.Storage); err != nil {
			return nil, err
		}
		files = append(files, source.loc)
	}
	return files, err
}

type loader struct {
	env    *Env
	table  *catalog.Table
	stmt   *parse.Load
	part   catalog.Partition
	lease  *lease
	copied []string // sources that are to go once their copies are committed
}

func (l *loader) run(ctx context.Context) error {
	t, name := l.table, l.part.Name
	d := &delivery{name: name, storage: t.Storage, overwrite: l.stmt.Overwrite}
	if t.Partitioned() {
		existing, err := partitionsByValue(ctx, l.env.Catalog, t, func(other string) bool { return other == name })
		if err != nil {
			return err
		}
		if p, ok := existing[name]; ok {
			if l.part = p; !d.overwrite {
				d.storage = appendStorage(t.Storage, p.Storage)
			}
		}
	}
	sources, err := l.findSources(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(sources, func(source arrival) bool { return source.entry.Dir }) {
		return ErrNestedSource
	}
	for _, source := range sources {
		if err := l.checkSource(ctx, source, d.storage); err != nil {
			return err
		}
	}
	if d.files, err = l.stage(ctx, sources); err != nil {
		return err
	}
	tx, err := lockWith(ctx, l.env, l.lease, tableSubject(t), t)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)
	if err := (&publication{tx: tx, planned: t, deliveries: []*delivery{d}}).prepare(ctx); err != nil {
		return rollBack(ctx, err, tx)
	}
	if err := conclude(ctx, tx); err != nil {
		return err
	}
	for _, source := range l.copied {
		if err := l.env.Warehouse.FS.Remove(context.WithoutCancel(ctx), source); err != nil {
			l.env.Warnf("a file was loaded, but is also still in its old place: %v", err)
		}
	}
	return nil
}

// findSources returns the files that the path names: those it matches, and those in directories that it matches.
func (l *loader) findSources(ctx context.Context) ([]arrival, error) {
	fsys := l.env.Warehouse.FS
	pattern, err := l.env.Qualify(l.stmt.Path, l.stmt.Local)
	if err != nil {
		return nil, err
	}
	if l.stmt.Local && !vfs.IsLocal(pattern) {
		return nil, fault.At(fault.Semantic, l.stmt.Pos, "Invalid path '%s': LOCAL needs a path on this machine", l.stmt.Path)
	}
	matches, err := vfs.Glob(ctx, fsys, pattern)
	if err != nil {
		return nil, err
	}
	var sources []arrival
	for _, match := range matches {
		entry, err := fsys.Stat(ctx, match)
		dir, entries := vfs.Dir(match), []vfs.Entry{entry}
		if err == nil && entry.Dir && (isData(entry) || match == pattern) {
			dir = match
			entries, err = fsys.List(ctx, match)
		}
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if isData(entry) && !strings.HasSuffix(entry.Name, "._COPYING_") {
				stem, extension := splitName(entry.Name)
				sources = append(sources, arrival{loc: vfs.Join(dir, entry.Name), entry: entry, stem: stem, extension: extension})
			}
		}
	}
	if len(sources) == 0 {
		return nil, fault.At(fault.Semantic, l.stmt.Pos, "Invalid path '%s': No files matching path %s", l.stmt.Path, pattern)
	}
	return sources, nil
}

func (l *loader) checkSource(ctx context.Context, source arrival, storage *formats.Storage) error {
	fsys := l.env.Warehouse.FS
	if key, _, ok := ppr.ParseElement(source.entry.Name); ok && source.entry.Dir && len(l.stmt.Partition) == 0 && catalog.IndexOf(l.table.PartitionKeys, key) >= 0 {
		// Hive would put all the rows in the default partition.
		return fault.At(fault.Semantic, l.stmt.Pos, "LOAD DATA takes no partition values from directories such as %s; "+
			"use INSERT ... SELECT ... FROM '%s'", source.loc, l.stmt.Path)
	}
	if l.stmt.Overwrite || !l.stmt.Local {
		from, err := fsys.Resolve(ctx, source.loc)
		to, otherErr := fsys.Resolve(ctx, l.part.Location)
		if err := errors.Join(err, otherErr); err != nil {
			return err
		}
		if vfs.Contains(to, from) || vfs.Contains(from, to) {
			return refusal(source.loc, "is both the source of the LOAD and in its target")
		}
	}
	if !conf.CheckFileFormat.Get(l.env.Call.Settings) || source.entry.Size == 0 || source.entry.Dir {
		return nil
	}
	return checkMagic(ctx, fsys, source, storage)
}

// checkMagic refuses a file that does not start as the table's kind of file does, or that starts as
// another kind and is to be read as text.
func checkMagic(ctx context.Context, fsys vfs.FS, source arrival, storage *formats.Storage) error {
	file, err := fsys.Open(ctx, source.loc, source.entry.Size)
	if err != nil {
		return err
	}
	defer file.Close()
	head := make([]byte, 5)
	if _, err := file.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for _, kind := range []struct{ class, magic, unlikeText string }{
		{"SequenceFileInputFormat", "SEQ", "SEQ\x06"},
		{"ParquetInputFormat", "PAR1", "PAR1\x15"},
		{"OrcInputFormat", "ORC", "ORC\x00"},
		{"AvroContainerInputFormat", "Obj\x01", "Obj\x01"},
	} {
		if strings.HasSuffix(storage.InputFormat, kind.class) && !bytes.HasPrefix(head, []byte(kind.magic)) ||
			strings.HasSuffix(storage.InputFormat, ".TextInputFormat") && bytes.HasPrefix(head, []byte(kind.unlikeText)) {
			return fault.Errorf(fault.Semantic, "The file %s does not match the file format of the destination table (%s); "+
				"convert it with INSERT ... SELECT, or set %s=false", source.loc, storage.InputFormat, conf.CheckFileFormat.Name())
		}
	}
	return nil
}

// stage copies the sources that cannot be renamed into the table.
func (l *loader) stage(ctx context.Context, sources []arrival) ([]arrival, error) {
	fsys, dir := l.env.Warehouse.FS, l.part.Location
	if vfs.Contains(l.table.Location, dir) {
		dir = l.table.Location
	}
	s, err := l.lease.stage(ctx, tableSubject(l.table), dir, skipsTrash(l.table))
	if err != nil {
		return nil, err
	}
	movable := map[string]bool{} // by directory
	for i, source := range sources {
		if from := vfs.Dir(source.loc); !l.stmt.Local {
			if _, known := movable[from]; !known {
				if movable[from], err = canRename(ctx, fsys, s, from); err != nil {
					return nil, err
				}
			}
			if movable[from] {
				continue
			}
			l.copied = append(l.copied, source.loc)
		}
		sources[i].loc = s.nextFile()
		if err := vfs.Copy(ctx, fsys, source.loc, sources[i].loc); err != nil {
			return nil, err
		}
		if sources[i].entry, err = fsys.Stat(ctx, sources[i].loc); err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// canRename reports whether files can be renamed from dir into a staging directory. It asks for the
// rename of a file that is not there, which a file system refuses first for being across devices.
func canRename(ctx context.Context, fsys vfs.FS, s *staging, dir string) (bool, error) {
	switch err := fsys.Rename(ctx, vfs.Join(dir, vfs.Base(s.Dir)+".probe"), s.nextFile()); {
	case errors.Is(err, vfs.ErrCrossDevice):
		return false, nil
	case errors.Is(err, fs.ErrNotExist):
		return true, nil
	default:
		return false, err
	}
}
