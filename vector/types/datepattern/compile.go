package datepattern

import (
	"errors"
	"fmt"
	"strings"
)

// A Dialect is the Java class whose rules a pattern follows, and for DateTimeFormatter its ResolverStyle.
type Dialect uint8

// The dialects.
const (
	Smart Dialect = iota
	Strict
	Lenient
	Simple
)

// A Pattern is a compiled Java pattern.
type Pattern struct {
	dialect   Dialect
	tokens    []token
	layout    *layout // nil unless every part has a fixed width
	thisYear  int
	proleptic bool
}

// Proleptic returns p with the Gregorian calendar for formatting any date. The Simple dialect is
// otherwise Julian before 1582-10-15.
func (p Pattern) Proleptic() *Pattern {
	p.proleptic = true
	return &p
}

type tokenKind uint8

const (
	literalToken tokenKind = iota
	numberToken
	twoDigitYearToken
	nameToken
	fractionToken
	offsetToken
	zoneToken
	dayPeriodToken
	optionalToken // the start of a section in brackets
)

type token struct {
	kind   tokenKind
	letter byte
	count  int // how often the letter repeats; for a section, its tokens
	text   string
	field  field

	names      []string // by the field's value
	otherNames []string // which SimpleDateFormat also reads

	least, most int  // digits of a number
	reserved    int  // digits that it leaves to the numbers of fixed width that follow at once
	pad         int  // the width to fill with spaces
	hoursOnly   bool // of an offset
}

const (
	longestPattern = 1000
	manyDigits     = 18
)

// Compile compiles a pattern. thisYear settles the century of a two-digit year in the Simple dialect.
func Compile(pattern string, dialect Dialect, thisYear int) (*Pattern, error) {
	if len(pattern) > longestPattern {
		return nil, fmt.Errorf("a date pattern may have at most %d bytes", longestPattern)
	}
	c := compiler{Pattern: Pattern{dialect: dialect, thisYear: thisYear}, rest: pattern}
	for c.rest != "" {
		if err := c.next(); err != nil {
			return nil, fmt.Errorf("date pattern %q: %w", pattern, err)
		}
	}
	for len(c.sections) > 0 {
		c.closeSection()
	}
	c.reserveDigits()
	c.layout = layoutOf(c.tokens)
	return &c.Pattern, nil
}

type compiler struct {
	Pattern
	rest     string
	sections []int // the open optionalTokens
	pad      int
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func (c *compiler) next() error {
	first := c.rest[0]
	switch modern := c.dialect != Simple; {
	case isLetter(first):
		return c.letters(first)
	case first == '\'':
		return c.quoted()
	case modern && strings.IndexByte("{}#", first) >= 0, modern && first == ']' && len(c.sections) == 0:
		return fmt.Errorf("%q must be in quotes", first)
	case modern && first == '[':
		c.sections, c.tokens = append(c.sections, len(c.tokens)), append(c.tokens, token{kind: optionalToken})
	case modern && first == ']':
		c.closeSection()
	default:
		c.literal(c.rest[:1])
	}
	c.rest = c.rest[1:]
	return nil
}

func (c *compiler) closeSection() {
	start := c.sections[len(c.sections)-1]
	c.tokens[start].count, c.sections = len(c.tokens)-start-1, c.sections[:len(c.sections)-1]
	c.tokens = append(c.tokens, token{}) // keeps what follows apart from the section
}

func (c *compiler) literal(text string) {
	if last := len(c.tokens) - 1; last >= 0 && c.tokens[last].kind == literalToken {
		c.tokens[last].text += text
		return
	}
	c.tokens = append(c.tokens, token{text: text})
}

func (c *compiler) quoted() error {
	if rest, found := strings.CutPrefix(c.rest, "''"); found {
		c.literal("'")
		c.rest = rest
		return nil
	}
	for {
		text, rest, found := strings.Cut(c.rest[1:], "'")
		if !found {
			return errors.New("a quote is never closed")
		}
		c.literal(text)
		if c.rest = rest; !strings.HasPrefix(rest, "'") {
			return nil
		}
		c.literal("'")
	}
}

func (c *compiler) letters(letter byte) error {
	rest := strings.TrimLeft(c.rest, string(letter))
	t := token{letter: letter, count: len(c.rest) - len(rest), pad: c.pad}
	c.rest, c.pad = rest, 0
	if letter == 'p' && c.dialect != Simple && rest != "" && isLetter(rest[0]) {
		c.pad = t.count
		return nil
	}
	define := t.defineModern
	if c.dialect == Simple {
		define = t.defineSimple
	}
	if !define() {
		return fmt.Errorf("%s is not a field", strings.Repeat(string(letter), t.count))
	}
	c.tokens = append(c.tokens, t)
	return nil
}

// numberLetters and numberFields are the letters that stand for the same plain number in all dialects.
const numberLetters = "dHkKhmswW"

var numberFields = [...]field{day, hour, clockHour, hourOfHalf, clockHourOfHalf, minute, second, weekOfYear, weekOfMonth}

func (t *token) number(f field, least, most int) bool {
	t.kind, t.field, t.least, t.most = numberToken, f, least, most
	return true
}

// short makes t a number of one or more digits for one letter, and of just two for two.
func (t *token) short(f field) bool {
	if t.count == 1 {
		return t.number(f, 1, manyDigits)
	}
	return t.number(f, 2, 2) && t.count == 2
}

// name makes t a word: short for up to three letters, full for four, and an initial for five.
func (t *token) name(f field, short, full []string) bool {
	t.kind, t.field, t.names, t.otherNames = nameToken, f, short, full
	switch t.count {
	case 4:
		t.names, t.otherNames = full, short
	case 5:
		t.names = shortened(full, 1)
	}
	return t.count <= 5
}

func (t *token) year(f field) bool {
	t.number(f, t.count, manyDigits)
	if t.count == 2 {
		t.kind, t.most = twoDigitYearToken, 2
	}
	return t.count <= manyDigits
}

func (t *token) defineModern() bool {
	if i := strings.IndexByte(numberLetters, t.letter); i >= 0 {
		return t.short(numberFields[i]) && (t.letter != 'W' || t.count == 1)
	}
	switch n := t.count; t.letter {
	case 'G':
		return t.name(era, eraNames, []string{"Before Christ", "Anno Domini"})
	case 'u':
		return t.year(year)
	case 'y':
		return t.year(yearOfEra)
	case 'Y':
		return t.year(weekYear)
	case 'M', 'L':
		return t.short(month) || t.name(month, shortened(monthNames, 3), monthNames)
	case 'Q', 'q':
		return t.short(quarter) || t.name(quarter, []string{"", "Q1", "Q2", "Q3", "Q4"},
			[]string{"", "1st quarter", "2nd quarter", "3rd quarter", "4th quarter"})
	case 'e', 'c', 'E':
		if n <= 2 && t.letter != 'E' {
			return t.number(localWeekday, n, n) && (n == 1 || t.letter == 'e')
		}
		return t.name(weekday, shortened(weekdayNames, 3), weekdayNames)
	case 'D':
		return n == 1 && t.short(dayOfYear) || n <= 3 && t.number(dayOfYear, n, 3)
	case 'F':
		return n == 1 && t.short(alignedWeekday)
	case 'a':
		return n == 1 && t.name(half, halfNames, nil)
	case 'S':
		t.kind, t.field, t.least, t.most = fractionToken, nano, n, n
		return n <= 9
	case 'g', 'A', 'n', 'N':
		f := [...]field{julianDay, milliOfDay, nano, nanoOfDay}[strings.IndexByte("gAnN", t.letter)]
		return n <= manyDigits && t.number(f, n, manyDigits)
	case 'B':
		t.kind = dayPeriodToken
		return n == 1 || n == 4
	case 'X', 'x', 'Z', 'O':
		t.kind = offsetToken
		return n <= 5 && (t.letter != 'O' || n == 1 || n == 4)
	}
	t.kind = zoneToken
	return t.letter == 'z' && t.count <= 4 || t.letter == 'V' && t.count == 2
}

func (t *token) defineSimple() bool {
	if i := strings.IndexByte(numberLetters+"DFuS", t.letter); i >= 0 {
		return t.number(append(numberFields[:], dayOfYear, alignedWeekOfMonth, weekday, milli)[i], t.count, manyDigits)
	}
	if t.letter == 'y' || t.letter == 'Y' {
		f := yearOfEra
		if t.letter == 'Y' {
			f = weekYear
		}
		t.year(f)
		return true
	}
	fits := t.letter != 'X' || t.count <= 3
	t.count = min(t.count, 4)
	switch t.letter {
	case 'G':
		return t.name(era, eraNames, eraNames)
	case 'M', 'L':
		return t.count <= 2 && t.number(month, t.count, manyDigits) || t.name(month, shortened(monthNames, 3), monthNames)
	case 'E':
		return t.name(weekday, shortened(weekdayNames, 3), weekdayNames)
	case 'a':
		return t.name(half, halfNames, halfNames)
	case 'Z':
		t.count = 1
		fallthrough
	case 'X':
		t.kind, t.hoursOnly = offsetToken, t.letter == 'X' && t.count == 1
		return fits
	}
	t.kind = zoneToken
	return t.letter == 'z'
}

func (t *token) isNumeric() bool {
	return t.kind == numberToken || t.kind == twoDigitYearToken || t.kind == fractionToken
}

// reserveDigits settles how numbers share a run of digits. SimpleDateFormat gives each but the last as
// many as it has letters. DateTimeFormatter gives the first what those of fixed width after it leave.
func (c *compiler) reserveDigits() {
	following := 0
	for i := len(c.tokens) - 1; i >= 0; i-- {
		t := &c.tokens[i]
		switch {
		case !t.isNumeric():
			following = 0
		case c.dialect == Simple:
			if t.most = manyDigits; following > 0 {
				t.most = min(t.count, manyDigits)
			}
			following = 1
		case t.least == t.most:
			following += t.most
		default:
			t.reserved, following = following, 0
		}
	}
}
