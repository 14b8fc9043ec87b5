package cli

import (
	"cmp"
	"errors"
	"strconv"

	"hq/internal/cli/render"
	"hq/internal/conf"
)

// display holds the options that Beeline's !set can change later. A zero value asks for the default.
type display struct {
	format          string
	header          *bool
	nullIsEmpty     bool
	delimiter       byte
	maxColumnWidth  int
	silent, verbose bool
}

// table returns the options. Those that are settings under another name go to settings.
func (d *display) table(settings map[string]string) []option {
	alias := func(key conf.Key[bool], name string) option {
		return option{[]string{name}, switchValue, func(value string) error {
			on, err := parseBool(value)
			settings[key.Name()] = strconv.FormatBool(on)
			return err
		}}
	}
	ignore := func(string) error { return nil }
	return []option{
		valued(d.setFormat, "outputformat"),
		{[]string{"showHeader"}, switchValue, d.setHeader},
		switched(&d.nullIsEmpty, "nullemptystring"),
		valued(d.setDelimiter, "delimiterForDSV"),
		valued(d.setMaxColumnWidth, "maxColumnWidth"),
		switched(&d.silent, "silent", "S"),
		switched(&d.verbose, "verbose", "v"),
		alias(conf.IgnoreErrors, "force"),
		alias(conf.PrintCurrentDB, "showDbInPrompt"),
		// These tune Beeline's own workings and messages, and change no row.
		switched(new(bool), "color", "fastConnect", "autoCommit", "autosave", "incremental", "showWarnings", "showNestedErrs", "showElapsedTime"),
		valued(ignore, "maxWidth", "headerInterval", "incrementalBufferRows", "isolation", "maxHistoryRows"),
	}
}

func (d *display) setFormat(name string) error {
	format, err := render.ParseFormat(name)
	d.format = cmp.Or(format, d.format)
	return err
}

func (d *display) setHeader(value string) error {
	on, err := parseBool(value)
	if err == nil {
		d.header = &on
	}
	return err
}

func (d *display) setDelimiter(value string) error {
	if len(value) != 1 || value == `"` || value == "\n" {
		return errors.New("expected one ASCII character other than a quote")
	}
	d.delimiter = value[0]
	return nil
}

func (d *display) setMaxColumnWidth(value string) error {
	width, err := strconv.ParseUint(value, 10, 16)
	if err != nil || width == 0 {
		return errors.New("expected a number from 1 to 65535")
	}
	d.maxColumnWidth = int(width)
	return nil
}

// renderOptions fills in the defaults, which depend on the program's name and on where the rows go.
func (r *runner) renderOptions() render.Options {
	o := render.Options{Format: render.Hive, Null: "NULL", Delimiter: cmp.Or(r.delimiter, '|'), MaxColumnWidth: 120}
	switch {
	case r.program == asBeeline:
		o.Format, o.MaxColumnWidth, o.SparingQuotes = render.Table, 50, true
	case r.program == asHQ && r.outIsTerminal:
		o.Format = render.Table
	}
	o.Format, o.MaxColumnWidth = cmp.Or(r.format, o.Format), cmp.Or(r.maxColumnWidth, o.MaxColumnWidth)
	if o.Header = o.Format != render.Hive || r.session.Enabled(conf.PrintHeader); r.header != nil {
		o.Header = *r.header
	}
	if r.nullIsEmpty {
		o.Null = ""
	}
	return o
}
