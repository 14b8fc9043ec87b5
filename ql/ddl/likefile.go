package ddl

import (
	"slices"

	"hq/formats"
	"hq/formats/infer"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/pathtable"
	"hq/ql/write"
)

// createLikeFile makes a table of what a path is found to hold.
func (r *runner) createLikeFile(t *catalog.Table, s *parse.CreateTable) error {
	path := *s.LikeFile.Path
	if s.LikeFile.Format != "" {
		path.Options = append(slices.Clip(path.Options), parse.Property{Key: infer.FormatOption, Value: s.LikeFile.Format})
	}
	found, err := r.Paths.Open(r.ctx, &path)
	if err != nil {
		return err
	}
	// Hive's form, or one that declares a format, is an ordinary table with the file's columns.
	if s.LikeFile.Format != "" || s.FileFormat != nil || s.RowFormat != nil {
		t.Storage.Columns = found.Storage.Columns
		return r.createEmpty(t, s)
	}
	if err := checkKeepable(found, s); err != nil {
		return err
	}
	if t.Storage = catalog.CloneStorage(found.Storage); s.PartitionedBy == nil {
		t.PartitionKeys = found.PartitionKeys
	}
	if t.Storage.Properties[formats.InferredProperty] != "" { // other files may come
		t.Storage.Properties[formats.InferredProperty] = formats.FromSomeFiles
	}
	if s.Location != "" {
		return r.createEmpty(t, s)
	}
	return r.adopt(t, s, found)
}

// checkKeepable refuses a table that would not read as the path does, or that would own the path's files.
func checkKeepable(found *pathtable.Table, s *parse.CreateTable) error {
	const remedy = "give a LOCATION, or use CREATE TABLE AS SELECT or CREATE VIEW"
	names := mapped(found.Parts, func(p catalog.Partition) string { return p.Name })
	slices.Sort(names)
	switch path := s.LikeFile.Path; {
	case s.Location != "":
	case !s.External:
		return refuse(s, "a table of the files at %s must be EXTERNAL, so that dropping it leaves them; or add STORED AS, for an empty table of their columns", path.Text)
	case path.IsInput():
		return refuse(path, "standard input cannot be the location of a table; "+remedy)
	case s.PartitionedBy != nil:
		return refuse(s, "the partition columns of a path come from its directories; to declare them, give a LOCATION")
	case found.Matched:
		return refuse(path, "a glob cannot be the location of a table; "+remedy)
	case len(slices.Compact(names)) < len(found.Parts):
		return refuse(path, "the files of %s do not lie in one directory for each partition; "+remedy, path.Text)
	}
	return nil
}

// adopt creates a table at a path, with the partitions that it has now.
func (r *runner) adopt(t *catalog.Table, s *parse.CreateTable, found *pathtable.Table) (err error) {
	if t.Location, err = r.Qualify(found.Location, false); err != nil {
		return err
	}
	if err := r.complete(t, s); err != nil {
		return err
	}
	var change catalog.Change
	for _, part := range found.Parts {
		if p := t.NewPartition(part.Name, r.now()); t.Partitioned() {
			p.Location = part.Location
			change.Put = append(change.Put, p)
		}
	}
	tx, err := write.LockNew(r.ctx, r.Env.Env, t)
	if err != nil {
		return err
	}
	defer tx.Close(r.ctx)
	return tx.Commit(r.ctx, change)
}

// describePath is DESCRIBE on a path. FORMATTED and EXTENDED add what was inferred, as the options that would say the same.
func (r *runner) describePath(s *parse.Describe) (*Result, error) {
	found, err := r.Paths.Open(r.ctx, s.Path)
	if err != nil {
		return nil, err
	}
	d := &description{runner: r, table: found.Table, storage: found.Storage}
	d.columns(false, found.Columns())
	if found.Partitioned() {
		d.heading("Partition Information")
		d.columns(true, found.PartitionKeys)
	}
	if s.Formatted || s.Extended {
		d.heading("Detailed Table Information")
		d.field("Location:", found.Location)
		d.formattedStorage()
	}
	return d.result(), nil
}
