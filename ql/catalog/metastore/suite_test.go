package metastore_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"hq/formats"
	"hq/ql/catalog"
	"hq/ql/catalog/metastore/metastoretest"
	"hq/vector/types"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func wantEqual(t testing.TB, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func wantCause(t testing.TB, err, cause error) {
	t.Helper()
	if !errors.Is(err, cause) {
		t.Errorf("got the error %v, want %v", err, cause)
	}
}

// A fixture is a new database in some catalog.
type fixture struct {
	*testing.T
	catalog.Catalog
	db *catalog.Database
}

func newFixture(t *testing.T, c catalog.Catalog) *fixture {
	db := &catalog.Database{
		Name: "d" + strings.ToLower(rand.Text()[:10]), Comment: "é", Location: "file:" + t.TempDir(),
		Owner: "ana", OwnerKind: "USER", Properties: map[string]string{"k": "v"},
	}
	check(t, c.CreateDatabase(t.Context(), db))
	return &fixture{t, c, db}
}

func (f *fixture) define(name string) *catalog.Table {
	return &catalog.Table{
		ID: catalog.NewID(), Database: f.db.Name, Name: name, Type: catalog.External, Location: f.db.Location + "/" + name,
		Owner: "ana", OwnerKind: "USER", Modified: 1_700_000_000, Properties: map[string]string{"EXTERNAL": "TRUE", "comment": "中文"},
		Storage: &formats.Storage{
			InputFormat: "org.apache.hadoop.mapred.TextInputFormat", OutputFormat: "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
			SerDe: "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", Properties: map[string]string{"field.delim": "\x02"},
			Columns: []formats.Column{
				{Name: "n", Type: types.Int, Comment: "a number"}, {Name: "d", Type: types.Decimal(9, 2)},
				{Name: "m", Type: types.Map(types.Char(2), types.Decimal(9, 2))},
			},
			Buckets: 4, BucketBy: []string{"n"}, SortBy: []formats.SortColumn{{Name: "n", Descending: true}},
		},
		PartitionKeys: []formats.Column{{Name: "dt", Type: types.String}, {Name: "k", Type: types.Int}},
	}
}

func (f *fixture) table(name string) *catalog.Table {
	f.Helper()
	t, err := f.Table(f.Context(), f.db.Name, name)
	check(f, err)
	return t
}

func (f *fixture) create(t *catalog.Table, partitions ...string) *catalog.Table {
	f.Helper()
	var change catalog.Change
	for _, name := range partitions {
		change.Put = append(change.Put, t.NewPartition(name, 1_700_000_000))
	}
	check(f, f.CreateTable(f.Context(), t, change))
	return f.table(t.Name)
}

func (f *fixture) names(t *catalog.Table) []string {
	f.Helper()
	names, err := f.PartitionNames(f.Context(), t)
	check(f, err)
	return names
}

// TestCatalog is what every catalog must do.
func TestCatalog(t *testing.T) {
	run := func(t *testing.T, c catalog.Catalog) {
		for name, test := range map[string]func(*fixture){
			"databases": testDatabases, "definitions": testDefinitions, "views": testViews, "partitions": testPartitions,
			"replaced": testReplaced, "keys": testKeys, "column statistics": testColumnStats,
		} {
			t.Run(name, func(t *testing.T) { test(newFixture(t, c)) })
		}
	}
	t.Run("embedded", func(t *testing.T) {
		c := catalog.NewEmbedded(filepath.Join(t.TempDir(), "catalog.db"), "file:/w")
		defer c.Close()
		run(t, c)
	})
	t.Run("metastore", func(t *testing.T) {
		metastoretest.Each(t, func(t *testing.T, s metastoretest.Server) {
			run(t, s.Client(t, "hive.metastore.batch.retrieve.max", "3"))
		})
	})
}

func testDatabases(f *fixture) {
	ctx := f.Context()
	wantCause(f, f.CreateDatabase(ctx, f.db), catalog.ErrExists)
	f.db.Properties["k"], f.db.Owner, f.db.OwnerKind = "w", "admins", "ROLE"
	check(f, f.AlterDatabase(ctx, f.db))
	got, err := f.Database(ctx, f.db.Name)
	check(f, err)
	wantEqual(f, got, f.db)
	if names, err := f.Databases(ctx); !slices.IsSorted(names) || !slices.Contains(names, f.db.Name) || !slices.Contains(names, "default") {
		f.Errorf("got the databases %q, %v", names, err)
	}
	t := f.create(f.define("t"))
	claims, err := f.Claims(ctx)
	check(f, err)
	wantEqual(f, slices.DeleteFunc(claims, func(c catalog.Claim) bool { return c.Database != f.db.Name }),
		[]catalog.Claim{{Location: f.db.Location, Database: f.db.Name}, {Location: t.Location, Database: f.db.Name, Table: "t"}})
	wantError(f, f.DropDatabase(ctx, f.db.Name), "not empty")
	check(f, f.DropTable(ctx, t))
	check(f, f.DropDatabase(ctx, f.db.Name))
	_, err = f.Tables(ctx, f.db.Name)
	wantCause(f, err, catalog.ErrNotFound)
	_, err = f.Table(ctx, f.db.Name, "t")
	wantError(f, err, "Database does not exist")
	wantCause(f, f.CreateTable(ctx, f.define("t"), catalog.Change{}), catalog.ErrNotFound)
}

func wantDefinition(f *fixture, got, want *catalog.Table) {
	f.Helper()
	pick := func(t *catalog.Table) []any {
		return []any{t.FullName(), t.Type, t.Location, t.Owner, t.Properties, t.PartitionKeys, *t.Storage, t.Skew, t.Stats}
	}
	wantEqual(f, pick(got), pick(want))
}

func testDefinitions(f *fixture) {
	want := f.define("visits")
	want.PartitionKeys, want.Stats = nil, catalog.Stats{HasFiles: true, HasRows: true, Files: 1, Bytes: 1 << 40, Rows: 7}
	want.Skew = &catalog.Skew{Columns: []string{"n"}, Values: [][]string{{"1"}}}
	t := f.create(want)
	wantDefinition(f, t, want)
	wantCause(f, f.CreateTable(f.Context(), f.define("visits"), catalog.Change{}), catalog.ErrExists)
	_, err := f.Table(f.Context(), f.db.Name, "vists")
	wantCause(f, err, catalog.ErrNotFound)
	wantError(f, err, "Did you mean 'visits'?")

	want = t.Clone()
	want.Name, want.Properties["new"], want.Stats, want.Skew = "stays", "", catalog.Stats{}, nil
	want.Storage.Columns = append(want.Storage.Columns, formats.Column{Name: "added", Type: types.Date})
	delete(want.Properties, "comment")
	check(f, f.Update(f.Context(), t, catalog.Change{Table: want}))
	wantDefinition(f, f.table("stays"), want)

	t = f.create(f.define("other"))
	taken := t.Clone()
	taken.Name = "stays"
	wantCause(f, f.Update(f.Context(), t, catalog.Change{Table: taken}), catalog.ErrExists)
}

func testViews(f *fixture) {
	view := f.define("a_view")
	view.Type, view.Location, view.PartitionKeys, view.Properties = catalog.View, "", nil, map[string]string{}
	view.Storage, view.ViewText, view.ViewExpanded = &formats.Storage{Columns: view.Storage.Columns[:1]}, "select n from t", "select `t`.`n` from `d`.`t`"
	got := f.create(view)
	wantDefinition(f, got, view)
	wantEqual(f, []string{got.ViewText, got.ViewExpanded}, []string{view.ViewText, view.ViewExpanded})
	f.create(f.define("t"))
	listed, err := f.Tables(f.Context(), f.db.Name)
	check(f, err)
	wantEqual(f, listed, []catalog.Listed{{Name: "a_view", View: true}, {Name: "t"}})
}

func testPartitions(f *fixture) {
	all := []string{"dt=__HIVE_DEFAULT_PARTITION__/k=1", "dt=a%2Fb %25%3D/k=06", "dt=a.b/k=1"}
	for i := range 7 {
		all = append(all, fmt.Sprintf("dt=day-%d/k=%d", i/3, i))
	}
	t := f.create(f.define("t"), all...)
	wantEqual(f, f.names(t), all)

	moved, added := t.NewPartition(all[1], 1_700_000_001), t.NewPartition("dt=z/k=0", 1_700_000_001)
	moved.Location, moved.Stats = f.db.Location+"/else where", catalog.Stats{HasFiles: true, HasRows: true, Files: 2, Bytes: 9, Rows: 1 << 40}
	moved.Storage = catalog.CloneStorage(t.Storage)
	moved.Storage.Columns, added.Storage = moved.Storage.Columns[:2], moved.Storage
	check(f, f.Update(f.Context(), t, catalog.Change{Drop: []string{all[0], "dt=never/k=0"}, Put: []catalog.Partition{moved, added}}))
	parts, err := f.Partitions(f.Context(), t, append([]string{added.Name}, all...))
	check(f, err)
	if len(parts) != len(all) {
		f.Fatalf("got %+v", parts)
	}
	moved.Created = parts[0].Created // a Metastore goes by its own clock
	wantEqual(f, parts[0], moved)
	for i, p := range parts[1 : len(parts)-1] {
		if p.Name != all[i+2] || p.Storage != t.Storage || p.Location != t.Location+"/"+p.Name {
			f.Errorf("got %+v for %s", p, all[i+2])
		}
	}
	if parts[0].Storage != parts[len(parts)-1].Storage {
		f.Error("equal descriptors are not shared")
	}
	for value, want := range map[string][]string{"day-1": all[6:9], "a/b %=": all[1:2], "a.b": all[2:3]} {
		narrow := *t
		narrow.Wanted = []string{value, ""}
		if got := f.names(&narrow); slices.ContainsFunc(want, func(name string) bool { return !slices.Contains(got, name) }) {
			f.Errorf("wanting %q gave %q", value, got)
		} else if t.InMetastore && value == "day-1" {
			wantEqual(f, got, want)
		}
		if parts, err := f.Partitions(f.Context(), &narrow, want[:1]); err != nil || len(parts) != 1 || parts[0].Name != want[0] {
			f.Errorf("wanting %q, the partition %s came as %+v, %v", value, want[0], parts, err)
		}
	}
}

func testReplaced(f *fixture) {
	old := f.create(f.define("t"), "dt=a/k=1")
	check(f, f.DropTable(f.Context(), old))
	for range 2 { // while it is gone, and then while another has its name
		_, err := f.PartitionNames(f.Context(), old)
		wantCause(f, err, catalog.ErrNotFound)
		_, err = f.Partitions(f.Context(), old, []string{"dt=a/k=1"})
		wantCause(f, err, catalog.ErrNotFound)
		wantCause(f, f.Update(f.Context(), old, catalog.Change{Drop: []string{"dt=a/k=1"}}), catalog.ErrNotFound)
		wantCause(f, f.DropTable(f.Context(), old), catalog.ErrNotFound)
		_ = f.CreateTable(f.Context(), f.define("t"), catalog.Change{})
	}
	f.table("t")
}

func testKeys(f *fixture) {
	parent := f.define("parent")
	parent.Constraints = []catalog.Constraint{{Name: "pk_" + f.db.Name, Kind: catalog.PrimaryKey, Columns: []string{"d", "n"}, Rely: true}}
	wantEqual(f, f.create(parent).Constraints, parent.Constraints)
	child := f.create(f.define("child"))
	linked := child.Clone()
	linked.Constraints = []catalog.Constraint{
		{Name: "fk_" + f.db.Name, Kind: catalog.ForeignKey, Columns: []string{"d", "n"}, RefTable: parent.FullName(), RefColumns: []string{"d", "n"}},
	}
	check(f, f.Update(f.Context(), child, catalog.Change{Table: linked}))
	wantEqual(f, f.table("child").Constraints, linked.Constraints)
	check(f, f.Update(f.Context(), linked, catalog.Change{Table: child}))
	wantEqual(f, len(f.table("child").Constraints), 0)
}

func testColumnStats(f *fixture) {
	t := f.create(f.define("t"))
	p := t.NewPartition("dt=a/k=1", 1)
	p.Stats = catalog.Stats{HasFiles: true, HasRows: true, Files: 1, Bytes: 1, Rows: 5}
	for _, want := range [][]catalog.ColumnStats{
		{{Name: "n", Nulls: 1, Values: 4, Min: "-3", Max: "9", Distinct: 2}, {Name: "d", Values: 5, Min: "-1.25", Max: "128", Distinct: 3}}, nil,
	} {
		check(f, f.Update(f.Context(), t, catalog.Change{Put: []catalog.Partition{p}, ColumnStats: map[string][]catalog.ColumnStats{p.Name: want}}))
		got, err := f.ColumnStats(f.Context(), t, p.Name)
		check(f, err)
		wantEqual(f, got, want)
	}
}
