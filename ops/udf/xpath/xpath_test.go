package xpath

import (
	"bytes"
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

const sampleXML = `<?xml version="1.0"?><r z="1" a='&lt;'><b>x<c/><![CDATA[y]]>&#65;</b><!--c--><b><c>2</c></b></r>`

// FuzzPath checks that no path panics, and that nodes come in order.
func FuzzPath(f *testing.F) {
	for _, path := range []string{"//b[c > 1 or @z][last()]/..//text() | /r/@*", "substring(concat(., 1 div 0), -1, sum(//c))",
		"(//c)[2]/preceding-sibling::node()/ancestor-or-self::*/following::comment()", "translate(normalize-space(), 'x', name(/*))"} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, _ := compile(text)
		if path == nil || len(text) > 100 {
			t.Skip()
		}
		var e evaluator
		if v := e.evaluate(path, []byte(sampleXML)); !slices.IsSorted(v.nodes) {
			t.Errorf("%q selects %v", text, v.nodes)
		}
	})
}

// FuzzDocument checks that what both this package and encoding/xml accept has the same text.
func FuzzDocument(f *testing.F) {
	f.Add([]byte(sampleXML))
	f.Add([]byte("<a>\r\n<b/>&amp;</a>"))
	f.Fuzz(func(t *testing.T, text []byte) {
		var e evaluator
		got := e.text(e.evaluate(contextNode, text))
		var want []byte
		for peer, depth := xml.NewDecoder(bytes.NewReader(text)), 0; e.err == nil && !bytes.Contains(text, []byte("<!D")); {
			token, err := peer.Token()
			if err != nil {
				return
			}
			switch token := token.(type) {
			case xml.StartElement:
				depth++
			case xml.CharData:
				if depth > 0 {
					want = append(want, token...)
				}
			case xml.EndElement:
				if depth--; depth == 0 && !bytes.Equal(got, want) {
					t.Fatalf("%q has the text %q, not %q", text, want, got)
				}
			}
		}
	})
}

func TestLimits(t *testing.T) {
	for _, path := range []string{strings.Repeat("(", 5000), strings.Repeat("a[", 5000), strings.Repeat("1+", 1e5) + "1"} {
		if _, err := compile(path); err == nil {
			t.Errorf("%.10s... was not refused", path)
		}
	}
	if err := new(document).parse(bytes.Repeat([]byte("<a>"), 1e6)); err == nil || !strings.Contains(err.Error(), "nested") {
		t.Errorf("got %v", err)
	}
}

func TestNoEntityIsFetched(t *testing.T) {
	err := new(document).parse([]byte(`<!DOCTYPE a [<!ENTITY e SYSTEM "other.xml">]><a>&e;</a>`))
	if err == nil || !strings.Contains(err.Error(), "standard entity") {
		t.Errorf("got %v", err)
	}
}
