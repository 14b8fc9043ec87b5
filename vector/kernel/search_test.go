package kernel

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestIndexAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		letters := 2 + random.IntN(6)
		data, needle := make([]byte, random.IntN(300)), make([]byte, random.IntN(7))
		for _, text := range [][]byte{data, needle} {
			for i := range text {
				text[i] = 'a' + byte(random.IntN(letters))
			}
		}
		if got, want := Index(data, needle), bytes.Index(data, needle); got != want {
			t.Fatalf("Index(%q, %q) = %d, want %d", data, needle, got, want)
		}
	}
}
