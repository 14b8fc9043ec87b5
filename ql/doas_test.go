package ql_test

import (
	"strings"
	"testing"

	"hq/internal/filesystems/clustertest"
	"hq/internal/vfs"
	"hq/ql"
	"hq/ql/catalog/metastore/metastoretest"
)

func TestDoAsOnHDFS(t *testing.T) {
	metastoretest.Each(t, func(t *testing.T, server metastoretest.Server) {
		root, router := clustertest.HDFS(t), clustertest.Router(t)
		open := func(serverUser string) (*house, error) {
			t.Setenv("HADOOP_USER_NAME", serverUser)
			engine, err := ql.Open(map[string]string{
				"hq.conf.dir": server.Dir, "hive.server2.enable.doAs": "true", "hq.server.roots": root, "fs.permissions.umask-mode": "000",
			})
			check(t, err)
			t.Cleanup(func() { check(t, engine.Close()) })
			confinement, err := engine.Confine(t.Context())
			return &house{t: t, dir: root, engine: engine, confinement: confinement}, err
		}
		wantOwner := func(loc, want string) {
			t.Helper()
			if entry, err := router.Stat(t.Context(), loc); err != nil || entry.Access.Owner != want {
				t.Errorf("%s: got %+v, %v; want the owner %s", loc, entry.Access, err, want)
			}
		}
		check(t, vfs.WriteFile(t.Context(), router, root+"/file", nil)) // so that router connects as the test's own user
		if _, err := open("stranger"); err == nil || !strings.Contains(err.Error(), "hadoop.proxyuser.stranger") {
			t.Errorf("a server that may not act for others: got %v", err)
		}
		h, err := open("hq")
		check(t, err)
		owner, ana, bo := h.owner(), h.guest("ana", true), h.guest("bo", true)
		owner.run("dfs -mkdir ${dir}/open; dfs -mkdir -p /user/ana/.Trash")
		ana.run("CREATE DATABASE doas LOCATION '${dir}/open/doas'")
		defer owner.run("DROP DATABASE doas CASCADE")
		wantOwner(root+"/open/doas", "ana") // which the Metastore made, as the user that it saw
		ana.run("CREATE EXTERNAL TABLE doas.t (n int) LOCATION '${dir}/open/t'; INSERT INTO doas.t VALUES (1)")
		wantOwner(strings.TrimSpace(ana.run("SELECT INPUT__FILE__NAME FROM doas.t")), "ana")
		if described := bo.run("DESCRIBE FORMATTED doas.t"); !strings.Contains(described, "\tana ") {
			t.Errorf("the table is not ana's:\n%s", described)
		}
		// The server's own user may write here, and bo may not.
		bo.wantError("INSERT OVERWRITE DIRECTORY '${dir}/closed' SELECT 1", "user=bo")
		ana.run("INSERT OVERWRITE TABLE doas.t VALUES (2)")
		bo.want("SELECT n, current_user() FROM doas.t", "2\tbo\n")
		bo.wantError("CREATE EXTERNAL TABLE doas.x (n int) LOCATION '/tests'", outside)
	})
}
