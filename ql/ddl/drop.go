package ddl

import (
	"context"
	"errors"

	"hq/internal/conf"
	"hq/internal/vfs"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/write"
)

func (r *runner) dropTable(s *parse.DropTable) error {
	t, err := r.table(s.Name)
	switch {
	case errors.Is(err, catalog.ErrNotFound) && (s.IfExists || conf.DropIgnoresMissing.Get(r.Call.Settings)):
		return nil
	case err != nil:
		return err
	case s.Materialized && t.Type == "MATERIALIZED_VIEW":
		return refuse(s, "DROP MATERIALIZED VIEW is not supported by hq")
	case (s.Materialized || t.IsView() != s.View) && s.IfExists:
		return nil
	case s.Materialized:
		return refuse(s, "Cannot drop a base table or a view with DROP MATERIALIZED VIEW")
	case t.IsView() && !s.View:
		return refuse(s, "Cannot drop a view with DROP TABLE")
	case !t.IsView() && s.View:
		return refuse(s, "Cannot drop a base table with DROP VIEW")
	}
	return r.drop(t, s.Purge)
}

func (r *runner) drop(t *catalog.Table, purge bool) error {
	err := r.locked(t, func(tx *write.Txn) error {
		if tx.Purge = purge; tx.Table.OwnsData() {
			if err := r.discardAll(tx); err != nil {
				return err
			}
		}
		return tx.Drop(r.ctx)
	})
	if path, private := privateDirectory(t); private && err == nil {
		return vfs.RemoveScratch(path)
	}
	return err
}

func (r *runner) discardAll(tx *write.Txn) error {
	t := tx.Table
	parts, err := catalog.AllPartitions(r.ctx, r.Catalog, t)
	if err != nil {
		return err
	}
	if err := r.keepIfProtected(tx.Discard(r.ctx, t.Location)); err != nil {
		return err
	}
	for _, p := range parts {
		if !vfs.Contains(t.Location, p.Location) {
			if err := r.keepIfProtected(tx.Discard(r.ctx, p.Location)); err != nil {
				return err
			}
		}
	}
	return nil
}

// keepIfProtected lets a DROP go on without the files that the guard protects. Otherwise a table
// with a mistaken LOCATION could never be dropped.
func (r *runner) keepIfProtected(err error) error {
	if errors.Is(err, write.ErrProtected) {
		r.Warnf("%v. Its files stay where they are", err)
		return nil
	}
	return err
}

// DropTemporary drops the temporary tables of the session whose catalog is in env, and closes that.
func DropTemporary(ctx context.Context, env Env) error {
	session, ok := env.Catalog.(*catalog.Session)
	if !ok {
		return nil
	}
	tables, err := session.Temporaries(ctx)
	for _, t := range tables {
		if path, private := privateDirectory(t); private {
			err = errors.Join(err, vfs.RemoveScratch(path))
		} else {
			err = errors.Join(err, (&runner{env, ctx}).drop(t, true))
		}
	}
	return errors.Join(err, session.Close())
}

func (r *runner) truncate(s *parse.Truncate) error {
	t, err := r.table(s.Table)
	if err != nil {
		return err
	}
	switch {
	case t.IsView():
		return refuse(s.Table, "Cannot truncate non-managed table %s, which is a view", t.FullName())
	case !t.OwnsData() && !s.Force:
		return refuse(s.Table, "Cannot truncate non-managed table %s; add FORCE to delete its files all the same", t.FullName())
	}
	if err := t.CheckWritable(); err != nil {
		return err
	}
	return r.locked(t, func(tx *write.Txn) error {
		parts, err := r.units(tx.Table, s.Partition)
		if err != nil {
			return err
		}
		if _, partial := t.SpecName(s.Partition); len(parts) == 0 && partial == nil {
			return partitionNotFound(t, s.Partition)
		}
		for i, p := range parts {
			if err := tx.Empty(r.ctx, p.Location); err != nil {
				return err
			}
			parts[i].Stats, parts[i].Modified = catalog.Stats{HasFiles: true, HasRows: true}, r.now()
		}
		return tx.Commit(r.ctx, statsChange(tx.Table, parts, nil))
	})
}

// units returns the partitions that a clause picks, or one that stands for an unpartitioned table.
func (r *runner) units(t *catalog.Table, spec parse.PartitionSpec) ([]catalog.Partition, error) {
	if t.Partitioned() || spec != nil {
		return r.matching(t, spec)
	}
	whole := t.NewPartition("", t.Modified)
	whole.Stats = t.Stats
	return []catalog.Partition{whole}, nil
}

// statsChange stores units with their statistics. Those with no entry in columns lose their columns'.
func statsChange(t *catalog.Table, units []catalog.Partition, columns map[string][]catalog.ColumnStats) catalog.Change {
	change := catalog.Change{Put: units, ColumnStats: map[string][]catalog.ColumnStats{}}
	for _, unit := range units {
		change.ColumnStats[unit.Name] = columns[unit.Name]
	}
	if !t.Partitioned() {
		change.Put, change.Table = nil, t.Clone()
		change.Table.Stats, change.Table.Modified = units[0].Stats, units[0].Modified
	}
	return change
}
