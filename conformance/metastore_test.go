//go:build slow

package conformance

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hq/internal/conf"
	"hq/ql/catalog"
	"hq/ql/catalog/metastore/metastoretest"
)

// TestReplayOnMetastore replays the cases about tables on a Metastore of Hive 4.1, the version that
// they were recorded from. They list and drop every database, so no other test may be using it.
func TestReplayOnMetastore(t *testing.T) {
	metastoretest.Each(t, func(t *testing.T, server metastoretest.Server) {
		settings := server.Settings(t)
		if server.Version != "4.1" || conf.DefaultFS.IsSet(settings) {
			t.Skip("the cases need Hive 4.1 with a local warehouse: .ci/cluster up metastore")
		}
		warehouse := conf.WarehouseDir.Get(settings)
		for _, pattern := range []string{"scenarios/*", "partitions/*", "ddl/*"} {
			files, err := filepath.Glob("cases/" + pattern + ".test")
			if err != nil || len(files) == 0 {
				t.Fatalf("no case files match %s: %v", pattern, err)
			}
			// It shows the statistics of a partition, which a Metastore adds as it sees fit.
			for _, file := range slices.DeleteFunc(files, func(file string) bool { return strings.Contains(file, "show_and_describe") }) {
				t.Run(strings.TrimPrefix(file, "cases/"), func(t *testing.T) {
					empty(t, server.Client(t), warehouse)
					replayIn(t, warehouse, file, "hq.conf.dir="+server.Dir)
				})
			}
		}
	})
}

func empty(t *testing.T, c catalog.Catalog, warehouse string) {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	databases, err := c.Databases(t.Context())
	check(err)
	for _, database := range databases {
		tables, err := c.Tables(t.Context(), database)
		check(err)
		for _, listed := range tables {
			table, err := c.Table(t.Context(), database, listed.Name)
			check(err)
			check(c.DropTable(t.Context(), table))
		}
		if database != catalog.DefaultDatabase {
			check(c.DropDatabase(t.Context(), database))
		}
	}
	check(os.RemoveAll(warehouse))
}
