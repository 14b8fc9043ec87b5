package ops

import (
	"context"

	"hq/vector"
)

type paceKey struct{}

// WithPace returns a context under which each worker of a flow calls pace before each morsel, and
// wherever a batch passes. A scheduler waits in it. It must return soon after its context ends.
func WithPace(ctx context.Context, pace func(context.Context) error) context.Context {
	return context.WithValue(ctx, paceKey{}, pace)
}

// Proceeder returns a function that returns once a worker under ctx may go on, or with the reason why it must stop.
func Proceeder(ctx context.Context) func() error {
	pace, _ := ctx.Value(paceKey{}).(func(context.Context) error)
	return func() error {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case pace != nil:
			return pace(ctx)
		}
		return nil
	}
}

// withPacers returns the operators of a run with a pacer between each two.
func (r *run) withPacers() (line []Operator) {
	for i, op := range r.operators {
		if i > 0 {
			line = append(line, pacer{r})
		}
		line = append(line, op)
	}
	return line
}

// A pacer passes batches on when its run may proceed. Without it, nothing could stop a query in which
// one operator multiplies rows and the next drops them.
type pacer struct{ *run }

func (p pacer) Start(next Push) (Push, error) {
	return func(b *vector.Batch) error {
		if err := p.proceed(); err != nil {
			return err
		}
		return next(b)
	}, nil
}
