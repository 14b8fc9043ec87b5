//go:build slow

package write_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"hq/internal/vfs"
	"hq/internal/vfs/faultfs"
)

// These tests run real hq processes. They take minutes: go test -tags slow ./ql/write

// everywhere runs a test on the local disk and on HDFS.
func everywhere(t *testing.T, test func(t *testing.T, hq, root string)) {
	hq := buildHQ(t)
	t.Run("local", func(t *testing.T) { test(t, hq, diskRoot(t)) })
	t.Run("hdfs", func(t *testing.T) { test(t, hq, hdfsRoot(t)) })
}

func (p *process) wantNoStaging() {
	p.t.Helper()
	for _, path := range p.tree("warehouse") {
		if strings.Contains(path, ".hive-staging") {
			p.t.Errorf("%s is left", path)
		}
	}
}

// Every statement takes the table from one whole generation of rows to the next, in all its partitions.
func TestKilledAtRandom(t *testing.T) {
	const kills, partitions = 200, 6
	everywhere(t, func(t *testing.T, hq, root string) {
		p := newProcess(t, root)
		p.run("CREATE TABLE o PARTITIONED BY (k) AS SELECT 0 generation, i k FROM " + numbers(partitions) + "; CREATE TABLE a LIKE o")
		step := "INSERT OVERWRITE TABLE o SELECT generation + 1, k FROM o; INSERT INTO a SELECT * FROM o; SELECT 'done';"
		began := time.Now()
		check(t, command(t, hq, root, step).Run())
		span, generation, unfinished := 2*time.Since(began), 1, 0
		for range kills {
			var printed strings.Builder
			child := command(t, hq, root, strings.Repeat(step, 50))
			child.Stdout, child.Stderr = &printed, &printed
			check(t, child.Start())
			time.Sleep(rand.N(span))
			check(t, child.Process.Kill())
			_ = child.Wait()
			acknowledged := generation + strings.Count(printed.String(), "done")
			var low, high, rows int
			_, err := fmt.Sscanf(p.run("SELECT min(generation), max(generation), count(*) FROM o"), "%d,%d,%d", &low, &high, &rows)
			if err != nil || low != high || rows != partitions || low < acknowledged || low > acknowledged+1 || strings.Contains(printed.String(), "FAILED") {
				t.Fatalf("generation %d was acknowledged; found %d rows, from %d to %d (%v): %s", acknowledged, rows, low, high, err, &printed)
			}
			p.want(fmt.Sprintf("SELECT generation FROM a GROUP BY generation HAVING count(*) <> %d", partitions), "")
			if acknowledged > generation {
				p.want(fmt.Sprintf("SELECT count(*) FROM a WHERE generation > %d AND generation <= %d", generation, acknowledged), fmt.Sprint(partitions*(acknowledged-generation)))
			}
			if strings.Contains(strings.Join(p.tree("warehouse/o"), " "), "/old/") {
				unfinished++
			}
			generation = low
			p.fs.Reset(nil)
		}
		if t.Logf("%d kills fell inside an overwrite's commit", unfinished); unfinished == 0 {
			t.Error("so the test showed nothing")
		}
		p.run("ALTER TABLE o TOUCH")
		p.wantNoStaging()
	})
}

func TestEightProcessesWriteOneTable(t *testing.T) {
	const writers, rounds = 8, 10
	everywhere(t, func(t *testing.T, hq, root string) {
		var group sync.WaitGroup
		for w := range writers {
			script := "CREATE TABLE IF NOT EXISTS p (n int) PARTITIONED BY (k int);"
			for round := range rounds {
				script += fmt.Sprintf("INSERT INTO p VALUES (%[1]d, %[2]d), (-%[1]d, -1); SELECT sum(n) FROM p;", 1+w*rounds+round, round)
				if w == 0 { // a compaction must not lose what is appended meanwhile
					script += "INSERT OVERWRITE TABLE p SELECT * FROM p;"
				}
			}
			child := command(t, hq, root, script)
			group.Go(func() {
				if out, err := child.CombinedOutput(); err != nil || string(out) != strings.Repeat("0\n", rounds) {
					t.Errorf("writer %d: %v: %s", w, err, out)
				}
			})
		}
		group.Wait()
		p := newProcess(t, root)
		p.want("SELECT count(DISTINCT n), count(*) FROM p", fmt.Sprintf("%[1]d,%[1]d", 2*writers*rounds))
		p.wantNoStaging()
	})
}

// fillUp runs a write with less and less room, until it fails.
func fillUp(t *testing.T, root string, fill func(p *process, step int), message string) {
	p := newProcess(t, root, "hq.trash.hours", "0")
	p.run("CREATE TABLE p PARTITIONED BY (k) AS SELECT 0 n, i k FROM " + numbers(3))
	want, failures := "0,0,3", 0
	for step := 1; step < 200 && failures < 40; step++ {
		fill(p, step)
		_, err := p.try(fmt.Sprintf("INSERT OVERWRITE TABLE p SELECT %d, i %% 3 FROM %s", step, numbers(9000)))
		if err == nil {
			want = fmt.Sprintf("%[1]d,%[1]d,9000", step)
		} else if failures++; !strings.Contains(err.Error(), message) && !strings.Contains(err.Error(), "disk is full") {
			t.Fatalf("step %d: %v", step, err)
		}
		newProcess(t, root).want("SELECT min(n), max(n), count(*) FROM p", want)
	}
	if failures == 0 {
		t.Fatal("the disk never filled")
	}
	check(t, p.fs.RemoveAll(t.Context(), root+"/ballast"))
	p.want("INSERT INTO p VALUES (-1, 0); SELECT min(n) FROM p", "-1")
	p.wantNoStaging()
}

func TestFullDisk(t *testing.T) {
	const marker, size = "HQ_TEST_SMALL_DISK", 1 << 20
	dir := os.Getenv(marker)
	if dir == "" { // run again with a mount table of its own, in which it can make a small disk
		if runtime.GOOS != "linux" || exec.Command("unshare", "-rm", "true").Run() != nil {
			t.Skip("no user namespaces, in which to mount a small disk")
		}
		child := exec.Command("unshare", "-rm", "sh", "-c", fmt.Sprintf(`mount -t tmpfs -o size=%d none "$%s" && exec "$0" -test.run '^TestFullDisk$'`, size, marker), os.Args[0])
		child.Env = append(os.Environ(), marker+"="+t.TempDir())
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	fillUp(t, vfs.FromPath(dir), func(p *process, step int) { // a page less each time, so that each call is the first to fail once
		var disk syscall.Statfs_t
		check(t, os.RemoveAll(dir+"/ballast"))
		check(t, syscall.Statfs(dir, &disk))
		check(t, os.WriteFile(dir+"/ballast", make([]byte, max(0, int(disk.Bavail)-max(0, 45-step))*int(disk.Bsize)), 0o600))
	}, "no space left")
}

func TestFullHDFS(t *testing.T) {
	fillUp(t, hdfsRootIn(t, "/small"), func(p *process, step int) {
		if step < 15 {
			_ = p.fs.MkdirAll(t.Context(), p.root+"/ballast")
			_ = vfs.WriteFile(t.Context(), p.fs, fmt.Sprint(p.root, "/ballast/", step), make([]byte, 16384)) // until the quota is used
		}
	}, "Quota")
}

func TestEveryCallCrashesOnHDFS(t *testing.T) {
	for _, c := range writeCases {
		if !slices.Contains([]string{"dynamic overwrite", "load", "drop table"}, c.name) { // one of each kind of rename
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			for n, more := 0, true; more; n++ {
				t.Run(fmt.Sprint(n), func(t *testing.T) {
					more = false
					root := hdfsRoot(t)
					more = c.prepare(t, root).survive(t, root, n, faultfs.CrashAt(n), true)
				})
			}
		})
	}
}
