package write

import (
	"context"
	"math"
	"slices"

	"hq/formats"
	"hq/internal/fault"
	"hq/ops"
	"hq/ops/hashtable"
	"hq/ops/spill"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/ql/catalog"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/mem"
	"hq/vector/types"
)

// Order implements ops.Sink. A small result keeps its order even unasked, as under Hive's one task.
func (t *target) Order() ops.Order {
	if t.spec.Ordered {
		return ops.Ordered
	}
	return ops.OrderedAtFirst
}

// NewLocal implements ops.Sink.
func (t *target) NewLocal(ctx context.Context) (ops.LocalSink, error) {
	w := &worker{ctx: ctx, target: t, numbers: map[*output]uint32{}}
	columns := t.columnTypes()
	w.piece, w.buffer = vector.NewBatch(columns), vector.NewBatch(columns)
	w.cursor, w.memory = t.job.pages.NewCursor(columns), t.job.budget.Reserve()
	var keys []*types.Type
	for _, key := range t.dynamicKeys() {
		keys = append(keys, key.Type)
	}
	if t.table.Storage.Buckets > 0 {
		keys = append(keys, types.Int)
		if err := w.bindBucketHash(); err != nil {
			return nil, err
		}
	}
	if len(keys) > 0 {
		w.keys, w.key = hashtable.New(keys), vector.NewBatch(keys)
	}
	return w, nil
}

// A worker is one worker's part of a target's sink. It sorts rows by output.
type worker struct {
	ctx    context.Context
	target *target

	keys    *hashtable.Table // dynamic partition values and bucket; nil if there is only one output
	key     *vector.Batch    // one of those
	byKey   []uint32         // the position in outputs of each key; NULL and '' share one
	outputs []*output
	numbers map[*output]uint32

	hash     udf.Kernel
	hashArgs []int
	buckets  *vector.Vector

	// With many outputs a batch has few rows for each, so rows gather in buffer first.
	buffer *vector.Batch
	routes []uint32 // the position in outputs of each row of the buffer
	memory *mem.Reservation

	vectors       []*vector.Vector
	starts, order []uint32
	postponed     []int
	piece         *vector.Batch
	cursor        *spill.Cursor
}

// bucketHash returns the call that Hive's bucketing of the table's version is defined by, and the
// positions of its arguments. refs is parallel to columns.
func bucketHash(t *catalog.Table, columns []formats.Column, refs []*expr.Expr) (_ *expr.Expr, positions []int, _ error) {
	var args []*expr.Expr
	for _, name := range t.Storage.BucketBy {
		c := catalog.IndexOf(columns, name)
		if c < 0 {
			return nil, nil, fault.Errorf(fault.Semantic, "the schema of %s lacks its bucket column %s", t.FullName(), name)
		}
		positions, args = append(positions, c), append(args, refs[c])
	}
	name := "hash"
	if t.BucketingVersion() == 2 {
		name = "murmur_hash"
	}
	return expr.Call(name, types.Int, args...), positions, nil
}

func (w *worker) bindBucketHash() error {
	t := w.target
	refs := make([]*expr.Expr, len(t.columns))
	for c, column := range t.columns {
		refs[c] = expr.Column(expr.ColumnID(c+1), column.Name, column.Type)
	}
	hash, positions, err := bucketHash(t.table, t.columns, refs)
	if err != nil {
		return err
	}
	w.hashArgs = positions
	call, err := builtin.Bind(t.job.env.Call, hash)
	if err != nil {
		return err
	}
	w.hash, w.buckets = call.Kernel, vector.New(types.Int)
	return nil
}

func (w *worker) bucketsOf(b *vector.Batch) (*vector.Vector, error) {
	args := make([]*vector.Vector, len(w.hashArgs))
	for i, c := range w.hashArgs {
		args[i] = b.Cols[c]
	}
	w.buckets.Reset()
	if err := w.hash(args, b.N, w.buckets); err != nil {
		return nil, err
	}
	if w.buckets.Enc != vector.Flat {
		w.buckets = w.buckets.Flatten(vector.New(types.Int))
	}
	count := int64(w.target.table.Storage.Buckets)
	for i, hash := range w.buckets.Ints {
		w.buckets.Ints[i] = (hash & math.MaxInt32) % count // ObjectInspectorUtils.getBucketNumber
	}
	return w.buckets, nil
}

// fewOutputs is the most for which a batch is cut up as it comes.
const fewOutputs = 12

// Push implements ops.LocalSink.
func (w *worker) Push(_ int, b *vector.Batch) error {
	t := w.target
	if t.skipped {
		return nil
	}
	data := &vector.Batch{Cols: b.Cols[:len(w.piece.Cols)], N: b.N}
	if w.keys == nil {
		_, err := w.deliver(t.only, data, nil, true)
		return err
	}
	if err := w.route(b); err != nil {
		return err
	}
	if len(w.outputs) <= fewOutputs {
		return w.scatter(data)
	}
	w.buffer.AppendRange(data, 0, b.N)
	enough := min(len(w.outputs), 256) * t.job.batchRows
	if size := w.buffer.Size(); w.buffer.N < enough && size < t.job.bufferLimit && w.memory.TryResize(size) {
		return nil
	}
	return w.drain()
}

// route appends to routes the output of each row.
func (w *worker) route(b *vector.Batch) error {
	w.vectors = append(w.vectors[:0], b.Cols[len(w.piece.Cols):]...)
	if w.hash != nil {
		buckets, err := w.bucketsOf(b)
		if err != nil {
			return err
		}
		w.vectors = append(w.vectors, buckets)
	}
	w.routes = slices.Grow(w.routes, b.N)[:len(w.routes)+b.N]
	routes := w.routes[len(w.routes)-b.N:]
	w.keys.Insert(w.vectors, routes)
	for key := len(w.byKey); key < w.keys.Len(); key++ {
		w.keys.Keys([]uint32{uint32(key)}, w.key.Cols)
		o, err := w.target.outputFor(w.key)
		if err != nil {
			return err
		}
		if _, known := w.numbers[o]; !known {
			w.numbers[o], w.outputs = uint32(len(w.outputs)), append(w.outputs, o)
		}
		w.byKey = append(w.byKey, w.numbers[o])
	}
	for i, key := range routes {
		routes[i] = w.byKey[key]
	}
	return nil
}

func (w *worker) drain() error {
	err := w.scatter(w.buffer)
	if w.buffer.Reset(); w.buffer.Size() >= w.target.job.bufferLimit || !w.memory.TryResize(w.buffer.Size()) {
		w.buffer = vector.NewBatch(w.buffer.Types())
	}
	return err
}

// scatter hands each row of b, whose outputs are in routes, to its output.
func (w *worker) scatter(b *vector.Batch) error {
	w.starts = vector.Resized(w.starts, len(w.outputs)+2)
	clear(w.starts)
	for _, route := range w.routes {
		w.starts[route+2]++
	}
	for i := 2; i < len(w.starts); i++ {
		w.starts[i] += w.starts[i-1]
	}
	w.order = vector.Resized(w.order, len(w.routes))
	for row, route := range w.routes {
		w.order[w.starts[route+1]] = uint32(row)
		w.starts[route+1]++
	}
	w.routes, w.postponed = w.routes[:0], w.postponed[:0]
	rowsOf := func(i int) []uint32 { return w.order[w.starts[i]:w.starts[i+1]] }
	for i, o := range w.outputs {
		if len(rowsOf(i)) == 0 {
			continue
		}
		if busy, err := w.deliver(o, b, rowsOf(i), false); err != nil {
			return err
		} else if busy {
			w.postponed = append(w.postponed, i)
		}
	}
	for _, i := range w.postponed {
		if _, err := w.deliver(w.outputs[i], b, rowsOf(i), true); err != nil {
			return err
		}
	}
	return nil
}

// deliver hands rows of b, or with nil all, to an output. Without wait it may report that the output
// is busy, and do nothing.
func (w *worker) deliver(o *output, b *vector.Batch, rows []uint32, wait bool) (busy bool, err error) {
	t, count := w.target, len(rows)
	if rows == nil {
		count = b.N
	}
	f, busy := o.take(t, count*len(b.Cols), wait)
	if busy {
		return true, nil
	}
	if f == nil {
		return false, w.inPieces(b, rows, func(piece *vector.Batch) error {
			page, err := w.cursor.Put(piece)
			o.park(page)
			return err
		})
	}
	err = errInterrupted // stays if a writer panics, so that the workers waiting for its file wake
	defer func() { err = o.giveBack(t, f, err) }()
	if f.writer == nil {
		if err := f.start(t.job.ctx, t, o.part.layout); err != nil {
			return false, err
		}
	}
	return false, w.inPieces(b, rows, f.add)
}

func (w *worker) inPieces(b *vector.Batch, rows []uint32, take func(*vector.Batch) error) error {
	limit := w.target.job.batchRows
	if rows == nil || len(rows) == b.N && b.N <= limit {
		return take(b)
	}
	for chunk := range slices.Chunk(rows, limit) {
		w.piece.Gather(b, chunk)
		if err := take(w.piece); err != nil {
			return err
		}
	}
	return context.Cause(w.ctx)
}

// Flush implements ops.LocalSink.
func (w *worker) Flush() error {
	defer w.memory.Release()
	if w.buffer.N == 0 {
		return nil
	}
	return w.drain()
}
