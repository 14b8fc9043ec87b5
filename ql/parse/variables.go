package parse

import (
	"strings"

	"hq/internal/fault"
)

// variableSize returns the length of the ${name} at the start of text, or 0. As in Hive's
// SystemVariables a name holds no space or $, so the innermost of nested references comes first.
func variableSize(text string) int {
	if !strings.HasPrefix(text, "${") {
		return 0
	}
	end := 2 + strings.IndexAny(text[2:], "}$ ")
	if end <= 2 || text[end] != '}' {
		return 0
	}
	return end + 1
}

// Substitute replaces each ${name} in text by the value that lookup gives for name, and again in the
// result, up to depth times. A variable without a value stays as it is; unset is the first such
// reference, or "".
func Substitute(text string, depth int, lookup func(name string) (string, bool)) (result, unset string, err error) {
	for range depth + 1 {
		var replaced bool
		if text, unset, replaced = substituteOnce(text, lookup); len(text) > MaxStatementBytes {
			return "", "", errTooLong()
		}
		if !replaced {
			return text, unset, nil
		}
	}
	return "", "", fault.Errorf(fault.Parse, "Variable substitution depth is deeper than %d; does a variable refer to itself?", depth)
}

// substituteOnce stops early once its result is too long.
func substituteOnce(text string, lookup func(string) (string, bool)) (result, unset string, replaced bool) {
	var out strings.Builder
	for out.Len() <= MaxStatementBytes {
		start := strings.Index(text, "${")
		if start < 0 {
			break
		}
		end := start + max(variableSize(text[start:]), 2)
		value := text[start:end]
		if len(value) > 2 {
			if found, ok := lookup(value[2 : len(value)-1]); ok {
				value, replaced = found, true
			} else if unset == "" {
				unset = value
			}
		}
		out.WriteString(text[:start])
		out.WriteString(value)
		text = text[end:]
	}
	return out.String() + text, unset, replaced
}
