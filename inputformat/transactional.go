package inputformat

import (
	"context"
	"strings"

	"hq/formats/orc"
	"hq/inputformat/acid"
	"hq/internal/fault"
)

// Transactional reports whether the scan is of a table that it can read only with a Snapshot.
func (s *Spec) Transactional() bool { return strings.EqualFold(s.Properties["transactional"], "true") }

// useSnapshot makes the layouts of a transactional table read what its snapshot sees.
func useSnapshot(ctx context.Context, env Env, spec *Spec, layouts []*layout) error {
	if !spec.Transactional() {
		return nil
	}
	if spec.Snapshot == nil {
		return fault.Errorf(fault.Semantic, "reading transactional tables is not supported without a Metastore")
	}
	locations := make([]string, len(spec.Parts))
	for p, part := range spec.Parts {
		locations[p] = part.Location
	}
	table := acid.NewTable(ctx, env.FS, spec.Snapshot, locations)
	insertOnly := strings.EqualFold(spec.Properties["transactional_properties"], "insert_only")
	for _, l := range layouts {
		_, isORC := l.Format.(orc.Format)
		switch {
		case l.table != nil:
		case isORC && !insertOnly:
			l.table, l.Format = table, table
		case insertOnly && !l.Symlinks:
			l.table = table
		default:
			return fault.Errorf(fault.Semantic, "this kind of transactional table cannot have the file format %s", l.InputFormat)
		}
	}
	return nil
}

// addSnapshot adds the files of a transactional table's part, and reports whether its location exists.
func (f *fileFinder) addSnapshot(part int, location string, table *acid.Table) (bool, error) {
	files, found, err := table.Files(f.ctx, location)
	for _, file := range files {
		f.addFile(listedFile{part: part, location: file.Location, size: file.Size})
	}
	return found, err
}
