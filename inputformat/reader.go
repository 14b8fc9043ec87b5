package inputformat

import (
	"cmp"
	"errors"
	"slices"
	"sync/atomic"

	"hq/formats"
	"hq/ops"
	"hq/ops/eval"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// A layoutReader turns the batches of one format into those of the scan: it converts types, adds
// the columns that are constant in a file, and applies the filters that are left. It belongs to one worker.
type layoutReader struct {
	*layout
	spec     *Spec
	occupied []atomic.Bool // the Scan's
	reader   formats.Reader

	convert       *eval.Program // nil if the file's types are the table's
	perFile, late *eval.Filter  // either may be nil
	constants     []constant
	emit          func(*vector.Batch) error // receive, bound once

	all         vector.Batch // of Spec.Columns
	out, passed vector.Batch // of the outputs
	keep        vector.Bitmap
	rows        []uint32

	// Of the piece being read.
	part    int
	push    ops.Push
	stopped error // what receive returned
	emitted int64
}

// A constant is a partition column, the file's name, or a column that the partition lacks.
type constant struct {
	Column
	position     int // in Spec.Columns
	base, vector *vector.Vector
	id           uint64
	part         int // whose value base holds
}

var errSampled = errors.New("the sample is complete")

func newLayoutReader(scan *Scan, l *layout) (_ *layoutReader, err error) {
	spec, env := scan.spec, scan.env.Call
	r := &layoutReader{layout: l, spec: spec, occupied: scan.occupied}
	r.emit = r.receive
	refs := make([]*expr.Expr, len(spec.Columns))
	for c, column := range spec.Columns {
		t := column.Ref.Type
		refs[c], r.all.Cols = column.Ref, append(r.all.Cols, vector.New(t))
		if l.fileType(column) == nil {
			r.constants = append(r.constants, constant{Column: column, position: c, base: vector.New(t), vector: r.all.Cols[c]})
		}
	}
	r.passed = *vector.NewBatch(expr.Types(refs[:spec.Outputs]))
	r.out.Cols = r.all.Cols[:spec.Outputs]

	options := &formats.ReadOptions{Env: scan.formatEnv, Storage: l.storage, Columns: l.columns, Fields: l.fields, Outputs: l.outputs}
	for _, condition := range l.pushed {
		filter, err := eval.NewFilter(env, l.refs, condition)
		if err != nil {
			return nil, err
		}
		options.Filters = append(options.Filters, filter)
	}
	for _, bound := range scan.env.Bounds {
		if filter := newBoundFilter(env, l.refs, bound); filter != nil {
			options.Filters = append(options.Filters, filter)
		}
	}
	if r.reader, err = l.Format.NewReader(options); err != nil {
		return nil, err
	}
	late := l.late
	if filterer, ok := r.reader.(formats.ExactFilterer); !ok || !filterer.FiltersExactly() {
		late = slices.Concat(l.pushed, late)
	}
	if len(late) > 0 {
		if r.late, err = eval.NewFilter(env, refs, expr.All(late)); err != nil {
			return nil, err
		}
	}
	if len(l.perFile) > 0 {
		if r.perFile, err = eval.NewFilter(env, refs, expr.All(l.perFile)); err != nil {
			return nil, err
		}
	}
	converted := make([]*expr.Expr, l.outputs)
	for i := range converted {
		converted[i] = l.refs[i].To(refs[l.targets[i]].Type)
	}
	if !slices.Equal(converted, l.refs[:l.outputs]) {
		r.convert, err = eval.NewProgram(env, l.refs, converted)
	}
	return r, err
}

// enter gives the constants the values of a piece's file.
func (r *layoutReader) enter(piece Piece) {
	for i := range r.constants {
		c := &r.constants[i]
		if c.id != 0 && c.part == piece.Part && c.Origin != FileName {
			continue
		}
		c.base.Reset()
		switch c.Origin {
		case FromPartition:
			c.base.AppendValue(r.spec.Parts[piece.Part].Values[c.Index])
		case FileName:
			c.base.AppendValue(types.Value{Str: piece.File})
		default:
			c.base.AppendNull()
		}
		c.id, c.part = vector.NewBaseID(), piece.Part
	}
}

func (r *layoutReader) setConstants(n int) {
	r.all.N = n
	for i := range r.constants {
		c := &r.constants[i]
		c.vector.SetConstant(c.base, c.id, n)
	}
}

// admit removes from a morsel the files that their name or partition rules out.
func (r *layoutReader) admit(morsel []stretch) ([]stretch, error) {
	if r.perFile == nil {
		return morsel, nil
	}
	admitted := morsel[:0]
	for _, piece := range morsel {
		r.enter(piece.Piece)
		r.setConstants(1)
		if err := r.perFile.Select(&r.all, &r.keep); err != nil {
			return nil, err
		}
		if r.keep.Any() {
			admitted = append(admitted, piece)
		}
	}
	return admitted, nil
}

func (r *layoutReader) read(f *file, piece Piece, push ops.Push) error {
	r.enter(piece)
	r.push, r.stopped, r.emitted = push, nil, 0
	r.part = piece.Part
	done, err := r.readExtremes(f, piece)
	if !done {
		err = r.reader.Read(f, piece.Start, piece.End, r.emit)
	}
	switch {
	case r.stopped == nil:
		return f.explain(err)
	case errors.Is(r.stopped, errSampled):
		return nil
	}
	return r.stopped
}

func (r *layoutReader) receive(b *vector.Batch) error {
	if r.occupied != nil {
		r.occupied[r.part].Store(true)
		r.emitted++
		r.stopped = cmp.Or(r.deliver(b, 1), errSampled)
		return r.stopped
	}
	wanted := int64(b.N)
	if sample := r.spec.Sample.Rows; sample > 0 {
		wanted = min(wanted, sample-r.emitted)
	}
	r.emitted += wanted
	if r.stopped = r.deliver(b, int(wanted)); r.stopped == nil && r.emitted == r.spec.Sample.Rows {
		r.stopped = errSampled
	}
	return r.stopped
}

// deliver pushes those of the first n rows of b that pass.
func (r *layoutReader) deliver(b *vector.Batch, n int) error {
	for i, col := range b.Cols {
		r.all.Cols[r.targets[i]] = col
	}
	if r.convert != nil {
		converted, err := r.convert.Run(b)
		if err != nil {
			return err
		}
		for i, col := range converted {
			r.all.Cols[r.targets[i]] = col
		}
	}
	r.setConstants(b.N)
	r.out.N = b.N
	if r.late == nil && n == b.N {
		return r.push(&r.out)
	}
	if r.late == nil {
		r.keep.Fill(n)
	} else if err := r.late.Select(&r.all, &r.keep); err != nil {
		return err
	}
	r.keep.Trim(n)
	switch r.rows = r.keep.Rows(r.rows); len(r.rows) {
	case 0:
		return nil
	case b.N:
		return r.push(&r.out)
	}
	r.passed.Gather(&r.out, r.rows)
	return r.push(&r.passed)
}
