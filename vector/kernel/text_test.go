package kernel

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// randomText draws from alphabet, with runs of filler of a length that varies from text to text.
func randomText(r *rand.Rand, alphabet string) []byte {
	text, sparse := make([]byte, r.IntN(700)), 1+r.IntN(2)*r.IntN(60)
	for i := range text {
		text[i] = '7'
		if r.IntN(sparse) == 0 {
			text[i] = alphabet[r.IntN(len(alphabet))]
		}
	}
	return text
}

func spansBetween(text []byte, separator string) []textSpan {
	var spans []textSpan
	start := 0
	for part := range bytes.SplitSeq(text, []byte(separator)) {
		spans = append(spans, textSpan{uint32(start), uint32(len(part))})
		start += len(part) + 1
	}
	return spans
}

func TestFindEitherFindsEveryByteOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		text, dst := randomText(r, "\n\r\nx"), make([]uint32, FindRoom+r.IntN(100))
		var got []uint32
		for done := 0; done < len(text); {
			found, scanned := FindEither(dst, text[done:], '\n', '\r')
			for _, position := range dst[:found] {
				got = append(got, uint32(done)+position)
			}
			done += scanned
		}
		want := make([]uint32, len(text))
		found, _ := findEitherGo(want, text, '\n', '\r', 0, 0)
		if count := bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")); found != count || !slices.Equal(got, want[:found]) {
			t.Fatalf("%q: got %v, twin %v, of %d", text, got, want[:found], count)
		}
	}
}

func TestNextFieldsAgreesWithSplit(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		text := randomText(r, strings.Repeat("|", 1+r.IntN(1+r.IntN(90)))+"\n\xfc")
		marks, twinMarks := make([]uint64, len(text)/64+2), make([]uint64, (len(text)+63)/64)
		Fill(marks, r.Uint64()) // the spare word may hold anything
		MarkByte(marks, text, '|')
		if markByteGo(twinMarks, text, '|'); !slices.Equal(marks[:len(twinMarks)], twinMarks) {
			t.Fatalf("%q: marks differ", text)
		}
		rows := spansBetween(text, "\n")
		at := make([]uint32, len(rows))
		for i, row := range rows {
			at[i] = row.Off
		}
		twinAt, fields, twinFields := slices.Clone(at), slices.Clone(rows), slices.Clone(rows)
		for column := -1; column < 100; {
			skip := r.IntN(1 + r.IntN(4)/3*r.IntN(70))
			column += skip + 1
			NextFields(fields, at, rows, marks, skip)
			nextFieldsGo(twinFields, twinAt, rows, marks, skip)
			for i, row := range rows {
				want := textSpan{0, MissingField}
				if parts := spansBetween(text[row.Off:row.Off+row.Len], "|"); column < len(parts) {
					want = textSpan{row.Off + parts[column].Off, parts[column].Len}
				}
				if fields[i] != want || twinFields[i] != want || at[i] != twinAt[i] {
					t.Fatalf("%q, row %d, column %d: got %v, twin %v, want %v", text, i, column, fields[i], twinFields[i], want)
				}
			}
		}
	}
}

func TestPlainNumbersAgreeWithStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	plain := 0
	for range 3000 {
		text := randomText(r, "0000123456789999..--||||/:+ \xb0\x1e")
		fields := append(spansBetween(text, "|"), textSpan{0, MissingField})
		digits, twinDigits := make([]int64, len(fields)), make([]int64, len(fields))
		scales, twinScales := make([]uint8, len(fields)), make([]uint8, len(fields))
		bound, twinBound := PlainNumbers(digits, scales, text, fields), plainNumbersGo(twinDigits, twinScales, text, fields)
		if bound != twinBound || bound < max(slices.Max(digits), -slices.Min(digits)) || !slices.Equal(digits, twinDigits) || !slices.Equal(scales, twinScales) {
			t.Fatalf("%q: got %v %v, twin %v %v", text, digits, scales, twinDigits, twinScales)
		}
		for i, field := range fields {
			if scales[i] == NotPlain {
				continue
			}
			plain++
			whole, fraction, _ := strings.Cut(string(text[field.Off:field.Off+field.Len]), ".")
			if want, err := strconv.ParseInt(whole+fraction, 10, 64); err != nil || digits[i] != want || int(scales[i]) != len(fraction) {
				t.Fatalf("%s.%s: got %d at scale %d", whole, fraction, digits[i], scales[i])
			}
		}
	}
	if plain < 10000 {
		t.Errorf("only %d fields were plain", plain)
	}
}

func TestPlainDatesAgreeWithTheCalendar(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	plain := 0
	for range 3000 {
		var text []byte
		for range r.IntN(40) {
			text = append(time.Unix(r.Int64N(315e9)-62167219200, 0).UTC().AppendFormat(text, time.DateOnly), '|')
		}
		for range len(text) / 20 {
			text[r.IntN(len(text))] = "0000112339-|/: \xb1"[r.IntN(16)]
		}
		fields := append([]textSpan{{0, MissingField}}, spansBetween(text, "|")...)
		days, twinDays := make([]int64, len(fields)), make([]int64, len(fields))
		PlainDates(days, text, fields)
		if plainDatesGo(twinDays, text, fields); !slices.Equal(days, twinDays) {
			t.Fatalf("%q: got %v, twin %v", text, days, twinDays)
		}
		for i, field := range fields {
			if days[i] == NotPlainDate {
				continue
			}
			plain++
			if want, err := time.Parse(time.DateOnly, string(text[field.Off:field.Off+field.Len])); err != nil || days[i] != want.Unix()/86400 {
				t.Fatalf("%s: got %d", text[field.Off:field.Off+field.Len], days[i])
			}
		}
	}
	if plain < 10000 {
		t.Errorf("only %d fields were plain", plain)
	}
}

func TestJoinFieldsAgreesWithJoin(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for range 2000 {
		columns, rows := make([]TextColumn, 1+r.IntN(5)), 1000
		for c := range columns {
			text := randomText(r, "abcdefg,")
			columns[c] = NewTextColumn(text, spansBetween(text, ","))
			rows = min(rows, len(columns[c].Fields))
		}
		from := r.IntN(rows)
		var want []byte
		for row := from; row < rows; row++ {
			var fields [][]byte
			for _, column := range columns {
				fields = append(fields, bytes.Split(column.Data, []byte(","))[row])
			}
			want = append(append(want, bytes.Join(fields, []byte("|"))...), '\n')
		}
		got, twin := make([]byte, len(want)+JoinSlack+1), make([]byte, len(want))
		JoinFields(got, len(want), columns, from, rows, '|')
		joinFieldsGo(twin, columns, from, rows, '|')
		if !bytes.HasPrefix(got, want) || !bytes.Equal(twin, want) || got[len(got)-1] != 0 {
			t.Fatalf("got %q, twin %q, want %q", got, twin, want)
		}
	}
}
