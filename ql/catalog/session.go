package catalog

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
)

// A Session is a Catalog with temporary tables laid over a shared one. A temporary table hides a
// lasting one of the same name.
type Session struct {
	Catalog
	temporary *Embedded
	used      atomic.Bool
}

// NewSession returns a session with no temporary tables.
func NewSession(shared Catalog) *Session {
	return &Session{Catalog: shared, temporary: NewEmbedded("", "")}
}

// Close forgets the temporary tables. It leaves their files, and the shared catalog, alone.
func (s *Session) Close() error {
	s.used.Store(false)
	return s.temporary.Close()
}

// Temporaries returns the temporary tables.
func (s *Session) Temporaries(ctx context.Context) ([]*Table, error) {
	if !s.used.Load() {
		return nil, nil
	}
	claims, err := s.temporary.Claims(ctx)
	if err != nil {
		return nil, err
	}
	var tables []*Table
	for _, claim := range claims {
		if claim.Table == "" || slices.ContainsFunc(tables, func(t *Table) bool { return t.Database == claim.Database && t.Name == claim.Table }) {
			continue
		}
		t, err := s.temporary.Table(ctx, claim.Database, claim.Table)
		if err != nil {
			return nil, err
		}
		tables = append(tables, t)
	}
	return tables, nil
}

func (s *Session) home(t *Table) Catalog {
	if t.Temporary {
		return s.temporary
	}
	return s.Catalog
}

// Tables implements Catalog.
func (s *Session) Tables(ctx context.Context, database string) ([]Listed, error) {
	lasting, err := s.Catalog.Tables(ctx, database)
	if err != nil || !s.used.Load() {
		return lasting, err
	}
	temporary, err := s.temporary.Tables(ctx, database)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	all := append(temporary, lasting...)
	slices.SortStableFunc(all, func(a, b Listed) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(all, func(a, b Listed) bool { return a.Name == b.Name }), nil
}

// Table implements Catalog.
func (s *Session) Table(ctx context.Context, database, name string) (*Table, error) {
	if s.used.Load() {
		if t, err := s.temporary.Table(ctx, database, name); !errors.Is(err, ErrNotFound) {
			return t, err
		}
	}
	return s.Catalog.Table(ctx, database, name)
}

// admit makes room for a temporary table in a database of the shared catalog.
func (s *Session) admit(ctx context.Context, t *Table) error {
	if t == nil || !t.Temporary {
		return nil
	}
	db, err := s.Database(ctx, t.Database)
	if err != nil {
		return err
	}
	s.used.Store(true)
	if err := s.temporary.CreateDatabase(ctx, db); !errors.Is(err, ErrExists) {
		return err
	}
	return nil
}

// CreateTable implements Catalog.
func (s *Session) CreateTable(ctx context.Context, t *Table, change Change) error {
	if err := s.admit(ctx, t); err != nil {
		return err
	}
	return s.home(t).CreateTable(ctx, t, change)
}

// Update implements Catalog.
func (s *Session) Update(ctx context.Context, t *Table, change Change) error {
	if err := s.admit(ctx, change.Table); err != nil {
		return err
	}
	return s.home(t).Update(ctx, t, change)
}

// DropTable implements Catalog.
func (s *Session) DropTable(ctx context.Context, t *Table) error { return s.home(t).DropTable(ctx, t) }

// PartitionNames implements Catalog.
func (s *Session) PartitionNames(ctx context.Context, t *Table) ([]string, error) {
	return s.home(t).PartitionNames(ctx, t)
}

// Partitions implements Catalog.
func (s *Session) Partitions(ctx context.Context, t *Table, names []string) ([]Partition, error) {
	return s.home(t).Partitions(ctx, t, names)
}

// ColumnStats implements Catalog.
func (s *Session) ColumnStats(ctx context.Context, t *Table, partition string) ([]ColumnStats, error) {
	return s.home(t).ColumnStats(ctx, t, partition)
}

// Claims implements Catalog.
func (s *Session) Claims(ctx context.Context) ([]Claim, error) {
	claims, err := s.Catalog.Claims(ctx)
	if err != nil || !s.used.Load() {
		return claims, err
	}
	temporary, err := s.temporary.Claims(ctx)
	return append(claims, slices.DeleteFunc(temporary, func(c Claim) bool { return c.Table == "" })...), err
}
