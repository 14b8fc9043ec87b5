package vfs_test

import (
	"context"
	"errors"
	"io"
	"os"
	"testing"

	"hq/internal/vfs"
	"hq/internal/vfs/vfstest"
)

// confined returns a file system of the roots base/a and base/b. Beside them is base/out/secret.
func confined(t *testing.T, inner vfs.FS) (fsys *vfs.Confined, base string) {
	base = tempDir(t)
	for _, dir := range []string{"/a/.hq", "/b", "/out", "/ab"} {
		check(t, os.MkdirAll(vfs.Path(base+dir), 0o777))
		check(t, os.WriteFile(vfs.Path(base+dir+"/secret"), []byte(dir), 0o666))
	}
	fsys = vfs.Confine(inner, nil)
	check(t, errors.Join(fsys.Admit(t.Context(), base+"/a"), fsys.Admit(t.Context(), base+"/b")))
	return fsys, base
}

func link(t *testing.T, target, loc string) { check(t, os.Symlink(target, vfs.Path(loc))) }

// withLocks stands in for the locks that a Confined refuses.
type withLocks struct{ *vfs.Confined }

func (withLocks) TryLock(ctx context.Context, loc string) (io.Closer, error) {
	return vfs.Local{}.TryLock(ctx, loc)
}

func TestConfinedKeepsTheContract(t *testing.T) {
	fsys, base := confined(t, vfs.NewRouter(nil))
	check(t, fsys.MkdirAll(t.Context(), base+"/a/t"))
	vfstest.Check(t, withLocks{fsys}, base+"/a/t")
}

// calls returns the result of each call that can read or change what lies at loc.
func calls(ctx context.Context, fsys vfs.FS, loc, inside string) map[string]error {
	results := map[string]error{}
	_, results["Open"] = vfs.ReadFile(ctx, fsys, loc)
	_, results["Stat"] = fsys.Stat(ctx, loc)
	_, results["List"] = fsys.List(ctx, vfs.Dir(loc))
	results["Create"] = vfs.WriteFile(ctx, fsys, loc+"2", nil)
	results["MkdirAll"] = fsys.MkdirAll(ctx, loc+"3/deep")
	results["Rename from"] = fsys.Rename(ctx, loc, inside+"2")
	results["Rename to"] = fsys.Rename(ctx, inside, loc+"4")
	results["Remove"] = fsys.Remove(ctx, loc)
	results["RemoveAll"] = fsys.RemoveAll(ctx, loc)
	_, results["TryLock"] = fsys.TryLock(ctx, loc+"5")
	return results
}

func TestConfinedRefusesEachWayOut(t *testing.T) {
	fsys, base := confined(t, vfs.NewRouter(map[string]vfs.Dialer{"hdfs": func(context.Context, string) (vfs.FS, error) {
		t.Error("a file system outside the roots was dialled")
		return nil, errors.ErrUnsupported
	}}))
	link(t, vfs.Path(base+"/out"), base+"/a/absolute")
	link(t, "../out", base+"/a/relative")
	link(t, ".hq", base+"/a/state")
	link(t, "relative", base+"/a/twice")
	for _, dir := range []string{"/out", "/ab", "/a/../out", "/a/absolute", "/a/relative", "/a/twice", "/a/.hq", "/a/.HQ", "/a/state", "/missing"} {
		for call, err := range calls(t.Context(), fsys, base+dir+"/secret", base+"/b/secret") {
			if !errors.Is(err, vfs.ErrOutside) {
				t.Errorf("%s in %s: got %v", call, dir, err)
			}
		}
	}
	if _, err := fsys.Stat(t.Context(), "hdfs://elsewhere"+vfs.Path(base)+"/a"); !errors.Is(err, vfs.ErrOutside) {
		t.Errorf("another scheme: got %v", err)
	}
	if _, err := fsys.List(t.Context(), base+"/a"); !errors.Is(err, vfs.ErrOutside) {
		t.Errorf("a listing describes what a link leads to: %v", err)
	}
}

func TestConfinedFollowsLinksWithinItsRoots(t *testing.T) {
	fsys, base := confined(t, vfs.NewRouter(nil))
	link(t, vfs.Path(base+"/b"), base+"/a/other")
	link(t, "../out", base+"/a/.hidden")
	if data, err := vfs.ReadFile(t.Context(), fsys, base+"/a/other/secret"); string(data) != "/b" {
		t.Errorf("got %q, %v", data, err)
	}
	if entries, err := fsys.List(t.Context(), base+"/a"); len(entries) != 2 || entries[0].Dir || !entries[1].Dir {
		t.Errorf("got %v, %v; want the two links, and not .hq", entries, err)
	}
	check(t, fsys.RemoveAll(t.Context(), base+"/a/.hidden"))
	_, err := os.Stat(vfs.Path(base + "/out/secret"))
	check(t, err)
}

func TestConfinedKeepsItsRoots(t *testing.T) {
	fsys, base := confined(t, vfs.NewRouter(nil))
	check(t, errors.Join(fsys.MkdirAll(t.Context(), base+"/a/x/inner"), fsys.Admit(t.Context(), base+"/a/x/inner")))
	for _, dir := range []string{"/a", "/a/x", "/a/x/inner"} {
		for _, err := range []error{fsys.RemoveAll(t.Context(), base+dir), fsys.Rename(t.Context(), base+dir, base+"/b/moved")} {
			if !errors.Is(err, os.ErrPermission) {
				t.Errorf("%s: got %v", dir, err)
			}
		}
	}
}

// late resolves as if no link had been made yet, as when one appears between the check and the use.
type late struct{ vfs.Local }

func (late) Resolve(_ context.Context, loc string) (string, error) { return loc, nil }

func TestConfinedRefusesALinkMadeAfterTheCheck(t *testing.T) {
	fsys, base := confined(t, late{})
	link(t, "../out", base+"/a/relative")
	link(t, vfs.Path(base+"/out"), base+"/a/absolute")
	for _, dir := range []string{"/a/relative", "/a/absolute"} {
		for call, err := range calls(t.Context(), fsys, base+dir+"/secret", base+"/b/secret") {
			if err == nil {
				t.Errorf("%s went through %s", call, dir)
			}
		}
	}
	if entries, err := os.ReadDir(vfs.Path(base + "/out")); len(entries) != 1 {
		t.Errorf("the directory outside holds %v (%v)", entries, err)
	}
}
