// Package window computes window functions over sorted partitions in memory, or a stretch at a time of one that is too long for that.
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
	window  udf.WindowRows
	starts  vector.Bitmap
	cuts    []uint32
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
	c.prepare(b)
	for i := range c.spec.Calls {
		if err := c.compute(i, b, beyond{}); err != nil {
			return nil, err
		}
	}
	return c.results.Cols, nil
}

// prepare finds the partitions and peers in b.
func (c *Computer) prepare(b *vector.Batch) *udf.WindowRows {
	w := &c.window
	w.N, w.Outside = b.N, udf.Outside{}
	c.starts.Clear(b.N)
	w.Partition = c.runs(b, c.spec.PartitionBy, w.Partition)
	w.Peers = c.runs(b, c.spec.OrderBy, w.Peers)
	c.results.Reset()
	return w
}

// frameOf returns the frame of call i. With no order all rows are peers, so a RANGE has no bounds.
func (c *Computer) frameOf(i int) Frame {
	if frame := c.spec.Calls[i].Frame; !frame.Range || len(c.spec.OrderBy) > 0 {
		return frame
	}
	return Frame{Start: Bound{Unbounded: true}, End: Bound{Unbounded: true}}
}

func (c *Computer) compute(i int, b *vector.Batch, outside beyond) error {
	w, call, bound, out := &c.window, c.spec.Calls[i], c.bound[i], c.results.Cols[i]
	w.Args, w.IgnoreNulls, call.Frame = b.Cols[call.FirstArg:][:len(call.Expr.Args)], call.IgnoreNulls, c.frameOf(i)
	if bound.Sees == udf.OnlyPlaces || bound.Sees == udf.Neighbour {
		return bound.WindowKernel(w, out)
	}
	if err := call.Frame.apply(w, b, c.spec.OrderBy); err != nil {
		return err
	}
	if bound.WindowKernel == nil {
		return aggregate(bound, call, w, outside, out)
	}
	if err := bound.WindowKernel(w, out); err != nil {
		return err
	}
	return outside.extendEdges(bound, call, out)
}

// runs also cuts the rows wherever one of the keys changes, and returns each row's run between two cuts.
func (c *Computer) runs(b *vector.Batch, keys []order.Key, spans []vector.Span) []vector.Span {
	for _, key := range keys {
		order.MarkChanges(b.Cols[key.Column], c.starts)
	}
	spans = vector.Resized(spans, b.N)
	c.cuts = append(c.starts.Rows(c.cuts), uint32(b.N))
	start := uint32(0)
	for _, end := range c.cuts {
		for run := (vector.Span{Off: start, Len: end - start}); start < end; start++ {
			spans[start] = run
		}
	}
	return spans
}
