package inputformat

import "hq/internal/vfs"

// A morsel is what a worker claims: a stretch of a large file, or a run of small files, of one split.
// Morsels start small, so that a small table uses all cores and a LIMIT reads little.
const (
	firstMorselBytes = 256 << 10
	localMorselBytes = 4 << 20
	// Each stretch of a remote file costs a new request.
	remoteMorselBytes = 16 << 20
	// However small a file is, it counts as this share of the largest morsel.
	morselFiles = 64
	// A file of middling size is cut into this many, since a few megabytes of it may hold all the rows that count.
	fileMorsels = 64
)

// A stretch is a piece, or part of one, in a morsel.
type stretch struct {
	Piece
	order int          // in the scan
	count *recordCount // nil if it is the whole file
}

// A recordCount is the records in a stretch of a file. Those of the stretches before it give a record's line number.
type recordCount struct {
	previous *recordCount
	records  int64
	known    bool
}

// A morselCutter cuts the pieces of a splitter into morsels.
type morselCutter struct {
	splitter *splitter
	rest     Piece // what is left of the last piece
	split    int   // of rest
	last     *recordCount
	order    int
	given    int64 // bytes in all morsels so far
}

// next appends the next morsel to dst, and nothing at the end.
func (m *morselCutter) next(dst []stretch) ([]stretch, error) {
	for weight, split := int64(0), noSplit; ; {
		if m.rest.Start == m.rest.End {
			var err error
			if m.rest, m.split, err = m.splitter.next(); m.split == noSplit {
				return dst, err
			}
		}
		largest := int64(localMorselBytes)
		if !vfs.IsLocal(m.rest.File) {
			largest = remoteMorselBytes
		}
		size := min(max(firstMorselBytes, m.given/4), largest)
		if split != noSplit && (split != m.split || weight+m.rest.End-m.rest.Start > size) {
			return dst, nil
		}
		taken := m.take(min(size, max(largest/4, m.rest.Size/fileMorsels)))
		dst, split = append(dst, taken), m.split
		added := max(taken.End-taken.Start, largest/morselFiles)
		m.given += added
		if weight += added; weight >= size {
			return dst, nil
		}
	}
}

// take returns about size bytes from the front of rest, or all of it.
func (m *morselCutter) take(size int64) stretch {
	taken := stretch{Piece: m.rest, order: m.order}
	if taken.End-taken.Start > size+size/2 && m.splitter.canCut(taken.Part, taken.File) {
		taken.End = taken.Start + size
	}
	m.rest.Start, m.order = taken.End, m.order+1
	if taken.Start == 0 {
		m.last = nil
	} else if m.last == nil {
		m.last = &recordCount{} // another process reads the start of the file
	}
	if taken.End-taken.Start < taken.Size {
		m.last = &recordCount{previous: m.last}
		taken.count = m.last
	}
	return taken
}
