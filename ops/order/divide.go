package order

import (
	"slices"

	"hq/vector"
)

// samplesPerPiece is how many rows are looked at to place each boundary.
const samplesPerPiece = 16

// Divide lists the rows of the flat batch b so that they fall into at most the given number of ranges
// of the key, of about equal size. Sorting each range sorts the list. Rows of one range stay in their order.
func Divide(b *vector.Batch, key Key, pieces int) (rows []uint32, ranges [][]uint32) {
	if pieces == 1 {
		rows = vector.Sequence(nil, 0, b.N)
		return rows, [][]uint32{rows}
	}
	v := b.Cols[key.Column]
	sample := make([]uint64, min(pieces, 1<<8)*samplesPerPiece)
	for i := range sample {
		sample[i] = Rank(v, key, i*b.N/len(sample))
	}
	slices.Sort(sample)
	var bounds []uint64
	for i := samplesPerPiece; i < len(sample); i += samplesPerPiece {
		bounds = append(bounds, sample[i])
	}
	bounds = slices.Compact(bounds)

	piece, counts := make([]uint8, b.N), make([]int, len(bounds)+1)
	for row := range piece {
		piece[row] = uint8(countBelow(bounds, Rank(v, key, row)))
		counts[piece[row]]++
	}
	rows = make([]uint32, b.N)
	start := 0
	for _, count := range counts {
		ranges = append(ranges, rows[start:start])
		start += count
	}
	for row, p := range piece {
		ranges[p] = append(ranges[p], uint32(row))
	}
	return rows, ranges
}

// countBelow returns how many of the sorted bounds, of which there is at least one, are below x.
// It has no branch on the data.
func countBelow(bounds []uint64, x uint64) int {
	at := 0
	for n := len(bounds); n > 1; n -= n / 2 {
		at += n / 2 & -below(bounds[at+n/2-1], x)
	}
	return at + below(bounds[at], x)
}

func below(a, b uint64) int {
	if a < b {
		return 1
	}
	return 0
}
