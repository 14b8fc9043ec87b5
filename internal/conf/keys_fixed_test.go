package conf

import "testing"

func TestSwitchThatWouldBeIgnoredIsRefused(t *testing.T) {
	for _, c := range []struct{ name, hiveDefault, other string }{
		{"hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__", "unknown"},
		{"hive.transform.escape.input", "FALSE", "true"},
		{"hive.compat", "0.12", "latest"},
		{"hive.output.file.extension", "", "/../x"},
	} {
		s := New()
		s.Confine()
		if err := s.Set(c.name, c.hiveDefault); err != nil {
			t.Error(err)
		}
		if s.Set(c.name, c.other) == nil {
			t.Errorf("%s=%s was taken", c.name, c.other)
		}
	}
}
