// Package window computes window functions over sorted partitions that are in memory.
package window

import (
	"hq/ops/order"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/vector"
	"hq/vector/expr"
)

// A Spec describes calls over one partitioning and order, by the positions of columns in the input.
type Spec struct {
	PartitionBy, OrderBy []order.Key
	Calls                []Call
}

// A Call is a call of a window function or an aggregate.
type Call struct {
	Expr                  *expr.Expr
	FirstArg              int // the position of the first argument; the others follow it
	Distinct, IgnoreNulls bool
	Frame                 Frame
}

// A Computer computes the calls of a Spec. It belongs to one worker.
type Computer struct {
	spec    *Spec
	bound   []*udf.Call
	rows    udf.WindowRows
	starts  vector.Bitmap
	results *vector.Batch
}

// NewComputer binds the calls of s.
func (s *Spec) NewComputer(env *udf.Env) (*Computer, error) {
	c := &Computer{spec: s, results: &vector.Batch{}}
	for _, call := range s.Calls {
		bound, err := builtin.Bind(env, call.Expr)
		if err != nil {
			return nil, err
		}
		c.bound, c.results.Cols = append(c.bound, bound), append(c.results.Cols, vector.New(call.Expr.Type))
	}
	return c, nil
}

// Compute returns a column for each call, borrowed until the next time. b is flat, sorted, and has whole partitions.
func (c *Computer) Compute(b *vector.Batch) ([]*vector.Vector, error) {
	w := &c.rows
	w.N = b.N
	c.starts.Clear(b.N)
	w.Partition = c.runs(b, c.spec.PartitionBy, w.Partition)
	w.Peers = c.runs(b, c.spec.OrderBy, w.Peers)
	c.results.Reset()
	for i, call := range c.spec.Calls {
		w.Args, w.IgnoreNulls = b.Cols[call.FirstArg:][:len(call.Expr.Args)], call.IgnoreNulls
		err := call.Frame.apply(w, b, c.spec.OrderBy)
		if err != nil {
			return nil, err
		}
		if kernel := c.bound[i].WindowKernel; kernel != nil {
			err = kernel(w, c.results.Cols[i])
		} else {
			err = aggregate(c.bound[i], call, w, c.results.Cols[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return c.results.Cols, nil
}

// runs also cuts the rows wherever one of the keys changes, and returns each row's run between two cuts.
func (c *Computer) runs(b *vector.Batch, keys []order.Key, spans []vector.Span) []vector.Span {
	for _, key := range keys {
		order.MarkChanges(b.Cols[key.Column], c.starts)
	}
	spans = vector.Resized(spans, b.N)
	for start, end := 0, 1; end <= b.N; end++ {
		if end == b.N || c.starts.Has(end) {
			for run := (vector.Span{Off: uint32(start), Len: uint32(end - start)}); start < end; start++ {
				spans[start] = run
			}
		}
	}
	return spans
}
