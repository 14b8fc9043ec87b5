package acid

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hq/internal/vfs"
)

// choice makes files, and returns the directories that a snapshot takes of them, or its error. A file is
// "f" in each directory that is named; "base_N!" is a base that Hive 3 has marked as compacted.
func choice(t *testing.T, snapshot Snapshot, names string) string {
	t.Helper()
	root := t.TempDir()
	for name := range strings.FieldsSeq(names) {
		path := filepath.Join(root, name, "f")
		if dir, marked := strings.CutSuffix(name, "!"); marked {
			path = filepath.Join(root, dir, "_metadata_acid")
		} else if strings.Contains(name, "/") {
			path = filepath.Join(root, name)
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(`{"thisFileVersion":"0","dataFormat":"compacted"}`), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	c := chooser{ctx: t.Context(), fs: vfs.Local{}, snapshot: &snapshot, location: vfs.FromPath(root)}
	directories, err := c.choose()
	if err != nil {
		return err.Error()
	}
	var chosen []string
	for _, d := range directories {
		if d.kind != "" {
			chosen = append(chosen, d.name)
		} else if len(d.files) > 0 {
			chosen = append(chosen, "originals")
		}
	}
	return strings.Join(chosen, " ")
}

// The rules of AcidUtils.getAcidState.
func TestChoiceOfDirectories(t *testing.T) {
	snapshot := Snapshot{
		Transactions: IDs{High: 100, Open: []int64{90}, Aborted: []int64{91}},
		Writes:       IDs{High: 20, Open: []int64{15}, Aborted: []int64{7}},
	}
	f := func(names, want string) {
		t.Helper()
		if got := choice(t, snapshot, names); got != want {
			t.Errorf("of %s\n got %s\nwant %s", names, got, want)
		}
	}
	f("old _tmp delta_7_7_0 delta_15_15_0 delta_16_16_0 delta_21_21_0", "originals delta_16_16_0")
	f("old base_3 base_5 delta_5_5_0 delta_4_6 delta_6_6_0", "base_5 delta_4_6")
	f("base_5 base_7 base_15 base_21 delta_8_8_0", "base_5 delta_8_8_0")
	f("base_5 base_16 delta_8_8_0", "base_16")
	f("base_5 base_7! base_16! delta_8_8_0", "base_7 delta_8_8_0")
	f("base_5_v50 base_5_v60 base_6_v90 base_8_v91 base_9_v101 delta_6_6_0", "base_5_v60 delta_6_6_0")
	f("base_-9223372036854775808 old delta_1_1_0", "base_-9223372036854775808 delta_1_1_0")
	f("delta_1_1_0 delta_1_1_1 delete_delta_1_1_1 delete_delta_1_1_2", "delta_1_1_0 delete_delta_1_1_1 delta_1_1_1 delete_delta_1_1_2")
	f("delta_1_1_0 delete_delta_2_2_0 delta_1_2_v50 delta_1_2_v60 delete_delta_1_2_v60 delta_1_3_v90 delta_3_3_0",
		"delete_delta_1_2_v60 delta_1_2_v60 delta_3_3_0")
	f("delta_1_1_0 delta_1_1", "delta_1_1")

	for names, want := range map[string]string{
		"base_16! delta_17_17_0": "compacted after the statement began", "delta_x": "not the name of a base or a delta",
		"delta_1_10/bucket_00000_flush_length": "streaming ingest",
	} {
		if got := choice(t, snapshot, names); !strings.Contains(got, want) {
			t.Errorf("of %s: got %s, want %s", names, got, want)
		}
	}
}
