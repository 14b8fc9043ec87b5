// Package ops holds the relational operators, and the pipelines that run them.
//
// A pipeline pushes batches from a Source through Operators into a Sink. Each worker claims morsels
// of the source and has its own operators and its own part of the sink, so nothing is locked for a batch.
package ops

import (
	"context"

	"hq/vector"
)

// Push takes a batch that is never empty, and is overwritten after Push returns: copy what you keep.
// Whoever gets an error from it stops and returns that error.
type Push func(*vector.Batch) error

// A Source is the start of a pipeline. Its rows come in morsels, which are in order.
type Source interface {
	// NewReader returns the reader of one worker. Readers are used concurrently.
	NewReader(ctx context.Context) (Reader, error)
}

// A Reader is one worker's view of a Source.
type Reader interface {
	// Claim takes the next morsel that no reader has taken, and reports false when there is none.
	// Calls of Claim on the readers of one source never overlap.
	Claim() (bool, error)
	// Read pushes the rows of the claimed morsel.
	Read(push Push) error
	// Close frees what the reader holds.
	Close()
}

// An Operator turns batches into other batches. Start returns one worker's Push, which passes its output to next.
type Operator interface {
	Start(next Push) (Push, error)
}

// A Sink is the end of a pipeline. One that is also an Operator runs as the last of each worker's,
// before any rows are put in order.
type Sink interface {
	// Order says in what order the sink needs its rows.
	Order() Order
	// NewLocal returns the part of the sink that belongs to one worker. It is called concurrently.
	NewLocal(ctx context.Context) (LocalSink, error)
}

// A LocalSink belongs to one worker and takes no locks for a batch.
type LocalSink interface {
	// Push takes rows of the given morsel, counted from zero. They come in order within a morsel.
	// b is overwritten after Push returns.
	Push(morsel int, b *vector.Batch) error
	// Flush hands the worker's state to the shared sink. It is called once, unless the pipeline fails.
	Flush() error
}

// Order is what a sink needs of the order of its rows.
type Order uint8

// The orders, from the least demanding.
const (
	// AnyOrder gives each worker a LocalSink.
	AnyOrder Order = iota
	// OrderedAtFirst is Ordered for the first 65,536 rows, and then AnyOrder. It makes sums of floats
	// over small inputs round as Hive's do, and leaves large ones parallel.
	OrderedAtFirst
	// Ordered gives all rows, in the order of the source, to one LocalSink.
	Ordered
)
