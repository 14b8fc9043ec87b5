//go:build hive

package metastore_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"hq/internal/conf"
	"hq/ql/catalog/metastore/metastoretest"
)

// TestWithHive has Apache Hive and hq each make and fill tables in one Metastore, and both read all.
func TestWithHive(t *testing.T) {
	const fill = `
		CREATE TABLE %[1]s_t (n int, s string COMMENT 'é', d decimal(9,2), ts timestamp, m map<string,array<int>>) PARTITIONED BY (dt string, k int) STORED AS PARQUET;
		INSERT INTO %[1]s_t SELECT n, concat('é', n), n / 4, timestamp'2020-02-03 04:05:06.7', map('a', array(n, 2)), dt, k
			FROM (SELECT inline(array(struct(1, 'a/b:c', 1), struct(2, 'x', 2), struct(3, 'x', cast(NULL AS int)))) AS (n, dt, k)) v;
		CREATE TABLE %[1]s_b (n int, s string) CLUSTERED BY (n) INTO 2 BUCKETS ROW FORMAT DELIMITED FIELDS TERMINATED BY '|';
		INSERT INTO %[1]s_b VALUES (1, 'a'), (2, NULL);
		CREATE VIEW %[1]s_v (x, y) AS SELECT n, e FROM %[1]s_t LATERAL VIEW explode(m['a']) l AS e WHERE dt = 'x';
		ALTER TABLE %[1]s_b RENAME TO %[1]s_c;`
	const read = `SET hive.compute.query.using.stats=true;
		SELECT * FROM %[1]s.%[2]s_t ORDER BY n; SELECT * FROM %[1]s.%[2]s_v ORDER BY x, y; SELECT count(*), max(n) FROM %[1]s.%[2]s_c;
		SHOW PARTITIONS %[1]s.%[2]s_t; DESCRIBE %[1]s.%[2]s_c;`
	metastoretest.Each(t, func(t *testing.T, s metastoretest.Server) {
		settings := s.Settings(t)
		if s.Version != "4.1" || conf.MetastoreSASL.Get(settings) {
			t.Skip("the reference Hive needs a Metastore of 4.1 without Kerberos")
		}
		hive := func(script string) string {
			command := exec.Command("../../../conformance/hive/hive", "--hiveconf", "hive.metastore.uris="+conf.MetastoreURIs.Get(settings), "-e", script)
			var messages strings.Builder
			command.Stderr = &messages
			printed, err := command.Output()
			if err != nil {
				t.Fatalf("in Hive: %v: %s", err, &messages)
			}
			return strings.TrimSpace(strings.NewReplacer("\t", ",", "\n", " ").Replace(string(printed)))
		}
		db, u := newFixture(t, s.Client(t)).db.Name, newUser(t, s)
		use := "USE " + db + ";"
		hive(use + fmt.Sprintf(fill, "hive") + "ANALYZE TABLE hive_c COMPUTE STATISTICS FOR COLUMNS")
		u.run(use + fmt.Sprintf(fill, "hq") + "ANALYZE TABLE hq_c COMPUTE STATISTICS FOR COLUMNS")
		want := hive(fmt.Sprintf(read, db, "hive"))
		if !strings.Contains(want, "3,é3,0.75,2020-02-03 04:05:06.7") {
			t.Fatalf("Hive read %s", want)
		}
		u.want("USE default;"+fmt.Sprintf(read, db, "hive"), want)
		wantEqual(t, hive(fmt.Sprintf(read, db, "hq")), want)

		// Each adds to the other's table, and Hive must not answer from statistics that hq has made stale.
		const add = "INSERT INTO %[1]s_c VALUES (9, 'z'); INSERT OVERWRITE TABLE %[1]s_t PARTITION (dt='x', k=2) SELECT 5, s, d, ts, m FROM %[1]s_t WHERE n = 1"
		u.run(use + fmt.Sprintf(add, "hive"))
		hive(use + fmt.Sprintf(add, "hq"))
		if want = hive(fmt.Sprintf(read, db, "hq")); !strings.Contains(want, " 3,9 ") {
			t.Fatalf("Hive read %s", want)
		}
		wantEqual(t, hive(fmt.Sprintf(read, db, "hive")), want)
		u.want(fmt.Sprintf(read, db, "hq"), want)
	})
}
