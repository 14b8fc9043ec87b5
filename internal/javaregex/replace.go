package javaregex

import (
	"slices"
	"strings"

	"hq/internal/fault"
)

// A Replacement is the parsed second argument of Matcher.replaceAll, for the Regexp that made it.
type Replacement struct {
	parts []replacementPart
	err   error // Java reports it only once there is a match
}

// A replacementPart is text, and then a group unless that is negative.
type replacementPart struct {
	text  []byte
	group int
}

// Replacement parses text, in which $1 and ${name} are groups and a backslash quotes.
func (re *Regexp) Replacement(text string) *Replacement {
	r := &Replacement{}
	var literal []byte
	for rest := text; rest != ""; {
		problem := ""
		switch c := rest[0]; {
		case rest == `\`:
			problem = "character to be escaped is missing"
		case c == '\\':
			literal, rest = append(literal, rest[1]), rest[2:]
		case c == '$':
			var group int
			group, rest, problem = re.groupReference(rest[1:])
			r.parts, literal = append(r.parts, replacementPart{literal, group}), nil
		default:
			literal, rest = append(literal, c), rest[1:]
		}
		if problem != "" {
			return &Replacement{err: fault.Errorf(fault.Runtime, "invalid replacement %q: %s", text, problem)}
		}
	}
	if len(literal) > 0 {
		r.parts = append(r.parts, replacementPart{literal, -1})
	}
	return r
}

// groupReference reads what follows a dollar sign.
func (re *Regexp) groupReference(text string) (group int, rest, problem string) {
	if braced, found := strings.CutPrefix(text, "{"); found {
		name, rest, closed := strings.Cut(braced, "}")
		if !closed || re.names[name] == 0 {
			return 0, "", "No group with name {" + name + "}"
		}
		return re.names[name], rest, ""
	}
	if text == "" || !isDigit(rune(text[0])) {
		return 0, "", "Illegal group reference"
	}
	if group, rest = int(text[0]-'0'), text[1:]; group > re.groups {
		return 0, "", "No group " + text[:1]
	}
	for rest != "" && isDigit(rune(rest[0])) && group*10+int(rest[0]-'0') <= re.groups {
		group, rest = group*10+int(rest[0]-'0'), rest[1:]
	}
	return group, rest, ""
}

// AppendReplaced appends s to dst with each match replaced. It fails once dst is longer than limit.
func (re *Regexp) AppendReplaced(dst, s []byte, r *Replacement, limit int) ([]byte, error) {
	if re.onlyRun != nil && r.err == nil && r.isShortText() {
		return re.appendTranslated(dst, s, r), nil
	}
	done := 0
	for found := re.Find(s); found; found = re.Next(s) {
		if r.err != nil {
			return dst, r.err
		}
		dst = append(dst, s[done:re.slots[0]]...)
		done = re.slots[1]
		for i := range r.parts {
			part := &r.parts[i]
			if len(part.text) == 1 {
				dst = append(dst, part.text[0])
			} else {
				dst = append(dst, part.text...)
			}
			if part.group >= 0 && re.slots[2*part.group] >= 0 {
				dst = append(dst, s[re.slots[2*part.group]:re.slots[2*part.group+1]]...)
			}
			if len(dst) > limit {
				return dst, fault.Errorf(fault.Runtime, "replacing %q gives a result that is over the limit on the length of a string", re.pattern)
			}
		}
	}
	return append(dst, s[done:]...), re.err
}

func (r *Replacement) isShortText() bool {
	return len(r.parts) == 0 || len(r.parts) == 1 && r.parts[0].group < 0 && len(r.parts[0].text) == 1
}

// appendTranslated replaces a class, or each run of it, by at most one byte, without a branch on the text.
func (re *Regexp) appendTranslated(dst, s []byte, r *Replacement) []byte {
	var with, removes, joins, before uint8
	if len(r.parts) == 0 {
		removes = 1
	} else if with = r.parts[0].text[0]; re.onlyRun.max > 1 {
		joins = 1
	}
	members, at := &re.onlyRun.class.bytes, len(dst)
	dst = slices.Grow(dst, len(s))[:at+len(s)]
	for _, c := range s {
		member := members[c]
		dst[at] = c ^ (c^with)&-member
		at += int(1 - member&(removes|joins&before))
		before = member
	}
	return dst[:at]
}

// FindSeparator is Find for Pattern.split, which ignores an empty match at the start of the text.
func (re *Regexp) FindSeparator(s []byte) bool {
	return re.Find(s) && (re.slots[1] > 0 || re.Next(s))
}
