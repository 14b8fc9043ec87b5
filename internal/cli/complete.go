package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"hq/internal/conf"
	"hq/ql/parse"
)

// keywords are the common ones, between spaces. Those that are often names, such as year, are left out.
const keywords = " add all alter analyze and array as asc avro between bigint binary boolean buckets by cascade case cast change" +
	" char cluster clustered collection column columns comment compute create cross cube current current_date" +
	" current_timestamp database databases date decimal delimited desc describe directory distinct distribute double drop" +
	" else end escaped except exists explain extended external false fields float following for format formatted from full" +
	" function functions group grouping having if in inner inpath inputformat insert int intersect interval into is items" +
	" join keys lateral left like limit lines load local location macro map msck not null nulls on or orc order outer" +
	" outputformat over overwrite parquet partition partitioned partitions preceding purge qualify range regexp rename" +
	" repair replace reset right rlike rollup row rows schema select semi sequencefile serde serdeproperties set sets show" +
	" smallint sort sorted statistics stored string struct table tables tablesample tblproperties temporary terminated" +
	" textfile then timestamp tinyint to transform true truncate unbounded union use using values varchar view views when" +
	" where window with "

func isKeyword(word string) bool { return strings.Contains(keywords, " "+strings.ToLower(word)+" ") }

// A completer finds names by SHOW statements, so it works the same on any server.
type completer struct {
	query    func(ctx context.Context, statement string) []string
	settings *conf.Settings
	answers  map[string][]string
}

// forget must follow any statement, which may have changed the names.
func (c *completer) forget() { c.answers = map[string][]string{} }

func (c *completer) show(ctx context.Context, what string) []string {
	names, ok := c.answers[what]
	if !ok {
		for _, name := range c.query(ctx, "SHOW "+what) {
			names = append(names, strings.TrimSpace(name))
		}
		c.answers[what] = names
	}
	return names
}

// Complete implements editor.Language.
func (c *completer) Complete(ctx context.Context, text string, cursor int) (start int, candidates []string) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	start = len(strings.TrimRightFunc(text[:cursor], func(c rune) bool { return isNameRune(c) || c == '.' }))
	before, after, inCode := wordsAround(text, start)
	if !inCode {
		return start, nil
	}
	typed := text[start:cursor]
	var names []string
	switch dot := strings.LastIndexByte(typed, '.'); {
	case slices.Equal(before, []string{"set"}), slices.Equal(before, []string{"reset"}):
		names = slices.Collect(maps.Keys(c.settings.All()))
	case dot >= 0:
		names = spelt(c.members(ctx, strings.ToLower(typed[:dot]), append(before, after...)))
		start, typed = start+dot+1, typed[dot+1:]
	default:
		names = c.words(ctx, typed, before, after)
	}
	for _, name := range names {
		if strings.HasPrefix(strings.ToLower(strings.TrimPrefix(name, "`")), strings.ToLower(typed)) {
			candidates = append(candidates, name)
		}
	}
	slices.Sort(candidates)
	return start, slices.Compact(candidates)
}

// words returns what may stand at a place that has no qualifier.
func (c *completer) words(ctx context.Context, typed string, before, after []string) []string {
	words := strings.Fields(keywords)
	if len(before) > 0 {
		last := before[len(before)-1]
		if len(before) == 1 && last == "desc" {
			last = "describe"
		}
		switch last {
		case "use", "database", "schema":
			return spelt(c.show(ctx, "DATABASES"))
		case "from", "join", "table", "into", "describe", "formatted", "partitions":
			names := spelt(slices.Concat(c.show(ctx, "TABLES"), c.show(ctx, "DATABASES")))
			if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, strings.ToLower(typed)) }) {
				return names
			}
		}
		var columns []string
		for _, word := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(before, after)))) {
			columns = append(columns, c.columns(ctx, word)...)
		}
		if columns = spelt(columns); typed == "" && len(columns) > 0 {
			return columns
		}
		functions := slices.DeleteFunc(slices.Clone(c.show(ctx, "FUNCTIONS")), func(name string) bool { return !isPlainName(name) })
		return slices.Concat(columns, inCaseOf(typed, append(words, functions...)))
	}
	return inCaseOf(typed, words)
}

// members returns what may follow a qualifier and a dot: the columns of a table or an alias, or a
// database's tables.
func (c *completer) members(ctx context.Context, qualifier string, words []string) []string {
	for i, word := range words {
		if word == qualifier && i > 0 {
			table := words[i-1]
			if table == "as" && i > 1 {
				table = words[i-2]
			}
			if columns := c.columns(ctx, table); columns != nil {
				return columns
			}
		}
	}
	if columns := c.columns(ctx, qualifier); columns != nil {
		return columns
	}
	return c.tables(ctx, qualifier)
}

func (c *completer) tables(ctx context.Context, database string) []string {
	if !slices.Contains(c.show(ctx, "DATABASES"), database) {
		return nil
	}
	return c.show(ctx, "TABLES IN "+parse.QuoteName(database))
}

// columns returns nil unless word names a table.
func (c *completer) columns(ctx context.Context, word string) []string {
	database, table, qualified := strings.Cut(word, ".")
	switch {
	case qualified && slices.Contains(c.tables(ctx, database), table):
		return c.show(ctx, "COLUMNS IN "+parse.QuoteName(database)+"."+parse.QuoteName(table))
	case !qualified && slices.Contains(c.show(ctx, "TABLES"), word):
		return c.show(ctx, "COLUMNS IN "+parse.QuoteName(word))
	}
	return nil
}

// wordsAround returns the words, in lower case and with their qualifiers, and the commas of the statement
// at an offset. inCode is false within a string or a comment.
func wordsAround(text string, offset int) (before, after []string, inCode bool) {
	words, at, previous := &before, 0, ""
	for kind, piece := range parse.Pieces(text) {
		if at >= offset {
			words = &after
		} else if (kind == parse.StringPiece || kind == parse.CommentPiece) && offset <= at+len(piece) {
			return nil, nil, false
		}
		name := strings.ToLower(strings.Trim(piece, "`"))
		switch isName := kind == parse.WordPiece || kind == parse.NamePiece; {
		case piece == ";" && at >= offset:
			return before, after, true
		case piece == ";":
			before = nil
		case isName && previous == "." && len(*words) > 0:
			(*words)[len(*words)-1] += "." + name
		case isName, piece == ",":
			*words = append(*words, name)
		}
		at, previous = at+len(piece), piece
	}
	return before, after, true
}

func isNameRune(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) || c == '_' }

func isPlainName(name string) bool {
	return !strings.ContainsFunc(name, func(c rune) bool { return c > unicode.MaxASCII || !isNameRune(c) })
}

// spelt returns names, in backticks where they need them.
func spelt(names []string) []string {
	names = slices.Clone(names)
	for i, name := range names {
		if _, err := parse.ParseQuery("SELECT 1 AS " + name); err != nil || !isPlainName(name) {
			names[i] = parse.QuoteName(name)
		}
	}
	return names
}

// inCaseOf puts words in upper case if what was typed is.
func inCaseOf(typed string, words []string) []string {
	if typed != strings.ToLower(typed) {
		for i := range words {
			words[i] = strings.ToUpper(words[i])
		}
	}
	return words
}
