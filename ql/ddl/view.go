package ddl

import (
	"context"
	"errors"
	"strings"

	"hq/formats"
	"hq/internal/fault"
	"hq/ql/analyze"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/pathtable"
	"hq/ql/plan"
	"hq/ql/write"
)

func (r *runner) createView(s *parse.CreateView) error {
	old, err := r.table(s.Name)
	switch {
	case errors.Is(err, catalog.ErrNotFound) && !s.Alter:
		old = nil
	case err != nil:
		return err
	case s.IfNotExists:
		return nil
	case !s.OrReplace && !s.Alter:
		return fault.Locate(s.Name.Pos, catalog.AlreadyExists(old))
	case !old.IsView():
		return refuse(s.Name, "Existing table is not a view: %s; drop it first", old.FullName())
	}
	if old != nil {
		return r.locked(old, func(tx *write.Txn) error {
			view := tx.Table.Clone()
			if err := r.defineView(view, s); err != nil {
				return err
			}
			return tx.Commit(r.ctx, catalog.Change{Table: view})
		})
	}
	view, err := r.newTable(s.Name, false)
	if err == nil {
		err = r.defineView(view, s)
	}
	if err != nil {
		return err
	}
	return r.Catalog.CreateTable(r.ctx, view, catalog.Change{})
}

func (r *runner) defineView(view *catalog.Table, s *parse.CreateView) error {
	p, err := r.Analyze(r.ctx, s.Query)
	if err != nil {
		return err
	}
	if err := r.checkViewSources(p, s); err != nil {
		return err
	}
	columns := columnsLike(p.Roots[0].Out)
	view.Type, view.Modified, view.Storage = catalog.View, r.now(), &formats.Storage{Columns: columns}
	view.ViewText, view.ViewDatabase, view.ViewColumns = s.Text, r.Call.Database, catalog.Names(columns)
	if len(s.Columns) > 0 && len(s.Columns) != len(columns) {
		return refuse(s, "the view names %d columns, but its query has %d", len(s.Columns), len(columns))
	}
	for i, def := range s.Columns {
		columns[i].Name, columns[i].Comment = def.Name, def.Comment
	}
	if s.Comment != "" {
		view.Properties[catalog.CommentProperty] = s.Comment
	}
	setAll(view.Properties, s.Properties)
	if err := checkColumns(view); err != nil {
		return fault.Locate(s.Pos, err)
	}
	return r.expandView(view, s)
}

// checkViewSources refuses a view that reads a table that will end with the session.
func (r *runner) checkViewSources(p *plan.Plan, s *parse.CreateView) error {
	var scans []*plan.Scan
	plan.Walk(p.Roots, func(n *plan.Node) {
		if scan, ok := n.Op.(*plan.Scan); ok && scan.Database != pathtable.Database {
			scans = append(scans, scan)
		}
	})
	for _, scan := range scans {
		if t, err := r.Catalog.Table(r.ctx, scan.Database, scan.Table); err != nil {
			return err
		} else if t.Temporary {
			return refuse(s, "View definition references temporary table %s", t.FullName())
		}
	}
	return nil
}

// expandView sets a view's expanded text, and refuses a view that reads itself.
func (r *runner) expandView(view *catalog.Table, s *parse.CreateView) error {
	watcher := &cycleWatcher{Catalog: r.Catalog, id: view.ID}
	text, err := analyze.Expand(r.ctx, analyze.Env{Call: r.Call, Catalog: watcher, Resolve: r.Resolve}, s.Text)
	if watcher.seen {
		return refuse(s, "Recursive view %s detected", view.FullName())
	}
	if err != nil && fault.KindOf(err) != fault.Semantic {
		return err
	} else if err != nil { // Analyze accepted it, so it calls one of the session's macros
		text = s.Text
	}
	if len(s.Columns) > 0 {
		items := make([]string, len(s.Columns))
		for i, column := range s.Columns {
			items[i] = parse.QuoteName(view.ViewColumns[i]) + " AS " + parse.QuoteName(column.Name)
		}
		text = "SELECT " + strings.Join(items, ", ") + " FROM (" + text + ") " + parse.QuoteName(view.Name)
	}
	view.ViewExpanded = text
	return nil
}

// A cycleWatcher notes whether one view is looked up.
type cycleWatcher struct {
	catalog.Catalog
	id   int64
	seen bool
}

func (w *cycleWatcher) Table(ctx context.Context, database, name string) (*catalog.Table, error) {
	t, err := w.Catalog.Table(ctx, database, name)
	w.seen = w.seen || err == nil && t.ID == w.id
	return t, err
}
