package serde

import "bytes"

// The methods of this file are for a Quoting that is Lenient.

// startsField reports whether only spaces lie between a position of a line and the start of a field.
func (q Quoting) startsField(line []byte, at int) bool {
	for at > 0 && line[at-1] == ' ' && q.Separator != ' ' {
		at--
	}
	return at == 0 || line[at-1] == q.Separator || string(line[:at]) == ByteOrderMark
}

func (q Quoting) skipSpaces(text []byte, at int) int {
	for at < len(text) && text[at] == ' ' && q.Separator != ' ' {
		at++
	}
	return at
}

func (q Quoting) endsField(text []byte, at int) bool {
	return at == len(text) || text[at] == q.Separator || text[at] == '\n' || text[at] == '\r'
}

func (q Quoting) escapes(text []byte, at int) bool {
	return text[at] == q.Escape && q.Escape != 0 && at+1 < len(text) && (text[at+1] == q.Quote || text[at+1] == q.Escape)
}

// scanLenient is Scan. Wherever a line starts, an odd run of quotes at the start of a field opens or
// closes, and after any other the line is outside quotes.
func (q Quoting) scanLenient(line []byte) (found Quotes) {
	for at := 0; at < len(line); at++ {
		if q.escapes(line, at) {
			at++
			continue
		}
		start := at
		for at < len(line) && line[at] == q.Quote {
			at++
		}
		if at == start {
			continue
		}
		if (at-start)%2 == 1 {
			if !found.Any {
				found.Closes = q.endsField(line, q.skipSpaces(line, at))
			}
			found.Any, found.Last, found.Opens = true, start, q.startsField(line, start)
			found.Odd, found.Settles = found.Opens && !found.Odd, found.Settles || !found.Opens
		}
		at--
	}
	return found
}

// EndsOutside reports true only for a line that ends outside quotes if it starts outside them. It is
// faster than Scan. escaped says that the line may hold an escape.
func (q Quoting) EndsOutside(line []byte, escaped bool) bool {
	if escaped && bytes.IndexByte(line, q.Escape) >= 0 {
		return false
	}
	if !q.Lenient {
		return bytes.Count(line, []byte{q.Quote})%2 == 0
	}
	first := bytes.IndexByte(line, q.Quote)
	if first < 0 {
		return true
	}
	last := bytes.LastIndexByte(line, q.Quote)
	return last > 0 && line[last-1] != q.Quote && !q.startsField(line, last)
}

// FieldEnd returns where the field that starts at a position of text ends: at a separator, a line end or
// the end of text. A field is malformed if its quote is not closed, or if more than spaces follow that.
func (q Quoting) FieldEnd(text []byte, at int) (end int, wellFormed bool) {
	wellFormed = true
	if start := q.skipSpaces(text, at); q.Quote != 0 && start < len(text) && text[start] == q.Quote {
		closing := q.closingQuote(text, start+1)
		if closing < 0 {
			return len(text), false
		}
		at = q.skipSpaces(text, closing+1)
		wellFormed = q.endsField(text, at)
	}
	for !q.endsField(text, at) {
		at++
	}
	return at, wellFormed
}

func (q Quoting) closingQuote(text []byte, at int) int {
	for ; at < len(text); at++ {
		switch {
		case q.escapes(text, at), text[at] == q.Quote && at+1 < len(text) && text[at+1] == q.Quote:
			at++
		case text[at] == q.Quote:
			return at
		}
	}
	return -1
}

// AppendQuoted appends the value that lies between the quotes of a well-formed field.
func (q Quoting) AppendQuoted(dst, inner []byte) []byte {
	for at := 0; at < len(inner); at++ {
		if inner[at] == q.Quote && at+1 < len(inner) || q.escapes(inner, at) {
			at++
		}
		dst = append(dst, inner[at])
	}
	return dst
}
