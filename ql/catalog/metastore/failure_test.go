package metastore_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"hq/internal/conf"
	"hq/ql/catalog/metastore/metastoretest"
)

// listen serves each connection to a new port on loopback, and returns that as a URI.
func listen(t *testing.T, serve func(net.Conn)) (string, io.Closer) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return "thrift://" + listener.Addr().String(), listener
}

func closedPort(t *testing.T) string {
	uri, listener := listen(t, func(net.Conn) {})
	check(t, listener.Close())
	return uri
}

func TestAMetastoreThatDoesNotAnswer(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	nowhere, down := metastoretest.Server{Dir: t.TempDir()}, closedPort(t)
	called := make(chan struct{}, 10)
	silent, _ := listen(t, func(conn net.Conn) {
		called <- struct{}{}
		_, _ = io.Copy(io.Discard, conn)
	})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-called
		cancel()
	}()
	_, err := nowhere.Client(t, "hive.metastore.uris", silent, "hive.metastore.client.connection.timeout", "0").Databases(ctx)
	wantCause(t, err, context.Canceled)

	babbling, _ := listen(t, func(conn net.Conn) { _, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n\r\n") })
	newUser(t, nowhere, "hive.metastore.uris", down+","+silent+", "+babbling, "hive.metastore.client.connection.timeout", "200ms").refuses("SHOW TABLES",
		"cannot reach the Metastore at "+strings.TrimPrefix(down, "thrift://"), "connection refused", "i/o timeout", strings.TrimPrefix(babbling, "thrift://"))
	newUser(t, nowhere, "hive.metastore.uris", "localhost:9083").refuses("SHOW TABLES", "thrift://HOST:PORT")
	newUser(t, nowhere, "hive.metastore.uris", down, "hive.metastore.use.SSL", "true").refuses("SHOW TABLES", "TLS is not supported")
}

func TestSiteWithOnlyADatabase(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	site := metastoretest.Server{Dir: t.TempDir()}
	check(t, os.WriteFile(filepath.Join(site.Dir, "hive-site.xml"), []byte(`<configuration>
		<property name="javax.jdo.option.ConnectionURL" value="jdbc:mysql://db/hive?password=sesame"/>
		<property name="javax.jdo.option.ConnectionPassword" value="sesame"/></configuration>`), 0o600))
	newUser(t, site).refuses("SHOW TABLES", "hive --service metastore")
	printed, code := doctor(t, site)
	u := newUser(t, site, "hive.metastore.uris", "", "fs.s3a.secret.key", "sesame")
	printed += u.run(`SHOW TABLES; SET; SET -v; SET javax.jdo.option.ConnectionURL; SET hiveconf:javax.jdo.option.ConnectionPassword;
		SET fs.s3a.secret.key; SELECT '${hiveconf:javax.jdo.option.ConnectionPassword} ${system:fs.s3a.secret.key}'; EXPLAIN EXTENDED SELECT 1`)
	if code != 1 || strings.Contains(printed, "sesame") || strings.Count(printed, "is a hidden config") != 3 {
		t.Errorf("exit code %d after:\n%s", code, printed)
	}
}

// A relay stands before a Metastore, and loses the reply to one of the calls that change it.
type relay struct {
	target    string
	countdown atomic.Int32 // to that call
	staysDown atomic.Bool  // whether the relay then refuses all calls
	down      atomic.Bool
}

func (r *relay) serve(client net.Conn) {
	server, err := net.Dial("tcp", r.target)
	if err != nil {
		return
	}
	defer server.Close()
	var lose atomic.Bool
	go func() {
		defer client.Close()
		for reply := make([]byte, 1<<16); ; {
			n, err := server.Read(reply)
			if err != nil || lose.Load() {
				return
			}
			_, _ = client.Write(reply[:n])
		}
	}()
	for request := make([]byte, 1<<20); ; {
		n, err := client.Read(request)
		if err != nil || r.down.Load() {
			return
		}
		for _, verb := range []string{"add_", "alter_", "create_", "drop_"} {
			const nameOffset = 8
			if n > nameOffset && bytes.HasPrefix(request[nameOffset:n], []byte(verb)) && r.countdown.Add(-1) == 0 {
				lose.Store(true)
				r.down.Store(r.staysDown.Load())
			}
		}
		_, _ = server.Write(request[:n])
	}
}

// startRelay returns a relay before a Metastore, and a user who reaches that through it.
func startRelay(t *testing.T, s metastoretest.Server) (*relay, user) {
	settings := s.Settings(t)
	if conf.MetastoreSASL.Get(settings) {
		t.Skip("the relay cannot read calls under Kerberos")
	}
	r := &relay{target: strings.TrimPrefix(conf.MetastoreURIs.Get(settings), "thrift://")}
	uri, _ := listen(t, r.serve)
	return r, newUser(t, s, "hive.metastore.uris", closedPort(t)+","+uri)
}

// A Metastore takes the tables of a statement one by one, and may be lost between them.
func TestNoRowIsLostBetweenTwoTables(t *testing.T) {
	metastoretest.Each(t, func(t *testing.T, s metastoretest.Server) {
		r, u := startRelay(t, s)
		u.newDatabase()
		r.staysDown.Store(true)
		for i, statement := range []string{
			"FROM %[1]s INSERT OVERWRITE TABLE %[1]s PARTITION (dt='a') SELECT n WHERE n = 1 INSERT INTO %[2]s SELECT n, dt WHERE n = 2",
			"ALTER TABLE %[2]s EXCHANGE PARTITION (dt='a') WITH TABLE %[1]s",
		} {
			for call, broken := int32(1), true; broken; call++ {
				from, into := fmt.Sprintf("from_%d_%d", i, call), fmt.Sprintf("into_%d_%d", i, call)
				u.run(fmt.Sprintf("CREATE TABLE %s PARTITIONED BY (dt) AS SELECT stack(2, 1, 'a', 2, 'a') AS (n, dt); CREATE TABLE %s LIKE %[1]s", from, into))
				r.countdown.Store(call)
				_, err := u.try(fmt.Sprintf(statement, from, into))
				if broken = r.countdown.Swap(0) <= 0; (err != nil) != broken {
					t.Fatalf("%s, broken at call %d: %v", statement, call, err)
				}
				r.down.Store(false)
				rows := "SELECT n FROM " + from + " UNION SELECT n FROM " + into + " ORDER BY n"
				u.want(rows, "1 2")
				u.want("ALTER TABLE "+into+" TOUCH;"+rows, "1 2")
			}
		}
	})
}

// TestOldOrNew breaks the connection after each call of a statement that changes the Metastore.
func TestOldOrNew(t *testing.T) {
	const old = "1,a 2,b"
	metastoretest.Each(t, func(t *testing.T, s metastoretest.Server) {
		r, u := startRelay(t, s)
		elsewhere := newUser(t, s)
		elsewhere.run("USE " + u.newDatabase())
		tables := 0
		for statement, want := range map[string]string{
			"INSERT OVERWRITE TABLE %s VALUES (3, 'a'), (4, 'c')":            "2,b 3,a 4,c",
			"ALTER TABLE %s PARTITION (dt='a') RENAME TO PARTITION (dt='c')": "1,c 2,b",
			"ALTER TABLE %s DROP PARTITION (dt='a')":                         "2,b",
		} {
			for _, staysDown := range []bool{false, true} {
				for call := int32(1); ; call++ {
					tables++
					name := fmt.Sprint("t", tables)
					rows := "SELECT * FROM " + name + " ORDER BY n"
					u.run("CREATE TABLE " + name + " PARTITIONED BY (dt) AS SELECT inline(array(struct(1, 'a'), struct(2, 'b'))) AS (n, dt)")
					r.staysDown.Store(staysDown)
					r.countdown.Store(call)
					_, err := u.try(fmt.Sprintf(statement, name))
					broken := r.countdown.Swap(0) <= 0
					r.down.Store(false)
					if (err != nil) != (broken && staysDown) {
						t.Fatalf("%s, broken at call %d: %v", statement, call, err)
					}
					want := map[bool]string{true: want, false: old}[err == nil]
					u.want(rows, want)
					u.run("ALTER TABLE " + name + " TOUCH") // any write puts things right for those without the journal
					elsewhere.want(rows, want)
					elsewhere.want("SHOW PARTITIONS "+name, u.run("SELECT DISTINCT concat('dt=', dt) p FROM "+name+" ORDER BY p"))
					if !broken {
						break
					}
				}
			}
		}

		r.countdown.Store(1)
		u.refuses("CREATE TABLE cut PARTITIONED BY (dt) AS SELECT 1 n, 'a' dt", "Metastore")
		r.down.Store(false)
		elsewhere.refuses("SELECT * FROM cut", "has not finished")
		r.staysDown.Store(false)
		for _, statement := range []string{"DROP TABLE cut", "CREATE TABLE cut PARTITIONED BY (dt) AS SELECT 1 n, 'a' dt", "ALTER TABLE cut RENAME TO whole"} {
			r.countdown.Store(1)
			u.run(statement)
		}
		elsewhere.want("SELECT * FROM whole", "1,a")
	})
}
