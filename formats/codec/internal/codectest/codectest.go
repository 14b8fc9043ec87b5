// Package codectest holds what the tests of the decompressors share.
package codectest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"
)

// Sample returns about size bytes like those of some column, or with matches of every length and distance.
func Sample(random *rand.Rand, size int) (data []byte) {
	kind, spread := random.IntN(5), 1<<random.IntN(24)
	for len(data) < size {
		switch kind {
		case 0:
			data = binary.LittleEndian.AppendUint64(data, uint64(random.IntN(spread)))
		case 1:
			data = fmt.Appendf(data, "https://host%d.example/some/long/path/that/repeats?id=%x", random.IntN(4), random.IntN(spread))
		case 2:
			data = append(data, byte(random.IntN(1+spread%11)))
		default:
			for range random.IntN(1 << random.IntN(4*kind-5)) {
				data = append(data, byte(random.IntN(spread)))
			}
			distance := 1 + random.IntN(1<<random.IntN(20))
			for n := random.IntN(1 << random.IntN(5*kind-7)); n > 0 && distance <= len(data); n-- {
				data = append(data, data[len(data)-distance])
			}
		}
	}
	return data
}

// Fenced returns size bytes, and fails the test at its end if any around them have changed.
func Fenced(t *testing.T, size int) []byte {
	const guard, filler = 512, 0xA5
	buf := bytes.Repeat([]byte{filler}, size+2*guard)
	t.Cleanup(func() {
		if fence := bytes.Repeat([]byte{filler}, guard); !bytes.HasPrefix(buf, fence) || !bytes.HasSuffix(buf, fence) {
			t.Errorf("a write went outside a result of %d bytes", size)
		}
	})
	return buf[guard : guard+size]
}
