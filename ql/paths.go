package ql

import (
	"context"
	"errors"
	"io"
	"path/filepath"

	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ql/pathtable"
)

// standardInput is what FROM '-' reads.
type standardInput struct {
	source   io.Reader // nil once it is read
	location string    // of its copy
}

// OfferInput makes r the table that FROM '-' names. The first statement that does so copies all of r to
// a scratch file, which lasts as long as the session.
func (s *Session) OfferInput(r io.Reader) { s.input = standardInput{source: r} }

// pathCatalog returns the statement's view of the catalog, which also has the paths that it names.
func (d *driver) pathCatalog() *pathtable.Catalog {
	return &pathtable.Catalog{Catalog: d.snapshot.Catalog(), Env: d.scanEnv(), Input: d.copyInput}
}

func (s *Session) copyInput(ctx context.Context) (string, error) {
	source := s.input.source
	switch {
	case s.input.location != "":
		return s.input.location, nil
	case source == nil || s.guest != nil:
		return "", fault.Errorf(fault.Semantic, "there is no standard input to read as a table: only the command line has one, with -e or -f")
	}
	dir, err := s.makeScratch()
	if err != nil {
		return "", err
	}
	s.input.source = nil
	location := vfs.FromPath(filepath.Join(dir, "stdin"))
	f, err := s.files().Create(ctx, location)
	if err != nil {
		return "", err
	}
	copied := make(chan error, 1)
	go func() { // a read of a pipe cannot be interrupted
		_, err := io.Copy(f, source)
		copied <- errors.Join(err, f.Close())
	}()
	select {
	case err = <-copied:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err == nil {
		s.input.location = location
	}
	return s.input.location, err
}
