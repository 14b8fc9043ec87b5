package ops

import (
	"slices"

	"hq/ops/eval"
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/expr"
)

// Project yields a row for each list of Rows for each row of its input. With one list, that is a plain projection.
type Project struct {
	Env   *udf.Env
	Input []*expr.Expr
	Rows  [][]*expr.Expr
}

// Start implements Operator.
func (p Project) Start(next Push) (Push, error) {
	program, err := eval.NewProgram(p.Env, p.Input, slices.Concat(p.Rows...))
	var out vector.Batch
	return func(b *vector.Batch) error {
		columns, err := program.Run(b)
		for _, row := range p.Rows {
			if err != nil {
				break
			}
			out.N, out.Cols, columns = b.N, columns[:len(row)], columns[len(row):]
			err = next(&out)
		}
		return err
	}, err
}

// Filter keeps the columns Output of the rows for which Cond is true.
type Filter struct {
	Env           *udf.Env
	Input, Output []*expr.Expr
	Cond          *expr.Expr
}

// Start implements Operator.
func (f Filter) Start(next Push) (Push, error) {
	filter, err := eval.NewFilter(f.Env, f.Input, f.Cond)
	wanted, out := newPicker(f.Input, f.Output), vector.NewBatch(expr.Types(f.Output))
	var keep vector.Bitmap
	var rows []uint32
	return func(b *vector.Batch) error {
		if err := filter.Select(b, &keep); err != nil {
			return err
		}
		switch keep.Count() {
		case 0:
			return nil
		case b.N:
			return next(wanted.pick(b))
		}
		rows = keep.Rows(rows)
		out.Gather(wanted.pick(b), rows)
		return next(out)
	}, err
}

// Pick yields the columns at the given positions.
type Pick []int

// Start implements Operator.
func (p Pick) Start(next Push) (Push, error) {
	wanted := &picker{positions: p}
	return func(b *vector.Batch) error { return next(wanted.pick(b)) }, nil
}

// A picker presents some of the columns of a batch. It belongs to one worker.
type picker struct {
	positions []int
	view      vector.Batch
}

// newPicker returns a picker of the wanted columns, all of which are in input.
func newPicker(input, wanted []*expr.Expr) *picker {
	all := positionsOf(input)
	p := new(picker)
	for _, column := range wanted {
		p.positions = append(p.positions, all[column.ID])
	}
	return p
}

func (p *picker) pick(b *vector.Batch) *vector.Batch {
	p.view.N, p.view.Cols = b.N, p.view.Cols[:0]
	for _, position := range p.positions {
		p.view.Cols = append(p.view.Cols, b.Cols[position])
	}
	return &p.view
}

func positionsOf(columns []*expr.Expr) map[expr.ColumnID]int {
	positions := make(map[expr.ColumnID]int, len(columns))
	for c, column := range columns {
		positions[column.ID] = c
	}
	return positions
}
