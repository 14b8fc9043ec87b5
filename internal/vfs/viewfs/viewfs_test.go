package viewfs

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"hq/internal/vfs"
	"hq/internal/vfs/vfstest"
)

func TestMounts(t *testing.T) {
	ctx := t.Context()
	disk, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const table = "fs.viewfs.mounttable."
	conf := map[string]string{
		table + "c.link./data/logs": "file://" + disk + "/logs", table + "c.link./data/cold": "s3a://b/cold", table + "c.link./tmp/": "file:" + disk + "/tmp",
		table + "default.link./x/y": "file:" + disk + "/logs", table + "default.linkFallback": "file:" + disk,
		table + "regex.linkRegex./a.*": "file:/",
	}
	var router *vfs.Router
	router = vfs.NewRouter(map[string]vfs.Dialer{"viewfs": func(_ context.Context, name string) (vfs.FS, error) { return New(name, conf, router) }})
	if err := errors.Join(router.MkdirAll(ctx, "viewfs://c/data/logs"), router.MkdirAll(ctx, "viewfs://c/tmp"), router.MkdirAll(ctx, "viewfs://c/data")); err != nil {
		t.Fatal(err)
	}
	vfstest.Check(t, router, "viewfs://c/data/logs")

	// To another mount, and then to a location of what is mounted, as on the way to its trash.
	if err := errors.Join(router.Rename(ctx, "viewfs://c/data/logs/.a", "viewfs://c/tmp/a"), router.Rename(ctx, "viewfs://c/tmp/a", "file:"+disk+"/a")); err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string]string{"viewfs://c/": "data tmp", "viewfs://c/data": "cold logs", "viewfs:/": "a logs tmp x"} {
		entries, err := router.List(ctx, dir)
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name)
		}
		if strings.Join(names, " ") != want {
			t.Errorf("%s holds %q (%v), want %q", dir, names, err, want)
		}
	}
	if got, err := router.Resolve(ctx, "viewfs:/x/y/z"); got != "file:"+disk+"/logs/z" {
		t.Errorf("resolved to %s, %v", got, err)
	}
	for loc, want := range map[string]error{"viewfs://c/data": fs.ErrPermission, "viewfs://c/tmp": fs.ErrPermission, "viewfs://c/tmpx": fs.ErrNotExist} {
		if err := router.RemoveAll(ctx, loc); !errors.Is(err, want) {
			t.Errorf("removing %s: got %v, want %v", loc, err, want)
		}
	}
	for loc, want := range map[string]string{"viewfs://c/data/cold/t": "S3 is not supported", "viewfs://regex/a": "linkRegex", "viewfs://none/a": "no mounts"} {
		if _, err := router.List(ctx, loc); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("listing %s: got %v, want %q", loc, err, want)
		}
	}
}
