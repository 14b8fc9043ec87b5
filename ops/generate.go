package ops

import (
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// Generate joins each row to the rows that a table function gives for it. Its input is Kept columns
// and then the function's arguments; its output is the Kept columns and then the function's.
type Generate struct {
	Env   *Env
	Call  *expr.Expr
	Kept  []*types.Type
	Outer bool // a row that gives none is kept, with NULLs
}

// Start implements Operator.
func (g Generate) Start(next Push) (Push, error) {
	_, push, err := g.start(next)
	return push, err
}

func (g Generate) start(next Push) (*generator, Push, error) {
	call, err := builtin.Bind(g.Env.Call, g.Call)
	if err != nil {
		return nil, nil, err
	}
	w := &generator{Generate: g, call: call, next: next, kept: vector.NewBatch(g.Kept), padded: vector.NewBatch(g.Call.Type.Elems)}
	emit := w.join
	if g.Outer {
		emit = w.pad
	}
	return w, func(b *vector.Batch) error {
		w.input, w.settled = b, 0
		if err := call.Generator(b.Cols[len(g.Kept):], b.N, g.Env.BatchRows, emit); err != nil || !g.Outer {
			return err
		}
		if err := w.padUpTo(uint32(b.N)); err != nil {
			return err
		}
		return w.flush()
	}, nil
}

type generator struct {
	Generate
	call  *udf.Call
	next  Push
	input *vector.Batch
	kept  *vector.Batch
	out   vector.Batch

	// For an outer view, the function's rows are copied to make room for those of NULLs.
	settled uint32 // the input rows before this have a row in the output
	from    []uint32
	padded  *vector.Batch
}

func (g *generator) join(from []uint32, columns []*vector.Vector) error {
	if len(from) == 0 {
		return nil
	}
	g.kept.Gather(g.input, from)
	g.out.N, g.out.Cols = len(from), append(append(g.out.Cols[:0], g.kept.Cols...), columns...)
	return g.next(&g.out)
}

func (g *generator) pad(from []uint32, columns []*vector.Vector) error {
	for i, row := range from {
		if err := g.padUpTo(row); err != nil {
			return err
		}
		for c, col := range g.padded.Cols {
			col.AppendRow(columns[c], i)
		}
		if err := g.added(row); err != nil {
			return err
		}
	}
	return nil
}

func (g *generator) padUpTo(end uint32) error {
	for g.settled < end {
		for _, col := range g.padded.Cols {
			col.AppendNull()
		}
		if err := g.added(g.settled); err != nil {
			return err
		}
	}
	return nil
}

// added notes that padded has a new row for a row of the input.
func (g *generator) added(row uint32) error {
	g.from, g.settled = append(g.from, row), row+1
	if len(g.from) < g.Env.BatchRows {
		return nil
	}
	return g.flush()
}

func (g *generator) flush() error {
	err := g.join(g.from, g.padded.Cols)
	g.from = g.from[:0]
	g.padded.Reset()
	return err
}
