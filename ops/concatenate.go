package ops

import (
	"hq/internal/fault"
	"hq/vector"
	"hq/vector/mem"
	"hq/vector/types"
)

// parallelRows is the fewest rows that are worth dividing between workers.
const parallelRows = 1 << 15

// concatenate joins flat batches that borrow nothing, and empties them.
func concatenate(workers int, columns []*types.Type, parts []*vector.Batch) (*vector.Batch, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	all := vector.NewBatch(columns)
	for _, part := range parts {
		all.N += part.N
	}
	if all.N < parallelRows {
		workers = 1
	}
	return all, Parallel(workers, len(columns), func(c int) error {
		pieces := make([]*vector.Vector, len(parts))
		for p, part := range parts {
			pieces[p], part.Cols[c] = part.Cols[c], nil
		}
		if !makeRoom(all.Cols[c], pieces) {
			return fault.Errorf(fault.Environment, "an operator cannot hold over 4 GB of strings, or 4 billion values, in one column")
		}
		for _, piece := range pieces {
			all.Cols[c].AppendRange(piece, 0, piece.N)
		}
		return nil
	})
}

// makeRoom gives the empty v room for the pieces and one more row, and reports whether it can address them.
func makeRoom(v *vector.Vector, pieces []*vector.Vector) bool {
	rows, bytes := 1, 0
	for _, piece := range pieces {
		rows, bytes = rows+piece.N, bytes+len(piece.Data)
	}
	if max(rows, bytes) > vector.MaxBytes {
		return false
	}
	v.Resize(rows)
	v.Reset()
	v.Data = mem.Grow(v.Data, bytes+min(bytes, 1)*vector.ShortBytes)
	for k, kid := range v.Kids {
		kids := make([]*vector.Vector, len(pieces))
		for p, piece := range pieces {
			kids[p] = piece.Kids[k]
		}
		if !makeRoom(kid, kids) {
			return false
		}
	}
	return true
}
