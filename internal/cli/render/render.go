// Package render prints results in the output formats of Hive's CLI and of Beeline.
//
// A result is printed in two steps, so that all of a query's workers can share the first: encoders
// turn batches into bytes, and Write takes those in order.
package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"hq/formats"
	"hq/formats/serde"
	"hq/vector"
	"hq/vector/types"
)

// The output formats.
const (
	Hive     = "hive" // the rows of Hive's CLI
	Table    = "table"
	Vertical = "vertical"
	CSV      = "csv2"
	TSV      = "tsv2"
	DSV      = "dsv"
	JSON     = "json"
	Markdown = "markdown"
)

// Formats returns the names of the output formats.
func Formats() []string { return []string{Table, Vertical, CSV, TSV, DSV, JSON, Markdown, Hive} }

// ParseFormat returns the output format of a name in any case.
func ParseFormat(name string) (string, error) {
	if format := strings.ToLower(name); slices.Contains(Formats(), format) {
		return format, nil
	}
	return "", fmt.Errorf("the output format %q is not supported; hq has %s", name, strings.Join(Formats(), ", "))
}

// Options say how to print a result.
type Options struct {
	Format         string
	Header         bool
	Null           string // its spelling, but in JSON
	Delimiter      byte   // of DSV
	MaxColumnWidth int    // of Table; a longer value pushes the rest of its row aside
	// SparingQuotes quotes only the fields that would break their row. Beeline quotes none, and the
	// programs that read it expect that.
	SparingQuotes bool
}

// IsPlain reports whether the rows are just as Hive's CLI prints them.
func (o Options) IsPlain() bool { return o.Format == Hive && o.Null == "NULL" }

// An Encoder appends the rows of b to dst. It belongs to one goroutine.
type Encoder = func(dst []byte, b *vector.Batch) []byte

// A Result prints the rows of one statement. Only NewEncoder may be called concurrently.
type Result struct {
	options Options
	columns []formats.Column
	zone    *time.Location
	write   func([]byte) error
	layout  layout
	box     *box // of Table
	begun   bool
}

// New returns a Result that gives its bytes to write, which may not keep them. Nothing is written
// before the first row or Close, so a statement that fails early prints nothing.
func New(options Options, columns []formats.Column, zone *time.Location, write func([]byte) error) *Result {
	r := &Result{options: options, columns: columns, zone: zone, write: write, layout: newLayout(options, columns)}
	if options.Format == Table {
		r.box = newBox(options, columns, write)
	}
	return r
}

// NewEncoder returns an encoder whose bytes are for Write.
func (r *Result) NewEncoder() Encoder {
	if r.options.IsPlain() {
		columnTypes := make([]*types.Type, len(r.columns))
		for c, column := range r.columns {
			columnTypes[c] = column.Type
		}
		return serde.NewPrinter(columnTypes, r.zone).AppendRows
	}
	return (&rowEncoder{layout: &r.layout, zone: types.NewZone(r.zone)}).appendRows
}

// Write prints the next rows.
func (r *Result) Write(encoded []byte) error {
	switch {
	case r.box != nil:
		return r.box.add(encoded)
	case len(encoded) == 0:
		return nil
	case !r.begun:
		r.begun = true
		return r.write(slices.Concat(r.layout.head, encoded[r.layout.notFirst:]))
	}
	return r.write(encoded)
}

// Close ends a result that is complete.
func (r *Result) Close() error {
	if r.box != nil {
		return r.box.close()
	}
	end := r.layout.foot
	if !r.begun {
		end = slices.Concat(r.layout.head, end)
	}
	if len(end) == 0 {
		return nil
	}
	return r.write(end)
}

// Abandon ends a result whose statement has failed. It prints the rows that were held back, but
// nothing that would make them look complete.
func (r *Result) Abandon() error {
	if r.box == nil || r.box.held == 0 {
		return nil
	}
	return r.box.flush()
}

type rowEncoder struct {
	*layout
	zone *types.Zone
	cell []byte
}

func (e *rowEncoder) appendRows(dst []byte, b *vector.Batch) []byte {
	for row := range b.N {
		for c, column := range b.Cols {
			f := &e.fields[c]
			dst = append(dst, f.before...)
			switch v, i := column.At(row); {
			case v.Nulls.Has(i):
				dst = append(dst, e.null...)
			case f.escape == nil:
				dst = serde.AppendCell(dst, v, i, e.zone)
			case v.Type.Kind == types.KindString:
				dst = f.escape(dst, v.Bytes(i))
			default:
				e.cell = serde.AppendCell(e.cell[:0], v, i, e.zone)
				dst = f.escape(dst, e.cell)
			}
		}
		dst = append(dst, e.after...)
	}
	return dst
}
