package infer

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hq/formats"
	"hq/formats/serde"
	"hq/internal/fault"
	"hq/vector"
	"hq/vector/types"
)

// mostColumns bounds the columns of a table, and the fields of all its structs.
const mostColumns = 50_000

// A csvInference holds what is known of a table of CSV so far.
type csvInference struct {
	Sample
	options
	head head

	names   []string
	columns map[string]*column
	unnamed map[string]bool // columns that no header names, and in which no row has a value
	titled  bool            // a title has been warned of
}

// CSVTable returns the table that some files of delimited text are.
func CSVTable(s Sample) (*Table, error) {
	o, err := parseOptions(s.Options)
	if err != nil {
		return nil, err
	}
	in := &csvInference{Sample: s, options: o, columns: map[string]*column{}, unnamed: map[string]bool{}}
	if err := in.agreeOnDialect(); err != nil {
		return nil, err
	}
	if in.header == unset {
		if err := in.agreeOnHeader(); err != nil {
			return nil, err
		}
	}
	if err := in.eachHead(in.observeFile); err != nil {
		return nil, err
	}
	return in.table()
}

// eachHead calls use with each file of the sample, once in.head is that file's.
func (in *csvInference) eachHead(use func(formats.File) error) error {
	for i := range in.Files {
		err := in.With(i, func(f formats.File) error {
			if in.head.file != f.Name() {
				if err := in.head.load(f, in.options); err != nil {
					return err
				}
			}
			return use(f)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (in *csvInference) agreeOnDialect() error {
	agreed, witness := in.dialect, ""
	agreed.Separator = noSeparator
	var alone serde.Quoting // of the last file of one column
	err := in.eachHead(func(formats.File) error {
		found := in.head.findDialect(in.options, in.Options)
		switch {
		case found.Separator == noSeparator:
			alone = found
			return nil
		case witness == "":
			agreed, witness = found, in.head.file
		case found.Separator != agreed.Separator:
			return fault.Corrupt(in.head.file, -1, "its fields are separated by %q, and those of %s by %q; "+
				"query them apart, or give the option 'separator'", found.Separator, witness, agreed.Separator)
		}
		agreed.Escape, agreed.Quote = max(agreed.Escape, found.Escape), min(agreed.Quote, found.Quote)
		return nil
	})
	if in.dialect = agreed; witness == "" {
		in.dialect = alone
	}
	return err
}

func (in *csvInference) agreeOnHeader() error {
	var witnesses [mixed]string // a file of each verdict
	var doubted string
	err := in.eachHead(func(formats.File) error {
		l := in.head.findLayout(in.options)
		if len(l.rows) == 0 {
			return nil
		}
		v, err := in.head.vote(l)
		if err == nil && witnesses[v] == "" {
			if witnesses[v] = in.head.file; v == unknown && len(l.rows) > l.top+1 {
				doubted = fmt.Sprintf("line %d of %s is taken for the header, although the rows below it are text too; "+
					"the option 'header', 'true' or 'false', settles it", in.head.line(l.rows[l.top]), in.head.file)
			}
		}
		return err
	})
	switch in.header = 1; {
	case err != nil:
		return err
	case witnesses[isHeader] != "" && witnesses[isData] != "":
		return fault.Corrupt(witnesses[isData], -1, "it seems to have no header, and %s has one; query them apart, or give the option 'header'", witnesses[isHeader])
	case witnesses[isData] != "" || witnesses[isHeader] == "" && in.dialect.Separator == '\x01':
		in.header = 0
	case witnesses[isHeader] == "" && doubted != "":
		in.Warn(doubted)
	}
	return nil
}

func (in *csvInference) observeFile(f formats.File) error {
	h := &in.head
	l := h.findLayout(in.options)
	if len(l.rows) == 0 {
		return nil
	}
	if _, given := in.Options[headerOption]; !given {
		if err := h.checkFirstRow(l, in.options); err != nil {
			return err
		}
	}
	if l.top > 0 && !in.titled && !isComment(l.rows[l.top-1], 0) {
		in.titled = true
		in.Warn(fmt.Sprintf("the table in %s is taken to start on line %d; the option 'skip' gives the number of lines above it", h.file, h.line(l.rows[l.top])))
	}
	columns, err := in.columnsOf(l)
	if err != nil {
		return err
	}
	return in.observeRows(f, l, columns)
}

// columnsOf returns the columns of a file's fields, and adds those that are new.
func (in *csvInference) columnsOf(l layout) ([]*column, error) {
	header := l.rows[l.top]
	if in.header == 0 {
		width, _ := commonest(l.rows[l.top:], func(r row) int { return len(r.cells) })
		header = row{cells: make([][]byte, max(width, len(header.cells))), extent: 1}
	}
	var columns []*column
	for c, name := range namesOf(header) {
		if in.columns[name] == nil {
			in.names, in.columns[name], in.unnamed[name] = append(in.names, name), &column{}, c >= header.extent
		}
		columns = append(columns, in.columns[name])
	}
	if len(in.names) > mostColumns {
		return nil, fault.Corrupt(in.head.file, -1, "there are more than %d columns", mostColumns)
	}
	return columns, nil
}

func (in *csvInference) observeRows(f formats.File, l layout, columns []*column) error {
	read := in.stringsOptions(len(columns), map[string]string{})
	if null, ok := in.Options[nullOption]; ok {
		read.Storage.Properties[nullOption] = null
	}
	lines, err := in.newLines(read, len(columns), in.head.findBody(l, in.options))
	if err != nil {
		return err
	}
	var last row
	sawEnd, err := in.read(lines, f, in.options, func(b *vector.Batch) error {
		last = row{}
		for c, v := range b.Cols {
			columns[c].observeAll(f.Name(), v)
			last.add(bytes.Clone(v.Bytes(b.N - 1)))
		}
		return nil
	})
	if sawEnd && in.footer == unset && isFooter(last, columns) {
		return fault.Corrupt(f.Name(), -1, "its last row, %.60q, looks like totals or a note; the option 'footer'='1' leaves it out, and 'footer'='0' reads it",
			bytes.Join(last.cells[:last.extent], []byte(spellCharacter(in.dialect.Separator))))
	}
	return err
}

func (c *column) observeAll(file string, v *vector.Vector) {
	for i := 0; i < v.N && !c.isText(); i++ {
		if !v.Nulls.Has(i) {
			c.seen = true
			c.observe(file, v.Bytes(i))
		}
	}
}

// isFooter reports whether the last row of a file, which its columns have observed, is no row of data.
func isFooter(last row, columns []*column) bool {
	c := slices.IndexFunc(last.cells, func(cell []byte) bool { return len(cell) > 0 })
	if c < 0 {
		return false
	}
	label := strings.TrimRight(columnName(string(last.cells[c])), ":")
	totals := []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal", "итого", "合计", "合計"}
	if slices.Contains(totals, label) && slices.ContainsFunc(last.cells, isValue) {
		return true
	}
	onlyWord := columns[c].words == 1 && columns[c].values > 2 && columns[c].word.text == string(last.cells[c])
	return c == 0 && last.filled == 1 && len(columns) > 1 && (onlyWord || strings.HasPrefix(label, "```"))
}

func (in *csvInference) table() (*Table, error) {
	// A separator at the end of each line makes no column. Without a header, only the last can go.
	for c := len(in.names) - 1; c >= 0; c-- {
		if name := in.names[c]; in.unnamed[name] && !in.columns[name].seen && (in.header > 0 || c == len(in.names)-1) {
			in.names = slices.Delete(in.names, c, c+1)
		}
	}
	if err := checkColumnOptions(in.Options, in.names); err != nil {
		return nil, err
	}
	t := &typer{properties: in.properties(), warn: in.Warn, habits: habits{semicolons: in.dialect.Separator == ';'}}
	t.properties[separatorOption], t.properties[headerOption] = spellCharacter(in.dialect.Separator), strconv.Itoa(in.header)
	t.properties[quoteOption], t.properties[escapeOption] = spellCharacter(in.dialect.Quote), spellCharacter(in.dialect.Escape)
	for _, name := range in.names {
		t.learn(in.columns[name])
	}
	table := &Table{Properties: t.properties}
	for _, name := range in.names {
		found, err := t.choose(name, in.columns[name])
		if err != nil {
			return nil, err
		}
		if found.IsNested() || found.Kind == types.KindVoid {
			return nil, fault.Errorf(fault.Semantic, "column %s of a CSV file cannot be %s", name, found)
		}
		table.Columns = append(table.Columns, formats.Column{Name: name, Type: found})
	}
	return table, nil
}
