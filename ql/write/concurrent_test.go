package write_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"hq/internal/vfs/faultfs"
)

// A whole write happens between two calls of a reader, for each two.
func TestReaderKeepsItsSnapshot(t *testing.T) {
	for _, c := range writeCases {
		if c.old == absent || c.new == absent || strings.Contains(c.query, "UNION") { // each table has a moment of its own
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			root := localRoot(t)
			c := c.prepare(t, root)
			restore := copyRoot(t, root)
			for n, wrote := 1, true; wrote; n++ {
				reader, writer := newProcess(t, root, "hq.threads", "1"), newProcess(t, root)
				wrote = false
				reader.fs.Reset(func(i int, _ faultfs.Call) (err error) {
					if i == n {
						wrote = true
						_, err = writer.try(c.write)
					}
					return err
				})
				reader.want(c.query, c.old)
				check(t, reader.warehouse.Close())
				check(t, writer.warehouse.Close())
				restore()
			}
		})
	}
}

func (p *process) mustPrepare(text string) *statement {
	p.t.Helper()
	s, err := p.prepare(p.t.Context(), text)
	check(p.t, err)
	return s
}

func (s *statement) wantRows(rows string) {
	s.t.Helper()
	if got, err := s.finish(); err != nil || compact(got) != rows {
		s.t.Errorf("got %q, %v; want %q", got, err, rows)
	}
}

func TestSnapshotOutlivesSeveralCommits(t *testing.T) {
	p := start(t, twoTables)
	early := p.mustPrepare(rowsOfP)
	p.run("INSERT OVERWRITE TABLE p VALUES (3, 'a'); INSERT INTO p VALUES (4, 'b')")
	middle := p.mustPrepare(rowsOfP)
	p.run("INSERT OVERWRITE TABLE p VALUES (5, 'a'); ALTER TABLE p DROP PARTITION (k='b'); INSERT INTO p VALUES (6, 'b')")
	late := p.mustPrepare(rowsOfP)
	p.run("DROP TABLE p")
	early.wantRows("1,a 2,b")
	middle.wantRows("2,b 3,a 4,b")
	late.wantRows("5,a 6,b")
}

func TestPurgedSnapshotFailsRatherThanMixes(t *testing.T) {
	for _, write := range []string{"INSERT OVERWRITE TABLE p VALUES (3, 'a')", "ALTER TABLE p DROP PARTITION (k='a')", "DROP TABLE p"} {
		p := start(t, twoTables, "hq.trash.hours", "0")
		reader := p.mustPrepare(rowsOfP)
		p.run(write)
		if rows, err := reader.finish(); err == nil || !strings.Contains(err.Error(), "replaced while the query ran") {
			t.Errorf("after %s: got %q, %v", write, rows, err)
		}
	}
}

func (p *process) mustStage(text string) interface{ Abort() } {
	p.t.Helper()
	job, err := p.mustPrepare(text).stage()
	check(p.t, err)
	return job
}

// interleave stages first, runs second whole in another process, and then commits first.
func interleave(p *process, first, second string) error {
	job, err := p.mustPrepare(first).stage()
	check(p.t, err)
	newProcess(p.t, p.root).run(second)
	return job.Commit(p.t.Context())
}

func TestOverlappingWrites(t *testing.T) {
	const conflict = "run this one again"
	for _, c := range []struct{ first, second, failure, rows string }{
		{"INSERT INTO p VALUES (3, 'c')", "INSERT INTO p VALUES (4, 'c')", "", "1,a 2,b 3,c 4,c"},
		{"INSERT INTO p VALUES (3, 'a')", "INSERT OVERWRITE TABLE p VALUES (4, 'a')", "", "2,b 3,a 4,a"},
		{"INSERT OVERWRITE TABLE p VALUES (3, 'a')", "INSERT INTO p VALUES (4, 'a')", "", "2,b 3,a"},
		{"INSERT OVERWRITE TABLE p SELECT n * 10, k FROM p", "INSERT INTO p VALUES (4, 'a')", "", "4,a 10,a 20,b"},
		{"INSERT OVERWRITE TABLE p SELECT n * 10, k FROM p", "INSERT OVERWRITE TABLE p VALUES (4, 'a')", conflict, "2,b 4,a"},
		{"INSERT OVERWRITE TABLE p SELECT n * 10, k FROM p", "ALTER TABLE p DROP PARTITION (k='a')", conflict, "2,b"},
		{"INSERT OVERWRITE TABLE p PARTITION (k='c') IF NOT EXISTS SELECT 3", "INSERT INTO p VALUES (4, 'c')", "", "1,a 2,b 4,c"},
		{"INSERT INTO p VALUES (3, 'a')", "ALTER TABLE p SET FILEFORMAT PARQUET", conflict, "1,a 2,b"},
		{"INSERT INTO p VALUES (3, 'a')", "ALTER TABLE p SET TBLPROPERTIES ('comment'='x')", "", "1,a 2,b 3,a"},
		{"INSERT INTO p VALUES (3, 'a')", "ALTER TABLE p SET TBLPROPERTIES ('skip.footer.line.count'='0')", conflict, "1,a 2,b"},
		{"INSERT INTO p VALUES (3, 'a')", "ALTER TABLE p PARTITION (k='a') SET SERDEPROPERTIES ('field.delim'=',')", conflict, "1,a 2,b"},
		{"INSERT INTO p VALUES (3, 'a')", "DROP TABLE p; CREATE TABLE p (n int) PARTITIONED BY (k string)", "p", ""},
	} {
		p := start(t, twoTables)
		err := interleave(p, c.first, c.second)
		if (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%s, around %s: got %v, want %q", c.first, c.second, err, c.failure)
		}
		p.want(rowsOfP, c.rows)
	}
}

func TestLiveStagingIsNotSwept(t *testing.T) {
	p := start(t, twoTables)
	job := p.mustStage("INSERT INTO t VALUES (3)")
	before := p.tree("warehouse/t")
	newProcess(t, p.root).run("INSERT INTO p VALUES (3, 'a')")
	if p.wantTree("warehouse/t", before...); !strings.HasPrefix(before[0], ".hive-staging") {
		t.Errorf("nothing was staged: %q", before)
	}
	job.Abort()
	p.wantTree("warehouse/t", "000000_0", "000000_0_copy_1")
}

// A dead commit's record must not hide, or undo, what another engine has written since.
func TestAnotherEngineWritesAfterADeadCommit(t *testing.T) {
	p := start(t, twoTables)
	p.dieBefore("catalog.Update", "INSERT INTO p VALUES (3, 'b')")
	check(t, p.fs.Remove(t.Context(), p.root+"/warehouse/p/k=b/000000_0_copy_1"))
	p.put("warehouse/p/k=b/000000_0_copy_1", "77\n")
	p.want(rowsOfP, "1,a 2,b 77,b")
	p.want("INSERT INTO p VALUES (4, 'a');"+rowsOfP, "1,a 2,b 4,a 77,b")
}

func TestWritersAndReadersTogether(t *testing.T) {
	const writers, rounds = 4, 6
	p := start(t, "CREATE TABLE p (n int) PARTITIONED BY (k int); CREATE TABLE o (n int) PARTITIONED BY (k int); INSERT INTO o VALUES (0, 1), (0, 2)")
	var group sync.WaitGroup
	for w := range writers {
		other := newProcess(t, p.root)
		group.Go(func() {
			for round := range rounds {
				n := 1 + w*rounds + round
				script := fmt.Sprintf("INSERT INTO p VALUES (%[1]d, 1), (-%[1]d, 2); INSERT OVERWRITE TABLE o VALUES (%[1]d, 1), (-%[1]d, 2);", n)
				if rows, err := other.try(script + "SELECT sum(n), count(*) FROM o UNION ALL SELECT sum(n), count(*) % 2 FROM p"); rows != "0,2 0,0" {
					t.Errorf("got %q, %v", rows, err)
				}
			}
		})
	}
	group.Wait()
	p.want("SELECT count(DISTINCT n), count(*) FROM p", fmt.Sprintf("%[1]d,%[1]d", 2*writers*rounds))
}
