package write

import (
	"context"
	"math"

	"hq/formats"
	"hq/inputformat"
	"hq/internal/vfs"
	"hq/ops"
	"hq/ql/analyze/algebra"
	"hq/ql/catalog"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

// Tasks in other processes can stage a target's files. Each attempt at a task gives its files names
// of its own, and only those that the statement then adopts are published. The rest go with the
// staging directory, and once that is gone no attempt can add another.

// A Shared is a sink of a Job whose rows other processes may write instead.
type Shared interface {
	// Assignment returns what such a process needs.
	Assignment() *Assignment
	// Adopt adds files that were staged for the assignment, as if the sink had written them.
	Adopt(files []StagedFile) error
}

// An Assignment is a target as plain data.
type Assignment struct {
	Table      *catalog.Table
	Static     []string
	Ordered    bool
	Columns    []formats.Column
	Properties map[string]string
	Existing   map[string]*formats.Storage // of the partitions whose layout is not the table's
	Staging    string                      // empty if nothing is to be written
	Stats      bool
}

// A StagedFile is a complete file in a staging directory.
type StagedFile struct {
	Partition, Name string
	Bucket          int
	Rows            int64
	Stats           []catalog.ColumnStats
}

// Assignment implements Shared.
func (t *target) Assignment() *Assignment {
	a := &Assignment{
		Table: t.table, Static: t.spec.Static, Ordered: t.spec.Ordered, Columns: t.columns, Properties: t.properties,
		Existing: map[string]*formats.Storage{}, Stats: t.gathersStats,
	}
	for name, p := range t.existing {
		if p.Storage != nil && !catalog.SameStorage(p.Storage, t.table.Storage) {
			a.Existing[name] = p.Storage
		}
	}
	if !t.skipped {
		a.Staging = t.staging.Dir
	}
	return a
}

// Adopt implements Shared.
func (t *target) Adopt(files []StagedFile) error {
	for _, staged := range files {
		p, err := t.partitionNamed(staged.Partition)
		if err != nil {
			return err
		}
		o := t.output(p, staged.Bucket)
		o.files = append(o.files, &file{
			loc: vfs.Join(t.staging.newDir(), staged.Name), extension: p.layout.extension,
			bucket: staged.Bucket, rows: staged.Rows, stats: staged.Stats,
		})
	}
	return nil
}

// Stage writes the rows that fill puts in a sink, and returns the files. Their names start with attempt.
// Of env's Warehouse it needs only the FS, and it needs no Catalog.
func (a *Assignment) Stage(ctx context.Context, env Env, attempt string, fill func(ops.Sink) error) ([]StagedFile, error) {
	job := newJob(ctx, env)
	defer job.Abort()
	t := blankTarget(job, &plan.Write{Table: a.Table, Static: a.Static, Ordered: a.Ordered})
	t.columns, t.properties, t.gathersStats, t.skipped = a.Columns, a.Properties, a.Stats, a.Staging == ""
	t.staging, t.existing = &staging{Dir: a.Staging, prefix: attempt + "-"}, map[string]catalog.Partition{}
	for name, storage := range a.Existing {
		t.existing[name] = catalog.Partition{Storage: storage}
	}
	job.targets = append(job.targets, t)
	err := t.openStatic()
	if err == nil {
		err = fill(t)
	}
	if err == nil {
		err = t.finish(ctx)
	}
	var files []StagedFile
	for name, p := range t.parts {
		for _, o := range p.outputs {
			for _, f := range o.files {
				files = append(files, StagedFile{Partition: name, Name: vfs.Base(f.loc), Bucket: f.bucket, Rows: f.rows, Stats: f.stats})
			}
		}
	}
	return files, err
}

// BucketKey returns the bucket of a row of a Write, as an expression over its input; or nil if there are no buckets.
func BucketKey(ctx context.Context, env inputformat.Env, spec *plan.Write, input []*expr.Expr) (_ *expr.Expr, err error) {
	if spec.Table == nil || spec.Table.Storage.Buckets <= 0 {
		return nil, nil
	}
	storage := spec.Table.Storage
	if !spec.Create {
		if storage, err = env.Resolve(ctx, storage, spec.Table.Properties); err != nil {
			return nil, err
		}
	}
	hash, _, err := bucketHash(spec.Table, storage.Columns, input)
	if err != nil {
		return nil, err
	}
	positive := expr.Call("&", types.Int, hash, algebra.Integer(types.Int, math.MaxInt32))
	return expr.Call("%", types.Int, positive, algebra.Integer(types.Int, int64(storage.Buckets))), nil
}
