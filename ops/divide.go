package ops

import (
	"context"

	"hq/vector"
	"hq/vector/expr"
)

// Divide returns the sink whose columns are those of each of sinks in turn, and that gives each its own.
func Divide(sinks []Sink, columns [][]*expr.Expr) Sink {
	if len(sinks) == 1 {
		return sinks[0]
	}
	return divider{sinks, columns}
}

type divider struct {
	sinks   []Sink
	columns [][]*expr.Expr
}

func (d divider) Order() Order {
	order := AnyOrder
	for _, sink := range d.sinks {
		order = max(order, sink.Order())
	}
	return order
}

func (d divider) NewLocal(ctx context.Context) (_ LocalSink, err error) {
	l := &localDivider{divider: d, locals: make([]LocalSink, len(d.sinks))}
	for i, sink := range d.sinks {
		if l.locals[i], err = sink.NewLocal(ctx); err != nil {
			return nil, err
		}
	}
	return l, nil
}

type localDivider struct {
	divider
	locals []LocalSink
	part   vector.Batch
}

func (l *localDivider) Push(morsel int, b *vector.Batch) error {
	rest := b.Cols
	for i, local := range l.locals {
		width := len(l.columns[i])
		l.part.N, l.part.Cols, rest = b.N, rest[:width], rest[width:]
		if err := local.Push(morsel, &l.part); err != nil {
			return err
		}
	}
	return nil
}

func (l *localDivider) Flush() error {
	for _, local := range l.locals {
		if err := local.Flush(); err != nil {
			return err
		}
	}
	return nil
}
