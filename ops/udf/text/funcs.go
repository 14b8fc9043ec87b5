// Package text holds the functions that measure, cut, join and search strings.
//
// Positions and lengths count Unicode characters. Hive's row-at-a-time functions count UTF-16 units,
// and so cut a character beyond U+FFFF in half.
package text

import (
	"hq/ops/udf"
	"hq/vector/types"
)

// Funcs returns the family.
func Funcs() []*udf.Func {
	return []*udf.Func{
		{Name: "length", Usage: "length(s)", Doc: "The number of characters in a string, or of bytes in a BINARY.",
			Examples: udf.Examples("length('naïve')", "5"), Bind: bindLength(types.KindBinary)},
		{Name: "character_length", Aliases: []string{"char_length"}, Usage: "character_length(s)",
			Doc:      "The number of characters in a string, or in a BINARY read as UTF-8.",
			Examples: udf.Examples("character_length('naïve')", "5"), Bind: bindLength(types.KindVoid)},
		{Name: "octet_length", Usage: "octet_length(s)", Doc: "The number of bytes in a string or a BINARY.",
			Examples: udf.Examples("octet_length('naïve')", "6"), Bind: bindLength(types.KindBinary, types.KindString)},
		{Name: "lower", Aliases: []string{"lcase"}, Usage: "lower(s)", Doc: "The string in lower case.",
			Examples: udf.Examples("lower('Straße É')", "straße é"), Bind: bindCase(false)},
		{Name: "upper", Aliases: []string{"ucase"}, Usage: "upper(s)", Doc: "The string in upper case.",
			Examples: udf.Examples("upper('Straße é')", "STRASSE É"), Bind: bindCase(true)},
		{Name: "initcap", Usage: "initcap(s)", Doc: "Each word with a capital first and the rest in lower case. White space divides words.",
			Examples: udf.Examples("initcap('tHe well-known éCOLE')", "The Well-known École"),
			Bind:     textOnly(udf.BindUnaryText(types.String, types.String, initcap))},
		{Name: "concat", Usage: "concat(s1, s2, ...)", Doc: "The strings or BINARYs joined; NULL if any is.",
			Examples: udf.Examples("concat('a', 1, 'b')", "a1b", "concat('a', NULL)", "NULL"), Bind: bindConcat},
		{Name: "concat_ws", Usage: "concat_ws(separator, s1, s2, ...)",
			Doc:      "The strings and arrays of strings joined by the separator. A NULL argument is left out; a NULL element is written as `null`.",
			Examples: udf.Examples("concat_ws('.', 'www', NULL, array('example', 'com'))", "www.example.com"), Bind: bindConcatWS},
		{Name: "substr", Aliases: []string{"substring", "mid"}, Usage: "substr(s, start[, length])",
			Doc:      "A part of a string or a BINARY. The first position is 1; a negative start counts from the end.",
			Examples: udf.Examples("substr('warehouse', 5)", "house", "substr('warehouse', -5, 2)", "ho"), Bind: bindSubstr},
		{Name: "substring_index", Usage: "substring_index(s, delimiter, n)",
			Doc:      "What comes before the nth delimiter or, for a negative n, after the first character of the nth from the end.",
			Examples: udf.Examples("substring_index('a.b.c', '.', 2)", "a.b", "substring_index('a.b.c', '.', -1)", "c"), Bind: bindSubstringIndex},
		{Name: "trim", Usage: "trim(s[, characters])", Doc: "The string without the spaces, or the given characters, at both ends.",
			Examples: udf.Examples("trim('  a b ')", "a b", "trim('xyaxy', 'yx')", "a"), Bind: bindTrim(true, true)},
		{Name: "ltrim", Usage: "ltrim(s[, characters])", Doc: "The string without the spaces, or the given characters, at its start.",
			Examples: udf.Examples("ltrim('00120', '0')", "120"), Bind: bindTrim(true, false)},
		{Name: "rtrim", Usage: "rtrim(s[, characters])", Doc: "The string without the spaces, or the given characters, at its end.",
			Examples: udf.Examples("rtrim('00120', '0')", "0012"), Bind: bindTrim(false, true)},
		{Name: "lpad", Usage: "lpad(s, length, pad)", Doc: "The string filled on the left, or cut, to a length. NULL if pad is empty.",
			Examples: udf.Examples("lpad('7', 4, 'ab')", "aba7", "lpad('1234', 2, '0')", "12"), Bind: bindPad(true)},
		{Name: "rpad", Usage: "rpad(s, length, pad)", Doc: "The string filled on the right, or cut, to a length. NULL if pad is empty.",
			Examples: udf.Examples("rpad('7', 4, 'ab')", "7aba"), Bind: bindPad(false)},
		{Name: "repeat", Usage: "repeat(s, n)", Doc: "The string n times. A result of over 1 GB is an error.",
			Examples: udf.Examples("repeat('ab', 3)", "ababab"), Bind: bindRepeat},
		{Name: "space", Usage: "space(n)", Doc: "A string of n spaces.",
			Examples: udf.Examples("concat('a', space(2), 'b')", "a  b"), Bind: bindSpace},
		{Name: "reverse", Usage: "reverse(s)", Doc: "The characters in the opposite order.",
			Examples: udf.Examples("reverse('naïve')", "evïan"), Bind: udf.BindUnaryText(types.String, types.String, reverse)},
		{Name: "replace", Usage: "replace(s, old, new)", Doc: "The string with each occurrence of old replaced.",
			Examples: udf.Examples("replace('banana', 'an', 'o')", "booa", "replace('ab', '', '-')", "-a-b-"), Bind: bindReplace},
		{Name: "translate", Usage: "translate(s, from, to)",
			Doc:      "The string with each character of from replaced by the one at the same place in to, or removed if there is none.",
			Examples: udf.Examples("translate('abcdef', 'adc', '19')", "1b9ef"), Bind: textOnly(bindTranslate)},
		{Name: "quote", Usage: "quote(s)", Doc: "The string in single quotes, with a backslash before each that it holds.",
			Examples: udf.Examples(`quote("it's")`, `'it\'s'`), Bind: udf.BindUnaryText(types.String, types.String, quote)},
		{Name: "instr", Usage: "instr(s, part[, start[, n]])",
			Doc:      "The position of the nth occurrence of part, or 0. A negative start counts from the end, and searches backwards.",
			Examples: udf.Examples("instr('banana', 'an')", "2", "instr('banana', 'a', -1, 2)", "4"), Bind: bindInstr},
		{Name: "locate", Aliases: []string{"position"}, Usage: "locate(part, s[, start])", Doc: "The position of the first occurrence of part, or 0.",
			Examples: udf.Examples("locate('an', 'banana', 3)", "4"), Bind: bindLocate},
		{Name: "find_in_set", Usage: "find_in_set(s, list)", Doc: "The position of s among the items of a list divided by commas, or 0.",
			Examples: udf.Examples("find_in_set('b', 'ab,b,c')", "2"), Bind: udf.BindBinary(types.Int, types.String, types.String, findInSet)},
		{Name: "field", Usage: "field(x, x1, x2, ...)", Doc: "The position of x among the other arguments, or 0. Values of different types are unequal.",
			Examples: udf.Examples("field('b', 'a', 'b')", "2", "field(1, '1')", "0"), Bind: bindField},
		{Name: "elt", Usage: "elt(n, s1, s2, ...)", Doc: "The nth of the strings, or NULL.",
			Examples: udf.Examples("elt(2, 'a', 'b')", "b"), Bind: bindElt},
		{Name: "in_file", Usage: "in_file(s, path)", Doc: "Whether s is a line of a local file.", Bind: textOnly(bindInFile)},
		{Name: "ascii", Usage: "ascii(s)", Doc: "The first byte of the string, from -128 to 127; 0 if it is empty.",
			Examples: udf.Examples("ascii('A')", "65"), Bind: udf.BindUnary(types.Int, types.String, ascii)},
		{Name: "chr", Usage: "chr(n)", Doc: "The character whose code is n modulo 256; empty if n is negative.",
			Examples: udf.Examples("chr(65)", "A"), Bind: bindChr},
		{Name: "levenshtein", Usage: "levenshtein(a, b)", Doc: "The fewest insertions, deletions and changes of a character that turn a into b.",
			Examples: udf.Examples("levenshtein('kitten', 'sitting')", "3"), Bind: textOnly(bindLevenshtein)},
		{Name: "soundex", Usage: "soundex(s)", Doc: "The American Soundex code; NULL if the string has a letter outside A to Z.",
			Examples: udf.Examples("soundex('Ashcraft')", "A261"), Bind: textOnly(udf.BindUnaryText(types.String, types.String, soundex))},
		{Name: "sentences", Usage: "sentences(s[, language[, country]])",
			Doc:      "The words of each sentence, by Java's rules for English, which serve every locale but Thai.",
			Examples: udf.Examples("sentences('Hello there! It costs 1.50, I think.')", `[["Hello","there"],["It","costs","1.50","I","think"]]`),
			Bind:     bindSentences},
	}
}

// textOnly makes a function refuse any argument that is not a string.
func textOnly(bind func(*udf.Call) error) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if err := c.RequireText(); err != nil {
			return err
		}
		return bind(c)
	}
}
