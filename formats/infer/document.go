package infer

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"hq/formats"
	"hq/formats/codec"
	"hq/formats/serde"
	"hq/internal/fault"
	"hq/vector"
)

// A document finds the rows of JSON that is not in lines: the elements of arrays, and objects that
// follow one another with any spacing. It only matches brackets; a row is checked by whoever parses it.
type document struct {
	window       serde.Window
	decompressor codec.Decompressor
	file         string
	batchRows    int
	place

	rows    []vector.Span // that are whole, and not yet passed on
	lines   []int         // on which each starts
	offsets []int64
}

// A place is how far a document has been scanned.
type place struct {
	at, line int   // in the window; in the file, from one
	afterCR  int64 // the offset that follows the last CR
	passed   int   // rows before those that are held

	array    int // the line on which the array that is open starts, or zero
	start    int // of the row that is open, in the window, or unset
	began    int // the line of the last row's start, or zero
	depth    int // of the brackets in that row
	inString bool
	last     byte // of the row, outside strings and blanks
	unlined  bool // something has been seen that JSON Lines does not have
}

// probeBytes is how much of a file must be in lines, besides its first row, for it to be read as lines.
const probeBytes = 4 << 10

// isLines reports whether a file starts as JSON Lines. If it is broken there, that is for the reader of
// its lines to report.
func (d *document) isLines(f formats.File, o options) (bool, error) {
	if err := d.open(f, o, 0); err != nil {
		return false, err
	}
	for sound := true; sound && !d.unlined && !d.window.EOF && (d.window.Offset+int64(d.at) < probeBytes || d.passed < 2); d.drop() {
		if err := d.slide(); err != nil {
			return false, err
		}
		sound = d.scan() == nil
	}
	return !d.unlined, nil
}

// open moves to the start of a file, which is of little interest beyond stop.
func (d *document) open(f formats.File, o options, stop int64) error {
	src, err := o.textFormat(nil).Open(f, &d.decompressor)
	d.window.Reset(src, 0, stop)
	d.file, d.place, d.rows, d.lines = f.Name(), place{line: 1, afterCR: unset, start: unset}, d.rows[:0], d.lines[:0]
	return err
}

// read passes use the rows of a file, a batch at a time. It names the place of a serde.RecordError from use.
func (d *document) read(f formats.File, o options, use func(serde.Rows) error) error {
	if err := d.open(f, o, math.MaxInt64); err != nil {
		return err
	}
	for !d.window.EOF {
		if err := d.slide(); err != nil {
			return err
		}
		broken := d.scan()
		if err := d.pass(use); err != nil {
			return err
		}
		if broken != nil {
			return broken
		}
	}
	return nil
}

func (d *document) pass(use func(serde.Rows) error) error {
	for from := 0; from < len(d.rows); from += d.batchRows {
		rows := d.rows[from:min(from+d.batchRows, len(d.rows))]
		d.offsets = d.offsets[:0]
		for _, row := range rows {
			d.offsets = append(d.offsets, d.window.Offset+int64(row.Off))
		}
		err := use(serde.Rows{Data: d.window.Data, Spans: rows, Offsets: d.offsets})
		if inRow, ok := errors.AsType[*serde.RecordError](err); ok {
			row := d.passed + from + inRow.Record
			return fault.Corrupt(d.file, -1, "row %d, which starts on line %d: %w", row+1, d.lineOf(row), inRow.Err)
		} else if err != nil {
			return err
		}
	}
	d.drop()
	return nil
}

// lineOf returns the line of a row of the file, from zero, that is being passed on.
func (d *document) lineOf(row int) int { return d.lines[row-d.passed] }

func (d *document) drop() {
	d.passed, d.rows, d.lines = d.passed+len(d.rows), d.rows[:0], d.lines[:0]
}

// slide reads on, and keeps only the row that is open.
func (d *document) slide() error {
	w := &d.window
	gone := d.at
	if d.start != unset {
		gone, d.start = d.start, 0
	}
	if len(w.Data)-gone > serde.MaxRecord {
		return d.broken(d.began, "a row is longer than the limit of %d MB", serde.MaxRecord>>20)
	}
	if err := w.Slide(gone); err != nil {
		return fault.Corrupt(d.file, -1, "%w", err)
	}
	if d.at -= gone; w.Offset == 0 && d.at == 0 && bytes.HasPrefix(w.Data, []byte(serde.ByteOrderMark)) {
		d.at = len(serde.ByteOrderMark)
	}
	return nil
}

func (d *document) broken(line int, format string, arguments ...any) error {
	return fault.Corrupt(d.file, -1, "line %d: %w", line, fmt.Errorf(format, arguments...))
}

// scan finds the rows that end in the window.
func (d *document) scan() (err error) {
	for d.at < len(d.window.Data) && err == nil {
		switch {
		case d.inString:
			err = d.scanString()
		case d.depth > 0:
			err = d.scanBrackets()
		default:
			err = d.scanBetween()
		}
	}
	switch {
	case err != nil || !d.window.EOF:
		return err
	case d.inString || d.depth > 0:
		return d.broken(d.began, "the file ends within the row that starts here")
	case d.array > 0:
		return d.broken(d.array, "the file ends within the array that starts here")
	}
	d.endRow()
	return nil
}

// scanBetween takes one byte that is in no row's brackets or quotes.
func (d *document) scanBetween() error {
	c := d.window.Data[d.at]
	switch {
	case c == '\n', c == '\r', c == ' ', c == '\t', c == ',':
		d.endRow()
		d.countLine()
	case c == '[' && d.array == 0:
		d.endRow()
		d.array, d.unlined = d.line, true
	case c == ']' && d.array > 0:
		d.endRow()
		d.array = 0
	case c == ']' || c == '}':
		return d.broken(d.line, "%q closes nothing", c)
	case c == '{' || c == '[' || c == '"':
		d.endRow()
		d.startRow()
		if d.inString, d.last = c == '"', c; !d.inString {
			d.depth = 1
		}
	case d.start == unset: // a word such as null
		d.startRow()
	}
	d.at++
	return nil
}

func (d *document) startRow() {
	d.unlined = d.unlined || d.began == d.line
	d.start, d.began = d.at, d.line
}

func (d *document) endRow() {
	if d.start != unset {
		d.rows, d.lines = append(d.rows, vector.Span{Off: uint32(d.start), Len: uint32(d.at - d.start)}), append(d.lines, d.began)
		d.start = unset
	}
}

// countLine counts the byte at d.at if it ends a line. Of CRLF, that is the CR.
func (d *document) countLine() {
	switch d.window.Data[d.at] {
	case '\r':
		d.line, d.afterCR = d.line+1, d.window.Offset+int64(d.at)+1
	case '\n':
		if d.window.Offset+int64(d.at) != d.afterCR {
			d.line++
		}
	}
}

// scanBrackets stops after a quote, or at the end of the row or the window.
func (d *document) scanBrackets() error {
	for data := d.window.Data; d.at < len(data) && d.depth > 0 && !d.inString; d.at++ {
		c := data[d.at]
		switch c {
		case ' ', '\t':
			continue
		case '\n', '\r':
			d.countLine()
			d.unlined = true
			continue
		case '"':
			d.inString = true
		case '{', '[':
			// Without this, a row that was cut short would swallow the rest of the file.
			if d.depth++; d.last != ':' && d.last != ',' && d.last != '[' {
				return d.broken(d.began, "the row that starts here is not whole JSON: %q on line %d is out of place", c, d.line)
			}
		case '}', ']':
			d.depth--
		}
		d.last = c
	}
	if d.depth == 0 {
		d.endRow()
	}
	return nil
}

// scanString stops after the closing quote, or at the end of the window, which an escape passes by one.
func (d *document) scanString() error {
	data, at := d.window.Data, d.at
	for ; at < len(data) && d.inString; at++ {
		switch data[at] {
		case '"':
			d.inString = false
		case '\\':
			at++
		case '\n', '\r':
			return d.broken(d.line, "a string is not closed on its line")
		}
	}
	d.at = at
	return nil
}
