package infer

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"hq/formats"
	"hq/formats/codec"
	"hq/formats/serde"
	"hq/formats/spelling"
	"hq/internal/fault"
)

// The head of a file is where its dialect and header are looked for.
const (
	leastHeadBytes = 16 << 10
	mostHeadBytes  = 16 << 20
	leastHeadLines = 50
	mostHeadRows   = 200
)

// A head is the start of a file's text, without a byte-order mark, up to the end of a line.
type head struct {
	file  string
	text  []byte
	whole bool // it is all of the file

	buffer       bytes.Buffer
	decompressor codec.Decompressor
}

// load reads the head of a file in place of the one before.
func (h *head) load(f formats.File, o options) error {
	if err := h.fill(f, o, leastHeadLines+max(o.skip, 0)+max(o.header, 0)); err != nil {
		return err
	}
	if !h.whole {
		h.text = h.text[:bytes.LastIndexAny(h.text, "\r\n")+1]
	}
	if len(h.text) == 0 && !h.whole {
		return fault.Corrupt(h.file, -1, "its first line is longer than the limit of %d MB for inference", mostHeadBytes>>20)
	}
	return nil
}

// fill reads leastHeadBytes, or more to get a number of lines. It may stop within a line.
func (h *head) fill(f formats.File, o options, lines int) error {
	src, err := o.textFormat(nil).Open(f, &h.decompressor)
	if err != nil {
		return err
	}
	h.file = f.Name()
	h.buffer.Reset()
	for more := true; more; more = !h.whole && countLines(h.buffer.Bytes()) < lines && h.buffer.Len() < mostHeadBytes {
		_, err := io.CopyN(&h.buffer, src, int64(max(leastHeadBytes, h.buffer.Len())))
		if h.whole = errors.Is(err, io.EOF); err != nil && !h.whole {
			return fault.Corrupt(h.file, -1, "%w", err)
		}
	}
	h.text = bytes.TrimPrefix(h.buffer.Bytes(), []byte(serde.ByteOrderMark))
	if !utf8.Valid(h.text) {
		if valid := firstInvalid(h.text); h.whole || utf8.FullRune(h.text[valid:]) {
			return h.notText(h.text[:valid])
		}
	}
	if bytes.Count(h.text, []byte{0}) > len(h.text)/4 { // UTF-16 of ASCII is valid UTF-8
		return h.notText(nil)
	}
	return nil
}

func (h *head) notText(before []byte) error {
	return fault.Corrupt(h.file, -1, "line %d is not UTF-8. If the file is text, name its encoding, as in 'encoding'='windows-1252' or "+
		"'encoding'='UTF-16'; if it is compressed by Snappy, LZ4 or zlib, its name must end in the codec's extension", countLines(before)+1)
}

func firstInvalid(text []byte) int {
	at := 0
	for at < len(text) {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		at += size
	}
	return at
}

// countLines counts the line ends in text.
func countLines(text []byte) int {
	return bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
}

// afterLine returns where the next line starts.
func afterLine(text []byte, at int) int {
	end := bytes.IndexAny(text[at:], "\r\n")
	if end < 0 {
		return len(text)
	}
	if at += end + 1; text[at-1] == '\r' && at < len(text) && text[at] == '\n' {
		at++
	}
	return at
}

// A row is a record of a head that has a value.
type row struct {
	cells      [][]byte // trimmed, and without quotes
	separators []int    // in the head
	start, end int      // in the head, with the line end
	filled     int      // cells that are not empty
	extent     int      // cells up to the last of those
}

// rows returns up to limit rows from after the first skip lines, and how many fields were malformed.
func (h *head) rows(q serde.Quoting, skip, limit int) (rows []row, malformed int) {
	at := 0
	for ; skip > 0 && at < len(h.text); skip-- {
		at = afterLine(h.text, at)
	}
	for at < len(h.text) && len(rows) < limit {
		r := row{start: at}
		for more := true; more; {
			end, wellFormed := q.FieldEnd(h.text, at)
			if end == len(h.text) && !h.whole { // a quote that closes beyond the head
				return rows, malformed
			}
			if !wellFormed {
				malformed++
			}
			r.add(cellOf(q, h.text[at:end], wellFormed))
			more = end < len(h.text) && h.text[end] == q.Separator && q.Separator != noSeparator
			if at = end + 1; more {
				r.separators = append(r.separators, end)
			} else {
				at = afterLine(h.text, end)
			}
		}
		if r.end = at; r.filled > 0 {
			rows = append(rows, r)
		}
	}
	return rows, malformed
}

func cellOf(q serde.Quoting, field []byte, wellFormed bool) []byte {
	if field = bytes.Trim(field, " "); wellFormed && q.Quote != 0 && len(field) > 1 && field[0] == q.Quote {
		field = q.AppendQuoted(nil, field[1:len(field)-1])
	}
	return spelling.Trim(field)
}

func (r *row) add(cell []byte) {
	if r.cells = append(r.cells, cell); len(cell) > 0 {
		r.filled, r.extent = r.filled+1, len(r.cells)
	}
}

func (r *row) cell(c int) []byte {
	if c < len(r.cells) {
		return r.cells[c]
	}
	return nil
}

// line returns the number of the line on which a row starts.
func (h *head) line(r row) int { return countLines(h.text[:r.start]) + 1 }

// source returns the text of a row.
func (h *head) source(r row) []byte { return bytes.TrimRight(h.text[r.start:r.end], "\r\n") }

// isValue reports whether a cell is a number, a date or a truth value, and so is unlikely to be a name.
func isValue(cell []byte) bool {
	var buffer [64]byte
	for _, decimal := range [...]byte{'.', ','} {
		if _, ok := spelling.ReadNumber(buffer[:], cell, decimal); ok {
			return true
		}
	}
	return isTime(cell) || isBoolean(cell)
}

func isTime(cell []byte) bool {
	_, dayFirst := spelling.ReadTime(cell, spelling.DayFirst)
	_, monthFirst := spelling.ReadTime(cell, spelling.MonthFirst)
	return dayFirst || monthFirst
}

// isAbsent reports whether a cell says nothing of its column's type.
func isAbsent(cell []byte) bool {
	_, nonFinite := spelling.ReadNonFinite(cell)
	return nonFinite || spelling.IsNull(cell) || spelling.IsPlaceholder(cell)
}

// commonest returns the most frequent size of the rows, or the largest of several, and its frequency.
func commonest(rows []row, size func(row) int) (value, count int) {
	counts := map[int]int{}
	for _, r := range rows {
		n := size(r)
		if counts[n]++; counts[n] > count || counts[n] == count && n > value {
			value, count = n, counts[n]
		}
	}
	return value, count
}
