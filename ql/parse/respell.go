package parse

import (
	"strings"

	"hq/internal/fault"
)

// QuoteName returns a name in backticks.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// A Spelling replaces the first Parts parts of a dotted name, such as db.t, t.col.field or t.*.
type Spelling struct {
	Parts int
	Text  string
}

// Respell returns text with the names that start at the given places spelt anew.
// Their remaining parts are put in backticks.
func Respell(text string, spellings map[fault.Pos]Spelling) (string, error) {
	tokens, err := tokenize(text, Options{})
	if err != nil {
		return "", err
	}
	var out strings.Builder
	copied := int32(0)
	for i := 0; i < len(tokens); i++ {
		spelling, ok := spellings[tokens[i].pos()]
		if !ok {
			continue
		}
		out.WriteString(text[copied:tokens[i].start] + spelling.Text)
		for part := 1; i+2 < len(tokens) && tokens[i+1].key == "."; part++ {
			i += 2
			if name := text[tokens[i].start:tokens[i].end]; part >= spelling.Parts {
				out.WriteString(".`" + strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(name, "`"), "`")) + "`")
			}
		}
		copied = tokens[i].end
	}
	return out.String() + text[copied:], nil
}
