package vfs_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hq/internal/vfs"
	"hq/internal/vfs/faultfs"
	"hq/internal/vfs/vfstest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	return vfs.FromPath(dir)
}

func TestContract(t *testing.T) {
	vfstest.Check(t, faultfs.New(vfs.NewRouter(nil)), tempDir(t))
}

func TestQualify(t *testing.T) {
	here := tempDir(t)
	t.Chdir(vfs.Path(here))
	t.Setenv("HADOOP_USER_NAME", "ann")
	for _, c := range [][3]string{
		{"/a//b/../c/", "", "file:/a/c"},
		{"file:///a/k=1%2F?#", "hdfs://nn:1", "file:/a/k=1%2F?#"},
		{"FILE://localhost/a", "", "file:/a"},
		{"a/t=12:30", "file:///", here + "/a/t=12:30"},
		{"/a", "HDFS://nn:1", "hdfs://nn:1/a"},
		{"a", "hdfs://nn:1/", "hdfs://nn:1/user/ann/a"},
		{"hdfs:///a", "hdfs://nn:1", "hdfs://nn:1/a"},
		{"hdfs://other", "hdfs://nn:1", "hdfs://other/"},
		{"file://tmp/a", "", ""},
		{"", "", ""},
		{"/a\x00", "", ""},
	} {
		if got, err := vfs.Qualify(c[0], c[1]); got != c[2] || (err != nil) != (c[2] == "") {
			t.Errorf("Qualify(%q, %q) = %q, %v; want %q", c[0], c[1], got, err, c[2])
		}
	}
}

func FuzzQualify(f *testing.F) {
	f.Add("hdfs://nn:1/a/../b", "file:///")
	f.Add("a:b//c", "hdfs://nn")
	f.Fuzz(func(t *testing.T, text, defaultFS string) {
		loc, err := vfs.Qualify(text, defaultFS)
		if err != nil {
			return
		}
		if again, err := vfs.Qualify(loc, defaultFS); again != loc {
			t.Errorf("%q became %q and then %q, %v", text, loc, again, err)
		}
		if child := vfs.Join(loc, "x"); vfs.Dir(child) != loc || vfs.Base(child) != "x" || !vfs.Contains(loc, child) || vfs.Contains(child, child+"y") {
			t.Errorf("%q and its child %q disagree", loc, child)
		}
	})
}

// apart is the local disk, but denies that its names are aliases.
type apart struct{ vfs.Local }

func (apart) Resolve(_ context.Context, loc string) (string, error) { return loc, nil }

func TestRouterConnectsOncePerAuthority(t *testing.T) {
	var dialled []string
	router := vfs.NewRouter(map[string]vfs.Dialer{"mock": func(_ context.Context, authority string) (vfs.FS, error) {
		dialled = append(dialled, authority)
		return faultfs.New(apart{}), nil
	}})
	dir := vfs.Path(tempDir(t))
	for _, loc := range []string{"file:", "mock://a", "mock://a", "mock://b"} {
		_, err := router.List(t.Context(), loc+dir)
		check(t, err)
	}
	if !slices.Equal(dialled, []string{"a", "b"}) {
		t.Errorf("dialled %q", dialled)
	}
	if err := router.Rename(t.Context(), "mock://a"+dir, "mock://b"+dir); !errors.Is(err, vfs.ErrCrossDevice) {
		t.Errorf("a rename between file systems gave %v", err)
	}
	if _, err := router.List(t.Context(), "s3a://bucket/a"); err == nil || !strings.Contains(err.Error(), `"s3a" is not supported`) {
		t.Errorf("an unknown scheme gave %v", err)
	}
}

func TestLinks(t *testing.T) {
	ctx, dir := t.Context(), tempDir(t)
	check(t, os.CopyFS(vfs.Path(dir)+"/real", os.DirFS("vfstest")))
	check(t, os.Symlink("real", vfs.Path(dir)+"/link"))
	check(t, os.Symlink("nowhere", vfs.Path(dir)+"/.hidden"))
	if entries, err := (vfs.Local{}).List(ctx, dir); err != nil || len(entries) != 3 || !entries[1].Dir {
		t.Errorf("listed %v, %v", entries, err)
	}
	if got, err := (vfs.Local{}).Resolve(ctx, dir+"/link/not/yet"); got != dir+"/real/not/yet" {
		t.Errorf("resolved to %s, %v", got, err)
	}
	check(t, os.Symlink("nowhere", vfs.Path(dir)+"/broken"))
	if _, err := vfs.ListIfExists(ctx, vfs.Local{}, dir); err == nil || !strings.Contains(err.Error(), "/broken") {
		t.Errorf("a broken link to data gave %v", err)
	}
}

func TestListLargeDirectory(t *testing.T) {
	dir := tempDir(t)
	var names []string
	for i := range 500 { // more than one buffer of names
		names = append(names, fmt.Sprintf("%0100d", i))
		check(t, vfs.WriteFile(t.Context(), vfs.Local{}, vfs.Join(dir, names[i]), nil))
	}
	entries, err := vfs.Local{}.List(t.Context(), dir)
	if !slices.EqualFunc(entries, names, func(e vfs.Entry, name string) bool { return e.Name == name }) {
		t.Errorf("listed %d entries, %v", len(entries), err)
	}
}

func TestLock(t *testing.T) {
	loc := tempDir(t) + "/lock"
	held, err := vfs.Local{}.TryLock(t.Context(), loc)
	check(t, err)
	if _, err := (vfs.Local{}).TryLock(t.Context(), loc); !errors.Is(err, vfs.ErrLocked) {
		t.Errorf("a second lock gave %v", err)
	}
	check(t, held.Close())
	held, err = vfs.Local{}.TryLock(t.Context(), loc)
	check(t, err)
	check(t, held.Close())
}

func TestGlobAndCopy(t *testing.T) {
	ctx, dir, local := t.Context(), tempDir(t), vfs.Local{}
	for _, path := range []string{"a/1.txt", "a/2.csv", "b/3.txt", "b/[x]"} {
		check(t, local.MkdirAll(ctx, vfs.Dir(dir+"/in/"+path)))
		check(t, vfs.WriteFile(ctx, local, dir+"/in/"+path, []byte(path)))
	}
	check(t, vfs.Copy(ctx, local, dir+"/in", dir+"/out"))
	for pattern, want := range map[string]string{"*/*.txt": "a/1.txt b/3.txt", "{a,c}/[!1].*": "a/2.csv", "b/[x]": "b/[x]", "?/*/*": "", "a/[": ""} {
		matches, err := vfs.Glob(ctx, local, dir+"/out/"+pattern)
		check(t, err)
		var got []string
		for _, match := range matches {
			content, err := vfs.ReadFile(ctx, local, match)
			check(t, err)
			got = append(got, string(content))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s matches %q, want %s", pattern, got, want)
		}
	}
}
