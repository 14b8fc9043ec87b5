package metastore_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hq/formats"
	"hq/internal/cli"
	"hq/internal/conf"
	"hq/ql"
	"hq/ql/catalog"
	"hq/ql/catalog/metastore/metastoretest"
	"hq/ql/parse"
	"hq/vector/types"
)

// A user runs SQL with no settings but the place of the site files.
type user struct {
	*testing.T
	session *ql.Session
}

func newUser(t *testing.T, s metastoretest.Server, pairs ...string) user {
	engine, err := ql.Open(conf.Of(append(pairs, "hq.conf.dir", s.Dir)...).Changed())
	check(t, err)
	session := engine.NewSession()
	t.Cleanup(func() {
		check(t, session.Close())
		check(t, engine.Close())
	})
	return user{t, session}
}

func (u user) try(script string) (string, error) {
	var printed []byte
	for statement := range parse.Split(script) {
		_, err := u.session.Execute(u.Context(), statement.Text, ql.Output{Text: func(lines []byte) error {
			printed = append(printed, lines...)
			return nil
		}})
		if err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(strings.NewReplacer("\t", ",", "\n", " ").Replace(string(printed))), nil
}

func (u user) run(script string) string {
	u.Helper()
	printed, err := u.try(script)
	check(u, err)
	return printed
}

func (u user) want(script, want string) {
	u.Helper()
	if got := u.run(script); got != want {
		u.Errorf("%s\ngot  %s\nwant %s", script, got, want)
	}
}

func (u user) refuses(script string, parts ...string) {
	u.Helper()
	_, err := u.try(script)
	wantError(u, err, parts...)
}

// newDatabase enters a database that the Metastore places, which is on HDFS if there is one.
func (u user) newDatabase() string {
	name := "d" + strings.ToLower(rand.Text()[:10])
	u.run("CREATE DATABASE " + name + "; USE " + name)
	return name
}

func TestStatements(t *testing.T) {
	metastoretest.Each(t, func(t *testing.T, s metastoretest.Server) {
		u := newUser(t, s)
		u.want("SET hq.compat", "hq.compat="+s.Version)
		u.want("SELECT x FROM (SELECT explode(array(1, NULL)) x) t ORDER BY x", map[bool]string{true: "1 NULL", false: "NULL 1"}[s.Version == "4.1"])
		db := u.newDatabase()
		u.want(`CREATE TABLE t (n int) PARTITIONED BY (dt string) STORED AS PARQUET;
			INSERT INTO t VALUES (1, 'a'), (2, 'b/c'); INSERT INTO t PARTITION (dt='a') VALUES (3);
			INSERT OVERWRITE TABLE t PARTITION (dt='a') SELECT n * 10 FROM t WHERE dt = 'a';
			ALTER TABLE t PARTITION (dt='b/c') RENAME TO PARTITION (dt='b'); ALTER TABLE t ADD COLUMNS (s string) CASCADE;
			ALTER TABLE t RENAME TO u; CREATE VIEW v (x) AS SELECT n FROM u WHERE dt = 'a';
			CREATE TABLE c PARTITIONED BY (dt) AS SELECT n, dt FROM u; ALTER TABLE c DROP PARTITION (dt='a');
			CREATE TEMPORARY TABLE tmp AS SELECT 5 n; INSERT OVERWRITE TABLE tmp SELECT n + 1 FROM tmp; USE default;
			SELECT * FROM `+db+`.u ORDER BY n; SELECT sum(x) FROM `+db+`.v; SELECT * FROM `+db+`.c; SELECT * FROM `+db+`.tmp`,
			"2,NULL,b 10,NULL,a 30,NULL,a 40 2,b 6")
		u.run("USE " + db)
		if constrained := "CREATE TABLE k (a int NOT NULL, b int DEFAULT 5)"; s.Version == "2.3" {
			u.refuses(constrained, "needs a Metastore of Hive 3")
		} else {
			u.want(constrained+"; INSERT INTO k (a) VALUES (1); SELECT * FROM k", "1,5")
			u.refuses("INSERT INTO k (b) VALUES (1)", "NOT NULL")
		}
		u.run("DROP DATABASE " + db + " CASCADE")
	})
}

func TestAnOverwriteSparesOtherTables(t *testing.T) {
	metastoretest.Each(t, func(t *testing.T, s metastoretest.Server) {
		u, dir := newUser(t, s), "file:"+t.TempDir()
		u.newDatabase()
		u.run(fmt.Sprintf("CREATE EXTERNAL TABLE a (n int) LOCATION '%s/a'; INSERT INTO a VALUES (1); CREATE EXTERNAL TABLE above (n int) LOCATION '%[1]s'", dir))
		u.refuses("INSERT OVERWRITE TABLE above VALUES (2)", "holds table", ".a;")
		u.refuses("INSERT OVERWRITE DIRECTORY '"+dir+"' SELECT 2", "will not delete")
		u.want("SELECT * FROM a", "1")
	})
}

func TestOtherEnginesTables(t *testing.T) {
	const sparkSchema = `{"type":"struct","fields":[{"name":"Id","type":"long","nullable":true,"metadata":{}},{"name":"tags","type":` +
		`{"type":"map","keyType":"string","valueType":{"type":"array","elementType":"short","containsNull":true},"valueContainsNull":true},"nullable":true,"metadata":{}}]}`
	metastoretest.Each(t, func(t *testing.T, s metastoretest.Server) {
		f, u := newFixture(t, s.Client(t)), newUser(t, s)
		u.run("USE " + f.db.Name + "; CREATE TABLE files STORED AS PARQUET AS SELECT 7L id, map('a', array(1S)) tags")
		plant := func(name string, properties map[string]string, adjust func(*catalog.Table)) {
			table := f.define(name)
			table.PartitionKeys, table.Storage.Buckets, table.Storage.BucketBy, table.Storage.SortBy = nil, 0, nil, nil
			if maps.Copy(table.Properties, properties); adjust != nil {
				adjust(table)
			}
			f.create(table)
		}
		for name, c := range map[string]struct {
			properties map[string]string
			refusal    string
		}{
			"iceberg": {map[string]string{"table_type": "ICEBERG"}, "Iceberg"},
			"delta":   {map[string]string{"spark.sql.sources.provider": "delta"}, "Delta"},
			"hudi":    {map[string]string{"spark.sql.sources.provider": "hudi"}, "Hudi"},
			"kafka":   {map[string]string{"storage_handler": "org.apache.hadoop.hive.kafka.KafkaStorageHandler"}, "storage handler"},
		} {
			plant(name, c.properties, nil)
			for _, statement := range []string{"SELECT * FROM %s", "INSERT INTO %s (n) VALUES (1)", "DROP TABLE %s", "ALTER TABLE %s RENAME TO x"} {
				u.refuses(fmt.Sprintf(statement, name), c.refusal, "not supported")
			}
		}
		plant("presto", map[string]string{"presto_view": "true"}, func(t *catalog.Table) {
			t.Type, t.Location, t.ViewText, t.ViewExpanded = catalog.View, "", "/* Presto View: e30= */", "/* Presto View */"
			delete(t.Properties, "EXTERNAL")
		})
		u.refuses("SELECT * FROM presto", "Presto or Trino")
		plant("csv", map[string]string{"spark.sql.sources.provider": "csv"}, nil)
		u.refuses("SELECT * FROM csv", "Spark's data source csv")
		plant("spark", map[string]string{
			"spark.sql.sources.provider": "parquet", "spark.sql.sources.schema.numParts": "2",
			"spark.sql.sources.schema.part.0": sparkSchema[:50], "spark.sql.sources.schema.part.1": sparkSchema[50:],
		}, func(t *catalog.Table) {
			t.Storage.Columns = []formats.Column{{Name: "col", Type: types.Array(types.String)}}
			t.Storage.Properties["path"] = f.table("files").Location
		})
		u.want("SELECT id, tags FROM spark", `7,{"a":[1]}`)
		u.refuses("INSERT INTO spark SELECT * FROM files", "cannot be written", "Spark")
		u.refuses("ALTER TABLE spark ADD COLUMNS (x int)", "change that in Spark")
	})
}

func TestHivesLocks(t *testing.T) {
	locking := []string{"hive.support.concurrency", "true", "hive.txn.manager", "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager", "hq.lock.wait", "0"}
	metastoretest.Each(t, func(t *testing.T, s metastoretest.Server) {
		if s.Version == "4.1" {
			t.Skip("the jars of Hive 4.1 hold no schema for the tables of locks")
		}
		f, u := newFixture(t, s.Client(t)), newUser(t, s, locking...)
		u.run("USE " + f.db.Name + "; CREATE TABLE t AS SELECT 1 n; INSERT OVERWRITE TABLE t SELECT n + 1 FROM t; ANALYZE TABLE t COMPUTE STATISTICS")
		other := s.Client(t).Locks(s.Settings(t, locking...), "ben", func(warning string) { t.Error(warning) })
		check(t, other.Read(t.Context(), []*catalog.Table{f.table("t")}, nil))
		u.want("SELECT * FROM t", "2")
		for _, statement := range []string{"INSERT INTO t VALUES (3)", "INSERT INTO t SELECT * FROM t", "DROP TABLE t"} {
			u.refuses(statement, "holds Hive's lock on "+f.db.Name+".t")
		}
		check(t, other.Write(t.Context(), f.table("t"))) // so the statements that failed have left no lock
		u.refuses("SELECT * FROM t", "holds Hive's lock")
		other.Release(t.Context())
		u.want("INSERT INTO t VALUES (3); SELECT sum(n) FROM t", "5")
	})
}

func doctor(t *testing.T, s metastoretest.Server) (string, int) {
	var printed bytes.Buffer
	code := cli.Run(t.Context(), []string{"doctor", "--hiveconf", "hq.conf.dir=" + s.Dir}, cli.Streams{Out: &printed, Err: &printed})
	return printed.String(), code
}

func TestDoctor(t *testing.T) {
	metastoretest.Each(t, func(t *testing.T, s metastoretest.Server) {
		if printed, code := doctor(t, s); code != 0 || !strings.Contains(printed, "hq.compat="+s.Version) || !strings.Contains(printed, "hive-site.xml") {
			t.Errorf("exit code %d after:\n%s", code, printed)
		}
	})
}

func TestKerberos(t *testing.T) {
	metastoretest.Each(t, func(t *testing.T, s metastoretest.Server) {
		if !conf.MetastoreSASL.Get(s.Settings(t)) {
			t.Skip("it needs no Kerberos: .ci/cluster up --kerberos")
		}
		keytab, cache := os.Getenv("HQ_TEST_KEYTAB"), filepath.Join(t.TempDir(), "ticket")
		kinit := func(lifetime string) {
			if printed, err := exec.Command("kinit", "-l", lifetime, "-k", "-t", keytab, "hq").CombinedOutput(); err != nil {
				t.Fatalf("kinit: %v: %s", err, printed)
			}
		}
		t.Setenv("KRB5CCNAME", cache)
		u := newUser(t, s)
		u.refuses("SHOW DATABASES", "no ticket cache "+cache, "run kinit")
		newUser(t, s, "hq.kerberos.keytab", keytab, "hq.kerberos.principal", "hq").want("SELECT current_user()", "hq")
		newUser(t, s, "hq.kerberos.keytab", keytab, "hq.kerberos.principal", "ana").refuses("SHOW DATABASES", "has no key for ana")

		kinit("2s")
		time.Sleep(2100 * time.Millisecond)
		u.refuses("SHOW DATABASES", "the ticket of hq@HQ.TEST", "expired at", "run kinit")
		if printed, code := doctor(t, s); code != 1 || !strings.Contains(printed, "expired at") {
			t.Errorf("exit code %d after:\n%s", code, printed)
		}
		kinit("1h")
		u.want("SHOW DATABASES LIKE 'default'", "default")
		newUser(t, s, "hive.metastore.kerberos.principal", "hive/other@HQ.TEST").refuses("SHOW DATABASES", "no ticket for the service hive/other")
		newUser(t, s, "hive.metastore.kerberos.principal", "hdfs/_HOST@HQ.TEST").refuses("SHOW DATABASES", "refused the ticket for hdfs/localhost")
		newUser(t, s, "hive.metastore.sasl.enabled", "false").refuses("SHOW DATABASES", "does it need Kerberos?")
	})
}
