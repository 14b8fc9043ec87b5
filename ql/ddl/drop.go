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
