package metastore_test

import (
	"encoding/binary"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"hq/internal/conf"
	"hq/ql/catalog"
	"hq/ql/catalog/metastore/metastoretest"
	"hq/ql/parse"
)

// A recorder stands before a Metastore, and notes the name of each call.
type recorder struct {
	target string
	mu     sync.Mutex
	calls  []string
	before map[string]func() // by the call that it precedes, once
}

func (r *recorder) serve(client net.Conn) {
	server, err := net.Dial("tcp", r.target)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(client, server) }()
	for request := make([]byte, 1<<20); ; {
		n, err := client.Read(request)
		if err != nil {
			return
		}
		name := string(request[8:][:binary.BigEndian.Uint32(request[4:])]) // after Thrift's version
		r.mu.Lock()
		r.calls = append(r.calls, name)
		if meddle := r.before[name]; meddle != nil {
			delete(r.before, name)
			meddle()
		}
		r.mu.Unlock()
		_, _ = server.Write(request[:n])
	}
}

func (r *recorder) take() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls := strings.Join(r.calls, " ")
	r.calls = nil
	return calls
}

func TestAQueryAsksForEachThingOnce(t *testing.T) {
	metastoretest.Each(t, func(t *testing.T, s metastoretest.Server) {
		settings := s.Settings(t)
		if conf.MetastoreSASL.Get(settings) {
			t.Skip("the recorder cannot read calls under Kerberos")
		}
		r := &recorder{target: strings.TrimPrefix(conf.MetastoreURIs.Get(settings), "thrift://")}
		uri, _ := listen(t, r.serve)
		u, elsewhere := newUser(t, s, "hive.metastore.uris", uri), newUser(t, s)
		elsewhere.run("USE " + u.newDatabase() + `; CREATE TABLE plain AS SELECT 1 n;
			CREATE TABLE t (n int) PARTITIONED BY (dt string, hr int); INSERT INTO t VALUES (1, 'a', 1), (2, 'a', 2), (4, 'b', 1)`)
		const table, day = "get_table_req", "SELECT sum(n) FROM t WHERE dt = 'a'"
		asks := func(query, answer string, calls ...string) {
			t.Helper()
			r.take()
			u.want(query, answer)
			wantEqual(t, r.take(), strings.Join(calls, " "))
		}
		asks("SELECT upper('a')", "A")
		asks("SELECT count(*) FROM plain a, plain b", "1", table)
		asks(day, "3", table, "get_partitions_by_filter")
		asks("SELECT a.n, b.n FROM t a, t b WHERE a.dt = 'a' AND a.hr = 1 AND b.dt = 'a' AND b.hr = 2", "1,2", table, "get_partitions_by_filter")
		// Only a second look tells a day without partitions from a table that has just been dropped.
		asks("SELECT count(*) FROM t WHERE dt = 'c'", "0", table, "get_partitions_by_filter", table)

		elsewhere.run("INSERT INTO t VALUES (8, 'a', 3); ALTER TABLE t DROP PARTITION (dt='a', hr=1)")
		asks(day, "10", table, "get_partitions_by_filter")

		elsewhere.run("CREATE TABLE other (m int, n int) PARTITIONED BY (dt string, hr int); INSERT INTO other VALUES (16, 32, 'a', 1)")
		r.mu.Lock()
		r.before = map[string]func(){"get_partitions_by_filter": func() {
			if _, err := elsewhere.try("ALTER TABLE t RENAME TO old; ALTER TABLE other RENAME TO t"); err != nil {
				t.Error(err)
			}
		}}
		r.mu.Unlock()
		u.refuses(day, "was dropped or renamed while the statement ran")
	})
}

func TestFunctions(t *testing.T) {
	run := func(t *testing.T, c catalog.Catalog) {
		f := newFixture(t, c)
		made := &catalog.Function{Database: f.db.Name, Name: "f", Class: "a.B", Owner: "ana", Resources: []parse.Resource{
			{Kind: "jar", Location: "hdfs://ns/b.jar"}, {Kind: "file", Location: "/words"},
		}}
		check(t, c.CreateFunction(t.Context(), made))
		wantCause(t, c.CreateFunction(t.Context(), made), catalog.ErrExists)
		wantCause(t, c.CreateFunction(t.Context(), &catalog.Function{Database: "absent", Name: "f", Class: "a.B"}), catalog.ErrNotFound)
		got, err := c.Function(t.Context(), f.db.Name, "f")
		check(t, err)
		got.Created = 0 // a Metastore may set its own
		wantEqual(t, got, made)
		names, err := c.FunctionNames(t.Context())
		check(t, err)
		wantEqual(t, strings.Count(strings.Join(names, " "), made.FullName()), 1)
		for _, database := range []string{f.db.Name, f.db.Name, "absent"} {
			check(t, c.DropFunction(t.Context(), database, "f"))
			_, err = c.Function(t.Context(), database, "f")
			wantCause(t, err, catalog.ErrNotFound)
		}
	}
	embedded := catalog.NewEmbedded("", "")
	defer embedded.Close()
	run(t, embedded)
	metastoretest.Each(t, func(t *testing.T, s metastoretest.Server) { run(t, s.Client(t)) })
}
