package parse

import (
	"fmt"
	"strings"
	"testing"
)

func TestPieces(t *testing.T) {
	var got []string
	for kind, piece := range Pieces("a1 1e3,`n`${v}中'it\\'s'--c\n/* open") {
		got = append(got, fmt.Sprint(kind, piece))
	}
	if want := "1a1|0 |41e3|0,|2`n`|6${v}|0中|3'it\\'s'|5--c|0\n|5/* open"; strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}

func FuzzPieces(f *testing.F) {
	f.Add("select 'a\\")
	f.Fuzz(func(t *testing.T, text string) {
		var joined strings.Builder
		for _, piece := range Pieces(text) {
			joined.WriteString(piece)
		}
		if joined.String() != text {
			t.Errorf("got %q", &joined)
		}
	})
}
