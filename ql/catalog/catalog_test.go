package catalog

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"hq/formats"
	"hq/vector/types"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string) *Embedded {
	c := NewEmbedded(path, "file:/w")
	t.Cleanup(func() { check(t, c.Close()) })
	return c
}

func newTable(name string) *Table {
	return &Table{
		ID: NewID(), Database: DefaultDatabase, Name: name, Type: Managed, Location: "file:/w/" + name,
		Storage: &formats.Storage{
			SerDe: "serde", Properties: map[string]string{"field.delim": "\x00"},
			Columns: []formats.Column{{Name: "m", Type: types.Map(types.Char(2), types.Decimal(9, 2)), Comment: "中"}},
		},
		PartitionKeys: []formats.Column{{Name: "k", Type: types.Int}},
	}
}

func withPartitions(t testing.TB, n int) (*Embedded, *Table, []Partition) {
	c, table := open(t, filepath.Join(t.TempDir(), "catalog.db")), newTable("t")
	parts := make([]Partition, n)
	for i := range parts {
		parts[i] = table.NewPartition(fmt.Sprintf("k=%05d", i), 1_800_000_000)
	}
	check(t, c.CreateTable(t.Context(), table, Change{Put: parts}))
	return c, table, parts
}

func TestOpensLazilyAndKeepsDefinitions(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a ?#%20", "catalog.db")
	c, table := open(t, path), newTable("visits")
	if _, err := os.Stat(filepath.Dir(path)); err == nil {
		t.Error("the catalog was made before its first use")
	}
	check(t, c.CreateTable(t.Context(), table, Change{}))
	if got, err := open(t, path).Table(t.Context(), DefaultDatabase, "visits"); !reflect.DeepEqual(got, table) {
		t.Errorf("got %+v, %v; want %+v", got, err, table)
	}
	if _, err := c.Table(t.Context(), DefaultDatabase, "vists"); !errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), "Table not found vists. Did you mean 'visits'?") {
		t.Errorf("a near name gave %v", err)
	}
	if err := c.CreateTable(t.Context(), newTable("visits"), Change{}); !errors.Is(err, ErrExists) {
		t.Errorf("a taken name gave %v", err)
	}
}

func TestRefusesOtherFormats(t *testing.T) {
	dir := t.TempDir()
	newer := open(t, dir+"/newer")
	check(t, newer.write(t.Context(), func(s store) error { return s.exec("PRAGMA user_version = 99") }))
	check(t, os.WriteFile(dir+"/junk", []byte(strings.Repeat("junk", 100)), 0o600))
	for name, want := range map[string]string{"newer": "version 99", "junk": "not a database"} {
		if _, err := open(t, dir+"/"+name).Databases(t.Context()); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), dir) {
			t.Errorf("%s: got %v, want %q and the path", name, err, want)
		}
	}
}

func TestAnySetOfPartitionsComesBack(t *testing.T) {
	c, table, parts := withPartitions(t, 200)
	other := CloneStorage(table.Storage)
	other.SerDe = "other"
	for i := 0; i < len(parts); i += 7 {
		parts[i].Storage, parts[i].Location = other, fmt.Sprint("hdfs://nn/elsewhere/", i)
		parts[i].Stats = Stats{HasRows: true, Rows: 1 << 40, Bytes: 128}
		check(t, c.Update(t.Context(), table, Change{Put: parts[i : i+1]}))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{1, 2, fewPartitions, fewPartitions + 1, 100, 200} {
		picked := random.Perm(len(parts))[:count]
		names := []string{"k=00100x"}
		for _, i := range picked {
			names = append(names, parts[i].Name)
		}
		got, err := c.Partitions(t.Context(), table, names)
		check(t, err)
		slices.Sort(picked)
		storages := map[*formats.Storage]bool{table.Storage: true}
		same := slices.EqualFunc(got, picked, func(p Partition, i int) bool { storages[p.Storage] = true; return reflect.DeepEqual(p, parts[i]) })
		if !same || len(storages) > 2 {
			t.Errorf("asked for %q: got %+v, with %d descriptors", names, got, len(storages))
		}
	}
	if claims, err := c.Claims(t.Context()); len(claims) != 2+29 {
		t.Errorf("got the claims %v, %v", claims, err)
	}
}

func TestUpdateIsAllOrNothing(t *testing.T) {
	c, table, parts := withPartitions(t, 3)
	check(t, c.CreateTable(t.Context(), newTable("taken"), Change{}))
	renamed := table.Clone()
	renamed.Name = "taken"
	if err := c.Update(t.Context(), table, Change{Table: renamed, Drop: []string{parts[0].Name}}); !errors.Is(err, ErrExists) {
		t.Errorf("got %v", err)
	}
	if names, err := c.PartitionNames(t.Context(), table); len(names) != 3 {
		t.Errorf("got %q, %v", names, err)
	}
	check(t, c.DropTable(t.Context(), table))
	check(t, c.CreateTable(t.Context(), newTable("t"), Change{}))
	if err := c.Update(t.Context(), table, Change{Put: parts}); !errors.Is(err, ErrNotFound) {
		t.Errorf("a change to a dropped table gave %v", err)
	}
}

func TestSeveralOpenAndWriteAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "catalog.db")
	var group sync.WaitGroup
	for w := range 4 {
		c := open(t, path)
		group.Go(func() {
			for i := range 5 {
				if err := c.CreateTable(t.Context(), newTable(fmt.Sprint("t", w, "_", i)), Change{}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if tables, err := open(t, path).Tables(t.Context(), DefaultDatabase); len(tables) != 20 {
		t.Errorf("got %v, %v", tables, err)
	}
}

func TestTemporaryTablesHideAndStayPrivate(t *testing.T) {
	shared, lasting, _ := withPartitions(t, 1)
	mine, theirs, temporary := NewSession(shared), NewSession(shared), newTable("t")
	temporary.Temporary = true
	check(t, mine.CreateTable(t.Context(), temporary, Change{}))
	wantTable := func(s *Session, want *Table) {
		t.Helper()
		got, err := s.Table(t.Context(), DefaultDatabase, "t")
		if listed, _ := s.Tables(t.Context(), DefaultDatabase); err != nil || got.ID != want.ID || len(listed) != 1 {
			t.Errorf("got %+v, %v among %v", got, err, listed)
		}
	}
	wantTable(mine, temporary)
	wantTable(theirs, lasting)
	check(t, mine.Close())
	wantTable(mine, lasting)
}

func FuzzCutRecord(f *testing.F) {
	f.Add(appendRecord(nil, &Partition{Name: "k=1", Created: 7}, 3, "file:/a"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, _, next, err := cutRecord(data, string(data), 0); err == nil && (next <= 0 || next > len(data)) {
			t.Errorf("the next record is at %d of %d", next, len(data))
		}
	})
}

func BenchmarkTenThousandPartitions(b *testing.B) {
	c, table, _ := withPartitions(b, 10_000)
	for b.Loop() {
		_, err := AllPartitions(b.Context(), c, table)
		check(b, err)
	}
}
