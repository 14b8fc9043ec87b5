//go:build hive

package java_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestHiveGivesTheAnswers runs the same jars in Hive 4.1.
func TestHiveGivesTheAnswers(t *testing.T) {
	data, _ := filepath.Abs("testdata/rows.txt")
	for _, compiled := range []int{hive4, hive2} {
		hive := exec.Command("../../../conformance/hive/hive", "--hivevar", "jar="+release(t, compiled).jar, "--hivevar", "data="+data,
			"-e", read(t, "declare.sql")+read(t, "answers.sql"))
		var complaints strings.Builder
		hive.Stderr = &complaints
		printed, err := hive.Output()
		if err != nil {
			t.Fatalf("%v: %s", err, &complaints)
		}
		sameLines(t, string(printed), read(t, "answers.txt"))
	}
}
