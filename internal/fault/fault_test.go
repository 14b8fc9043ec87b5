package fault

import (
	"errors"
	"io/fs"
	"testing"
)

func TestErrorsSayWhoseFaultAndWhere(t *testing.T) {
	cases := []struct {
		err  error
		kind Kind
		text string
	}{
		{At(Parse, Pos{1, 7}, "bad"), Parse, "line 1:7 bad"},
		{Corrupt("file:/a", 12, "short"), Data, "file:/a: offset 12: short"},
		{Corrupt("file:/a", -1, "short"), Data, "file:/a: short"},
		{Locate(Pos{2, 0}, errors.New("plain")), Semantic, "line 2:0 plain"},
		{Locate(Pos{2, 0}, At(Parse, Pos{1, 1}, "first")), Parse, "line 1:1 first"},
		{Locate(Pos{2, 0}, Errorf(Runtime, "late")), Runtime, "line 2:0 late"},
		{fs.ErrPermission, Environment, "permission denied"},
	}
	for _, c := range cases {
		if KindOf(c.err) != c.kind || c.err.Error() != c.text {
			t.Errorf("got kind %d, %q; want kind %d, %q", KindOf(c.err), c.err, c.kind, c.text)
		}
	}
}

func TestRecoverReportsABug(t *testing.T) {
	run := func() (err error) {
		defer Recover(&err)
		panic("boom")
	}
	if err := run(); KindOf(err) != Internal {
		t.Errorf("got %v, want an internal error", err)
	}
}

func TestDidYouMean(t *testing.T) {
	names := []string{"city", "deptno", "dname", "id"}
	for name, want := range map[string]string{
		"ctiy":    ". Did you mean 'city'?",
		"DEPT_NO": ". Did you mean 'deptno'?",
		"salary":  "",
		"x":       "",
	} {
		if got := DidYouMean(name, names); got != want {
			t.Errorf("DidYouMean(%q) = %q, want %q", name, got, want)
		}
	}
}
