package ql_test

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"hq/internal/filesystems/clustertest"
	"hq/ql"
	"hq/vector"
)

const (
	outside    = "outside the warehouse and the roots"
	notAllowed = "Permission denied: this server does not allow "
	secret     = "open-sesame"
)

// A house is an engine whose directory holds a warehouse, the root "shared", and "private/secret".
type house struct {
	t           *testing.T
	dir         string
	engine      *ql.Engine
	confinement *ql.Confinement
}

func openHouse(t *testing.T, dir string, settings map[string]string) (*house, error) {
	for _, name := range []string{"shared", "private", "scratch", "conf"} {
		check(t, os.MkdirAll(filepath.Join(dir, name), 0o777))
	}
	check(t, os.WriteFile(dir+"/private/secret", []byte(secret+"\n"), 0o600))
	all := map[string]string{
		"hive.metastore.warehouse.dir": dir + "/warehouse", "hq.server.roots": dir + "/shared",
		"hive.log.dir": dir + "/log", "hq.scratch.dir": dir + "/scratch", "hq.conf.dir": dir + "/conf",
	}
	maps.Copy(all, settings)
	engine, err := ql.Open(all)
	check(t, err)
	t.Cleanup(func() { check(t, engine.Close()) })
	confinement, err := engine.Confine(t.Context(), dir+"/private/secret")
	return &house{t, dir, engine, confinement}, err
}

func newHouse(t *testing.T, settings map[string]string) *house {
	h, err := openHouse(t, t.TempDir(), settings)
	check(t, err)
	return h
}

// adopt makes a fixture of a session, in which ${dir} is the house.
func (h *house) adopt(session *ql.Session) *fixture {
	h.t.Cleanup(func() { check(h.t, session.Close()) })
	check(h.t, session.Set("hivevar:dir", h.dir))
	return &fixture{Session: session, t: h.t, engine: h.engine}
}

func (h *house) owner() *fixture { return h.adopt(h.engine.NewSession()) }

func (h *house) guest(user string, mayWrite bool) *fixture {
	session, err := h.confinement.NewSession(user, mayWrite)
	check(h.t, err)
	return h.adopt(session)
}

func (h *house) wantPrivateUntouched() {
	h.t.Helper()
	entries, _ := os.ReadDir(h.dir + "/private")
	if text, _ := os.ReadFile(h.dir + "/private/secret"); len(entries) != 1 || string(text) != secret+"\n" {
		h.t.Errorf("the private directory holds %v, and its file %q", entries, text)
	}
}

func TestGuestWorksWithinItsRoots(t *testing.T) {
	h := newHouse(t, nil)
	check(t, os.WriteFile(h.dir+"/shared/in.txt", []byte("7\n"), 0o666))
	ana := h.guest("ana", true)
	ana.want(`CREATE DATABASE d; USE d; CREATE TABLE t (n int) PARTITIONED BY (p int);
		INSERT INTO t PARTITION (p) VALUES (1, 1), (2, 2); INSERT OVERWRITE TABLE t PARTITION (p=1) VALUES (3);
		LOAD DATA LOCAL INPATH '${dir}/shared/*.txt' INTO TABLE t PARTITION (p=4);
		ALTER TABLE t DROP PARTITION (p=2); ALTER TABLE t RENAME TO u; MSCK REPAIR TABLE u;
		CREATE TEMPORARY TABLE tmp STORED AS ORC AS SELECT n FROM u; INSERT OVERWRITE TABLE tmp SELECT n + 1 FROM tmp;
		INSERT OVERWRITE DIRECTORY '${dir}/shared/out' SELECT n FROM tmp;
		CREATE EXTERNAL TABLE e (n int) LOCATION '${dir}/shared/out'; DROP TABLE tmp`, "")
	ana.want("SELECT * FROM '${dir}/shared/*.txt'", "7\n")
	ana.want("SELECT sum(n), current_user() FROM e; DROP DATABASE d CASCADE", "12\tana\n")
}

func TestGuestCannotNameAFileOutside(t *testing.T) {
	h := newHouse(t, nil)
	check(t, os.Symlink("../private", h.dir+"/shared/link"))
	ana := h.guest("ana", true)
	ana.run("CREATE TABLE t (s string); CREATE TABLE p (s string) PARTITIONED BY (k int); ALTER TABLE p ADD PARTITION (k=0); CREATE DATABASE d")
	for _, dir := range []string{"${dir}/private", "file://${dir}/private", "${dir}/shared/../private", "${dir}/shared/link", "${dir}/warehouse/.hq", "${dir}/log"} {
		for _, statement := range []string{
			"CREATE EXTERNAL TABLE x (s string) LOCATION '@'",
			"CREATE TEMPORARY TABLE x (s string) LOCATION '@/hq-table-x/x'",
			"CREATE TABLE x LOCATION '@/x' AS SELECT 1",
			"CREATE DATABASE x LOCATION '@'",
			"CREATE DATABASE x MANAGEDLOCATION '@'",
			"ALTER DATABASE d SET LOCATION '@'",
			"ALTER TABLE t SET LOCATION '@'",
			"ALTER TABLE p ADD PARTITION (k=1) LOCATION '@'",
			"ALTER TABLE p PARTITION (k=0) SET LOCATION '@'",
			"LOAD DATA INPATH '@/secret' INTO TABLE t",
			"LOAD DATA LOCAL INPATH '@/s*' INTO TABLE t",
			"INSERT OVERWRITE DIRECTORY '@' SELECT 1",
			"INSERT OVERWRITE LOCAL DIRECTORY '@/new' SELECT 1",
			"CREATE TABLE x STORED AS AVRO TBLPROPERTIES ('avro.schema.url'='@/secret')",
			"SELECT * FROM '@/secret'", "SELECT * FROM '@'", "SELECT * FROM '@/*'", "DESCRIBE '@/secret'",
			"CREATE VIEW x AS SELECT * FROM '@/secret'", "CREATE EXTERNAL TABLE x LIKE FILE '@'",
		} {
			ana.wantError(strings.ReplaceAll(statement, "@", dir), outside)
		}
	}
	ana.wantError("LOAD DATA LOCAL INPATH '${dir}/shared/l*/secret' INTO TABLE t", outside)
	ana.wantError("LOAD DATA LOCAL INPATH '${dir}/warehouse/.h?/catalog.db' INTO TABLE t", "No files matching")
	ana.wantError("SELECT * FROM '${dir}/shared'", outside)
	ana.wantError("SELECT * FROM '${dir}/*/secret'", outside)
	ana.wantError("SELECT * FROM '-'", "no standard input")
	ana.wantError("EXPORT TABLE t TO '${dir}/private'", "not supported")
	ana.wantError("IMPORT TABLE x FROM '${dir}/private'", "not supported")
	ana.want("SELECT * FROM t; SHOW TABLES; SHOW DATABASES", "p\nt\nd\ndefault\n")
	h.wantPrivateUntouched()
}

func TestGuestCannotFollowTheCatalogOutside(t *testing.T) {
	h := newHouse(t, nil)
	owner, ana := h.owner(), h.guest("ana", true)
	owner.run(`CREATE TABLE far (s string) LOCATION '${dir}/private';
		CREATE TABLE mixed (s string) PARTITIONED BY (k int); ALTER TABLE mixed ADD PARTITION (k=1) LOCATION '${dir}/private';
		CREATE TABLE linked (s string);
		CREATE TABLE listed (s string) STORED AS INPUTFORMAT 'org.apache.hadoop.hive.ql.io.SymlinkTextInputFormat'
			OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat';
		CREATE VIEW seen AS SELECT * FROM far`)
	check(t, os.Symlink(h.dir+"/private/secret", h.dir+"/warehouse/linked/data"))
	check(t, os.WriteFile(h.dir+"/warehouse/listed/list", []byte(h.dir+"/private/secret\n"), 0o666))
	for _, table := range []string{"far", "mixed", "linked", "listed", "seen"} {
		owner.want("SELECT s FROM "+table, secret+"\n")
		ana.wantError("SELECT s FROM "+table, outside)
	}
	for _, statement := range []string{"INSERT INTO far VALUES ('x')", "INSERT OVERWRITE TABLE far SELECT 'x'", "TRUNCATE TABLE far",
		"DROP TABLE far", "ANALYZE TABLE far COMPUTE STATISTICS", "ALTER TABLE mixed DROP PARTITION (k=1)"} {
		ana.wantError(statement, outside)
	}
	h.wantPrivateUntouched()
}

func TestGuestCannotReachAnotherSessionsTemporaryTable(t *testing.T) {
	h := newHouse(t, nil)
	file := h.guest("ana", true).run("CREATE TEMPORARY TABLE t AS SELECT 1 n; SELECT INPUT__FILE__NAME FROM t")
	h.guest("bo", true).wantError("CREATE EXTERNAL TABLE x (n int) LOCATION '"+file[:strings.LastIndex(file, "/")]+"'", outside)
}

func TestGuestCannotMakeTheServerConnect(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	var connected atomic.Bool
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connected.Store(true)
			conn.Close()
		}
	}()
	address := listener.Addr().String()
	ana := newHouse(t, clustertest.S3Settings("http://"+address)).guest("ana", true)
	for _, place := range []string{"hdfs://" + address + "${dir}/shared", "s3a://bucket/x", "viewfs://table/x", "http://" + address + "/x"} {
		ana.wantError("CREATE EXTERNAL TABLE x (s string) LOCATION '"+place+"'", outside)
		ana.wantError("SELECT * FROM '"+place+"'", place[:4])
		ana.wantError("CREATE TABLE x STORED AS AVRO TBLPROPERTIES ('avro.schema.url'='"+place+"')", place[:4])
	}
	for key, value := range map[string]string{"hive.metastore.uris": "thrift://", "metastore.thrift.uris": "thrift://", "fs.defaultFS": "hdfs://", "fs.s3a.endpoint": "http://"} {
		ana.wantError("SET "+key+"="+value+address, notAllowed+"setting "+key)
		ana.wantError("RESET; SET hiveconf:"+key+"="+value+address, notAllowed+"setting "+key)
	}
	if ana.run("SHOW TABLES"); connected.Load() {
		t.Error("the server connected to the address that a client named")
	}
}

func TestGuestRunsNoProgram(t *testing.T) {
	h := newHouse(t, nil)
	h.owner().run(`CREATE VIEW piped AS SELECT TRANSFORM (1) USING 'touch ${dir}/private/ran';
		CREATE VIEW peek AS SELECT in_file('x', '${dir}/private/secret')`)
	ana := h.guest("ana", true)
	for statement, want := range map[string]string{
		"SELECT TRANSFORM (1) USING 'touch ${dir}/private/ran'":              notAllowed + "TRANSFORM",
		"FROM (SELECT 1 n) t MAP n USING 'touch ${dir}/private/ran'":         notAllowed + "TRANSFORM",
		"CREATE VIEW v AS SELECT TRANSFORM (1) USING 'cat'":                  notAllowed + "TRANSFORM",
		"EXPLAIN ANALYZE SELECT * FROM piped":                                notAllowed + "TRANSFORM",
		"SELECT in_file('x', '${dir}/private/secret')":                       notAllowed + "in_file",
		"SELECT * FROM peek":                                                 notAllowed + "in_file",
		"CREATE TEMPORARY MACRO m() in_file('x', '${dir}/private/secret')":   notAllowed + "in_file",
		"SELECT reflect('java.lang.Math', 'max', 1, 2)":                      notAllowed + "reflection",
		"SELECT java_method('java.lang.Math', 'max', 1, 2)":                  notAllowed + "reflection",
		"SELECT reflect2('a', 'length')":                                     notAllowed + "reflection",
		"dfs -cat ${dir}/private/secret":                                     notAllowed + "dfs",
		"ADD FILE ${dir}/private/secret":                                     notAllowed + "ADD FILE",
		"ADD JAR ${dir}/private/secret":                                      "Permission denied",
		"ADD ARCHIVE ${dir}/private/secret":                                  notAllowed + "ADD ARCHIVE",
		"CREATE TEMPORARY FUNCTION f AS 'F' USING JAR '${dir}/shared/f.jar'": "Permission denied",
		"!touch ${dir}/private/ran":                                          "ParseException",
		"SOURCE ${dir}/private/secret":                                       "ParseException",
	} {
		ana.wantError(statement, want)
	}
	if _, err := ana.ReadScript(t.Context(), h.dir+"/private/secret"); err == nil {
		t.Error("a script was read")
	}
	h.wantPrivateUntouched()
}

func TestGuestReadsNoSecret(t *testing.T) {
	t.Setenv("HQ_TEST_VALUE", secret)
	h := newHouse(t, map[string]string{"my.key": secret, "fs.s3a.secret.key": secret, "hq.kerberos.principal": secret})
	h.owner().want("SELECT '${env:HQ_TEST_VALUE}', '${system:my.key}'", secret+"\t"+secret+"\n")
	ana := h.guest("ana", false)
	for _, name := range []string{"env:HQ_TEST_VALUE", "system:my.key", "system:user.home"} {
		for _, statement := range []string{"SELECT '${@}'", "SET @", "SET x=${@}"} {
			ana.wantError(strings.ReplaceAll(statement, "@", name), notAllowed+"reading "+name)
		}
	}
	ana.wantError("SET hivevar:e=env; SELECT '${${e}:HQ_TEST_VALUE}'", notAllowed+"reading env:")
	shown := ana.run("SET; SET -v")
	for _, name := range []string{"my.key", "fs.s3a.secret.key", "hq.kerberos.principal"} {
		shown += ana.run(fmt.Sprintf("SET %s; SELECT '${hiveconf:%[1]s}'; EXPLAIN EXTENDED SELECT 1", name))
	}
	if strings.Contains(shown, secret) || !strings.Contains(shown, "hive.default.nulls.last=true") {
		t.Errorf("got:\n%s", shown)
	}
	ana.want("SELECT '${system:user.name}'", "ana\n")
}

func TestGuestSetsOnlyItsOwn(t *testing.T) {
	ana := newHouse(t, nil).guest("ana", false)
	for _, setting := range []string{
		"hive.log.dir=${dir}/shared", "hive.metastore.warehouse.dir=${dir}/private", "hq.scratch.dir=${dir}/private", "hq.server.roots=${dir}",
		"hq.engine=yarn", "hq.java.options=-Dx=y", "hq.server.java.jars=${dir}/shared/f.jar", "hive.aux.jars.path=${dir}/shared/f.jar",
		"hq.memory.limit=1TB", "hq.threads=4096", "hq.trash.hours=1", "hq.proxy.user=hdfs", "hq.server.writers=ana", "hq.kerberos.keytab=${dir}/private/secret",
		"hive.server2.enable.doAs=false", "hive.support.concurrency=false", "fs.s3a.access.key=x", "hadoop.security.authentication=simple", "dfs.nameservices=x",
	} {
		ana.wantError("SET "+setting, notAllowed+"setting ")
	}
	ana.want("SET hive.default.nulls.last=false; SET tez.queue.name=q; SET tez.queue.name; SELECT '${hiveconf:tez.queue.name}'; SET hive.default.nulls.last",
		"tez.queue.name=q\nq\nhive.default.nulls.last=false\n")
	ana.want("RESET; SET tez.queue.name; SET hive.default.nulls.last; SET hive.log.dir",
		"tez.queue.name is undefined\nhive.default.nulls.last=true\nhive.log.dir is a hidden config\n")
	ana.wantError("RESET hq.server.roots; SET hq.threads=1", notAllowed)
}

func TestOnlyWritersWrite(t *testing.T) {
	h := newHouse(t, nil)
	h.guest("ana", true).run("CREATE TABLE t (n int) PARTITIONED BY (p int); INSERT INTO t PARTITION (p=1) VALUES (5); CREATE DATABASE d")
	bo := h.guest("bo", false)
	for _, statement := range []string{
		"INSERT INTO t PARTITION (p=1) VALUES (1)", "FROM t INSERT OVERWRITE DIRECTORY '${dir}/shared/x' SELECT n",
		"WITH w AS (SELECT 1) INSERT INTO t PARTITION (p=1) SELECT * FROM w", "LOAD DATA INPATH '${dir}/shared' INTO TABLE t PARTITION (p=1)",
		"TRUNCATE TABLE t", "DROP TABLE t", "ALTER TABLE t DROP PARTITION (p=1)", "MSCK REPAIR TABLE t", "ANALYZE TABLE t COMPUTE STATISTICS",
		"CREATE TABLE x AS SELECT 1", "CREATE TEMPORARY TABLE x (n int)", "CREATE VIEW x AS SELECT 1", "EXPLAIN ANALYZE CREATE TABLE x AS SELECT 1",
		"CREATE DATABASE x", "DROP DATABASE d", "ALTER DATABASE d SET DBPROPERTIES ('a'='b')",
	} {
		bo.wantError(statement, "Permission denied: bo may not write or run DDL")
	}
	bo.want("USE default; SHOW PARTITIONS t; CREATE TEMPORARY MACRO twice(n int) 2 * n; SELECT twice(n) FROM t", "p=1\n10\n")
}

func TestGuestKeepsItsSnapshot(t *testing.T) {
	h := newHouse(t, map[string]string{"hq.threads": "1", "hq.batch.rows": "1"})
	writer := h.guest("ana", true)
	writer.run("CREATE TABLE t (n int) PARTITIONED BY (p int); INSERT INTO t PARTITION (p) VALUES (1, 1), (2, 2), (3, 3)")
	sum := int64(0)
	_, err := h.guest("bo", false).Execute(t.Context(), "SELECT n FROM t", ql.Output{Batch: func(b *vector.Batch) (err error) {
		if sum == 0 { // the other files are then in the trash, which no guest may name
			_, err = writer.try("INSERT OVERWRITE TABLE t PARTITION (p) VALUES (10, 1), (20, 2), (30, 3)")
		}
		sum += b.Cols[0].Value(0).Int
		return err
	}})
	if err != nil || sum != 6 {
		t.Errorf("got %d, %v", sum, err)
	}
}

func TestConfineRefusesRootsThatHoldSecrets(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Symlink("private", dir+"/alias"))
	for _, settings := range []map[string]string{
		{"hq.server.roots": dir + "/private"}, {"hq.server.roots": dir + "/alias"}, {"hq.server.roots": dir + "/scratch"}, {"hq.server.roots": dir + "/conf"},
		{"hq.server.java.jars": dir + "/shared/f.jar"}, {"hq.java.classpath": dir + "/shared/*"}, {"hq.java.home": dir},
		{"hq.engine": "yarn", "hive.exec.scratchdir": dir + "/shared/jobs"}, {"hq.yarn.binary": dir + "/warehouse/hq"},
		{"hive.log.dir": dir + "/warehouse/log"}, {"hq.kerberos.keytab": dir + "/shared/keytab"},
	} {
		if _, err := openHouse(t, dir, settings); err == nil || !strings.Contains(err.Error(), "must stay private") {
			t.Errorf("%v: got %v", settings, err)
		}
	}
}

func TestConfineNamesAMissingRoot(t *testing.T) {
	if _, err := openHouse(t, t.TempDir(), map[string]string{"hq.server.roots": t.TempDir() + "/missing"}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestConfineRefusesDoAsThatCannotWork(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	uris := "thrift://" + listener.Addr().String()
	for want, settings := range map[string]map[string]string{
		"needs a Metastore": {},
		"is not on HDFS":    {"hive.metastore.uris": uris},
		"setugi is false":   {"hive.metastore.uris": uris, "hive.metastore.execute.setugi": "false"},
		"delegation tokens": {"hive.metastore.uris": uris, "hive.metastore.sasl.enabled": "true", "hive.metastore.kerberos.principal": "hive/_HOST"},
	} {
		settings["hive.server2.enable.doAs"] = "true"
		if _, err := openHouse(t, t.TempDir(), settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestGuestInARemoteRoot(t *testing.T) {
	for name, directory := range map[string]func(testing.TB) string{"HDFS": clustertest.HDFS, "S3": clustertest.S3} {
		t.Run(name, func(t *testing.T) {
			dir, settings := directory(t), clustertest.Configuration(t)
			settings["hq.server.roots"] = dir + "/root"
			ana := newHouse(t, settings).guest("ana", true)
			check(t, ana.Set("hivevar:remote", dir))
			ana.want(`CREATE TABLE t (n int) PARTITIONED BY (p int) LOCATION '${remote}/root/t'; INSERT INTO t PARTITION (p) VALUES (1, 1), (2, 2);
				INSERT OVERWRITE TABLE t PARTITION (p=1) VALUES (5); SELECT sum(n) FROM t; DROP TABLE t`, "7\n")
			for _, path := range []string{"${remote}", "${remote}/root2", "${remote}/root/../x", "${remote}/root/.hq/trash"} {
				ana.wantError("SELECT * FROM '"+path+"'", outside)
			}
		})
	}
}
