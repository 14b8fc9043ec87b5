package text

import (
	"fmt"

	"hq/formats/serde"
	"hq/vector"
	"hq/vector/kernel"
)

// A lineScanner finds the lines in a window. Its user resets the window, and then calls restart.
type lineScanner struct {
	serde.Window
	lines []vector.Span // that are whole, and not yet dropped

	ends      [2]byte
	crlf      bool // whether CRLF is one line end
	positions []uint32
	scanned   int  // how much of Data has been searched
	lineStart int  // of the line after lines
	afterCR   bool // the line before lineStart ended in CR
}

func newLineScanner(terminator string, batchRows int) lineScanner {
	s := lineScanner{ends: [2]byte{'\n', '\r'}, crlf: true, positions: make([]uint32, max(batchRows, kernel.FindRoom))}
	if terminator != "" {
		s.ends, s.crlf = [2]byte{terminator[0], terminator[0]}, false
	}
	return s
}

func (s *lineScanner) restart() {
	s.lines, s.scanned, s.lineStart, s.afterCR = s.lines[:0], 0, 0, false
}

// finished reports whether scan can find no more.
func (s *lineScanner) finished() bool { return s.EOF && s.scanned == len(s.Data) }

// first returns where in Data the first line starts, whole or not.
func (s *lineScanner) first() int {
	if len(s.lines) > 0 {
		return int(s.lines[0].Off)
	}
	return s.lineStart
}

// drop removes up to n lines from the front, and returns how many.
func (s *lineScanner) drop(n int) int {
	n = min(n, len(s.lines))
	if n > 0 {
		s.lines = s.lines[:copy(s.lines, s.lines[n:])]
	}
	return n
}

// scan adds about a batch of lines at most, and perhaps none.
func (s *lineScanner) scan() error {
	if s.scanned == len(s.Data) && !s.EOF {
		if err := s.slide(); err != nil {
			return err
		}
	}
	found, scanned := kernel.FindEither(s.positions, s.Data[s.scanned:], s.ends[0], s.ends[1])
	s.addLines(s.positions[:found])
	s.scanned += scanned
	if s.finished() && s.lineStart < len(s.Data) {
		s.lines = append(s.lines, vector.Span{Off: uint32(s.lineStart), Len: uint32(len(s.Data) - s.lineStart)})
		s.lineStart = len(s.Data)
	}
	return nil
}

// addLines ends a line at each of the positions, which count from scanned.
func (s *lineScanner) addLines(positions []uint32) {
	data, lines, base := s.Data, s.lines, uint32(s.scanned)
	start, afterCR := uint32(s.lineStart), s.afterCR
	for _, position := range positions {
		end := base + position
		if end > start || !afterCR || !s.crlf || data[end] != '\n' {
			lines = append(lines, vector.Span{Off: start, Len: end - start})
		}
		start, afterCR = end+1, data[end] == '\r'
	}
	s.lines, s.lineStart, s.afterCR = lines, int(start), afterCR
}

func (s *lineScanner) slide() error {
	gone := s.first()
	if len(s.Data)-gone > serde.MaxRecord {
		return fmt.Errorf("a line is longer than the limit of %d MB", serde.MaxRecord>>20)
	}
	for i := range s.lines {
		s.lines[i].Off -= uint32(gone)
	}
	s.scanned, s.lineStart = s.scanned-gone, s.lineStart-gone
	return s.Slide(gone)
}
