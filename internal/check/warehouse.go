package check

import (
	"context"
	"errors"

	"hq/ql"
	"hq/ql/catalog"
	"hq/ql/parse"
)

// Warehouse tries each table and view that a session sees, and calls failed with those that it cannot
// read. It reads one row of a table for each way in which it is stored, and only plans the query of a view.
// It returns how many it tried.
func Warehouse(ctx context.Context, session *ql.Session, failed func(name string, err error) error) (tried int, err error) {
	// These guard against costly queries, and would refuse one that names no partition.
	for name, value := range map[string]string{"hive.mapred.mode": "nonstrict", "hive.strict.checks.no.partition.filter": "false"} {
		if err := session.Set(name, value); err != nil {
			return 0, err
		}
	}
	visible, err := session.Catalog(ctx)
	if err != nil {
		return 0, err
	}
	databases, err := visible.Databases(ctx)
	for _, database := range databases {
		tables, listErr := visible.Tables(ctx, database)
		if listErr != nil {
			err = failed(database, listErr)
		}
		for _, table := range tables {
			tried++
			if readErr := try(ctx, session, database, table); readErr != nil && ctx.Err() == nil {
				err = failed(database+"."+table.Name, withoutPlace(readErr))
			}
			if err := errors.Join(err, ctx.Err()); err != nil {
				return tried, err
			}
		}
	}
	return tried, err
}

func try(ctx context.Context, session *ql.Session, database string, table catalog.Listed) error {
	if !table.View {
		return session.Probe(ctx, database, table.Name)
	}
	_, err := session.Execute(ctx, "EXPLAIN SELECT * FROM "+parse.QuoteName(database)+"."+parse.QuoteName(table.Name), ql.Output{})
	if failure, ok := errors.AsType[*ql.Error](err); ok {
		return failure.Err
	}
	return err
}
