package inputformat

import (
	"context"
	"sync/atomic"
)

// A Meter adds up what the scans of one statement have read. It is safe for concurrent use.
type Meter struct {
	Bytes   atomic.Int64 // of the files, whether a columnar format read them or skipped them
	Records atomic.Int64 // before any filter
}

// sampledParts is how many parts EstimateBytes lists at most.
const sampledParts = 32

// EstimateBytes guesses what a whole scan will add to Meter.Bytes. It reports no error: the scan will.
func EstimateBytes(ctx context.Context, env Env, spec *Spec) int64 {
	chosen := make([]int, min(len(spec.Parts), sampledParts))
	for i := range chosen {
		chosen[i] = i * len(spec.Parts) / len(chosen)
	}
	_, _, bytes := listSome(ctx, env, spec, chosen)
	return int64(float64(bytes) * float64(len(spec.Parts)) / float64(max(len(chosen), 1)))
}
