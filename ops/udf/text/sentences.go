package text

import (
	"bytes"
	"cmp"
	"unicode"
	"unicode/utf8"

	"hq/internal/javaregex"
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

// The rules of java.text.BreakIterator, as patterns.
const (
	kanji     = `\u3005\u4e00-\u9fa5\uf900-\ufa2d`
	katakana  = `\u30a1-\u30fa\u30fd\u30fe`
	hiragana  = `\u3041-\u3094\u309d\u309e`
	kanaMark  = `\u3099-\u309c\u30fb\u30fc`
	letters   = `(?:[\p{L}\p{Mc}&&[^` + kanji + katakana + hiragana + kanaMark + `]][\p{Mn}\p{Me}\p{Cf}]*+)++`
	word      = `(?>` + letters + `(?:[\p{Pd}\p{Pc}\u2027"'.]` + letters + `)*[\u0964\u0965]?)`
	number    = `(?>\p{N}+(?:["',\u066b.]\p{N}+)*)`
	suffix    = `[%&\u00a2\u066a\u2030\u2031]`
	tokenRule = `(?s)[\p{Sc}#.&&[^\u00a2]](?:` + number + word + `?)++(?:(?<=\p{N})` + suffix + `)?|` +
		`(?:` + word + `|` + number + `)++(?:(?<=\p{N})` + suffix + `)?|[` + kanji + `]+|` +
		`[` + katakana + kanaMark + `]+|[` + hiragana + kanaMark + `]+|.`

	space   = `[\t\n\f\r\p{Zs}\u2028]`
	closing = `\p{Pe}\p{Pf}"'`
	opening = `\p{Ps}\p{Pi}"'`
	stop    = `!?\u3002\uff01\uff1f`
	period  = `.\uff0e`
	leadIn  = `[[` + opening + `][^\p{L}\p{N}\p{M}\p{Cf},` + space + closing + stop + period + `]]`
	// A full stop ends a sentence only before a space and then something that could start one.
	sentenceEndRule = `\u2029|[\u0964\u0965]` + space + `*|[` + stop + `][` + stop + period + closing + `]*` + space + `*\u2029?|` +
		`[` + period + `][` + period + closing + `]*+(?:` + space + `++(?=[\p{L}&&\P{Ll}])|` +
		space + `{2,}+(?=\p{L})|` + space + `*+(?=` + leadIn + `+\p{L}))`
)

func bindSentences(c *udf.Call) error {
	if err := c.Optional(types.Array(types.Array(types.String)), 1, types.String, types.String, types.String); err != nil {
		return err
	}
	tokens, tokenErr := javaregex.Compile(tokenRule)
	ends, endErr := javaregex.Compile(sentenceEndRule)
	if err := cmp.Or(tokenErr, endErr); err != nil {
		return err
	}
	return udf.RowsWithNulls(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		if args[0].Nulls.Has(i) {
			out.AppendNull()
			return nil
		}
		if len(args) > 1 && !args[1].Nulls.Has(i) && bytes.EqualFold(args[1].Bytes(i), []byte("th")) {
			c.Fail("Thai, whose words only a dictionary can divide, is not supported")
		}
		first := out.Kids[0].N
		for s := args[0].Bytes(i); len(s) > 0; {
			end := len(s)
			if ends.Find(s) {
				_, end = ends.Group(0)
			}
			appendWords(out.Kids[0], tokens, s[:end])
			s = s[end:]
		}
		out.EndList(first)
		return cmp.Or(tokens.Err(), ends.Err())
	})
}

func appendWords(lists *vector.Vector, tokens *javaregex.Regexp, s []byte) {
	first := lists.Kids[0].N
	for found := tokens.Find(s); found; found = tokens.Next(s) {
		from, to := tokens.Group(0)
		if r, _ := utf8.DecodeRune(s[from:]); unicode.IsLetter(r) || unicode.IsDigit(r) {
			lists.Kids[0].AppendBytes(s[from:to])
		}
	}
	lists.EndList(first)
}
