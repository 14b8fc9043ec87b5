package s3fs

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	mathrand "math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"hq/internal/vfs"
	"hq/internal/vfs/vfstest"
)

func TestMain(m *testing.M) {
	os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error that says %q", err, words)
	}
}

// settings always name an endpoint on loopback and static keys.
func settings(endpoint string, pairs ...string) map[string]string {
	conf := map[string]string{
		"fs.s3a.endpoint": endpoint, "fs.s3a.endpoint.region": "us-east-1", "fs.s3a.path.style.access": "true",
		"fs.s3a.access.key": "hq", "fs.s3a.secret.key": "hq-test-secret",
	}
	for i := 0; i < len(pairs); i += 2 {
		conf["fs.s3a."+pairs[i]] = pairs[i+1]
	}
	return conf
}

// A meddler sees each call first, and may pass it on to the store.
type meddler func(w http.ResponseWriter, r *http.Request, store http.Handler)

// onStore returns the test bucket, and a new directory in it.
func onStore(t *testing.T, meddle meddler, pairs ...string) (*FS, string) {
	endpoint := os.Getenv("HQ_TEST_S3")
	if endpoint == "" {
		t.Skip(`no S3: run eval "$(.ci/cluster up warehouse)" first`)
	}
	direct, err := New("warehouse", settings(endpoint))
	check(t, err)
	dir := "s3a://warehouse/tests/" + rand.Text()
	check(t, direct.MkdirAll(t.Context(), dir))
	t.Cleanup(func() { check(t, direct.RemoveAll(context.Background(), dir)) })
	if meddle != nil {
		target, err := url.Parse(endpoint)
		check(t, err)
		store := httputil.NewSingleHostReverseProxy(target)
		endpoint = serve(t, func(w http.ResponseWriter, r *http.Request) { meddle(w, r, store) })
	}
	f, err := New("warehouse", settings(endpoint, pairs...))
	check(t, err)
	return f, dir
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = mathrand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func wantFile(t *testing.T, f *FS, loc string, want []byte) {
	t.Helper()
	if got, err := vfs.ReadFile(t.Context(), f, loc); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s read back as %d other bytes (%v)", loc, len(got), err)
	}
}

func TestContract(t *testing.T) {
	f, dir := onStore(t, nil, "paging.maximum", "2")
	vfstest.Check(t, f, dir)
}

func TestTreeIsListedInPagesAndMoved(t *testing.T) {
	f, dir := onStore(t, nil, "paging.maximum", "3")
	for i := range 10 {
		check(t, vfs.WriteFile(t.Context(), f, fmt.Sprintf("%s/a/%d", dir, i), []byte{byte(i)}))
		check(t, vfs.WriteFile(t.Context(), f, fmt.Sprintf("%s/a/%d=x+y %%41/f", dir, i), []byte{byte(i)}))
	}
	check(t, vfs.WriteFile(t.Context(), f, dir+"/ab", nil)) // it only starts alike
	check(t, f.Rename(t.Context(), dir+"/a", dir+"/b"))
	if entries, err := f.List(t.Context(), dir+"/b"); err != nil || len(entries) != 20 || entries[19].Name != "9=x+y %41" || !entries[19].Dir {
		t.Errorf("listed %v, %v", entries, err)
	}
	wantFile(t, f, dir+"/b/7=x+y %41/f", []byte{7})
	wantFile(t, f, dir+"/ab", nil)
	wantError(t, f.Rename(t.Context(), dir+"/b", dir+"/b/c"), "into itself")
}

func TestLargeFileSurvivesAStoreThatFalters(t *testing.T) {
	var calls, cuts atomic.Int32
	f, dir := onStore(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		switch {
		case calls.Add(1)%5 == 0:
			_, _ = io.Copy(io.Discard, r.Body)
			refuse(w, http.StatusServiceUnavailable, "SlowDown")
		case r.Header.Get("Range") != "" && cuts.Add(1) <= 2:
			whole := httptest.NewRecorder()
			store.ServeHTTP(whole, r)
			maps.Copy(w.Header(), whole.Header())
			w.WriteHeader(whole.Code)
			_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
		default:
			store.ServeHTTP(w, r)
		}
	}, "multipart.size", "5M")
	f.largestCopy = 5 << 20
	data := noise(11<<20 + 5)
	check(t, vfs.WriteFile(t.Context(), f, dir+"/a", data))
	check(t, f.Rename(t.Context(), dir+"/a", dir+"/b"))
	if wantFile(t, f, dir+"/b", data); cuts.Load() != 3 {
		t.Errorf("the file took %d reads", cuts.Load())
	}
}

func TestFailedUploadLeavesNothing(t *testing.T) {
	var aborted atomic.Bool
	f, dir := onStore(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.URL.Query().Get("partNumber") == "2" {
			_, _ = io.Copy(io.Discard, r.Body)
			refuse(w, http.StatusForbidden, "AccessDenied")
			return
		}
		aborted.CompareAndSwap(false, r.Method == http.MethodDelete && r.URL.Query().Has("uploadId"))
		store.ServeHTTP(w, r)
	}, "multipart.size", "5M")
	wantError(t, vfs.WriteFile(t.Context(), f, dir+"/a", noise(16<<20)), "AccessDenied")
	if found, err := vfs.Exists(t.Context(), f, dir+"/a"); found || err != nil || !aborted.Load() {
		t.Errorf("found: %t (%v); parts deleted: %t", found, err, aborted.Load())
	}
}

func TestReplacedObjectIsNotMixedIn(t *testing.T) {
	f, dir := onStore(t, nil)
	check(t, vfs.WriteFile(t.Context(), f, dir+"/a", []byte("old")))
	file, err := f.Open(t.Context(), dir+"/a", vfs.UnknownSize)
	check(t, errors.Join(err, f.Remove(t.Context(), dir+"/a"), vfs.WriteFile(t.Context(), f, dir+"/a", []byte("new"))))
	if _, err := file.ReadAt(make([]byte, 3), 0); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestWrongKeyAndBucket(t *testing.T) {
	f, dir := onStore(t, nil, "bucket.warehouse.secret.key", "mistyped")
	_, err := f.List(t.Context(), dir)
	if wantError(t, err, "SignatureDoesNotMatch"); !errors.Is(err, fs.ErrPermission) || strings.Contains(err.Error(), "mistyped") {
		t.Errorf("got %v", err)
	}
	f, err = New("absent", settings(os.Getenv("HQ_TEST_S3")))
	check(t, err)
	_, err = f.List(t.Context(), "s3a://absent/t")
	if wantError(t, err, "no such bucket"); errors.Is(err, fs.ErrNotExist) {
		t.Error("a table there would read as empty")
	}
}

func TestSettingsReachTheRequest(t *testing.T) {
	var put http.Header
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPut:
			put = r.Header
		case r.Method == http.MethodGet:
			fmt.Fprint(w, "<ListBucketResult/>")
		case r.URL.Path == "/b":
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-9")
			w.WriteHeader(http.StatusMovedPermanently)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	})
	f, err := New("b", settings(strings.TrimPrefix(endpoint, "http://"), "connection.ssl.enabled", "false", "endpoint.region", "",
		"bucket.b.access.key", "own", "session.token", "token", "acl.default", "BucketOwnerFullControl",
		"server-side-encryption-algorithm", "SSE-KMS", "encryption.key", "alias/k", "requester.pays.enabled", "true"))
	check(t, err)
	check(t, vfs.WriteFile(t.Context(), f, "s3://b/a", nil))
	for name, want := range map[string]string{
		"Authorization": "/eu-west-9/s3/", "authorization": "Credential=own/", "X-Amz-Security-Token": "token", "X-Amz-Acl": "bucket-owner-full-control",
		"X-Amz-Server-Side-Encryption": "aws:kms", "X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id": "alias/k", "X-Amz-Request-Payer": "requester",
	} {
		if !strings.Contains(put.Get(name), want) {
			t.Errorf("%s is %q, want %q", name, put.Get(name), want)
		}
	}
	for name, value := range map[string]string{"encryption.algorithm": "CSE-KMS", "acl.default": "Everyone", "multipart.size": "big"} {
		_, err := New("b", settings(endpoint, name, value))
		wantError(t, err, "fs.s3a."+name)
	}
}

func TestStoreThatAnswersAmissGivesNoShortResult(t *testing.T) {
	f, err := New("b", settings(serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("prefix") {
			fmt.Fprint(w, "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>")
		} else {
			fmt.Fprint(w, "all of it, whatever the range")
		}
	})))
	check(t, err)
	_, err = f.List(t.Context(), "s3a://b/t")
	wantError(t, err, "cut the listing short")
	_, err = f.Open(t.Context(), "s3a://b/t/a", 5)
	wantError(t, err, "range of bytes")
}
