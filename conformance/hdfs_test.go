package conformance

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"hq/hdfsclient"
	"hq/internal/filesystems/clustertest"
	"hq/internal/vfs"
)

// TestReplayOnHDFS makes HDFS the default file system, and copies the fixtures to the same path
// there. So the warehouse, the scratch directory and every LOCATION are on the cluster.
func TestReplayOnHDFS(t *testing.T) {
	cluster := os.Getenv("HQ_TEST_HDFS")
	if cluster == "" {
		t.Skip(`no HDFS: run eval "$(.ci/cluster up)" first`)
	}
	t.Setenv("XDG_DATA_HOME", t.TempDir()) // for the catalogs of remote warehouses
	upload(t, cluster, realDir(t, "fixtures"))
	files, err := filepath.Glob("cases/*/*.test")
	if err != nil || len(files) == 0 {
		t.Fatalf("no case files: %v", err)
	}
	toCluster := strings.NewReplacer("file:${", cluster+"${", "OVERWRITE LOCAL DIRECTORY", "OVERWRITE DIRECTORY")
	for _, file := range files {
		t.Run(strings.TrimPrefix(file, "cases/"), func(t *testing.T) {
			text, err := os.ReadFile(file)
			moved := filepath.Join(t.TempDir(), filepath.Base(file))
			if err == nil {
				err = os.WriteFile(moved, []byte(toCluster.Replace(string(text))), 0o600)
			}
			if err != nil {
				t.Fatal(err)
			}
			replay(t, moved, "fs.defaultFS="+cluster)
		})
	}
}

// upload gives each file about four blocks, or blocks of the least size that HDFS allows.
func upload(t *testing.T, cluster, dir string) {
	_, authority, _ := vfs.Split(cluster)
	conf := clustertest.Configuration(t)
	remote, err := hdfsclient.New(authority, conf, clustertest.Login(t))
	if err != nil {
		t.Fatal(err)
	}
	defer remote.Close()
	if err := remote.RemoveAll(t.Context(), cluster+dir); err != nil {
		t.Fatal(err)
	}
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return remote.MkdirAll(t.Context(), cluster+path)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		conf["dfs.blocksize"] = strconv.Itoa(512 * (1 + len(data)/(4*512)))
		return vfs.WriteFile(t.Context(), remote, cluster+path, data)
	})
	if err != nil {
		t.Fatal(err)
	}
}
