// Package examples tests the programs in its directories.
package examples

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The program is a module of its own, so the compiler keeps it from hq's internal packages.
func TestAnotherModuleCanAddAFormat(t *testing.T) {
	data := t.TempDir()
	if err := os.WriteFile(filepath.Join(data, "letters"), []byte("a banana\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "go", "run", ".", data)
	cmd.Dir, cmd.Env, cmd.Stderr = "format", append(os.Environ(), "GOWORK="), os.Stderr
	if got, err := cmd.Output(); err != nil || string(got) != "a\t4\t0\nb\t1\t2\nn\t2\t4\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
