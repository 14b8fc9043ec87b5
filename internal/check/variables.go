package check

import (
	"errors"
	"fmt"
	"strings"

	"hq/internal/fault"
	"hq/ql/parse"
)

// standIn is the name that first takes the place of a variable that is not set.
const standIn = "hq_unset_variable"

func isStandIn(text string) bool {
	return strings.Contains(strings.ToLower(text), standIn) || strings.Contains(text, "${")
}

// guesses are what a variable may hold, as far as the syntax cares: a name, a number, a string, a clause
// that can be left out, a column's definition, a type, a query, a property.
var guesses = [...]string{standIn, "1", "'" + standIn + "'", "", standIn + " string", "string", "SELECT 1", "'k'='v'"}

// maxParses bounds the search, so that its time is linear in the length of the statement.
const maxParses = 200

var errUnknownValue = errors.New("not checked")

// parseDespiteVariables tries another guess for a variable as long as the parser stumbles at it.
func parseDespiteVariables(text string, options parse.Options) (parse.Statement, error) {
	if parse.IsCommand(text) {
		return parse.Parse(text, options)
	}
	guessed := map[string]int{}
	for parses := 1; ; parses++ {
		filled, uses := fill(text, guessed)
		tree, err := parse.Parse(filled, options)
		failure, _ := errors.AsType[*fault.Error](err)
		if failure == nil || failure.Kind != fault.Parse {
			return tree, err
		}
		suspect := suspectAt(filled, offsetOf(filled, failure.Pos), uses)
		if suspect == "" {
			return nil, err
		}
		if guessed[suspect]++; guessed[suspect] == len(guesses) || parses == maxParses {
			return nil, &fault.Error{Pos: failure.Pos, Err: fmt.Errorf("%w, since the syntax depends on %s", errUnknownValue, suspect)}
		}
	}
}

// A use is a variable, and the bytes that its guess takes.
type use struct {
	variable   string
	start, end int
}

func fill(text string, guessed map[string]int) (filled string, uses []use) {
	var out strings.Builder
	for kind, piece := range parse.Pieces(text) {
		if kind == parse.VariablePiece {
			guess := guesses[guessed[piece]]
			uses = append(uses, use{piece, out.Len(), out.Len() + len(guess)})
			piece = guess
		}
		out.WriteString(piece)
	}
	return out.String(), uses
}

func offsetOf(text string, pos fault.Pos) int {
	at := fault.Pos{Line: 1}
	for offset, c := range text {
		if at == pos {
			return offset
		}
		if at.Col++; c == '\n' {
			at = fault.Pos{Line: at.Line + 1}
		}
	}
	return len(text)
}

// suspectAt returns the variable in the token at an offset, or in the token before it, or "".
func suspectAt(text string, offset int, uses []use) string {
	tokenEnd := offset
	for _, piece := range parse.Pieces(text[offset:]) {
		tokenEnd += len(piece)
		break
	}
	for i := len(uses) - 1; i >= 0; i-- {
		if u := uses[i]; u.start < tokenEnd || u.start == offset {
			between := strings.TrimRight(text[min(u.end, offset):offset], " \t\n")
			if !strings.ContainsAny(between, " \t\n(),") {
				return u.variable
			}
			break
		}
	}
	return ""
}
