package inputformat

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"hq/formats"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ops"
	"hq/vector/types"
)

// The classes of the SerDes of inferred text, which only hq has.
const (
	InferredCSV  = "hq.InferredCsvSerDe"
	InferredJSON = "hq.InferredJsonSerDe"
)

// A File is a file that counts, and is not empty.
type File struct {
	Location string
	Size     int64
}

// ListFiles returns, in order of name, the files that a scan of some directories or files would read.
func ListFiles(ctx context.Context, env Env, locations []string) ([]File, error) {
	var files []File
	for depth := 0; len(locations) > 0; depth++ {
		if depth > deepestDirectory {
			return nil, fault.Errorf(fault.Environment, "%s lies more than %d directories deep", locations[0], deepestDirectory)
		}
		finders := make([]fileFinder, len(locations))
		workers := remoteJobs
		if vfs.IsLocal(locations[0]) {
			workers = env.Threads
		}
		err := ops.Parallel(workers, len(locations), func(i int) error {
			finders[i] = fileFinder{ctx: ctx, fs: env.FS, shallow: true}
			_, err := finders[i].addLocation(0, locations[i])
			return err
		})
		if locations = nil; err != nil {
			return nil, err
		}
		for _, finder := range finders {
			locations = append(locations, finder.directories...)
			for _, f := range finder.files {
				files = append(files, File{f.location, f.size})
			}
		}
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Location, b.Location) })
	return files, nil
}

// With calls use with a file, which is open until that returns. Its error names the file.
func (listed File) With(ctx context.Context, fs vfs.FS, use func(formats.File) error) error {
	f, err := openFile(ctx, fs, listed.Location, listed.Size)
	if err != nil {
		return err
	}
	defer f.close()
	return f.explain(use(f))
}

// Head returns up to n bytes from the start of a file.
func Head(f formats.File, n int64) ([]byte, error) {
	head := make([]byte, min(n, f.Size()))
	if _, err := f.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return head, nil
}

// Recognize returns the entry whose format is a formats.Describer of files that start with head.
func (r *Registry) Recognize(head []byte) (Entry, bool) {
	return r.find(func(e Entry) bool {
		describer, ok := e.Format.(formats.Describer)
		return ok && describer.Recognizes(head)
	})
}

// Widen returns the type that holds the values of two types of the same column in different files, or nil.
// Fields of structs go by name.
func Widen(a, b *types.Type) *types.Type {
	switch {
	case a.Equal(b) || b.Kind == types.KindVoid:
		return a
	case a.Kind == types.KindVoid:
		return b
	case a.IsText() && b.IsText():
		return types.String
	case a.IsFloating() && b.IsNumeric(), a.IsNumeric() && b.IsFloating():
		return types.Double
	case a.IsExact() && b.IsExact():
		x, y := a.AsDecimal(), b.AsDecimal()
		if max(x.Precision-x.Scale, y.Precision-y.Scale)+max(x.Scale, y.Scale) <= types.MaxPrecision {
			return types.Common(a, b)
		}
	case a.Kind == b.Kind && a.IsNested():
		return widenNested(a, b)
	}
	return nil
}

func widenNested(a, b *types.Type) *types.Type {
	wide := &types.Type{Kind: a.Kind, Names: slices.Clone(a.Names), Elems: slices.Clone(a.Elems)}
	for i, elem := range b.Elems {
		if a.Kind == types.KindStruct {
			name := b.Names[i]
			if i = slices.IndexFunc(a.Names, func(other string) bool { return strings.EqualFold(name, other) }); i < 0 {
				wide.Names, i = append(wide.Names, name), len(wide.Elems)
			}
		}
		if i == len(wide.Elems) {
			wide.Elems = append(wide.Elems, elem)
		} else if wide.Elems[i] = Widen(wide.Elems[i], elem); wide.Elems[i] == nil {
			return nil
		}
	}
	return wide
}

// checkInferred compares a file with a table whose columns came from other files. Without it, a value
// that the table's type cannot hold would be NULL.
func (l *layout) checkInferred(f formats.File, warn func(string)) error {
	describer, ok := l.Format.(formats.Describer)
	if !ok || l.storage.Properties[formats.InferredProperty] != formats.FromSomeFiles {
		return nil
	}
	columns, err := describer.Describe(f)
	for i, column := range columns {
		table := l.storage.Columns
		if i >= len(table) || table[i].Name != column.Name {
			i = slices.IndexFunc(table, func(other formats.Column) bool { return other.Name == column.Name })
		}
		if i < 0 {
			formats.WarnOfColumn(warn, l.storage.Properties, column.Name)
		} else if wide := Widen(table[i].Type, column.Type); slices.Contains(l.columns, i) && (wide == nil || !wide.Equal(table[i].Type)) {
			return fault.Corrupt(f.Name(), -1, "column %s is %s, which does not fit the %s that was inferred from other files; "+
				"the option 'sample'='all' infers it from every file", column.Name, column.Type, table[i].Type)
		}
	}
	return err
}
