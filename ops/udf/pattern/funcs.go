// Package pattern holds LIKE and the functions of Java's regular expressions.
package pattern

import "hq/ops/udf"

// Funcs returns the family.
func Funcs() []*udf.Func {
	return []*udf.Func{
		{Name: "like", Usage: "s LIKE pattern",
			Doc:      "Whether all of s matches. `%` is any text and `_` any character, unless a backslash comes before it.",
			Examples: udf.Examples("'warehouse' LIKE 'w_re%'", "true", `'50' LIKE '50\%'`, "false"), Bind: bindLike},
		{Name: "likeany", Usage: "s LIKE ANY (pattern, ...)", Doc: "Whether s matches any of the patterns; NULL if one of them is NULL.",
			Examples: udf.Examples("likeany('abc', 'x%', '%c')", "true"), Bind: bindLikeMany(true)},
		{Name: "likeall", Usage: "s LIKE ALL (pattern, ...)", Doc: "Whether s matches all of the patterns; NULL if one of them is NULL.",
			Examples: udf.Examples("likeall('abc', 'x%', '%c')", "false"), Bind: bindLikeMany(false)},
		{Name: "rlike", Aliases: []string{"regexp"}, Usage: "s RLIKE regex",
			Doc: "Whether a part of s matches a Java regular expression. The empty expression matches nothing. " +
				"A search takes linear time unless the expression has look-around, atomic groups or back-references; then it fails after 2^29 steps. " +
				"A search also fails if it holds millions of choices open at once. Groups may nest 500 deep. `\\X`, `\\N{...}` and the rarer Unicode blocks are refused.",
			Examples: udf.Examples(`'order 42' RLIKE '\\d+$'`, "true"), Bind: bindRLike},
		{Name: "regexp_extract", Usage: "regexp_extract(s, regex[, group])",
			Doc:      "A group of the first match: by default group 1; 0 is the whole match. Empty if nothing matches, and NULL if the group takes no part.",
			Examples: udf.Examples(`regexp_extract('id=42', '(\\w+)=(\\d+)', 2)`, "42"), Bind: bindExtract},
		{Name: "regexp_replace", Usage: "regexp_replace(s, regex, replacement)",
			Doc:      "The string with each match replaced. In the replacement, `$1` and `${name}` are groups, and a backslash quotes.",
			Examples: udf.Examples(`regexp_replace('2020-03', '(\\d+)-(\\d+)', '$2/$1')`, "03/2020"), Bind: bindReplace},
		{Name: "split", Usage: "split(s, regex)", Doc: "The parts of s between the matches of a regular expression.",
			Examples: udf.Examples("split('a,b;;c,', '[,;]')", `["a","b","","c",""]`), Bind: bindSplit},
		{Name: "str_to_map", Usage: "str_to_map(s[, between_entries[, within_entry]])",
			Doc:      "A map from text. The delimiters are regular expressions, by default `,` and `:`.",
			Examples: udf.Examples("str_to_map('a:1,b,a:2')", `{"a":"2","b":null}`), Bind: bindStrToMap},
	}
}
