package write

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"hq/internal/vfs"
	"hq/ql/catalog"
)

// Commit makes the gathered changes and that to the catalog, all or none.
// change.Table, if set, must be a Clone of Table.
func (tx *Txn) Commit(ctx context.Context, change catalog.Change) error {
	if err := tx.prepare(ctx, change); err != nil {
		return rollBack(ctx, err, tx)
	}
	return conclude(ctx, tx)
}

// Drop makes the gathered changes and drops the table, all or none.
func (tx *Txn) Drop(ctx context.Context) error {
	tx.decide = func(ctx context.Context) error { return tx.env.Catalog.DropTable(ctx, tx.Table) }
	if err := tx.changeFiles(ctx); err != nil {
		return rollBack(ctx, err, tx)
	}
	return conclude(ctx, tx)
}

// prepare does all of Commit but the step that makes it take effect. It must be followed by conclude,
// or after an error by rollBack.
func (tx *Txn) prepare(ctx context.Context, change catalog.Change) error {
	c, t := tx.env.Catalog, tx.Table
	if t != nil && t.InMetastore && len(change.Drop) > 0 && len(change.Put) > 0 { // two calls
		tx.recorded = true
	}
	switch {
	case t == nil:
		tx.decide = func(ctx context.Context) error {
			if !tx.needsRecord() {
				return nil
			}
			return tx.env.Warehouse.own().Remove(ctx, tx.recordLocation())
		}
	case tx.subject.Directory != "":
		created := t
		if change.Table != nil {
			created, change.Table = change.Table, nil
		}
		tx.decide = func(ctx context.Context) error { return c.CreateTable(ctx, created, change) }
	default:
		if tx.needsRecord() {
			if err := tx.notePartitions(ctx, change); err != nil {
				return err
			}
			if change.Table == nil {
				change.Table = t.Clone()
			}
			change.Table.Commit = t.Commit + 1
		}
		tx.decide = func(ctx context.Context) error { return c.Update(ctx, t, change) }
	}
	return tx.changeFiles(ctx)
}

func (tx *Txn) needsRecord() bool {
	return tx.recorded || len(tx.record.Removed)+len(tx.record.Added) > 0
}

// notePartitions records what a reader that began before this commit needs to see the old partitions.
func (tx *Txn) notePartitions(ctx context.Context, change catalog.Change) error {
	names, put := slices.Clone(change.Drop), map[string]catalog.Partition{}
	for _, p := range change.Put {
		names, put[p.Name] = append(names, p.Name), p
	}
	before, err := tx.env.Catalog.Partitions(ctx, tx.Table, names)
	for _, old := range before {
		if p, kept := put[old.Name]; !kept || p.Location != old.Location || !catalog.SameStorage(p.Storage, old.Storage) {
			tx.record.Was = append(tx.record.Was, old)
		}
		delete(put, old.Name)
	}
	for name := range put {
		tx.record.New = append(tx.record.New, name)
	}
	return err
}

func (tx *Txn) recordLocation() string {
	if tx.subject.Directory != "" {
		return tx.env.Warehouse.recordLocation(tx.subject, 1)
	}
	return tx.env.Warehouse.recordLocation(tx.subject, tx.Table.Commit+1)
}

// changeFiles records the gathered changes, and makes them. No reader sees them yet.
func (tx *Txn) changeFiles(ctx context.Context) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	fsys := tx.env.Warehouse.FS
	if !tx.needsRecord() {
		return inParallel(tx.record.Made, func(dir string) error { return fsys.MkdirAll(ctx, dir) })
	}
	if err := tx.writeRecord(ctx); err != nil {
		return err
	}
	return errors.Join(tx.record.apply(context.WithoutCancel(ctx), fsys), context.Cause(ctx))
}

// writeRecord syncs the staged files, and then puts the record in the journal.
func (tx *Txn) writeRecord(ctx context.Context) error {
	w := tx.env.Warehouse
	if err := tx.lease.acquire(ctx); err != nil {
		return err
	}
	if err := tx.record.adapt(ctx, w.FS, tx.lease.id); err != nil {
		return err
	}
	tx.recorded = true // an empty directory has left no move
	data, err := json.Marshal(&tx.record)
	if err != nil {
		return err
	}
	draft := tx.lease.location(recordSuffix)
	if err := vfs.WriteFile(ctx, w.own(), draft, data); err != nil {
		return err
	}
	if err := w.own().MkdirAll(ctx, w.journalDir()); err != nil {
		return err
	}
	if err := w.own().Sync(ctx, slices.Concat(tx.unsynced, tx.lease.notes(), []string{draft, w.leasesDir(), w.state})); err != nil {
		return err
	}
	if err := w.own().Rename(ctx, draft, tx.recordLocation()); err != nil {
		return err
	}
	appeared := time.Now()
	err = w.own().Sync(ctx, []string{w.journalDir()})
	time.Sleep(grace - time.Since(appeared))
	return err
}

// conclude makes prepared commits take effect in one step, or undoes them. If there are several, they
// are of lasting tables in the embedded catalog.
func conclude(ctx context.Context, txs ...*Txn) error {
	ctx = context.WithoutCancel(ctx)
	decide := func(ctx context.Context) (err error) {
		for i := 0; i < len(txs) && err == nil; i++ {
			err = txs[i].decide(ctx)
		}
		return err
	}
	var err error
	if embedded, ok := txs[0].env.Warehouse.Catalog.(*catalog.Embedded); ok && len(txs) > 1 {
		err = embedded.Atomically(ctx, decide)
	} else {
		err = decide(ctx)
	}
	// If one took effect, only the reply was lost.
	if err != nil && !slices.ContainsFunc(txs, func(tx *Txn) bool { return tx.tookEffect(ctx) }) {
		return rollBack(ctx, err, txs...)
	}
	for _, tx := range txs {
		tx.tidy(ctx)
	}
	return nil
}

// tidy follows a commit that has taken effect.
func (tx *Txn) tidy(ctx context.Context) {
	for _, s := range tx.lease.stagings {
		s.Made = s.Made && s.Subject != tx.subject
	}
	if w := tx.env.Warehouse; tx.subject.Directory != "" && tx.needsRecord() {
		var err error
		if tx.Table != nil {
			err = w.own().Remove(ctx, tx.recordLocation())
		}
		if err = errors.Join(err, w.own().Sync(ctx, []string{w.journalDir()})); err != nil {
			tx.lease.abandon() // the replaced files stay for as long as the record might
		}
	}
}

// tookEffect asks the catalog whether a change that it reported as failed was made after all.
func (tx *Txn) tookEffect(ctx context.Context) bool {
	if tx.Table == nil || !tx.needsRecord() {
		return false
	}
	t, err := tx.subject.lookup(ctx, tx.env.Catalog)
	if tx.subject.Directory != "" {
		return t != nil && !t.Flag(catalog.UnfinishedProperty)
	}
	return err == nil && (t == nil || t.Commit > tx.Table.Commit)
}

// rollBack undoes commits that have not taken effect. What it cannot undo, it leaves as a dead process
// would: readers see the old rows, and the next writer tries again.
func rollBack(ctx context.Context, cause error, txs ...*Txn) error {
	for _, tx := range slices.Backward(txs) {
		if !tx.needsRecord() {
			continue
		}
		if _, err := tx.env.settle(context.WithoutCancel(ctx), tx.subject); err != nil {
			tx.lease.abandon()
			cause = fmt.Errorf("%w (and the next write must finish undoing it: %w)", cause, err)
		}
	}
	return cause
}
