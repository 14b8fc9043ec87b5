package ql

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"hq/formats"
	"hq/formats/serde"
	"hq/internal/fault"
	"hq/ops"
	"hq/ql/plan"
	"hq/vector"
	"hq/vector/types"
)

// Output receives what a statement yields. Any field may be nil. The functions may be called on
// other goroutines, but calls that pass rows never overlap, nor do calls of Warn. The statement waits
// while one runs, and ends with the error that one returns.
type Output struct {
	// Columns is called once, before any row, if the statement has a result.
	Columns func([]formats.Column) error
	// Batch takes the rows in order. b is overwritten after it returns: copy what you keep.
	Batch func(b *vector.Batch) error
	// Text, if set, takes the rows instead of Batch, as whole lines in the form that Hive's CLI prints.
	// All workers share the printing. lines is overwritten after it returns.
	Text func(lines []byte) error
	// NewEncoder, if set, gives Text another form. Each worker calls it after Columns, for a function of
	// its own that appends the rows of b to dst.
	NewEncoder func() func(dst []byte, b *vector.Batch) []byte
	// Warn takes what the user should know although the statement goes on.
	Warn func(message string)
	// Status takes the lines that Hive prints about the jobs of a statement. Its calls and those of Warn never overlap.
	Status func(line string)

	// Monitor is kept up to date with the statement's progress, plan and timings.
	Monitor *Monitor
	// Started is called when a plan starts to run. If Columns came before it, the statement is a query
	// that needs its session no longer, and another goroutine may execute the next one, but not Close.
	Started func()
}

// A Summary describes a statement that succeeded.
type Summary struct {
	Rows int64 // in its result
}

// An Error is the failure of a statement.
type Error struct {
	// Statement is the text after substitution, without comments.
	Statement string
	// Line, from 1, and Column, from 0, are the place in Statement. Line is 0 if there is none.
	Line, Column int
	Err          error
}

// Error returns the message as Hive words it after "FAILED: ".
func (e *Error) Error() string {
	switch kind := fault.KindOf(e.Err); {
	case errors.Is(e.Err, context.Canceled):
		return "Execution Error, the statement was cancelled"
	case kind == fault.Parse:
		return "ParseException " + e.Err.Error()
	case kind == fault.Semantic:
		return "SemanticException " + e.Err.Error()
	}
	return "Execution Error, " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

func newError(statement string, err error) *Error {
	failure := &Error{Statement: statement, Err: err}
	if located, ok := errors.AsType[*fault.Error](err); ok {
		failure.Line, failure.Column = located.Pos.Line, located.Pos.Col
	}
	return failure
}

// A delivery passes the result of one statement to an Output.
type delivery struct {
	Output
	rows   int64
	warnMu sync.Mutex
}

func (d *delivery) warn(message string) {
	d.warnMu.Lock()
	defer d.warnMu.Unlock()
	if d.Warn != nil {
		d.Warn(message)
	}
}

func (d *delivery) begin(names []string, columnTypes []*types.Type) error {
	if d.Columns == nil {
		return nil
	}
	columns := make([]formats.Column, len(names))
	for i, name := range names {
		columns[i] = formats.Column{Name: name, Type: columnTypes[i]}
	}
	return d.Columns(columns)
}

func (d *delivery) batch(b *vector.Batch) error {
	d.rows += int64(b.N)
	if d.Batch == nil {
		return nil
	}
	return d.Batch(b)
}

func (d *delivery) text(lines []byte, rows int) error {
	d.rows += int64(rows)
	return d.Text(lines)
}

// sink announces the columns of a query, and returns where its rows go.
func (d *delivery) sink(p *plan.Plan, zone *time.Location) (ops.Sink, error) {
	columnTypes := make([]*types.Type, len(p.Names))
	for i := range columnTypes {
		columnTypes[i] = p.Roots[0].Out[i].Type
	}
	if err := d.begin(p.Names, columnTypes); err != nil {
		return nil, err
	}
	if d.Text == nil {
		return ops.Stream(d.batch), nil
	}
	newEncoder := func() (ops.Encoder, error) {
		var encode func(dst []byte, b *vector.Batch) []byte
		if d.NewEncoder != nil {
			encode = d.NewEncoder()
		} else {
			encode = serde.NewPrinter(columnTypes, zone).AppendRows
		}
		return func(dst []byte, b *vector.Batch) ([]byte, error) { return encode(dst, b), nil }, nil
	}
	return ops.StreamEncoded(newEncoder, d.text), nil
}

// table delivers a small result of strings. printed is its lines as Hive's CLI prints them.
func (d *delivery) table(names []string, rows [][]string, printed []string) error {
	columnTypes := make([]*types.Type, len(names))
	for i := range columnTypes {
		columnTypes[i] = types.String
	}
	if err := d.begin(names, columnTypes); err != nil || len(printed) == 0 {
		return err
	}
	if d.Text != nil && d.NewEncoder == nil {
		return d.text([]byte(strings.Join(printed, "\n")+"\n"), len(printed))
	}
	b := vector.NewBatch(columnTypes)
	for _, row := range rows {
		for i, column := range b.Cols {
			if i < len(row) {
				column.AppendBytes([]byte(row[i]))
			} else {
				column.AppendNull()
			}
		}
	}
	b.N = len(rows)
	if d.Text != nil {
		return d.text(d.NewEncoder()(nil, b), b.N)
	}
	return d.batch(b)
}

// lines delivers a result of one column.
func (d *delivery) lines(name string, lines []string) error {
	rows := make([][]string, len(lines))
	for i := range lines {
		rows[i] = lines[i : i+1]
	}
	return d.table([]string{name}, rows, lines)
}
