package ddl

import (
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/write"
)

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
