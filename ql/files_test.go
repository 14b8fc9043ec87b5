package ql_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"hq/internal/filesystems/clustertest"
	"hq/internal/vfs"
)

// on returns a fixture whose ${dir} is a directory of some file system, which the session itself is told how to reach.
func on(t *testing.T, dir string) *fixture {
	f := newFixture(t)
	for key, value := range clustertest.Configuration(t) {
		if strings.HasPrefix(key, "fs.s3a.") {
			check(t, f.Set(key, value))
		}
	}
	check(t, errors.Join(f.Set("hivevar:dir", dir), f.Set("hivevar:local", t.TempDir())))
	return f
}

func onEachFileSystem(t *testing.T, test func(f *fixture, dir string)) {
	for name, directory := range map[string]func(testing.TB) string{
		"local": func(t testing.TB) string { return vfs.FromPath(t.TempDir()) }, "HDFS": clustertest.HDFS, "S3": clustertest.S3,
	} {
		t.Run(name, func(t *testing.T) {
			dir := directory(t)
			test(on(t, dir), dir)
		})
	}
}

func TestDFS(t *testing.T) {
	onEachFileSystem(t, func(f *fixture, dir string) {
		local, _ := f.Get("hivevar:local")
		check(f.t, os.MkdirAll(local+"/in/sub", 0o777))
		check(f.t, errors.Join(os.WriteFile(local+"/in/a b", []byte("1\r\n\n2"), 0o666), os.WriteFile(local+"/in/sub/c", make([]byte, 1536), 0o666)))
		f.run("set dfs.replication=1; dfs -mkdir -p ${dir}/x/y; dfs -put ${local}/in ${dir}/x")
		f.want(`dfs -cat "${dir}/x/in/a b" ${dir}/x/*/a*`, "1\r\n\n2\n1\r\n\n2\n")
		f.want("dfs -ls -R -C ${dir}/x/", strings.ReplaceAll("@/in\n@/in/a b\n@/in/sub\n@/in/sub/c\n@/y\n", "@", dir+"/x"))
		listing := `^Found 2 items\n-rw-[-rw]{6}   1 \S+ \S+ +5 \d{4}-\d\d-\d\d \d\d:\d\d \S+/x/in/a b\ndrwx[-rwx]{6}   - .*/x/in/sub\n$`
		if got := f.run("dfs -ls ${dir}/x/in"); !regexp.MustCompile(listing).MatchString(got) {
			f.t.Errorf("listed\n%s", got)
		}
		f.want("dfs -du ${dir}/x", fmt.Sprintf("1541  1541  %s/x/in\n0     0     %[1]s/x/y\n", dir))
		f.want("dfs -du -s -h ${dir}/x/in/sub", "1.5 K  1.5 K  "+dir+"/x/in/sub\n")

		f.want("dfs -mv ${dir}/x/in/a* ${dir}/x/y; dfs -get ${dir}/x/y ${local}/out; dfs -cat ${local}/out/*", "1\r\n\n2\n")
		f.wantError("dfs -cp ${dir}/x/y/* ${dir}/x/in/sub/c", "exists")
		f.want("dfs -cp -f ${dir}/x/y/* ${dir}/x/in/sub/c; dfs -cat ${dir}/x/in/sub/c", "1\r\n\n2\n")
		for statement, cause := range map[string]string{
			"dfs -mkdir ${dir}/x": "exists", "dfs -mkdir ${dir}/no/z": "no directory", "dfs -ls ${dir}/no": "does not exist",
			"dfs -rm ${dir}/x": "needs -r", "dfs -cp ${dir}/x ${dir}/x/y": "lies in", "dfs -mv ${dir}/x/* ${dir}/no": "no directory",
			"dfs -cat ${dir}/x": "is a directory", "dfs -chmod 777 ${dir}": "-chmod is not supported", "dfs -ls -t": "-t is not supported",
			"dfs -put a": "use dfs -put", "dfs": "needs one of", "dfs -rm -r ${dir}/${unset}": "is not set",
		} {
			f.wantError(statement, cause)
		}

		f.run("create external table t (s string) location '${dir}/x/y'")
		for _, path := range []string{"x", "x/y", "x/*"} {
			f.wantError("dfs -rm -r -skipTrash ${dir}/"+path, "table default.t; hq will not delete it")
		}
		f.want("dfs -rm -r -f ${dir}/x/in ${dir}/no; dfs -ls -C ${dir}/x", "Deleted "+dir+"/x/in\n"+dir+"/x/y\n")
		trash := f.warehouse + "/.hq/trash"
		if !vfs.IsLocal(dir) {
			own, err := clustertest.Router(f.t).Trash(f.t.Context(), dir)
			check(f.t, err)
			trash = cmp.Or(own, vfs.Root(dir)+"user/"+vfs.User()+"/.hq/trash")
		}
		replaced, removed := string(make([]byte, 1536))+"\n", "1\r\n\n2\n"
		if got := f.run("dfs -cat " + trash + "/*" + vfs.Path(dir) + "/x/in/sub/c"); got != replaced+removed && got != removed+replaced {
			f.t.Errorf("the trash holds %q", got)
		}
	})
}

// hashedRows is a query of n from 0 up to a count, with a text s that no codec shrinks much.
func hashedRows(count int) string {
	return fmt.Sprintf("select n, md5(cast(n as string)) s from (select posexplode(split(space(%d), ' ')) as (n, blank)) numbers", count-1)
}

func TestLargeRemoteFilesInEachFormat(t *testing.T) {
	onEachFileSystem(t, func(f *fixture, _ string) {
		f.run("set dfs.blocksize=1m")
		for _, format := range []string{"textfile", "sequencefile", "parquet"} {
			f.run(fmt.Sprintf("create table t_%s (n int, s string) stored as %[1]s location '${dir}/%[1]s'; insert into t_%[1]s %s", format, hashedRows(200_000)))
			f.want("select count(*), sum(n) from t_"+format+" where s = md5(cast(n as string))", "200000\t19999900000\n")
			f.want("insert overwrite table t_"+format+" select * from t_"+format+" where n = 150000; select n from t_"+format, "150000\n")
		}
	})
}

func TestViewFSOverHDFS(t *testing.T) {
	dir := clustertest.HDFS(t)
	f := on(t, dir)
	f.run("set fs.viewfs.mounttable.v.link./data=" + dir + "; create table t (n int) location 'viewfs://v/data/db/t'")
	f.want("insert into t values (1); insert overwrite table t values (2); select n, input__file__name from t", "2\tviewfs://v/data/db/t/000000_0\n")
	f.want("dfs -cat ${dir}/db/t/*", "2\n")
	f.wantError("dfs -rm -r ${dir}/db", "holds table default.t")
}

func TestDeniedDirectoryIsNamed(t *testing.T) {
	private := clustertest.Need(t, "HQ_TEST_HDFS") + "/private"
	t.Setenv("HADOOP_USER_NAME", "hq")
	t.Setenv("HADOOP_PROXY_USER", "stranger")
	f := on(t, private)
	f.run("create external table t (n int) location '${dir}'")
	for _, statement := range []string{"select * from t", "insert into t values (1)", "dfs -ls ${dir}"} {
		f.wantError(statement, `Permission denied: user=stranger, access=`)
	}
}

func TestExpiredTicketIsNamed(t *testing.T) {
	keytab, dir := clustertest.Need(t, "HQ_TEST_KEYTAB"), clustertest.HDFS(t)
	before := os.Getenv("KRB5CCNAME")
	defer os.Setenv("KRB5CCNAME", before) // for the removal of dir
	os.Setenv("KRB5CCNAME", "FILE:"+filepath.Join(t.TempDir(), "tickets"))
	if said, err := exec.Command("kinit", "-l", "2s", "-kt", keytab, "hq").CombinedOutput(); err != nil {
		t.Fatalf("kinit: %v: %s", err, said)
	}
	time.Sleep(3 * time.Second)
	on(t, dir).wantError("dfs -ls ${dir}", "expired")

	t.Setenv("KRB5_CLIENT_KTNAME", keytab)
	on(t, dir).want("dfs -ls ${dir}", "")
}
