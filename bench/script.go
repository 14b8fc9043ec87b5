package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A script is queries, and statements that prepare for them.
type script struct {
	setup [engineCount][]string
	cases []benchCase
}

var (
	heading      = regexp.MustCompile(`(?m)^-- (?:setup|query (\S+)|in ([a-z]+(?:, *[a-z]+)*))[ \t\r]*$`)
	statementEnd = regexp.MustCompile(`(?m);[ \t\r]*$`)
	commentLine  = regexp.MustCompile(`(?m)^--.*$`)
)

// parseScript reads sections that begin with a line "-- setup" or "-- query NAME". Within a section,
// a line "-- in ENGINE, ..." begins another spelling. A statement ends with a semicolon at the end of a line.
func parseScript(text string) (*script, error) {
	s := &script{}
	headings := heading.FindAllStringSubmatch(text, -1)
	bodies := heading.Split(text, -1)
	if len(splitStatements(bodies[0])) > 0 || len(headings) > 0 && headings[0][2] != "" {
		return nil, errors.New(`the first statement needs a line "-- query NAME" or "-- setup" before it`)
	}
	inSetup := false
	for i, match := range headings {
		name, named, statements := match[1], match[2], splitStatements(bodies[i+1])
		engines := []int{hq, limitedHQ, hive}
		if named != "" {
			var err error
			if engines, err = enginesNamed(splitList(named)); err != nil {
				return nil, err
			}
		} else if inSetup = name == ""; !inSetup {
			s.cases, engines = append(s.cases, benchCase{name: name}), engines[:1]
		}
		for _, e := range engines {
			switch {
			case inSetup:
				s.setup[e] = append(s.setup[e], statements...)
			case len(statements) != 1:
				return nil, fmt.Errorf("query %s has %d statements instead of one", s.cases[len(s.cases)-1].name, len(statements))
			default:
				s.cases[len(s.cases)-1].sql[e] = statements[0]
			}
		}
	}
	for i := range s.cases {
		s.cases[i].shareSpellings()
	}
	return s, nil
}

func splitStatements(text string) []string {
	statements := statementEnd.Split(commentLine.ReplaceAllString(text, ""), -1)
	for i := range statements {
		statements[i] = strings.TrimSpace(statements[i])
	}
	return slices.DeleteFunc(statements, func(statement string) bool { return statement == "" })
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

// shareSpellings gives each engine that has no spelling of its own that of the nearest dialect.
func (c *benchCase) shareSpellings() {
	for e := range c.sql {
		if c.sql[e] == "" {
			c.sql[e] = c.sql[engineKinds[e].dialect]
		}
	}
}
