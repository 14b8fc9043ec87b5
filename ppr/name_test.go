package ppr

import (
	"slices"
	"strings"
	"testing"
)

func TestNamesAreHives(t *testing.T) {
	for value, name := range map[string]string{
		"a/b": "k=a%2Fb", "a+b": "k=a+b", "09:30": "k=09%3A30", "a b": "k=a b", "100%": "k=100%25", "q?#*": "k=q%3F%23%2A",
		"k=v": "k=k%3Dv", "重庆": "k=重庆", "{x}": "k=%7Bx}", DefaultPartition: "k=" + DefaultPartition,
	} {
		if got, back := MakeName([]string{"K"}, []string{value}), AppendValues(nil, name); got != name || back[0] != value {
			t.Errorf("%q is named %q, and %q holds %q", value, got, name, back)
		}
	}
}

func TestParseElement(t *testing.T) {
	for element, want := range map[string]string{
		"Year=2024": "year 2024", "k=%252F": "k %2F", "k=50%": "k 50%", "k=%zz%+1%4": "k %zz%+1%4", "k=a=b": "k a=b", "k=": " ", "=1": " ", "k": " ",
	} {
		if key, value, ok := ParseElement(element); key+" "+value != want || ok != (want != " ") {
			t.Errorf("%q gives %q, %q, %t; want %q", element, key, value, ok, want)
		}
	}
}

func FuzzNameRoundTrip(f *testing.F) {
	f.Add("../x", "%2F\n\xff")
	f.Fuzz(func(t *testing.T, a, b string) {
		values := []string{"x" + a, "y" + b}
		name := MakeName([]string{"a", "b"}, values)
		if back := AppendValues(nil, name); !slices.Equal(back, values) || strings.Count(name, "/") != 1 || strings.ContainsAny(name, "\x00\n") {
			t.Errorf("%q is named %q, which holds %q", values, name, back)
		}
	})
}
