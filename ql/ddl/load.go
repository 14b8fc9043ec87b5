package ddl

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"hq/formats"
	"hq/internal/conf"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/write"
	"hq/vector/types"
)

// load runs LOAD DATA. Files whose rows must be sorted into partitions or buckets, or that lie in
// subdirectories, are read and inserted, and stay where they are (LoadSemanticAnalyzer.reparseAndSuperAnalyze).
func (r *runner) load(s *parse.Load) error {
	t, err := r.table(s.Table)
	if err != nil {
		return err
	}
	values, err := t.SpecValues(s.Partition)
	if err != nil {
		return err
	}
	if t.Storage.Buckets <= 0 && (!t.Partitioned() || len(s.Partition) > 0) {
		if err := write.Load(r.ctx, r.Env.Env, t, s); !errors.Is(err, write.ErrNestedSource) {
			return err
		}
	}
	files, err := write.LoadSources(r.ctx, r.Env.Env, t, s)
	if err != nil {
		return err
	}
	source, change := loadSource(t, values, files)
	if err := r.Catalog.CreateTable(r.ctx, source, change); err != nil {
		return err
	}
	err = r.insertAll(source, s)
	return errors.Join(err, r.Catalog.DropTable(context.WithoutCancel(r.ctx), source))
}

// loadSource returns a temporary table with a partition for each file. It has the format of t and none of
// its properties. Its last columns are the keys of t that have no value.
func loadSource(t *catalog.Table, values, files []string) (*catalog.Table, catalog.Change) {
	id := catalog.NewID()
	source := &catalog.Table{
		ID: id, Database: t.Database, Name: fmt.Sprintf("load_%d", id), Type: catalog.External, Temporary: true,
		Location: files[0], Storage: t.Clone().Storage, PartitionKeys: []formats.Column{{Name: fmt.Sprintf("file_%d", id), Type: types.String}},
	}
	source.Storage.Buckets, source.Storage.BucketBy, source.Storage.SortBy = 0, nil, nil
	for i, key := range t.PartitionKeys {
		if values[i] == "" {
			source.Storage.Columns = append(source.Storage.Columns, key)
		}
	}
	var change catalog.Change
	for i, file := range files {
		part := source.NewPartition(source.PartitionName([]string{strconv.Itoa(i)}), 0)
		part.Location = file
		change.Put = append(change.Put, part)
	}
	return source, change
}

func (r *runner) insertAll(source *catalog.Table, s *parse.Load) error {
	columns := nameList(catalog.Names(source.Storage.Columns), ", ")
	tree, err := parse.Parse(fmt.Sprintf("INSERT INTO t SELECT %s FROM %s.%s", columns, parse.QuoteName(source.Database), source.Name), parse.Options{})
	insert, ok := tree.(*parse.Insert)
	if !ok {
		return err
	}
	branch := &insert.Branches[0]
	branch.At, branch.Overwrite = s.At, s.Overwrite
	branch.Table.Name, branch.Table.Partition = s.Table, s.Partition
	r.Call.Settings = r.Call.Settings.Clone()
	if err := r.Call.Settings.Set(conf.DynamicPartitionMode.Name(), "nonstrict"); err != nil {
		return err
	}
	p, err := r.Analyze(r.ctx, insert)
	if err != nil {
		return err
	}
	return r.store(p)
}
