package ddl

import (
	"cmp"
	"slices"

	"hq/formats"
	"hq/internal/vfs"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/write"
)

// exchangePartitions moves partitions from another table.
func (r *runner) exchangePartitions(target *catalog.Table, action *parse.ExchangePartition) error {
	source, err := r.table(action.From)
	if err != nil {
		return err
	}
	transferable := func(from, into *catalog.Table) error {
		same := func(a, b formats.Column) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }
		if from.ID == into.ID || from.IsView() || len(from.PartitionKeys) != len(into.PartitionKeys) || !slices.EqualFunc(from.Columns(), into.Columns(), same) {
			return refuse(action.From, "partitions can be exchanged only between two tables with the same columns and partition columns")
		}
		return nil
	}
	if err := transferable(source, target); err != nil {
		return err
	}
	transfer, err := write.LockTransfer(r.ctx, r.Env.Env, source, target)
	if err != nil {
		return err
	}
	defer transfer.Close(r.ctx)
	if err := transferable(transfer.From.Table, transfer.Into.Table); err != nil { // either may have been altered meanwhile
		return err
	}
	return r.exchange(transfer, action.Partition)
}

func (r *runner) exchange(transfer write.Transfer, spec parse.PartitionSpec) error {
	from, into := transfer.From.Table, transfer.Into.Table
	parts, err := r.matching(from, spec)
	if err != nil || len(parts) == 0 {
		return cmp.Or(err, partitionNotFound(from, spec))
	}
	taken, err := r.canonicalNames(into)
	if err != nil {
		return err
	}
	var arrive, leave catalog.Change
	for _, p := range parts {
		if taken[into.CanonicalName(p.Name)] {
			return partitionExists(into, p.Name)
		}
		moved := vfs.Join(into.Location, p.Name)
		if err := transfer.From.Move(r.ctx, p.Location, moved); err != nil {
			return err
		}
		p.Location = moved
		arrive.Put, leave.Drop = append(arrive.Put, p), append(leave.Drop, p.Name)
	}
	if err := transfer.Commit(r.ctx, leave, arrive); err != nil {
		return err
	}
	r.removeEmptyParents(from, parts)
	return nil
}
