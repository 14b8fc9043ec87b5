package acid

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hq/formats"
	"hq/formats/orc"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/vector"
)

// keptPartitions bounds the deletions in memory. Workers read the partitions of a scan in order.
const keptPartitions = 64

// A Table is one scan's view of a transactional table. For a full one it is also the formats.Format of
// its files. It is safe for concurrent use.
type Table struct {
	ctx      context.Context
	fs       vfs.FS
	snapshot *Snapshot
	roots    map[string]bool // the locations of the partitions

	mu         sync.Mutex
	partitions map[string]func() (*partition, error)
}

// NewTable returns the view of a table whose rows lie at some locations.
func NewTable(ctx context.Context, fs vfs.FS, snapshot *Snapshot, locations []string) *Table {
	t := &Table{ctx: ctx, fs: fs, snapshot: snapshot, roots: map[string]bool{}, partitions: map[string]func() (*partition, error){}}
	for _, location := range locations {
		t.roots[strings.TrimRight(location, "/")] = true
	}
	return t
}

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }

// Files returns the files that hold the rows at one of the locations, and reports whether that exists.
func (t *Table) Files(ctx context.Context, location string) (files []File, found bool, err error) {
	c := chooser{ctx: ctx, fs: t.fs, snapshot: t.snapshot, location: location}
	directories, err := c.choose()
	if directories == nil && isMissing(err) {
		return nil, false, nil
	}
	for _, d := range directories {
		if d.kind != deleteDelta {
			files = append(files, d.files...)
		}
	}
	return files, true, err
}

// bucketV1 marks the bucket of a ROW__ID since Hive 3, which has the number and the statement below it (BucketCodec).
const bucketV1 = 1 << 29

// An origin is the write and the writer that made some rows. With a row's number, it is Hive's ROW__ID.
type origin struct{ write, bucket int64 }

// A partition is what the readers of one location share.
type partition struct {
	deleted map[origin]*roaring64.Bitmap
	files   map[string]place
}

// A place is what its directory says of the rows of a file.
type place struct {
	inDelta bool
	mixed   bool // some may be of writes that the snapshot lacks
	// A file that Hive did not write transactionally has no ROW__IDs. Its rows count on from those of
	// the files of its bucket that sort before it (VectorizedOrcAcidRowBatchReader.computeOffsetAndBucket).
	origin   origin
	firstRow int64
}

// placeOf returns the partition of a file, and its place there.
func (t *Table) placeOf(file string, env formats.Env) (*partition, place, error) {
	root := file
	for root != "" && !t.roots[root] {
		root = root[:max(0, strings.LastIndexByte(root, '/'))]
	}
	t.mu.Lock()
	load := t.partitions[root]
	if load == nil {
		if len(t.partitions) == keptPartitions {
			clear(t.partitions)
		}
		load = sync.OnceValues(func() (*partition, error) { return t.load(root, env) })
		t.partitions[root] = load
	}
	t.mu.Unlock()
	p, err := load()
	if err != nil {
		return nil, place{}, err
	}
	at, ok := p.files[file]
	if !ok {
		err = fault.Errorf(fault.Environment, "%s was compacted after the statement began; run it again", root)
	}
	return p, at, err
}

func (t *Table) load(location string, env formats.Env) (*partition, error) {
	c := chooser{ctx: t.ctx, fs: t.fs, snapshot: t.snapshot, location: location}
	directories, err := c.choose()
	p := &partition{deleted: map[origin]*roaring64.Bitmap{}, files: map[string]place{}}
	for _, d := range directories {
		for i := 0; i < len(d.files) && d.kind == deleteDelta && err == nil; i++ {
			err = t.read(d.files[i], env, idColumns, func(b *vector.Batch) error { return p.addDeletions(b, &t.snapshot.Writes) })
		}
	}
	for _, d := range directories {
		if d.kind != deleteDelta && err == nil {
			err = t.addPlaces(p, d, env)
		}
	}
	return p, err
}

// read reads some of the columns that Hive adds to the rows of a file.
func (t *Table) read(file File, env formats.Env, columns []int, emit func(*vector.Batch) error) error {
	r, err := orc.Transactional{}.NewReader(&formats.ReadOptions{Env: env, Storage: &formats.Storage{}, Columns: columns, Outputs: len(columns)})
	if err != nil {
		return err
	}
	opened, err := t.fs.Open(t.ctx, file.Location, file.Size)
	if err != nil {
		return err
	}
	defer opened.Close()
	return r.Read(namedFile{opened, file.Location}, 0, file.Size, func(b *vector.Batch) error {
		if err := t.ctx.Err(); err != nil {
			return err
		}
		if err := emit(b); err != nil {
			return fault.Corrupt(file.Location, -1, "%w", err)
		}
		return nil
	})
}

type namedFile struct {
	vfs.File
	name string
}

func (f namedFile) Name() string { return f.name }

func (p *partition) addDeletions(b *vector.Batch, writes *IDs) error {
	ids, err := idsOf(b.Cols)
	if err != nil {
		return err
	}
	for from, to := range ids.runs {
		if !writes.has(ids.current[from]) {
			continue
		}
		rows := p.deleted[ids.origin(from)]
		if rows == nil {
			rows = roaring64.New()
			p.deleted[ids.origin(from)] = rows
		}
		for _, row := range ids.rows[from:to] {
			rows.Add(uint64(row))
		}
	}
	return nil
}

func (t *Table) addPlaces(p *partition, d directory, env formats.Env) error {
	mixed, write := t.snapshot.Writes.count(d.first, d.last) <= d.last-d.first, d.first
	if d.kind == base {
		write = d.last
	}
	rows := map[int64]int64{} // by bucket
	slices.SortFunc(d.files, func(a, b File) int { return strings.Compare(a.Location, b.Location) })
	for _, file := range d.files {
		at := place{inDelta: d.kind == delta, mixed: mixed}
		if bucket, isPlain := bucketOf(file.Location); isPlain && len(p.deleted) > 0 {
			at.origin, at.firstRow = origin{write, bucketV1 | bucket<<16 | max(d.statement, 0)}, rows[bucket]
			count := func(b *vector.Batch) error {
				rows[bucket] += int64(b.N)
				return nil
			}
			if err := t.read(file, env, nil, count); err != nil {
				return err
			}
		}
		p.files[file.Location] = at
	}
	return nil
}

// bucketOf returns the bucket of a file that is named as Hive names plain ones, such as 000001_0_copy_2.
func bucketOf(file string) (int64, bool) {
	number, _, _ := strings.Cut(file[strings.LastIndexByte(file, '/')+1:], "_")
	bucket, err := strconv.ParseInt(number, 10, 64)
	return bucket, err == nil
}
