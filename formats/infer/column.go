package infer

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf8"

	"hq/formats/serde"
	"hq/formats/spelling"
	"hq/internal/fault"
	"hq/vector/types"
)

// A column counts the kinds of value that a sample has in one column or field.
type column struct {
	seen      bool // some row has text in it
	values    int  // all that say something of the type
	booleans  int
	nonFinite int
	numbers   [2]numberTally // with a decimal point, and with a decimal comma
	times     [2]int         // with the day first, and with the month first
	clocks    int
	words     int // values of none of those kinds
	codes     int // numbers that would lose a leading zero or plus sign
	lookalike int // words that are a number with a unit, or a date with a short year

	// The first value of each of these kinds.
	word, twoNumbers, twoDates, orderedDate example
	buffer                                  []byte
}

// An example is a value for a message.
type example struct{ file, text string }

func (e *example) note(file string, text []byte) {
	if e.text == "" {
		*e = example{file, string(text)}
	}
}

// A numberTally describes the values that are numbers with one decimal mark.
type numberTally struct {
	count                           int
	whole, scale, digits            int // the most before the mark, after it, and in all
	exponent, grouped, beyondBigInt bool
}

func (t *numberTally) add(n spelling.Number) {
	t.count++
	t.whole, t.scale, t.digits = max(t.whole, n.Whole), max(t.scale, n.Scale), max(t.digits, significant(n))
	t.exponent, t.grouped = t.exponent || n.Exponent, t.grouped || n.Grouped
	if n.Whole > types.NarrowPrecision {
		_, fits := types.ParseInt(n.Text)
		t.beyondBigInt = t.beyondBigInt || !fits
	}
}

// doubleDigits is the most digits that a program needs to print any DOUBLE.
const doubleDigits = 17

func significant(n spelling.Number) int {
	if n.Whole+n.Scale <= doubleDigits {
		return n.Whole + n.Scale
	}
	digits := bytes.TrimRight(bytes.TrimLeft(n.Text, "-0."), "0")
	return max(n.Whole, len(digits)-bytes.Count(digits, []byte(".")))
}

func (t *numberTally) hiveType(nonFinite bool) *types.Type {
	exactInDouble := t.digits <= doubleDigits && t.whole < doubleDigits-1
	switch fitsDecimal := t.whole+t.scale <= types.MaxPrecision; {
	case t.exponent || nonFinite:
		return types.Double
	case t.scale == 0 && !t.beyondBigInt:
		return types.BigInt
	case t.scale == 0 && !fitsDecimal:
		return types.String
	case t.scale == 0:
		return types.Decimal(types.MaxPrecision, 0)
	case exactInDouble || !fitsDecimal:
		return types.Double
	}
	return types.Decimal(types.MaxPrecision, t.scale)
}

func isBoolean(text []byte) bool {
	_, ok := types.ParseBoolean(text, false)
	return ok
}

// isText reports whether the column is so plainly of strings that more values need not be looked at.
func (c *column) isText() bool {
	const enough = 20
	return c.words > enough && 2*c.words > c.values
}

// observe counts a value.
func (c *column) observe(file string, text []byte) {
	if text = spelling.Trim(text); len(text) == 0 {
		return
	}
	switch {
	case c.observeNumber(file, text), c.observeTime(file, text):
	case spelling.IsNull(text) || spelling.IsPlaceholder(text):
		return
	case isBoolean(text):
		c.booleans++
	default:
		if _, ok := spelling.ReadNonFinite(text); ok {
			c.nonFinite++
			break
		}
		c.words++
		if c.word.note(file, text); hasUnit(text) {
			c.lookalike++
		}
	}
	c.values++
}

func (c *column) observeNumber(file string, text []byte) bool {
	point, pointOK := spelling.ReadNumber(c.buffer, text, '.')
	if c.buffer = point.Text; pointOK {
		c.numbers[0].add(point)
	}
	comma, commaOK := point, pointOK
	if !pointOK || point.Scale > 0 || point.Grouped {
		comma, commaOK = spelling.ReadNumber(c.buffer, text, ',')
	}
	if commaOK {
		c.numbers[1].add(comma)
	}
	if pointOK && commaOK && point.Scale != comma.Scale {
		c.twoNumbers.note(file, text)
	}
	if pointOK && point.Code || commaOK && comma.Code {
		c.codes++
	}
	return pointOK || commaOK
}

func (c *column) observeTime(file string, text []byte) bool {
	first, firstOK := spelling.ReadTime(text, spelling.DayFirst)
	second, secondOK := first, firstOK
	if !firstOK || first.Ordered {
		second, secondOK = spelling.ReadTime(text, spelling.MonthFirst)
		secondOK = secondOK && second.Ordered
	}
	if !firstOK && !secondOK {
		return false
	}
	found := first
	if !firstOK {
		found = second
	}
	if found.ShortYear {
		c.word.note(file, text)
		if c.words++; found.Ordered { // 1.2.10 is as likely a version
			c.lookalike++
		}
		return true
	}
	for order, ok := range [...]bool{firstOK, secondOK} {
		if ok {
			c.times[order]++
		}
	}
	if found.HasClock {
		c.clocks++
	}
	if found.Ordered {
		c.orderedDate.note(file, text)
	}
	if firstOK && secondOK && first.Value != second.Value {
		c.twoDates.note(file, text)
	}
	return true
}

// hasUnit reports whether text is a number with a currency or a short unit, such as $5, 5% or 5 kg.
func hasUnit(text []byte) bool {
	isSymbol := func(r rune) bool {
		return unicode.Is(unicode.Sc, r) || r == '%' || r == '°' || r == '-' || unicode.IsSpace(r)
	}
	number := bytes.TrimFunc(text, isSymbol)
	if before, unit, ok := bytes.Cut(number, []byte(" ")); ok && utf8.RuneCount(unit) <= len("kWh") && !bytes.ContainsAny(unit, "0123456789") {
		number = before
	}
	return len(number) > 0 && number[0]-'0' <= 9 && isValue(number)
}

// A side is one of the two ways to read numbers, or dates: its index in a column's tallies.
type side int

const (
	neither side = iota - 2
	either
	usual // a decimal point; the day first
	other // a decimal comma; the month first
)

func sideOf(counts [2]int, total int) side {
	switch {
	case total == 0 || counts[0] < total && counts[1] < total:
		return neither
	case counts[0] == counts[1]:
		return either
	case counts[0] == total:
		return usual
	}
	return other
}

func (c *column) numberSide() side {
	return sideOf([2]int{c.numbers[0].count, c.numbers[1].count}, c.values-c.nonFinite)
}

func (c *column) dateSide() side { return sideOf(c.times, c.values) }

// habits are what the columns of a table that leave no doubt say of the others.
type habits struct {
	decimal, dates [2]bool // by side
	semicolons     bool
}

func (h *habits) learn(c *column) {
	if s := c.numberSide(); s >= usual && c.numbers[s].scale > 0 && c.codes == 0 {
		h.decimal[s] = true
	}
	if s := c.dateSide(); s >= usual && c.orderedDate.text != "" {
		h.dates[s] = true
	}
}

// A typer chooses the types of a table's columns, and adds to its properties what reading them needs.
type typer struct {
	habits
	properties map[string]string
	warn       func(string)
}

// choose returns the type of a column.
func (t *typer) choose(name string, c *column) (*types.Type, error) {
	style, err := serde.StyleOf(t.properties, name)
	if err != nil {
		return nil, err
	}
	declared, err := declaredType(t.properties, name)
	if err != nil || declared != nil && (declared.IsText() || declared.IsNested()) {
		return declared, err
	}
	found := types.String
	switch {
	case c.booleans > 0 && c.booleans == c.values:
		found = types.Boolean
	case c.numberSide() != neither && (c.codes == 0 || declared != nil):
		found, err = t.chooseNumber(name, c, style.Decimal)
	case c.dateSide() != neither:
		found, err = t.chooseTime(name, c, style.Order)
	case declared == nil:
		t.explainString(name, c)
	}
	if declared != nil {
		return declared, err
	}
	return found, err
}

func (t *typer) chooseNumber(name string, c *column, given byte) (*types.Type, error) {
	s := c.numberSide()
	switch {
	case given != 0:
		wanted := side(bytes.IndexByte([]byte(".,"), given))
		if s != either && s != wanted {
			return nil, fault.Errorf(fault.Semantic, "the numbers of column %s do not have the decimal mark '%c'; 'decimal.%[1]s' sets its own", name, given)
		}
		s = wanted
	case s == other && c.numbers[other].scale == 0 && !t.decimal[other] && !t.semicolons:
		return types.String, nil // such as the address 192.168.100.200
	case s != either:
	case t.decimal[other] && !t.decimal[usual] && (t.semicolons || c.numbers[other].scale > 0):
		s = other
	case c.twoNumbers.text == "" || t.decimal[usual] && !t.decimal[other] || !t.semicolons && c.numbers[other].scale == 0:
		s = usual
	default:
		return nil, fault.Corrupt(c.twoNumbers.file, -1, "in column %s, %q may have a decimal mark or a thousands separator; "+
			"the option 'decimal', '.' or ',', settles it", name, c.twoNumbers.text)
	}
	if given == 0 && (s == other || c.numbers[s].grouped) {
		t.properties[decimalOption+"."+name] = ".,"[s : s+1]
	}
	return c.numbers[s].hiveType(c.nonFinite > 0), nil
}

func (t *typer) chooseTime(name string, c *column, given spelling.Order) (*types.Type, error) {
	found := types.Date
	if c.clocks > 0 {
		found = types.Timestamp
	}
	if given != spelling.NoOrder || c.orderedDate.text == "" {
		return found, nil
	}
	s := c.dateSide()
	if s == either && t.dates[usual] != t.dates[other] {
		if s = usual; t.dates[other] {
			s = other
		}
	}
	if s == either { // even 01/01/2024 alone leaves later rows in doubt
		doubtful := c.twoDates
		doubtful.note(c.orderedDate.file, []byte(c.orderedDate.text))
		return nil, fault.Corrupt(doubtful.file, -1, "in column %s, %q may have the day or the month first; "+
			"the option 'dates', 'dmy' or 'mdy', settles it", name, doubtful.text)
	}
	t.properties[datesOption+"."+name] = [...]string{"dmy", "mdy"}[s]
	return found, nil
}

// explainString warns of a column that a person would take for numbers or dates.
func (t *typer) explainString(name string, c *column) {
	var reason string
	switch {
	case c.codes > 0 || c.values == 0:
		return
	case c.words == 0 && c.times[0]+c.times[1] >= c.values:
		reason = "some of its dates have the day first and some the month"
	case c.words == 0 && c.numbers[0].count+c.numbers[1].count >= c.values:
		reason = "some of its numbers have a decimal point and some a comma"
	case c.words > 0 && 2*(c.words-c.lookalike) < c.values:
		reason = fmt.Sprintf("%.40q in %s is not a plain number, date or truth value", c.word.text, c.word.file)
	default:
		return
	}
	t.warn(fmt.Sprintf("column %s is a STRING, because %s; the option 'type.%[1]s' sets its type", name, reason))
}
