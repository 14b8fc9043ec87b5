package text

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestEditDistanceByBitsAgreesWithTheTable(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	text := func(length int, letters []rune) (s []byte) {
		for range length {
			s = append(s, string(letters[r.IntN(len(letters))])...)
		}
		return s
	}
	var e editor
	for range 3000 {
		a, b := text(1+r.IntN(64), []rune("abc")), text(r.IntN(80), []rune("abcé"))
		if got, want := e.distanceByBits(a, b), e.distanceByRows(a, b); got != want {
			t.Fatalf("%s to %s: got %d, want %d", a, b, got, want)
		}
	}
}

func TestCaseOfEveryASCIICharacter(t *testing.T) {
	var all []byte
	for c := range byte(128) {
		all = append(all, c)
	}
	for from := range all {
		s := all[from:]
		lower, upper := (&caser{}).append(nil, s), (&caser{upper: true}).append(nil, s)
		if string(lower) != strings.ToLower(string(s)) || string(upper) != strings.ToUpper(string(s)) {
			t.Fatalf("%q gives %q and %q", s, lower, upper)
		}
	}
}
