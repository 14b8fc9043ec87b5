package inputformat

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"hq/formats"
	"hq/formats/formattest"
	"hq/internal/conf"
	"hq/internal/vfs"
	"hq/internal/vfs/faultfs"
	"hq/ops"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// A fixture is a table in a temporary directory, with one partition column p.
type fixture struct {
	testing.TB
	dir      string
	fs       *faultfs.FS
	env      Env
	spec     *Spec
	storage  *formats.Storage
	warnings []string
	counters Counters
}

func storageOf(name, columns string) *formats.Storage {
	entry, _ := NewRegistry().StoredAs(name)
	storage := formattest.NewTable(nil, columns, "field.delim", ",").Storage
	storage.InputFormat, storage.OutputFormat, storage.SerDe = entry.InputFormat, entry.OutputFormat, entry.SerDe
	return storage
}

func newFixture(t testing.TB, columns string, settings ...string) *fixture {
	f := &fixture{TB: t, dir: t.TempDir(), fs: faultfs.New(vfs.Local{}), spec: &Spec{}, storage: storageOf("textfile", columns)}
	f.env = Env{
		FS: f.fs, Formats: NewRegistry(), Threads: 2, Call: &udf.Env{Zone: time.UTC, Settings: conf.Of(settings...)},
		Warn: func(message string) { f.warnings = append(f.warnings, message) },
	}
	for c, column := range f.storage.Columns {
		f.column(FromFile, c, column.Type)
	}
	return f
}

// column adds an output.
func (f *fixture) column(origin Origin, index int, t *types.Type) *expr.Expr {
	ref := expr.Column(expr.ColumnID(len(f.spec.Columns)+1), "c", t)
	f.spec.Columns = append(f.spec.Columns, Column{Ref: ref, Origin: origin, Index: index})
	f.spec.Outputs = len(f.spec.Columns)
	return ref
}

// part adds a partition, and writes its files, which are given as alternating names and contents.
func (f *fixture) part(name string, files ...string) *Part {
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(f.dir, name, pair[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			f.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(pair[1]), 0o644); err != nil {
			f.Fatal(err)
		}
	}
	f.spec.Parts = append(f.spec.Parts, Part{
		Name: "p=" + name, Location: vfs.FromPath(filepath.Join(f.dir, name)), Storage: f.storage, Values: []types.Value{{Str: name}},
	})
	return &f.spec.Parts[len(f.spec.Parts)-1]
}

func (f *fixture) call(name string, args ...*expr.Expr) *expr.Expr {
	e, err := builtin.Resolve(f.env.Call, name, args)
	if err != nil {
		f.Fatal(err)
	}
	return e
}

// filter adds a comparison of a column with a constant of its type.
func (f *fixture) filter(c int, operator, text string) {
	ref := f.spec.Columns[c].Ref
	value, _ := types.ParseValue(ref.Type, text)
	f.spec.Filters = append(f.spec.Filters, f.call(operator, ref, expr.Constant(ref.Type, value)))
}

// run gives the morsels to two readers in turn.
func (f *fixture) run(ctx context.Context, push ops.Push) error {
	f.warnings = nil
	scan, err := Open(ctx, f.env, f.spec)
	if err != nil {
		return err
	}
	defer func() {
		scan.Close()
		f.counters = scan.Counters()
	}()
	var readers [2]ops.Reader
	for i := range readers {
		if readers[i], err = scan.NewReader(ctx); err != nil {
			return err
		}
		defer readers[i].Close()
	}
	for i := 0; ; i++ {
		reader := readers[i%min(len(readers), f.env.Threads)]
		if more, err := reader.Claim(); !more {
			return err
		}
		if err := reader.Read(push); err != nil {
			return err
		}
	}
}

func (f *fixture) rows() (rows []string, err error) {
	err = f.run(f.Context(), func(b *vector.Batch) error {
		rows = append(rows, formattest.Spell(b)...)
		return nil
	})
	return rows, err
}

func (f *fixture) want(want ...string) {
	f.Helper()
	if got, err := f.rows(); err != nil || !slices.Equal(got, want) {
		f.Errorf("got %d rows %.20q, %v; want %d, %.20q", len(got), got[:min(len(got), 20)], err, len(want), want[:min(len(want), 20)])
	}
}
