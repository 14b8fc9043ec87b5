package sqldriver

import (
	"context"
	"database/sql/driver"
	"io"
	"reflect"
	"strings"
	"time"

	"hq/formats"
	"hq/formats/serde"
	"hq/ql"
	"hq/ql/catalog"
	"hq/vector"
	"hq/vector/types"
)

// rows pulls from a statement that pushes. The statement runs on a goroutine of its own, and waits
// while its batch is lent.
type rows struct {
	cancel   context.CancelFunc
	batches  chan *vector.Batch
	returned chan struct{}
	done     chan struct{} // closed once err is set
	err      error
	columns  []formats.Column

	batch   *vector.Batch // that is lent
	row     int
	scratch []byte
	utc     *types.Zone
}

// startRows returns once there is a row, or the statement has ended.
func startRows(ctx context.Context, session *ql.Session, query string, parameters []any) (*rows, error) {
	ctx, cancel := context.WithCancel(ctx)
	r := &rows{cancel: cancel, batches: make(chan *vector.Batch), returned: make(chan struct{}), done: make(chan struct{})}
	r.utc = types.NewZone(time.UTC)
	out := ql.Output{
		Columns: func(columns []formats.Column) error {
			r.columns = columns
			return nil
		},
		Batch: func(b *vector.Batch) error {
			select {
			case r.batches <- b:
				<-r.returned // even after a cancellation, or Next would read a batch that is being overwritten
			case <-ctx.Done():
			}
			return ctx.Err()
		},
	}
	go func() {
		defer close(r.done)
		defer cancel()
		_, r.err = session.Execute(ctx, query, out, parameters...)
	}()
	if !r.borrow() {
		return r, r.err
	}
	return r, nil
}

// borrow takes the next batch that has rows, and reports whether there is one.
func (r *rows) borrow() bool {
	for r.batch == nil || r.row == r.batch.N {
		r.giveBack()
		select {
		case r.batch = <-r.batches:
			r.row = 0
		case <-r.done:
			return false
		}
	}
	return true
}

func (r *rows) giveBack() {
	if r.batch != nil {
		r.batch = nil
		r.returned <- struct{}{}
	}
}

func (r *rows) running() bool {
	select {
	case <-r.done:
		return false
	default:
		return true
	}
}

func (r *rows) stop() {
	r.cancel()
	for r.giveBack(); r.borrow(); {
		r.giveBack()
	}
}

func (r *rows) Close() error {
	r.stop()
	return nil
}

func (r *rows) Next(values []driver.Value) error {
	if !r.borrow() {
		if r.err != nil {
			return r.err
		}
		return io.EOF
	}
	for c, column := range r.batch.Cols {
		values[c] = r.value(column.At(r.row))
	}
	r.row++
	return nil
}

func (r *rows) value(v *vector.Vector, i int) driver.Value {
	if v.Nulls.Has(i) {
		return nil
	}
	switch v.Type.Kind {
	case types.KindBoolean:
		return v.Ints[i] != 0
	case types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt:
		return v.Ints[i]
	case types.KindFloat, types.KindDouble:
		return v.Floats[i]
	case types.KindString, types.KindVarchar:
		return string(v.Bytes(i))
	case types.KindBinary:
		return append([]byte{}, v.Bytes(i)...)
	case types.KindDate:
		return time.Unix(v.Ints[i]*types.SecondsPerDay, 0).UTC()
	case types.KindTimestamp, types.KindTimestampLocal:
		return time.Unix(v.Wides[i].Hi, int64(v.Wides[i].Lo)).UTC()
	}
	r.scratch = serde.AppendCell(r.scratch[:0], v, i, r.utc)
	return string(r.scratch)
}

func (r *rows) Columns() []string { return catalog.Names(r.columns) }

// ColumnTypeDatabaseTypeName returns a name without its parameters, such as DECIMAL or ARRAY.
func (r *rows) ColumnTypeDatabaseTypeName(c int) string {
	name := r.columns[c].Type.String()
	if end := strings.IndexAny(name, "(<"); end >= 0 {
		name = name[:end]
	}
	return strings.ToUpper(name)
}

func (r *rows) ColumnTypePrecisionScale(c int) (precision, scale int64, ok bool) {
	t := r.columns[c].Type
	return int64(t.Precision), int64(t.Scale), t.Kind == types.KindDecimal
}

func (r *rows) ColumnTypeLength(c int) (length int64, ok bool) {
	return int64(r.columns[c].Type.Length), r.columns[c].Type.Length > 0
}

// ColumnTypeScanType returns a pointer type, since any column may hold NULL.
func (r *rows) ColumnTypeScanType(c int) reflect.Type {
	switch t := r.columns[c].Type; {
	case t.Kind == types.KindBoolean:
		return reflect.TypeFor[*bool]()
	case t.IsInteger():
		return reflect.TypeFor[*int64]()
	case t.IsFloating():
		return reflect.TypeFor[*float64]()
	case t.Kind == types.KindBinary:
		return reflect.TypeFor[[]byte]()
	case t.IsDatetime():
		return reflect.TypeFor[*time.Time]()
	}
	return reflect.TypeFor[*string]()
}
