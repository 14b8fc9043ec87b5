package write

import (
	"cmp"
	"context"
	"slices"

	"hq/internal/vfs"
	"hq/ql/catalog"
)

// A survey says how much of the catalog a guard knows.
type survey bool

const (
	allClaims  survey = true
	nearClaims survey = false // only the directories of the default database and of the table's
)

// surveyFor picks what the guard must know to judge a delete. A Metastore can say which tables lie
// in a directory only by sending them all, so it is asked only where one is likely: not within a
// table's default place, and not where plain files alone would go.
func (tx *Txn) surveyFor(ctx context.Context, dir string, entries []vfs.Entry, whole bool) (survey, error) {
	t := tx.Table
	if tx.env.Warehouse.Metastore == nil {
		return allClaims, nil
	}
	if t != nil && vfs.Contains(t.Location, dir) {
		if tx.inDefaultPlace == nil {
			db, err := tx.env.Catalog.Database(ctx, t.Database)
			if err != nil {
				return allClaims, err
			}
			tx.inDefaultPlace = new(t.Location == db.TableLocation(t.Name, true) || t.Location == db.TableLocation(t.Name, false) ||
				t.Temporary && vfs.Base(t.Location) == t.Name)
		}
		if *tx.inDefaultPlace {
			return nearClaims, nil
		}
		whole = whole && dir == t.Location
	}
	return survey(whole || slices.ContainsFunc(entries, func(e vfs.Entry) bool { return e.Dir })), nil
}

func (e *Env) claims(ctx context.Context, extent survey, owner *catalog.Table) (claims []catalog.Claim, err error) {
	if extent == allClaims {
		return e.Catalog.Claims(ctx)
	}
	for _, name := range slices.Compact([]string{catalog.DefaultDatabase, cmp.Or(owner, &catalog.Table{Database: catalog.DefaultDatabase}).Database}) {
		db, err := e.Catalog.Database(ctx, name)
		if err != nil && name != catalog.DefaultDatabase { // which not every user may see
			return nil, err
		} else if err == nil {
			claims = append(claims, catalog.Claim{Location: db.Location, Database: name},
				catalog.Claim{Location: cmp.Or(db.ManagedLocation, db.Location), Database: name})
		}
	}
	return claims, nil
}
