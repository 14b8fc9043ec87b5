// Package metastoretest finds the Metastores that .ci/cluster has started.
package metastoretest

import (
	"os"
	"path/filepath"
	"testing"

	"hq/internal/conf"
	"hq/internal/sasl"
	"hq/ql/catalog/metastore"
)

// A Server is a running Metastore.
type Server struct {
	Dir     string // a client's configuration, for hq.conf.dir
	Version string
}

// Each runs a subtest for each Metastore, with a journal of its own. It skips if there is none.
func Each(t *testing.T, test func(*testing.T, Server)) {
	dirs := filepath.SplitList(os.Getenv("HQ_TEST_METASTORES"))
	if len(dirs) == 0 {
		t.Skip(`no Metastore: run eval "$(.ci/cluster up warehouse)" first`)
	}
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	for _, dir := range dirs {
		server := Server{Dir: dir}
		var err error
		if server.Version, err = server.Client(t).Version(t.Context()); err != nil {
			t.Fatal(err)
		}
		t.Run(server.Version, func(t *testing.T) { test(t, server) })
	}
}

// Settings returns the server's configuration below the given keys and values.
func (s Server) Settings(t testing.TB, pairs ...string) *conf.Settings {
	settings := conf.Of(pairs...)
	site, err := conf.LoadSite([]string{s.Dir})
	if err == nil {
		err = settings.UseSite(site)
	}
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

// Client returns a client that is closed when the test ends.
func (s Server) Client(t testing.TB, pairs ...string) *metastore.Client {
	client, err := metastore.New(s.Settings(t, pairs...), sasl.NewLogin("", ""))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}
