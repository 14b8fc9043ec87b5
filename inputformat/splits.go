package inputformat

import (
	"context"
	"math"
	"sync/atomic"
)

// A Piece is a stretch of a file. Each row of the file belongs to exactly one of its pieces.
type Piece struct {
	Part       int // in Spec.Parts
	File       string
	Size       int64 // of the whole file, as it was listed
	Start, End int64
}

// A Split is the work of one task: pieces of files that agree in format, columns and properties.
type Split []Piece

// Splits lists all of a scan, and returns its splits.
func Splits(ctx context.Context, env Env, spec *Spec) ([]Split, error) {
	scan, err := Open(ctx, env, spec)
	if err != nil {
		return nil, err
	}
	defer scan.Close()
	var splits []Split
	for {
		piece, split, err := scan.splitter.next()
		if err != nil || split == noSplit {
			return splits, err
		}
		if split == len(splits) {
			splits = append(splits, nil)
		}
		splits[split] = append(splits[split], piece)
	}
}

const noSplit = -1

// A splitter cuts and pools files as they are listed, as CombineHiveInputFormat does: a file is cut
// into pieces of the maximum size at most, and a split takes pieces of one layout until it reaches that size.
type splitter struct {
	scan    *Scan
	maxSize int64
	pools   map[*layout]*pool

	listed  []listedFile
	at      int64 // in the first of listed
	allowed int64 // how many more bytes the sample takes

	files, splits atomic.Int64
}

// A pool is the split that takes the next piece of a layout.
type pool struct {
	split int
	size  int64
}

func (s *splitter) init(scan *Scan, maxSize int64) {
	s.scan, s.maxSize, s.pools, s.allowed = scan, maxSize, map[*layout]*pool{}, math.MaxInt64
	if maxSize <= 0 {
		s.maxSize = math.MaxInt64
	}
	if bytes := scan.spec.Sample.Bytes; bytes > 0 {
		s.allowed = bytes
	}
}

// start waits for the first files; or for all, if the scan takes a share of their bytes.
func (s *splitter) start() error {
	percent := s.scan.spec.Sample.Percent
	var total int64
	for {
		files, more, err := s.scan.listing.next()
		s.listed = append(s.listed, files...)
		if err != nil || percent == 0 {
			return err
		}
		if !more {
			s.allowed = int64(math.Ceil(float64(total) * percent / 100))
			return nil
		}
		for _, file := range files {
			total += file.size
		}
	}
}

// next returns the next piece and the number of its split, or noSplit at the end.
func (s *splitter) next() (Piece, int, error) {
	if s.allowed <= 0 {
		return Piece{}, noSplit, nil
	}
	for len(s.listed) == 0 {
		files, more, err := s.scan.listing.next()
		if !more {
			return Piece{}, noSplit, err
		}
		s.listed = files
	}
	file := s.listed[0]
	piece := Piece{Part: file.part, File: file.location, Size: file.size, Start: s.at, End: s.at + s.cut(file)}
	if file.given != nil {
		piece.Start, piece.End = file.given.Start, file.given.End
	}
	if piece.Start == 0 {
		s.files.Add(1)
	}
	s.allowed -= piece.End - piece.Start
	if s.at = piece.End; s.at == file.size || file.given != nil {
		s.listed, s.at = s.listed[1:], 0
	}
	return piece, s.assign(piece), nil
}

func (s *splitter) canCut(part int, file string) bool {
	return s.scan.spec.Sample.Rows == 0 && s.scan.layouts[part].canCut(file) // a sample of rows counts by file
}

// cut returns the size of the next piece of a file.
func (s *splitter) cut(file listedFile) int64 {
	left := file.size - s.at
	switch {
	case left <= min(s.maxSize, s.allowed) || !s.canCut(file.part, file.location):
	case left <= s.maxSize:
		return s.allowed
	case left/2 < s.maxSize:
		return min(left/2, s.allowed) // two halves, and not a whole piece and a scrap
	default:
		return min(s.maxSize, s.allowed)
	}
	return left
}

func (s *splitter) assign(piece Piece) int {
	layout := s.scan.layouts[piece.Part]
	p := s.pools[layout]
	if p == nil || p.size >= s.maxSize {
		p = &pool{split: int(s.splits.Add(1) - 1)}
		s.pools[layout] = p
	}
	p.size += piece.End - piece.Start
	return p.split
}
