package text

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"hq/formats"
	"hq/formats/serde"
	"hq/vector"
	"hq/vector/types"
)

// CSV is the text format with OpenCSVSerde. It is a formats.Resolver too.
type CSV struct{ Format }

// NewCSV returns the format.
func NewCSV() CSV { return CSV{Format{SerDe: serde.CSV{}}} }

// Resolve implements formats.Resolver: every column is a STRING, whatever was declared.
func (CSV) Resolve(s *formats.Storage, _ func(string) ([]byte, error)) (*formats.Storage, error) {
	resolved := *s
	resolved.Columns = nil
	for _, column := range s.Columns {
		column.Type = types.String
		resolved.Columns = append(resolved.Columns, column)
	}
	return &resolved, nil
}

// A joiner makes one record of the lines that quotes span. Such quotes must stand at the start and
// the end of a field, and at most serde.MaxQuotedLines apart. That keeps two stray quotes from
// swallowing the rows between them, and lets a reader find a record's start in the middle of a file.
type joiner struct {
	*serde.Quoting       // nil if lines are never joined
	whole          int   // how many of the scanner's lines are whole records
	open           bool  // the line after those is the start of a record
	opened         int64 // where its last quote is
}

// A lineError is the fault of the line that holds an offset.
type lineError struct {
	offset int64
	error
}

func (j *joiner) unclosed() error {
	err := fmt.Errorf("a quote is not closed at the end of a field within %d MB", serde.MaxQuotedLines>>20)
	if j.Lenient {
		err = fmt.Errorf("%w. %s", err, serde.QuoteAdvice)
	}
	return lineError{j.opened, err}
}

// join joins the lines that the scanner has added.
func (j *joiner) join(s *lineScanner) error {
	from := j.whole
	if j.open {
		from++
	}
	if j.Quoting == nil || !j.open && (from == len(s.lines) || bytes.IndexByte(s.Data[s.lines[from].Off:s.scanned], j.Quote) < 0) {
		j.whole = len(s.lines)
		return nil
	}
	escaped := from < len(s.lines) && bytes.IndexByte(s.Data[s.lines[from].Off:s.scanned], j.Escape) >= 0
	for _, line := range s.lines[from:] {
		text := s.Data[line.Off : line.Off+line.Len]
		if !j.open && j.EndsOutside(text, escaped) {
			s.lines[j.whole] = line
			j.whole++
		} else if err := j.add(s, line, j.Scan(text)); err != nil {
			return err
		}
	}
	if !j.open {
		s.lines = s.lines[:j.whole]
		return nil
	}
	if s.lines = s.lines[:j.whole+1]; s.finished() {
		return j.unclosed()
	}
	return nil
}

func (j *joiner) add(s *lineScanner, line vector.Span, quotes serde.Quotes) error {
	offset, record := s.Offset+int64(line.Off), &s.lines[j.whole]
	switch {
	case !j.open:
		*record = line
	case offset-j.opened > serde.MaxQuotedLines || quotes.Any && !quotes.Closes:
		return j.unclosed()
	default:
		record.Len = line.Off + line.Len - record.Off
	}
	switch j.open = (j.open && !quotes.Settles) != quotes.Odd; {
	case !j.open:
		j.whole++
	case quotes.Any:
		if j.opened = offset + int64(quotes.Last); !quotes.Opens {
			return lineError{j.opened, errors.New("a quote in the middle of a field is not closed on its line")}
		}
	}
	return nil
}

// seekRecord moves the scanner to the start of a record that is not after the first line of a piece,
// and not before floor, which is one too. It is misled only by an earlier record that breaks the rules
// of the joiner, and so fails the reader of an earlier piece.
func (r *Reader) seekRecord(f formats.File, floor, start, end int64) error {
	found := floor
	for back := int64(0); start-back > floor; back = max(2*back, 1<<10) {
		r.scanner.ResetAt(f, f.Size(), start-back-1, start)
		if err := r.skipLines(1, math.MaxInt64); err != nil {
			return err
		}
		if first := r.next(); back == 0 && r.lacksQuotes(f, first) {
			found = first
			break
		}
		offset, ok, err := r.findUnquoted(start)
		if err != nil {
			return err
		}
		if ok {
			found = offset
			break
		}
	}
	before := min(found, 1) // a byte of the line before, in case found is the LF of its CRLF
	r.scanner.ResetAt(f, f.Size(), found-before, end)
	return r.skipLines(int(before), math.MaxInt64)
}

// findUnquoted looks for a line that cannot start between quotes, up to the first at or after start.
func (r *Reader) findUnquoted(start int64) (candidate int64, found bool, err error) {
	s := &r.scanner
	moved, proven := true, false
	for ; err == nil; err = r.scan() {
		for _, line := range s.lines {
			offset, text := s.Offset+int64(line.Off), s.Data[line.Off:line.Off+line.Len]
			if moved {
				candidate, moved = offset, false
			}
			if proven || offset-candidate > serde.MaxQuotedLines {
				return candidate, true, nil
			}
			if bytes.IndexByte(text, r.joiner.Quote) < 0 {
				continue
			}
			switch quotes := r.joiner.Scan(text); {
			case !quotes.Any:
			case !quotes.Closes:
				return candidate, true, nil
			case offset >= start:
				return 0, false, nil
			default:
				moved, proven = true, !quotes.Opens
			}
		}
		if s.drop(len(s.lines)); s.finished() {
			return candidate, !moved, nil
		}
	}
	return 0, false, err
}

// lacksQuotes reports whether a line that starts at an offset is followed by no quote that could close
// one before it. For a file without quotes, this is much faster than findUnquoted.
func (r *Reader) lacksQuotes(f formats.File, offset int64) bool {
	w := &r.ahead
	for w.ResetAt(f, f.Size(), offset, offset); !w.EOF; {
		if w.Slide(len(w.Data)) != nil || bytes.IndexByte(w.Data, r.joiner.Quote) >= 0 {
			return false
		}
		if w.Offset-offset > serde.MaxQuotedLines && bytes.IndexByte(w.Data, r.scanner.ends[0]) >= 0 {
			break
		}
	}
	return true
}
