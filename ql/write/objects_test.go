package write_test

import (
	"cmp"
	"crypto/md5"
	"crypto/rand"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"hq/internal/vfs"
	"hq/internal/vfs/faultfs"
)

// A flatStore is a bucket with nothing but keys, as S3's is. The test server has real directories,
// and would hide a commit that counts on them.
type flatStore struct {
	mu      sync.Mutex
	objects map[string]object
	clock   int64
	allowed int // changes, after which one is refused
	refused bool
}

type object struct {
	data     string
	modified time.Time
}

func newFlatStore(t *testing.T) *flatStore {
	store := &flatStore{objects: map[string]object{}, allowed: -1}
	server := httptest.NewServer(store)
	t.Cleanup(server.Close)
	t.Setenv("HQ_TEST_S3", server.URL)
	t.Setenv("XDG_DATA_HOME", vfs.Path(localRoot(t)))
	return store
}

func (s *flatStore) refuseAfter(changes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.allowed, s.refused = changes, false
}

func (s *flatStore) hasRefused() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refused
}

func (s *flatStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Method == http.MethodPut || r.Method == http.MethodDelete {
		if s.allowed--; s.allowed == -1 {
			s.refused = true
			http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
			return
		}
	}
	key := strings.TrimPrefix(r.URL.Path, "/b/")
	source, _ := url.PathUnescape(r.Header.Get("X-Amz-Copy-Source"))
	found, exists := s.objects[cmp.Or(strings.TrimPrefix(source, "b/"), key)]
	switch {
	case r.URL.Query().Has("prefix"):
		s.list(w, r.URL.Query())
	case r.Method == http.MethodDelete:
		delete(s.objects, key)
	case r.Method == http.MethodPut && source == "":
		s.put(key, string(body))
	case !exists:
		http.Error(w, "<Error><Code>NoSuchKey</Code></Error>", http.StatusNotFound)
	case r.Method == http.MethodPut:
		s.put(key, found.data)
		fmt.Fprint(w, "<CopyObjectResult/>")
	default:
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, md5.Sum([]byte(found.data))))
		http.ServeContent(w, r, "", found.modified, strings.NewReader(found.data))
	}
}

func (s *flatStore) put(key, data string) {
	s.clock++
	s.objects[key] = object{data, time.Unix(1e9+s.clock, 0).UTC()}
}

func (s *flatStore) list(w io.Writer, query url.Values) {
	type entry struct {
		Key, Prefix  string `xml:",omitempty"`
		Size         int
		LastModified time.Time
	}
	var page struct{ Contents, CommonPrefixes []entry }
	prefix := query.Get("prefix")
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		rest, matches := strings.CutPrefix(key, prefix)
		if dir, _, nested := strings.Cut(rest, "/"); matches && nested && query.Has("delimiter") {
			page.CommonPrefixes = slices.Compact(append(page.CommonPrefixes, entry{Prefix: prefix + dir + "/"}))
		} else if matches {
			page.Contents = append(page.Contents, entry{Key: key, Size: len(s.objects[key].data), LastModified: s.objects[key].modified})
		}
	}
	_ = xml.NewEncoder(w).EncodeElement(page, xml.StartElement{Name: xml.Name{Local: "ListBucketResult"}})
}

func newObjectRoot() string { return "s3a://b/tests/" + rand.Text() }

func TestEveryChangeToAnObjectStoreCrashes(t *testing.T) {
	for _, c := range writeCases {
		if !slices.Contains([]string{"overwrite from itself", "create as select", "load", "drop partitions", "rename table"}, c.name) {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			store, n := newFlatStore(t), 0
			root := newObjectRoot()
			c := c.prepare(t, root)
			objects, restore := maps.Clone(store.objects), copyRoot(t, vfs.FromPath(os.Getenv("XDG_DATA_HOME")))
			// The victim dies at the change that is refused. If it needs no more than n, it ends the store's count.
			for crashed := true; crashed; n++ {
				store.refuseAfter(n)
				c.survive(t, root, 0, func(_ int, call faultfs.Call) error {
					if store.hasRefused() {
						return faultfs.ErrInjected
					}
					if call.Op == "Remove" && strings.Contains(call.Loc, "/writes/") {
						store.refuseAfter(-1)
					}
					return nil
				}, true)
				crashed = store.hasRefused()
				store.objects = maps.Clone(objects)
				restore()
			}
			if n < 8 {
				t.Errorf("only %d changes were seen", n)
			}
		})
	}
}

func TestReaderOfAnObjectStoreKeepsItsRows(t *testing.T) {
	newFlatStore(t)
	p := newProcess(t, newObjectRoot())
	p.run(twoTables)
	p.put("warehouse/p/k=b/nested/file", "5\n")
	reader := p.mustPrepare(rowsOfP)
	files := p.tree("warehouse/p/k=a")
	if len(files) != 1 || !regexp.MustCompile(`^000000_0\.hq\w{10}$`).MatchString(files[0]) {
		t.Fatalf("the partition holds %q", files)
	}
	opened, err := reader.snapshot.FS().Open(t.Context(), p.root+"/warehouse/p/k=a/"+files[0], vfs.UnknownSize)
	check(t, err)

	p.want("INSERT OVERWRITE TABLE p VALUES (3, 'a'); ALTER TABLE p DROP PARTITION (k='b');"+rowsOfP, "3,a")
	reader.wantRows("1,a 2,b 5,b")
	got := make([]byte, 2)
	if _, err := opened.ReadAt(got, 0); string(got) != "1\n" {
		t.Errorf("a file that was open read %q, %v", got, err)
	}
	p.want("TRUNCATE TABLE t;"+rowsOfT, "")
	if len(p.warnings) > 0 {
		t.Errorf("warned %q", p.warnings)
	}
}
