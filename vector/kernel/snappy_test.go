package kernel

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
)

// randomSnappy returns a block of elements of every form, with lengths up to longest.
func randomSnappy(random *rand.Rand, elements, longest int) []byte {
	var body []byte
	size := 0
	for range elements {
		length := 1 + random.IntN(longest)
		offset := 1 + random.IntN(max(1, min(size, 1<<random.IntN(17), 1<<16-1)))
		switch kind := random.IntN(40); {
		case kind < 15 || size == 0:
			if extra := 2 + random.IntN(3); length > 60 || kind == 0 {
				body = binary.LittleEndian.AppendUint32(append(body, byte(59+extra)<<2), uint32(length-1))[:len(body)+1+extra]
			} else {
				body = append(body, byte(length-1)<<2)
			}
			for range length {
				body = append(body, byte(random.Uint32()))
			}
		case kind < 27 && offset < 2048:
			length = 4 + length%8
			body = append(body, byte(offset>>8<<5|(length-4)<<2|1), byte(offset))
		case kind < 39:
			length = min(length, 64)
			body = binary.LittleEndian.AppendUint16(append(body, byte(length-1)<<2|2), uint16(offset))
		default:
			length = min(length, 64)
			body = binary.LittleEndian.AppendUint32(append(body, byte(length-1)<<2|3), uint32(offset))
		}
		size += length
	}
	return append(binary.AppendUvarint(nil, uint64(size)), body...)
}

// checkUnsnappy compares Unsnappy with klauspost's decoder, and checks that it writes only to its result.
func checkUnsnappy(t *testing.T, block []byte) {
	const guard = 128
	size, err := s2.DecodedLen(block)
	if err != nil || size > 1<<20 {
		return
	}
	want, err := snappy.DecodeStrict(nil, block)
	fence := bytes.Repeat([]byte{0xa5}, guard)
	buf := bytes.Repeat([]byte{0xa5}, size+2*guard)
	got := buf[guard : guard+size]
	if ok := Unsnappy(got, block); ok != (err == nil && useAVX2) || ok && !bytes.Equal(got, want) {
		t.Fatalf("got %v where the reference gives %v, or other bytes, for %x", ok, err, block)
	}
	if !bytes.HasPrefix(buf, fence) || !bytes.HasSuffix(buf, fence) {
		t.Fatalf("wrote outside the result for %x", block)
	}
}

func TestUnsnappyAgreesWithReference(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 2000 {
		block := randomSnappy(random, random.IntN(1<<random.IntN(12)), []int{4, 18, 70, 300}[random.IntN(4)])
		checkUnsnappy(t, block)
		checkUnsnappy(t, block[:random.IntN(len(block))])
		for range 4 {
			block[random.IntN(len(block))] = byte(random.Uint32()) >> random.IntN(9)
			checkUnsnappy(t, block)
		}
	}
}

func FuzzUnsnappy(f *testing.F) {
	random := rand.New(rand.NewPCG(9, 10))
	for _, longest := range []int{4, 18, 70} {
		f.Add(randomSnappy(random, 100, longest))
	}
	f.Fuzz(checkUnsnappy)
}
