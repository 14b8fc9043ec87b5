package write

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"hq/formats"
	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ops"
	"hq/ppr"
	"hq/ql/catalog"
	"hq/ql/plan"
	"hq/vector"
	"hq/vector/types"
)

var errInterrupted = errors.New("the write was interrupted")

// A target is the sink of one Write: it turns rows into staged files.
type target struct {
	job          *Job
	spec         *plan.Write
	table        *catalog.Table    // made up for a directory
	columns      []formats.Column  // of the rows that come, without the dynamic partition columns
	properties   map[string]string // that win over those of a partition
	subject      subject
	staging      *staging
	gathersStats bool
	skipped      bool    // IF NOT EXISTS found its partition
	only         *output // when there are neither dynamic partitions nor buckets

	existing map[string]catalog.Partition // those that rows may be added to, by canonical name

	mu      sync.Mutex
	layouts map[*formats.Storage]*layout // by the storage that the partition has now
	parts   map[string]*partition
	outputs map[outputKey]*output
}

type outputKey struct {
	part   *partition
	bucket int
}

// A partition is one that a target has rows for. Its name is "" in an unpartitioned table.
type partition struct {
	name    string
	layout  *layout
	outputs []*output
}

// A layout is how the files of some partitions are written.
type layout struct {
	storage   *formats.Storage // what the catalog will say
	format    formats.WritableFormat
	options   *formats.WriteOptions
	extension string
}

func newTarget(ctx context.Context, job *Job, spec *plan.Write) (*target, error) {
	t := blankTarget(job, spec)
	err := t.identify()
	if err == nil {
		err = t.resolve(ctx)
	}
	if err == nil {
		err = t.findExisting(ctx)
	}
	if err != nil || t.skipped {
		return t, err
	}
	if err := t.openStatic(); err != nil {
		return nil, err
	}
	t.staging, err = job.lease.stage(ctx, t.subject, t.table.Location, skipsTrash(t.table))
	return t, err
}

func blankTarget(job *Job, spec *plan.Write) *target {
	return &target{
		job: job, spec: spec, table: spec.Table,
		layouts: map[*formats.Storage]*layout{}, parts: map[string]*partition{}, outputs: map[outputKey]*output{},
	}
}

// openStatic prepares what does not depend on the rows.
func (t *target) openStatic() (err error) {
	if len(t.dynamicKeys()) > 0 {
		_, err = t.layoutFor(t.table.Storage) // a format that hq cannot write is refused even with no rows
	} else {
		var p *partition
		if p, err = t.partitionNamed(t.table.PartitionName(t.spec.Static)); err == nil && t.table.Storage.Buckets == 0 {
			t.only = t.output(p, -1)
		}
	}
	return err
}

// resolve asks the table's SerDe for its columns. A new table or a directory has those of its query.
func (t *target) resolve(ctx context.Context) error {
	resolved, err := t.job.env.Resolve(ctx, t.table.Storage, t.table.Properties)
	if err != nil {
		return err
	}
	t.columns, t.properties = resolved.Columns, inputformat.TableProperties(t.table.Properties, resolved.Properties)
	if t.spec.Create || t.spec.Directory != nil {
		t.columns = t.table.Storage.Columns
	}
	return nil
}

// identify sets the target's table and subject.
func (t *target) identify() error {
	env := t.job.env
	if dir := t.spec.Directory; dir != nil {
		location, err := env.Qualify(dir.Path, dir.Local)
		if err != nil {
			return err
		}
		storage, err := NewStorage(env, dir.RowFormat, dir.FileFormat, "textfile")
		if err != nil {
			return err
		}
		storage.Columns = dir.Columns
		t.table, t.subject = &catalog.Table{Location: location, Storage: storage}, subject{Directory: location}
		return nil
	}
	t.subject, t.gathersStats = tableSubject(t.table), conf.StatsAutogather.Get(env.Call.Settings)
	if t.spec.Create {
		t.subject = newTableSubject(t.table)
	}
	return t.table.CheckWritable()
}

// findExisting reads the partitions whose being there changes what is written.
func (t *target) findExisting(ctx context.Context) (err error) {
	if !t.table.Partitioned() || t.spec.Create || t.spec.Overwrite && !t.spec.IfNotExists {
		return nil
	}
	prefix := t.table.PartitionName(t.spec.Static)
	t.existing, err = partitionsByValue(ctx, t.job.env.Catalog, t.table, func(canonical string) bool {
		return strings.HasPrefix(canonical, prefix)
	})
	_, found := t.existing[prefix]
	t.skipped = t.spec.IfNotExists && found
	return err
}

// partitionsByValue returns the wanted partitions by canonical name, so that a write to hour=6 finds
// the directory hour=06. Where both exist, the canonical one is chosen.
func partitionsByValue(ctx context.Context, c catalog.Catalog, t *catalog.Table, wanted func(canonical string) bool) (map[string]catalog.Partition, error) {
	names, err := c.PartitionNames(ctx, t)
	if err != nil {
		return nil, err
	}
	parts, err := c.Partitions(ctx, t, slices.DeleteFunc(names, func(name string) bool { return !wanted(t.CanonicalName(name)) }))
	byValue := make(map[string]catalog.Partition, len(parts))
	for _, p := range parts {
		if canonical := t.CanonicalName(p.Name); byValue[canonical].Name != canonical {
			byValue[canonical] = p
		}
	}
	return byValue, err
}

func (t *target) dynamicKeys() []formats.Column { return t.table.PartitionKeys[len(t.spec.Static):] }

func (t *target) columnTypes() []*types.Type {
	columns := make([]*types.Type, len(t.columns))
	for c, column := range t.columns {
		columns[c] = column.Type
	}
	return columns
}

func (t *target) nextFile() string {
	t.job.mu.Lock()
	defer t.job.mu.Unlock()
	return t.staging.nextFile()
}

func (t *target) layoutFor(current *formats.Storage) (l *layout, err error) {
	if known := t.layouts[current]; known != nil {
		return known, nil
	}
	env := t.job.env
	l = &layout{storage: appendStorage(t.table.Storage, current)}
	l.options = &formats.WriteOptions{
		Env: formats.NewEnv(env.Call.Settings, env.Call.Zone, env.Warn), Storage: t.forWriter(l.storage),
	}
	if l.format, err = env.Formats.LookupWritable(l.storage); err != nil {
		return nil, err
	}
	if l.extension, err = l.format.Extension(l.options); err != nil {
		return nil, err
	}
	// Hive would leave the codec's extension out, without which the file cannot be read.
	l.extension = strings.TrimSuffix(conf.OutputExtension.Get(env.Call.Settings), l.extension) + l.extension
	t.layouts[current] = l
	return l, nil
}

func (t *target) partitionNamed(name string) (*partition, error) {
	if p := t.parts[name]; p != nil {
		return p, nil
	}
	if limit := conf.MaxDynamicPartitions.Get(t.job.env.Call.Settings); len(t.parts) >= limit && len(t.dynamicKeys()) > 0 {
		return nil, fault.Errorf(fault.Runtime, "the statement writes more than %d dynamic partitions; set %s to allow more", limit, conf.MaxDynamicPartitions.Name())
	}
	l, err := t.layoutFor(cmp.Or(t.existing[name].Storage, t.table.Storage))
	if err != nil {
		return nil, err
	}
	t.parts[name] = &partition{name: name, layout: l}
	return t.parts[name], nil
}

func (t *target) output(p *partition, bucket int) *output {
	key := outputKey{p, bucket}
	if t.outputs[key] == nil {
		o := &output{part: p, bucket: bucket, streaming: t.job.admitStream(bucket >= 0)}
		o.freed.L = &o.mu
		t.outputs[key], p.outputs = o, append(p.outputs, o)
	}
	return t.outputs[key]
}

// outputFor returns the output for a row of dynamic partition values, which a bucket may follow.
func (t *target) outputFor(keys *vector.Batch) (*output, error) {
	values, bucket := slices.Clone(t.spec.Static), -1
	for c, key := range t.dynamicKeys() {
		values = append(values, string(catalog.AppendKeyValue(nil, key.Type, keys.Cols[c].Value(0))))
	}
	if t.table.Storage.Buckets > 0 {
		bucket = int(keys.Cols[len(keys.Cols)-1].Value(0).Int)
	}
	name := ppr.MakeName(catalog.Names(t.table.PartitionKeys), values)
	t.mu.Lock()
	defer t.mu.Unlock()
	p, err := t.partitionNamed(name)
	if err != nil {
		return nil, err
	}
	return t.output(p, bucket), nil
}

// finish completes every staged file.
func (t *target) finish(ctx context.Context) error {
	var open []*file
	var waiting []*output
	for _, o := range t.outputs {
		if t.spec.Directory != nil && len(o.files)+len(o.pages) == 0 { // scripts expect a file, however empty
			o.idle = append(o.idle, o.newFile(t))
			if err := o.idle[0].start(ctx, t, o.part.layout); err != nil {
				return err
			}
		}
		if open = append(open, o.idle...); len(o.pages) > 0 {
			waiting = append(waiting, o)
		}
	}
	if err := ops.Parallel(t.job.env.Threads, len(open), func(i int) error { return open[i].close(t) }); err != nil {
		return err
	}
	queue := make(chan *output, len(waiting))
	for _, o := range waiting {
		queue <- o
	}
	close(queue)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	return ops.Parallel(t.job.finishers, min(t.job.finishers, len(waiting)), func(int) error {
		cursor, whole := t.job.pages.NewCursor(t.columnTypes()), vector.NewBatch(t.columnTypes())
		for o := range queue {
			if err := o.writePages(ctx, t, cursor, whole); err != nil {
				cancel(err)
				return err
			}
		}
		return nil
	})
}

// deliveries adds what the target has staged to the deliveries for its table, which are by partition.
func (t *target) deliveries(ctx context.Context, into map[string]*delivery) error {
	if t.skipped {
		return nil
	}
	if len(t.parts) == 0 && conf.ErrorOnEmptyPartition.Get(t.job.env.Call.Settings) {
		return fault.Errorf(fault.Runtime, "This query creates no partitions. To turn off this error, set %s=false", conf.ErrorOnEmptyPartition.Name())
	}
	entries, err := t.job.env.Warehouse.FS.List(ctx, t.staging.newDir())
	if err != nil {
		return err
	}
	for name, p := range t.parts {
		d := into[name]
		if d == nil {
			d = &delivery{name: name, storage: p.layout.storage, counted: t.gathersStats}
			into[name] = d
		}
		if d.overwrite = d.overwrite || t.spec.Overwrite || t.spec.Create || t.spec.Directory != nil; !catalog.SameStorage(d.storage, p.layout.storage) {
			return fault.Errorf(fault.Semantic, "the statement both overwrites and adds to partition %s, whose layout differs from its table's", name)
		}
		d.ifNotExists = t.spec.IfNotExists
		for _, o := range p.outputs {
			for _, f := range o.files {
				i, found := slices.BinarySearchFunc(entries, vfs.Base(f.loc), func(e vfs.Entry, name string) int { return strings.Compare(e.Name, name) })
				if !found {
					return fault.Errorf(fault.Environment, "the staged file %s has vanished", f.loc)
				}
				d.addWritten(f, entries[i], t.columns)
			}
		}
	}
	return nil
}

// abort closes the files that are still open.
func (t *target) abort() {
	for _, o := range t.outputs {
		for _, f := range o.files {
			if f.raw != nil {
				_ = f.raw.Close() // it is about to be deleted
			}
		}
	}
}
