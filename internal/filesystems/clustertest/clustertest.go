// Package clustertest leads tests to the servers that .ci/cluster starts, and skips them without.
package clustertest

import (
	"context"
	"crypto/rand"
	"maps"
	"net/http"
	"os"
	"testing"

	"hq/internal/conf"
	"hq/internal/filesystems"
	"hq/internal/sasl"
	"hq/internal/vfs"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Need returns a variable that .ci/cluster exports, or skips the test.
func Need(t testing.TB, variable string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skipf(`%s is not set: run eval "$(.ci/cluster up warehouse)" first`, variable)
	}
	return os.Getenv(variable)
}

// S3Settings returns the keys for the test server at an endpoint. With them the SDK looks for no
// credentials, region or endpoint of its own.
func S3Settings(endpoint string) map[string]string {
	return map[string]string{
		"fs.s3a.endpoint": endpoint, "fs.s3a.endpoint.region": "us-east-1", "fs.s3a.path.style.access": "true",
		"fs.s3a.access.key": "hq", "fs.s3a.secret.key": "hq-test-secret",
	}
}

// Configuration returns a new map of the Hadoop configuration of the servers that are up.
func Configuration(t testing.TB) map[string]string {
	settings := conf.New()
	if dir := os.Getenv("HADOOP_CONF_DIR"); dir != "" && os.Getenv("HQ_TEST_HDFS") != "" {
		site, err := conf.LoadSite([]string{dir})
		check(t, err)
		check(t, settings.UseSite(site))
	}
	properties := settings.Properties()
	if endpoint := os.Getenv("HQ_TEST_S3"); endpoint != "" {
		maps.Copy(properties, S3Settings(endpoint))
	}
	return properties
}

// Login returns that of the ticket cache.
func Login(t testing.TB) *sasl.Login {
	login := sasl.NewLogin("", "")
	t.Cleanup(login.Close)
	return login
}

// Router returns a router to the servers that are up.
func Router(t testing.TB) *vfs.Router {
	router := filesystems.New(Configuration(t), Login(t))
	t.Cleanup(func() { check(t, router.Close()) })
	return router
}

// HDFS returns a new directory on the cluster, which goes with the test.
func HDFS(t testing.TB) string { return directory(t, Need(t, "HQ_TEST_HDFS")) }

// S3 is HDFS for the object store.
func S3(t testing.TB) string {
	Need(t, "HQ_TEST_S3")
	return directory(t, "s3a://warehouse")
}

func directory(t testing.TB, root string) string {
	router, dir := Router(t), root+"/tests/"+rand.Text()
	check(t, router.MkdirAll(t.Context(), dir))
	t.Cleanup(func() { check(t, router.RemoveAll(context.Background(), dir)) })
	return dir
}

// Control has the cluster "kill-namenode", "kill-datanode" or "restore" what was killed, and waits.
func Control(t testing.TB, command string) {
	response, err := http.Post(Need(t, "HQ_TEST_HDFS_CONTROL")+"/"+command, "", nil)
	if err == nil {
		err = response.Body.Close()
	}
	if err != nil || response.StatusCode != http.StatusNoContent {
		t.Errorf("%s failed (%v): see the cluster's log", command, err)
	}
}
