package write_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func buildHQ(t *testing.T) string {
	hq := filepath.Join(t.TempDir(), "hq")
	if out, err := exec.Command("go", "build", "-o", hq, "hq/cmd/hq").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return hq
}

func command(t *testing.T, hq, root, script string) *exec.Cmd {
	return exec.Command(hq, "-S", "-i", os.DevNull, "--hiveconf", "hive.log.dir="+t.TempDir(),
		"--hiveconf", "hive.metastore.warehouse.dir="+root+"/warehouse", "-e", script)
}

func TestOnlyTheTemporaryTablesOfTheDeadAreRemoved(t *testing.T) {
	hq, root, scratch := buildHQ(t), localRoot(t), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	wantTables := func(want string) {
		t.Helper()
		out, err := command(t, hq, root, "SELECT 1").CombinedOutput()
		if err != nil || string(out) != "1\n" {
			t.Fatalf("%v: %s", err, out)
		}
		tables, err := filepath.Glob(scratch + "/*/*/*")
		check(t, err)
		if len(tables) != len(strings.Fields(want)) || len(tables) > 0 && filepath.Base(tables[0]) != want {
			t.Errorf("%q are left, want %q", tables, want)
		}
	}
	// Each process waits, with its table made, for its endless output to be read.
	hold := func(table string) (kill func()) {
		holder := command(t, hq, root, "CREATE TEMPORARY TABLE "+table+" AS SELECT i FROM "+numbers(100_000)+"; SELECT * FROM "+table+" a, "+table+" b")
		out, err := holder.StdoutPipe()
		check(t, err)
		check(t, holder.Start())
		kill = func() { _, _ = holder.Process.Kill(), holder.Wait() }
		t.Cleanup(kill)
		_, err = bufio.NewReader(out).ReadString('\n')
		check(t, err)
		return kill
	}
	killLive := hold("live")
	hold("dead")()
	wantTables("live")
	killLive()
	wantTables("")
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("%v is left (%v)", left, err)
	}
}

func TestTenThousandPartitionsFitTheLimitOfOpenFiles(t *testing.T) {
	hq, root := buildHQ(t), localRoot(t)
	job := command(t, hq, root, `SET hq.memory.limit=32MB; SET hive.exec.max.dynamic.partitions=10000;
		CREATE TABLE p (i int) PARTITIONED BY (k int) STORED AS PARQUET; INSERT OVERWRITE TABLE p SELECT i, i % 10000 FROM `+numbers(30_000)+`;
		SELECT count(DISTINCT i), count(DISTINCT k), sum(abs(i % 10000 - k)) FROM p`)
	out, err := exec.Command("sh", append([]string{"-c", `ulimit -n 256 && exec "$@"`, "sh"}, job.Args...)...).CombinedOutput()
	if err != nil || string(out) != "30000\t10000\t0\n" {
		t.Errorf("%v: %s", err, out)
	}
}
