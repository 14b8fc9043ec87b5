//go:build failover

// These tests stop servers of the cluster, so no other may use it meanwhile.

package ql_test

import (
	"fmt"
	"testing"
	"time"

	"hq/internal/filesystems/clustertest"
	"hq/internal/vfs"
	"hq/ql"
	"hq/vector"
)

const killedRows = 60_000

func underEachKill(t *testing.T, test func(f *fixture, dir string, kill func())) {
	clustertest.Need(t, "HQ_TEST_HDFS_CONTROL")
	dir := clustertest.HDFS(t)
	f := on(t, dir)
	f.run(`create table t (n int, s string) partitioned by (k int) location '${dir}/t';
		insert into t select n, s, n % 40 from (` + hashedRows(killedRows) + ") rows_; set hq.threads=1")
	for _, server := range []string{"namenode", "datanode"} {
		t.Run(server, func(t *testing.T) {
			defer clustertest.Control(t, "restore")
			f.t = t
			test(f, dir, func() { clustertest.Control(t, "kill-"+server) })
		})
	}
}

func TestKillInMidQuery(t *testing.T) {
	underEachKill(t, func(f *fixture, _ string, kill func()) {
		seen := make([]int, killedRows)
		_, err := f.Execute(f.t.Context(), "select n from t where s = md5(cast(n as string))", ql.Output{Batch: func(b *vector.Batch) error {
			if seen[0] == 0 { // the first rows, when few files have been opened
				kill()
			}
			for i := range b.N {
				seen[b.Cols[0].Value(i).Int]++
			}
			return nil
		}})
		check(f.t, err)
		for n, times := range seen {
			if times != 1 {
				f.t.Fatalf("row %d came %d times", n, times)
			}
		}
	})
}

func TestKillInMidWrite(t *testing.T) {
	const rewrite, summary = "insert overwrite table t select n + 1, s, k from t", "select count(*), min(n), max(n) from t"
	first := 0
	rows := func() string { return fmt.Sprintf("%d\t%d\t%d\n", killedRows, first, first+killedRows-1) }
	underEachKill(t, func(f *fixture, dir string, kill func()) {
		files, ended := clustertest.Router(f.t), make(chan error, 1)
		go func() {
			_, err := f.try(rewrite)
			ended <- err
		}()
		for len(ended) == 0 {
			if staged, _ := vfs.Glob(f.t.Context(), files, dir+"/t/.hive-staging*/new/2"); len(staged) > 0 {
				break
			}
			time.Sleep(time.Millisecond)
		}
		if len(ended) > 0 {
			f.t.Fatalf("the write ended before the kill: %v", <-ended)
		}
		kill()
		err := <-ended
		if f.t.Logf("the write ended with: %v", err); err == nil {
			first++
		}
		f.want(summary, rows())

		// With the server still dead.
		f.run(rewrite)
		first++
		f.want(summary, rows())
	})
}
