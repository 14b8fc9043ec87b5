package parse

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var scripts = [][]string{
	{"a;;\n b ;", "1:a", "2:b"},
	{"select ';', \"it's;\", `a;b`; x", "1:select ';', \"it's;\", `a;b`", "1:x"},
	{`select '\';', '\\'; x`, `1:select '\';', '\\'`, "1:x"},
	{"-- it's; one\na -- two;'\n/* ; */ b; -- last", "2:a -- two;'\n/* ; */ b"},
	{"# note; it's\na\r\n-- end", "2:a\r\n-- end"},
	{`set a=/x/*/y\;z; b /* */;`, `1:set a=/x/*/y\;z`, "1:b /* */"},
	{"!ls --all /*; a;\n!echo it's\nb\n!c;", "1:!ls --all /*", "1:a", "2:!echo it's", "3:b\n!c"},
	{"set a=it's;\nselect 'x'; set b=';'; set c=\"; d", "1:set a=it's", "2:select 'x'", "2:set b=';'", "2:set c=\"", "2:d"},
	{"a 'open; b", "1:a 'open; b"},
	{"a /* open; b", "1:a /* open; b"},
}

func TestSplit(t *testing.T) {
	for _, c := range scripts {
		var got []string
		for s := range Split(c[0]) {
			got = append(got, fmt.Sprintf("%d:%s", s.Line, s.Text))
		}
		if !slices.Equal(got, c[1:]) {
			t.Errorf("%q\n got %q\nwant %q", c[0], got, c[1:])
		}
	}
}

func TestStripCommentsKeepsPlaces(t *testing.T) {
	got := StripComments("/*中*/select '--' -- ${x}\n, /* a\nb */ 2 -- end")
	if want := "     select '--'        \n,     \n     2"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func lookupIn(variables map[string]string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		value, ok := variables[name]
		return value, ok
	}
}

func TestSubstitute(t *testing.T) {
	lookup := lookupIn(map[string]string{"n": "1", "which": "n", "via": "${n}${gone}", "self": "${self}", "bomb": "${bomb}${bomb}${bomb}"})
	for _, c := range [][3]string{
		{"t_${n} '${${which}}'", "t_1 '1'", ""},
		{"$n ${} ${ n} ${n", "$n ${} ${ n} ${n", ""},
		{"${via}", "1${gone}", "${gone}"},
	} {
		if got, unset, err := Substitute(c[0], 40, lookup); got != c[1] || unset != c[2] || err != nil {
			t.Errorf("%s: got %q, unset %q, %v", c[0], got, unset, err)
		}
	}
	for text, want := range map[string]string{"${self}": "deeper than 40", "${bomb}": "longer than the limit"} {
		if _, _, err := Substitute(text, 40, lookup); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzScript(f *testing.F) {
	for _, c := range scripts {
		f.Add(c[0] + "${a}")
	}
	f.Fuzz(func(t *testing.T, script string) {
		for s := range Split(script) {
			if !strings.HasPrefix(script[s.Offset:], s.Text) || s.Line != 1+strings.Count(script[:s.Offset], "\n") {
				t.Fatalf("%+v is not where it says in %q", s, script)
			}
			text := StripComments(s.Text)
			if got, _, err := Substitute(text, 1, lookupIn(nil)); got != text || err != nil {
				t.Fatalf("without variables %q became %q, %v", text, got, err)
			}
		}
	})
}
