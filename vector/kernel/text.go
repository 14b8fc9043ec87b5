package kernel

import (
	"math"
	"math/bits"
	"unsafe"

	"hq/vector/types"
)

//go:generate go run ./gen/text -out text_amd64.s -stubs text_amd64.go -pkg kernel

// A textSpan has the layout of vector.Span, which this package cannot import.
type textSpan = struct{ Off, Len uint32 }

func textSpans[S ~textSpan](spans []S) []textSpan {
	return unsafe.Slice((*textSpan)(unsafe.Pointer(unsafe.SliceData(spans))), len(spans))
}

// MarkByte sets bit i of marks where data[i] is c, and clears the other bits of the words that cover data.
func MarkByte(marks []uint64, data []byte, c byte) {
	marks = marks[:(len(data)+63)>>6]
	whole := len(data) >> 6
	if !useAVX2 || whole == 0 {
		markByteGo(marks, data, c)
		return
	}
	markByteAVX2(marks[:whole], data, c)
	markByteGo(marks[whole:], data[whole<<6:], c)
}

func markByteGo(marks []uint64, data []byte, c byte) {
	for w := range marks {
		var word uint64
		for i, b := range data[w<<6 : min(len(data), (w+1)<<6)] {
			var bit uint64
			if b == c {
				bit = 1
			}
			word |= bit << (i & 63)
		}
		marks[w] = word
	}
}

// FindRoom is the least room that FindEither needs in dst.
const FindRoom = 66

// FindEither writes to dst the positions in data of the bytes that are a or b. It may stop early
// when dst is nearly full, and so returns how many bytes it scanned as well as how many it found.
func FindEither(dst []uint32, data []byte, a, b byte) (found, scanned int) {
	if useAVX2 && len(data) >= 64 && len(dst) >= FindRoom {
		found, scanned = findEitherAVX2(dst, data[:len(data)&^63], a, b)
		if scanned < len(data)&^63 {
			return found, scanned
		}
	}
	return findEitherGo(dst, data, a, b, found, scanned)
}

func findEitherGo(dst []uint32, data []byte, a, b byte, found, scanned int) (int, int) {
	for ; scanned < len(data) && found < len(dst); scanned++ {
		if c := data[scanned]; c == a || c == b {
			dst[found] = uint32(scanned)
			found++
		}
	}
	return found, scanned
}

// MissingField is the length that NextFields gives a field beyond the end of its row.
const MissingField = math.MaxUint32

// NextFields moves through rows of delimited fields, whose delimiters are set in marks. at[i] is
// where a field of rows[i] starts; NextFields passes skip fields, sets fields[i] to the next, and
// leaves at[i] at the one after. Rows ascend, and marks has a spare word after the last one's end.
func NextFields[S ~textSpan](fields []S, at []uint32, rows []S, marks []uint64, skip int) {
	if len(rows) == 0 {
		return
	}
	out, in := textSpans(fields[:len(rows)]), textSpans(rows)
	last := in[len(in)-1]
	at, marks = at[:len(rows)], marks[:(last.Off+last.Len)>>6+2]
	switch {
	case !useAVX2:
		nextFieldsGo(out, at, in, marks, skip)
	case skip > 0 || last.Off+last.Len >= math.MaxInt32:
		nextFieldsAVX2(out, at, in, marks, skip)
	default:
		adjacentFields(out, at, in, marks)
	}
}

// adjacentFields takes short fields eight at a time. Where it meets a long one, it expects more.
func adjacentFields(fields []textSpan, at []uint32, rows []textSpan, marks []uint64) {
	for done := 0; done < len(rows); {
		if eights := (len(rows) - done) &^ 7; eights > 0 {
			done += adjacentFieldsAVX2(fields[done:], at[done:], rows[done:done+eights], marks)
		}
		if singles := min(len(rows)-done, 64); singles > 0 {
			nextFieldsAVX2(fields[done:], at[done:], rows[done:done+singles], marks, 0)
			done += singles
		}
	}
}

func nextFieldsGo(fields []textSpan, at []uint32, rows []textSpan, marks []uint64, skip int) {
	for i, row := range rows {
		start, end := at[i], row.Off+row.Len
		for left := skip; left > 0 && start <= end; left-- {
			start = nextMark(marks, start, end) + 1
		}
		if start > end {
			fields[i], at[i] = textSpan{0, MissingField}, end+1
			continue
		}
		stop := nextMark(marks, start, end)
		fields[i], at[i] = textSpan{start, stop - start}, stop+1
	}
}

// nextMark returns the first marked position from from on, or end if that is sooner.
func nextMark(marks []uint64, from, end uint32) uint32 {
	for ; from < end; from = from&^63 + 64 {
		if word := marks[from>>6] >> (from & 63); word != 0 {
			return min(from+uint32(bits.TrailingZeros64(word)), end)
		}
	}
	return end
}

// NotPlain is the scale that PlainNumbers gives a field that it leaves to a full parser.
const NotPlain = 255

// PlainNumbers reads the fields of at most 16 bytes that are a minus sign or none, and then digits with
// one point or none, ending in a digit. Such a field is digits[i] divided by ten to the power of
// scales[i]. It leaves all other fields, negative zeros, and fields that end in the first 15 bytes of
// data. No element of digits has a greater magnitude than the result.
func PlainNumbers[S ~textSpan](digits []int64, scales []uint8, data []byte, fields []S) (bound int64) {
	digits, scales = digits[:len(fields)], scales[:len(fields)]
	var bounds [4]int64
	done := 0
	if useAVX2 && len(fields) >= 4 && len(data) >= 16 {
		done = len(fields) &^ 3
		plainNumbersAVX2(digits, scales, data, textSpans(fields[:done]), &bounds)
	}
	return bounds[0] | bounds[1] | bounds[2] | bounds[3] | plainNumbersGo(digits[done:], scales[done:], data, textSpans(fields[done:]))
}

func plainNumbersGo(digits []int64, scales []uint8, data []byte, fields []textSpan) (bound int64) {
	for i, field := range fields {
		digits[i], scales[i] = 0, NotPlain
		if end := int(field.Off) + int(field.Len); field.Len-1 < 16 && end >= 16 && end <= len(data) {
			digits[i], scales[i] = plainNumber(data[field.Off:end])
			bound |= max(digits[i], -digits[i])
		}
	}
	return bound
}

func plainNumber(text []byte) (digits int64, scale uint8) {
	negative := text[0] == '-'
	if negative {
		text = text[1:]
	}
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			digits = digits*10 + int64(c-'0')
		case c == '.' && scale == 0 && i < len(text)-1:
			scale = uint8(len(text) - 1 - i)
		default:
			return 0, NotPlain
		}
	}
	switch {
	case !negative:
		return digits, scale
	case digits == 0:
		return 0, NotPlain
	}
	return -digits, scale
}

// NotPlainDate is what PlainDates gives a field that it leaves to a full parser.
const NotPlainDate = -1 << 63

// PlainDates reads the fields that are a date as yyyy-MM-dd, into days from 1970. It leaves all other
// fields, the year 0, 29 February, and fields that start in the last 15 bytes of data.
func PlainDates[S ~textSpan](days []int64, data []byte, fields []S) {
	days, done := days[:len(fields)], 0
	if useAVX2 && len(fields) >= 4 && len(data) >= 16 {
		done = len(fields) &^ 3
		plainDatesAVX2(days, data, textSpans(fields[:done]))
	}
	plainDatesGo(days[done:], data, textSpans(fields[done:]))
}

func plainDatesGo(days []int64, data []byte, fields []textSpan) {
	for i, field := range fields {
		days[i] = NotPlainDate
		if field.Len != 10 || int(field.Off)+16 > len(data) {
			continue
		}
		text := data[field.Off : field.Off+10]
		shaped := true
		for at, c := range text {
			shaped = shaped && (c-'0' <= 9) == (at != 4 && at != 7)
		}
		if x, ok := types.ParseDate(text); ok && shaped && string(text[:4]) != "0000" && string(text[5:]) != "02-29" {
			days[i] = x
		}
	}
}

// A TextColumn is the fields of one column, which lie within Data. Make it with NewTextColumn.
type TextColumn = struct {
	Data   []byte
	Fields []textSpan
}

// NewTextColumn returns a column that shares its arguments.
func NewTextColumn[S ~textSpan](data []byte, fields []S) TextColumn {
	return TextColumn{data, textSpans(fields)}
}

// JoinSlack is the room that JoinFields needs in dst after its result. It is fastest if the data of
// each column has as much after its last field.
const JoinSlack = 32

// JoinFields writes to dst the rows of one or more columns from from up to to, with a separator
// between fields and a line feed after each row. size must be the length of that.
func JoinFields(dst []byte, size int, columns []TextColumn, from, to int, separator byte) {
	dst = dst[:size+JoinSlack]
	for _, column := range columns {
		_ = column.Fields[from:to]
	}
	if useAVX2 && from < to && len(columns) > 0 {
		joinFieldsAVX2(dst, columns, from, to, separator)
	} else {
		joinFieldsGo(dst, columns, from, to, separator)
	}
}

func joinFieldsGo(dst []byte, columns []TextColumn, from, to int, separator byte) {
	at := 0
	for row := from; row < to; row++ {
		for _, column := range columns {
			field := column.Fields[row]
			at += copy(dst[at:], column.Data[field.Off:field.Off+field.Len])
			dst[at] = separator
			at++
		}
		dst[at-1] = '\n'
	}
}
