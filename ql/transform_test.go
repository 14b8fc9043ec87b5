package ql_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hq/internal/vfs"
)

// What lies in the scratch root with a lock beside it is swept away after a kill.
func TestTransformWorksInALockedScratchDirectory(t *testing.T) {
	f, dir := withFiles(t, "where.sh", "#!/bin/sh\ncat >/dev/null\nls \"$(pwd).lock\"\n")
	scratch, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	check(t, f.Set("hq.scratch.dir", scratch))
	t.Chdir(dir)
	lock := strings.TrimSpace(f.run("ADD FILE where.sh; SELECT TRANSFORM(1) USING 'where.sh' AS (s)"))
	if filepath.Dir(lock) != vfs.ScratchRoot(scratch) {
		t.Errorf("the program found the lock %q", lock)
	}
	if _, err := os.Stat(strings.TrimSuffix(lock, ".lock")); !os.IsNotExist(err) {
		t.Errorf("its directory is left: %v", err)
	}
}
