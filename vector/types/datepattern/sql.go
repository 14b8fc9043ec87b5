package datepattern

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hq/vector/types"
)

// A SQLPattern is a compiled pattern of CAST ... FORMAT (HiveSqlDateTimeFormatter).
type SQLPattern struct {
	tokens   []sqlToken
	exact    bool // FX: the text must have just the pattern's widths and separators
	thisYear int64
	layout   *layout // for formatting; nil unless every part has a fixed width
}

type sqlToken struct {
	kind  sqlKind
	word  string // in lower case
	text  string // as written
	field field
	width int
	fill  bool // FM: no padding
}

type sqlKind uint8

const (
	sqlNumber sqlKind = iota
	sqlName
	sqlZone
	sqlSeparator
	sqlText
)

const sqlSeparators = "-: ./;',"

// sqlWords has each word before any that it starts with.
var sqlWords = [...]sqlToken{
	{word: "month", kind: sqlName, field: month, width: 9}, {word: "mon", kind: sqlName, field: month, width: 3},
	{word: "day", kind: sqlName, field: weekday, width: 9}, {word: "dy", kind: sqlName, field: weekday, width: 3},
	{word: "a.m.", kind: sqlName, field: half}, {word: "p.m.", kind: sqlName, field: half},
	{word: "am", kind: sqlName, field: half}, {word: "pm", kind: sqlName, field: half},
	{word: "tzh", kind: sqlZone, width: 2}, {word: "tzm", kind: sqlZone, width: 2}, {word: "t", kind: sqlText}, {word: "z", kind: sqlText},
	{word: "yyyy", field: year}, {word: "yyy", field: year}, {word: "yy", field: year}, {word: "y", field: year},
	{word: "rrrr", field: year}, {word: "rr", field: year}, {word: "q", field: quarter}, {word: "mm", field: month},
	{word: "ddd", field: dayOfYear}, {word: "dd", field: day}, {word: "d", field: localWeekday},
	{word: "hh24", field: hour, width: 2}, {word: "hh12", field: clockHourOfHalf, width: 2}, {word: "hh", field: clockHourOfHalf},
	{word: "mi", field: minute}, {word: "sssss", field: secondOfDay}, {word: "ss", field: second}, {word: "ff", field: nano, width: 9},
	{word: "ww", field: alignedWeekOfYear}, {word: "w", field: alignedWeekOfMonth},
	{word: "iyyy", field: isoYear}, {word: "iyy", field: isoYear}, {word: "iy", field: isoYear},
	{word: "iw", field: isoWeek}, {word: "id", field: weekday}, {word: "i", field: isoYear},
}

// CompileSQL compiles a pattern for parsing or for formatting. thisYear completes a year of few digits.
func CompileSQL(pattern string, forParsing bool, thisYear int) (*SQLPattern, error) {
	const longest = 99
	p := &SQLPattern{thisYear: int64(thisYear)}
	err := fmt.Errorf("it has over %d characters", longest)
	if len(pattern) <= longest {
		err = p.tokenize(pattern)
	}
	switch {
	case err != nil:
	case forParsing:
		err = p.checkForParsing()
	case slices.ContainsFunc(p.tokens, func(t sqlToken) bool { return t.kind == sqlZone }):
		err = errors.New("a date or timestamp has no zone to print")
	}
	if err != nil {
		return nil, fmt.Errorf("date pattern %.100q: %w", pattern, err)
	}
	tokens := make([]token, len(p.tokens))
	for i, t := range p.tokens {
		switch {
		case t.kind > sqlZone:
			tokens[i] = token{text: t.text}
		case t.kind == sqlNumber && !t.fill:
			tokens[i] = token{kind: numberToken, field: t.field, count: t.width}
		default:
			return p, nil
		}
	}
	p.layout = layoutOf(tokens)
	return p, nil
}

func (p *SQLPattern) tokenize(rest string) error {
	for fill := false; rest != ""; {
		if modifier := strings.ToLower(rest[:min(2, len(rest))]); !fill && (modifier == "fm" || modifier == "fx") {
			rest, fill, p.exact = rest[2:], modifier == "fm", p.exact || modifier == "fx"
			continue
		}
		t, length := nextSQLToken(rest)
		if length == 0 || fill && t.kind > sqlName {
			return fmt.Errorf("no field at %q", rest)
		}
		t.fill, fill, rest = fill, false, rest[length:]
		p.tokens = append(p.tokens, t)
	}
	return nil
}

func nextSQLToken(rest string) (t sqlToken, length int) {
	if length = len(rest) - len(strings.TrimLeft(rest, sqlSeparators)); length > 0 {
		return sqlToken{kind: sqlSeparator, text: rest[:length]}, length
	}
	for end := 1; rest[0] == '"' && end < len(rest); end++ {
		if rest[end] == '"' && rest[end-1] != '\\' {
			return sqlToken{kind: sqlText, text: strings.ReplaceAll(rest[1:end], `\`, "")}, end + 1
		}
	}
	i := slices.IndexFunc(sqlWords[:], func(t sqlToken) bool { return hasPrefixFold([]byte(rest), t.word) })
	if i < 0 {
		return t, 0
	}
	t, length = sqlWords[i], len(sqlWords[i].word)
	if t.field == nano && len(rest) > 2 && '1' <= rest[2] && rest[2] <= '9' {
		t.width, length = int(rest[2]-'0'), 3
	}
	if t.text = rest[:length]; t.kind == sqlText {
		t.text = strings.ToUpper(t.text)
	}
	if t.width == 0 {
		t.width = length
	}
	return t, length
}

func (p *SQLPattern) checkForParsing() error {
	var given uint64
	for _, t := range p.tokens {
		if t.kind > sqlName {
			continue
		}
		if given>>t.field&1 != 0 {
			return fmt.Errorf("%s repeats a field", t.text)
		}
		given |= 1 << t.field
	}
	date, clock := given&(1<<half-1), given>>half<<half
	switch {
	case date != 1<<year|1<<month|1<<day && date != 1<<year|1<<dayOfYear && date != 1<<isoYear|1<<isoWeek|1<<weekday:
		return errors.New("a date is read from just a year, month and day, a year and its day, or an ISO year, week and weekday")
	case clock&(1<<half) != 0 && clock&(1<<clockHourOfHalf) == 0, clock&(1<<hour) != 0 && clock&(1<<clockHourOfHalf) != 0,
		clock&(1<<secondOfDay) != 0 && clock&^(1<<secondOfDay|1<<nano) != 0:
		return errors.New("its fields of the time conflict")
	}
	return nil
}

func (t *sqlToken) names() []string {
	switch {
	case t.field == half && t.width == 4:
		return []string{"a.m.", "p.m."}
	case t.field == half:
		return halfNames
	case t.field == month:
		return monthNames
	}
	return weekdayNames
}

// Append appends a TIMESTAMP.
func (p *SQLPattern) Append(dst []byte, wall types.Int128) []byte {
	m := momentOf(wall)
	if p.layout != nil && serves(m.year) {
		return p.layout.append(dst, m.year, m.month, m.day, wall)
	}
	for i := range p.tokens {
		switch t := &p.tokens[i]; t.kind {
		case sqlNumber:
			dst = t.appendNumber(dst, m.get(t.field))
		case sqlName:
			dst = t.appendName(dst, t.names()[m.get(t.field)])
		default:
			dst = append(dst, t.text...)
		}
	}
	return dst
}

func (t *sqlToken) appendNumber(dst []byte, x int64) []byte {
	width := t.width
	if t.field == nano {
		for x /= types.Pow10[9-width]; len(t.text) == 2 && width > 1 && x%10 == 0; width-- {
			x /= 10
		}
	} else if x = max(x, -x) % types.Pow10[width]; t.fill {
		width = 1
	}
	return types.AppendPadded(dst, uint64(x), width)
}

// appendName gives a name the case of the token.
func (t *sqlToken) appendName(dst []byte, name string) []byte {
	firstUpper := t.text[0] < 'a'
	restUpper := firstUpper && (t.field == half || t.text[1] < 'a')
	for i := range t.width {
		switch {
		case i >= len(name) && t.fill:
		case i >= len(name):
			dst = append(dst, ' ')
		case name[i] != '.' && (restUpper || firstUpper && i == 0):
			dst = append(dst, name[i]&^0x20)
		default:
			dst = append(dst, name[i]|0x20)
		}
	}
	return dst
}

// Parse returns the TIMESTAMP that text spells. A zone in it is checked, and ignored.
func (p *SQLPattern) Parse(text []byte) (types.Int128, bool) {
	r := reader{rest: text}
	for i := range p.tokens {
		if !p.read(&r, &p.tokens[i]) {
			return types.Int128{}, false
		}
	}
	check := resolver{values: &r.values, dialect: Strict, ok: len(r.rest) == 0}
	var days int64
	if r.has(isoYear) {
		fourth := types.Days(int(r.of[isoYear]), 1, 4)
		days = fourth - int64(types.Weekday(fourth)) + 7*(check.within(isoWeek, 1, 53)-1) + check.within(weekday, 1, 7)
		y, _ := ISOWeek(days)
		check.require(int64(y) == r.of[isoYear])
	} else {
		days = check.date()
	}
	hours := check.within(hour, 0, 23) + 12*r.or(half, 0)
	if r.has(clockHourOfHalf) {
		hours += check.within(clockHourOfHalf, 0, 12) % 12
	}
	seconds := 3600*hours + 60*check.within(minute, 0, 59) + check.within(second, 0, 59) + check.within(secondOfDay, 0, types.SecondsPerDay-1)
	return types.Time(days*types.SecondsPerDay+seconds, r.or(nano, 0)), check.ok
}

func (p *SQLPattern) read(r *reader, t *sqlToken) bool {
	switch t.kind {
	case sqlText:
		return t.text == "" || hasPrefixFold(r.rest, t.text) && r.skip(len(t.text))
	case sqlSeparator:
		length := len(r.rest) - len(bytes.TrimLeft(r.rest, sqlSeparators))
		if p.exact && bytes.HasPrefix(r.rest, []byte(t.text+"-")) && length == len(t.text)+1 {
			length-- // the sign of a zone
		}
		return (!p.exact || string(r.rest[:length]) == t.text) && r.skip(length)
	case sqlZone:
		_ = r.take('+') || r.take('-')
		x, digits := leadingNumber(r.rest, t.width)
		return r.skip(digits) && x < 60 && (t.word == "tzm" || x <= 15)
	case sqlName:
		return p.readName(r, t)
	}
	x, digits := leadingNumber(r.rest, t.width)
	switch {
	case t.field == nano:
		x *= types.Pow10[9-digits]
	case p.exact && !t.fill && digits != t.width, t.field == clockHourOfHalf && x == 0 && digits == 1:
		return false
	case t.word[0] == 'r' && digits == 2: // the nearest century
		x += p.thisYear/100*100 + 100*(p.thisYear%100/50-x/50)
	case t.field == year || t.field == isoYear:
		x += p.thisYear / types.Pow10[digits] * types.Pow10[digits]
	}
	r.put(t.field, x)
	return r.skip(digits)
}

func (p *SQLPattern) readName(r *reader, t *sqlToken) bool {
	names := t.names()
	if t.field == half && !p.exact {
		names = []string{"am", "pm", "a.m.", "p.m."}
	}
	for x, name := range names {
		if t.width == 3 {
			name = name[:min(3, len(name))]
		}
		if hasPrefixFold(r.rest, name) && r.skip(len(name)) {
			if t.field == half {
				x &= 1
			}
			r.put(t.field, int64(x))
			return true
		}
	}
	return false
}
