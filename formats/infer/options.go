// Package infer finds the dialect, header and column types of CSV and JSON from samples of the
// files, and reads files by what it found. All that it finds is put into the options that a user could
// have given, which are the properties of the table.
package infer

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"hq/formats/serde"
	"hq/internal/fault"
	"hq/vector/types"
)

// The options.
const (
	FormatOption = "format"
	SampleOption = "sample"

	separatorOption = "separator"
	quoteOption     = "quote"
	escapeOption    = "escape"
	headerOption    = "header"
	skipOption      = "skip"
	footerOption    = "footer"
	trimOption      = "trim"
	nullOption      = "null"
	encodingOption  = "encoding"
	typeOption      = "type"
	decimalOption   = "decimal"
	datesOption     = "dates"
)

var (
	columnOptions = [...]string{typeOption, decimalOption, datesOption} // may be followed by a point and a column
	textOptions   = [...]string{nullOption, encodingOption}
	csvOptions    = [...]string{separatorOption, quoteOption, escapeOption, headerOption, skipOption, footerOption, trimOption}
)

// CheckOptions refuses an option that does not exist, or that the named format would ignore.
func CheckOptions(given map[string]string, format string) error {
	common := []string{FormatOption, SampleOption}
	all, usable := slices.Concat(common, columnOptions[:], textOptions[:], csvOptions[:]), common
	switch format {
	case "csv":
		usable = all
	case "json":
		usable = slices.Concat(common, columnOptions[:], textOptions[:])
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if prefix, _, _ := strings.Cut(name, "."); slices.Contains(columnOptions[:], prefix) {
			name = prefix
		}
		if !slices.Contains(all, name) {
			return fault.Errorf(fault.Semantic, "a path has no option '%s'%s", name, fault.DidYouMean(name, all))
		} else if !slices.Contains(usable, name) {
			return fault.Errorf(fault.Semantic, "the option '%s' does not apply to the format %s", name, format)
		}
	}
	if sample, ok := given[SampleOption]; ok && sample != "all" {
		return badOption(SampleOption, sample, "'all'")
	}
	return nil
}

func badOption(name, value, wanted string) error {
	return fault.Errorf(fault.Semantic, "the option '%s' is %q, and must be %s", name, value, wanted)
}

// unset stands for a count that is to be found.
const unset = -1

// noSeparator is the separator of a file of one column: no record has it outside quotes.
const noSeparator = '\n'

// options are those that concern whole files, as given or as found so far.
type options struct {
	dialect              serde.Quoting
	header, skip, footer int   // rows of the header; lines above it; rows below the data
	trim                 *bool // nil leaves it to each file
	encoding             encoding.Encoding
}

func parseOptions(properties map[string]string) (o options, err error) {
	o = options{dialect: serde.Quoting{Separator: ',', Quote: '"', Lenient: true}, header: unset, skip: unset, footer: unset}
	for _, name := range csvOptions {
		value, ok := properties[name]
		if !ok {
			continue
		}
		if err := o.set(name, value); err != nil {
			return o, err
		}
	}
	q := &o.dialect
	if q.Separator == 0 {
		q.Separator = noSeparator
	}
	if q.Escape == q.Quote {
		q.Escape = 0
	}
	if q.Separator == q.Quote || q.Separator == q.Escape {
		return o, fault.Errorf(fault.Semantic, "the option 'separator' must differ from 'quote' and 'escape'")
	}
	o.encoding, err = serde.FindEncoding(properties[encodingOption])
	return o, err
}

func (o *options) set(name, value string) (err error) {
	switch name {
	case separatorOption:
		o.dialect.Separator, err = parseCharacter(name, value)
	case quoteOption:
		o.dialect.Quote, err = parseCharacter(name, value)
	case escapeOption:
		o.dialect.Escape, err = parseCharacter(name, value)
	case headerOption:
		o.header, err = parseCount(name, strings.NewReplacer("true", "1", "false", "0").Replace(strings.ToLower(value)))
	case skipOption:
		o.skip, err = parseCount(name, value)
	case footerOption:
		o.footer, err = parseCount(name, value)
	case trimOption:
		o.trim = new(bool)
		if *o.trim, err = strconv.ParseBool(value); err != nil {
			err = badOption(name, value, "'true' or 'false'")
		}
	}
	return err
}

func parseCharacter(name, value string) (byte, error) {
	switch {
	case value == "":
		return 0, nil
	case len(value) > 1 || value[0] >= utf8.RuneSelf || value[0] == '\n' || value[0] == '\r' || value[0] == ' ' && name != separatorOption:
		return 0, badOption(name, value, "one ASCII character, or empty for none")
	}
	return value[0], nil
}

func spellCharacter(c byte) string {
	if c == 0 || c == noSeparator {
		return ""
	}
	return string(rune(c))
}

func parseCount(name, value string) (int, error) {
	const most = 100_000
	n, err := strconv.Atoi(value)
	if err != nil || n < 0 || n > most {
		return 0, badOption(name, value, "a number from 0 to "+strconv.Itoa(most))
	}
	return n, nil
}

// declaredType returns the type that the options give a column, or nil.
func declaredType(properties map[string]string, column string) (*types.Type, error) {
	name, ok := properties[typeOption+"."+column]
	if !ok {
		if name, ok = properties[typeOption]; !ok {
			return nil, nil
		}
	}
	t, err := types.Parse(name)
	if err != nil {
		return nil, fault.Errorf(fault.Semantic, "the option 'type' of column %s: %w", column, err)
	}
	return t, nil
}

// checkColumnOptions refuses an option for a column that does not exist.
func checkColumnOptions(given map[string]string, columns []string) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		prefix, column, ok := strings.Cut(name, ".")
		if ok && slices.Contains(columnOptions[:], prefix) && !slices.Contains(columns, column) {
			return fault.Errorf(fault.Semantic, "the option '%s' names no column of the files%s", name, fault.DidYouMean(column, columns))
		}
	}
	return nil
}
