package screen

import "testing"

func TestVisible(t *testing.T) {
	for _, c := range []struct {
		text, visible string
		width         int
	}{
		{"plain", "plain", 5},
		{"北京ｱ", "北京ｱ", 5},
		{"e\u0301👩\u200d🔬\ufffd", "e\u0301👩\u200d🔬\ufffd", 4},
		{"\t\r\n\x00\x7f\xff", `\t\r\n\x00\x7f\xff`, 18},
		{"\u009b\u202e\u2028", `\u009b\u202e\u2028`, 18},
	} {
		if got := Visible(c.text); got != c.visible || Width([]byte(got)) != c.width {
			t.Errorf("%q: got %q, of width %d", c.text, got, Width([]byte(got)))
		}
	}
	if got := VisibleLines("a\x1b\n\tb\r"); got != "a\\x1b\n\tb\\r" {
		t.Errorf("got %q", got)
	}
}
