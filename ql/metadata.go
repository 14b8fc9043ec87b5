package ql

import (
	"context"

	"hq/ql/catalog"
)

// A Catalog describes what a session can see, its temporary tables included. Lists are sorted by name.
type Catalog interface {
	Databases(ctx context.Context) ([]string, error)
	Tables(ctx context.Context, database string) ([]catalog.Listed, error)
	Table(ctx context.Context, database, name string) (*catalog.Table, error)
}

// Catalog returns the session's catalog. Like the session, it is not for use while a statement runs.
func (s *Session) Catalog(ctx context.Context) (Catalog, error) {
	d := &driver{Session: s, out: &delivery{}}
	warehouse, err := d.connect(ctx)
	if err == nil {
		err = d.prepare(warehouse)
	}
	if err != nil {
		return nil, err
	}
	return d.catalog, nil
}
