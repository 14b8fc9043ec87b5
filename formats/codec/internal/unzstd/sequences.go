package unzstd

import (
	"math/bits"
	"unsafe"

	"hq/vector/kernel"
)

//go:generate go run ./gen -out sequences_amd64.s -stubs sequences_amd64.go -pkg unzstd

const (
	narrowCopy = 16 // the longest literals or match that the narrow kernel copies without a branch
	writeSlack = 64 // how far beyond a sequence the kernels write
)

// A machine carries out the sequences of a block. The kernels know its layout.
type machine struct {
	bit     int // how many bits of the source are unread; they are read from the end
	literal int // the first that is not copied yet
	out     int
	left    int // sequences, without the last
	states  [3]int

	// A sequence that has been read but not carried out, unless length is zero. Its offset is the first of repeats.
	literals, length int
	repeats          [4]uint32 // the last three offsets, and room for a new one

	tables [3]table
}

// sequences carries out the section of a block that starts at an offset of src, which ends with the block.
func (m *machine) sequences(dst, src []byte, at int, literals []byte) bool {
	count := number(src, at, 1)
	switch at++; {
	case count == 255:
		count, at = number(src, at, 2)+0x7F00, at+2
	case count >= 128:
		count, at = (count-128)<<8+number(src, at, 1), at+1
	}
	if m.literal = 0; count > 0 {
		start, ok := m.start(src, at)
		if !ok || !m.run(dst, src, start, literals, count) {
			return false
		}
	} else if at != len(src) {
		return false
	}
	rest := literals[m.literal:]
	copied := copy(dst[m.out:], rest)
	m.out += copied
	return copied == len(rest)
}

// start reads the tables and the first states, and returns the offset of the stream of bits.
func (m *machine) start(src []byte, at int) (stream int, ok bool) {
	if at >= len(src) || src[at]&3 != 0 {
		return 0, false
	}
	modes, stream := int(src[at]), at+1
	for i := range m.tables {
		used, ok := m.tables[i].read(&alphabets[i], modes>>(6-2*i)&3, src[stream:])
		if stream += used; !ok {
			return 0, false
		}
	}
	last := len(src) - 1
	if last < stream || src[last] == 0 {
		return 0, false
	}
	m.bit = 8*last + bits.Len8(src[last]) - 1
	for i := range m.tables {
		m.states[i] = m.take(src, uint8(m.tables[i].log))
	}
	return stream, true
}

// take reads some bits. Past the start of its stream it gives nonsense, which its callers then notice from m.bit.
func (m *machine) take(src []byte, width uint8) int {
	m.bit -= int(width)
	return int(kernel.LoadWord(src, max(0, m.bit)>>3) >> (m.bit & 7) & (1<<width - 1))
}

// run has a kernel carry out the sequences, and takes each at which that stops. The kernels read up to
// seven bytes before the stream, where the headers of the frame and the block lie.
func (m *machine) run(dst, src []byte, stream int, literals []byte, count int) bool {
	runKernel := runNarrow
	if l, n := &m.tables[literalLength], &m.tables[matchLength]; 16*l.long > 1<<l.log || 16*n.long > 1<<n.log {
		runKernel = runWide
	}
	for m.left = count - 1; m.left >= 0; {
		if m.length = 0; m.left > 0 && m.bit >= 8*stream {
			runKernel(&m.bit, &src[0], 8*stream, unsafe.SliceData(literals), len(literals), unsafe.SliceData(dst), len(dst)-writeSlack)
		}
		if m.length == 0 {
			m.read(src)
		}
		if m.left--; m.bit < 8*stream || !m.carryOut(dst, literals) {
			return false
		}
	}
	return m.bit == 8*stream
}

// read reads one sequence.
func (m *machine) read(src []byte) {
	var numbers [3]int
	for _, i := range [...]int{offset, matchLength, literalLength} {
		t, state := &m.tables[i], m.states[i]
		numbers[i] = int(t.bases[state]) + m.take(src, t.moves[state].extraBits)
	}
	for _, i := range [...]int{literalLength, matchLength, offset} {
		if step := m.tables[i].moves[m.states[i]]; m.left > 0 {
			m.states[i] = int(step.next) + m.take(src, step.stateBits)
		}
	}
	m.literals, m.length = numbers[literalLength], numbers[matchLength]
	r, code := &m.repeats, numbers[offset]
	if code <= 3 && m.literals == 0 {
		code++
	}
	switch {
	case numbers[offset] > 3:
		r[0], r[1], r[2] = uint32(code-3), r[0], r[1]
	case code == 2:
		r[0], r[1] = r[1], r[0]
	case code == 3:
		r[0], r[1], r[2] = r[2], r[0], r[1]
	case code == 4:
		r[0], r[1], r[2] = r[0]-1, r[0], r[1]
	}
}

// carryOut copies the literals and the match of the sequence that has been read, with every check.
func (m *machine) carryOut(dst, literals []byte) bool {
	at, distance := m.out+m.literals, int(m.repeats[0])
	end := at + m.length
	if m.literals > len(literals)-m.literal || end > len(dst) || distance == 0 || distance > at {
		return false
	}
	m.literal += copy(dst[m.out:at], literals[m.literal:])
	for from := at - distance; at < end; {
		at += copy(dst[at:end], dst[from:at])
	}
	m.out = end
	return true
}
