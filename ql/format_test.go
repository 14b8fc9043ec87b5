package ql_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The program is built as a module of its own, so the compiler keeps it from hq's internal packages.
func TestAnotherModuleCanAddAFormat(t *testing.T) {
	root, err := filepath.Abs("..")
	check(t, err)
	module, data := t.TempDir(), t.TempDir()
	check(t, os.CopyFS(module, os.DirFS("testdata/format")))
	for path, text := range map[string]string{
		filepath.Join(module, "go.mod"):  "module example.com/format\n\ngo 1.26.0\n",
		filepath.Join(module, "go.work"): fmt.Sprintf("go 1.26.0\n\nuse .\nuse %q\n", root),
		filepath.Join(data, "letters"):   "a banana\n",
	} {
		check(t, os.WriteFile(path, []byte(text), 0o600))
	}
	cmd := exec.CommandContext(t.Context(), "go", "run", ".", data)
	cmd.Dir, cmd.Env, cmd.Stderr = module, append(os.Environ(), "GOFLAGS=", "GOWORK="), os.Stderr
	if got, err := cmd.Output(); err != nil || string(got) != "a\t4\t0\nb\t1\t2\nn\t2\t4\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
