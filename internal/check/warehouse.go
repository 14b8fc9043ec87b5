package check

import (
	"context"
	"errors"

	"hq/ql"
	"hq/ql/parse"
)

// Warehouse tries each table and view that a session sees, and calls failed with those that it cannot
// read. It reads one row of a table, and only plans the query of a view. It returns how many it tried.
func Warehouse(ctx context.Context, session *ql.Session, failed func(name string, err error) error) (tried int, err error) {
	// These guard against costly queries, and would refuse one that names no partition.
	for name, value := range map[string]string{"hive.mapred.mode": "nonstrict", "hive.strict.checks.no.partition.filter": "false"} {
		if err := session.Set(name, value); err != nil {
			return 0, err
		}
	}
	catalog, err := session.Catalog(ctx)
	if err != nil {
		return 0, err
	}
	databases, err := catalog.Databases(ctx)
	for _, database := range databases {
		tables, listErr := catalog.Tables(ctx, database)
		if listErr != nil {
			err = failed(database, listErr)
		}
		for _, table := range tables {
			query := "SELECT * FROM " + parse.QuoteName(database) + "." + parse.QuoteName(table.Name) + " LIMIT 1"
			if tried++; table.View {
				query = "EXPLAIN " + query
			}
			_, readErr := session.Execute(ctx, query, ql.Output{})
			if failure, ok := errors.AsType[*ql.Error](readErr); ok && ctx.Err() == nil {
				err = failed(database+"."+table.Name, withoutPlace(failure.Err))
			}
			if err := errors.Join(err, ctx.Err()); err != nil {
				return tried, err
			}
		}
	}
	return tried, err
}
