package generate

import (
	"hash/fnv"
	"math/rand/v2"
	"regexp"
	"strings"
)

// A grammar maps each symbol to its alternatives, in which <name> stands for another symbol.
type grammar map[string]rule

// A rule's leaves lead to no recursion, so they are all that is used once the depth is spent.
type rule struct{ leaves, branches []string }

// oneOf splits alternatives at " ¦ " and at line ends, since every ASCII sign is some operator.
func oneOf(alternatives string) []string {
	var list []string
	for line := range strings.Lines(strings.TrimSpace(alternatives)) {
		list = append(list, strings.Split(strings.TrimSpace(line), " ¦ ")...)
	}
	return list
}

func leaves(alternatives string) rule { return rule{leaves: oneOf(alternatives)} }

// A source makes the choices for one expression or query.
type source struct {
	*rand.Rand
	grammar grammar
}

// newSource depends on its arguments alone, so that a new function leaves the text for the others,
// and with it Hive's saved answers, as they were.
func newSource(g grammar, seed uint64, topic string, index int) source {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(topic)) // never fails
	return source{rand.New(rand.NewPCG(seed^hash.Sum64(), uint64(index))), g}
}

func (s source) pick(list []string) string { return list[s.IntN(len(list))] }

func (s source) percent(n int) bool { return s.IntN(100) < n }

var symbol = regexp.MustCompile(`<[a-z][a-zA-Z]*>`)

// expand replaces the symbols in a template, taking a rule's branches at most depth deep.
func (s source) expand(template string, depth int) string {
	return symbol.ReplaceAllStringFunc(template, func(name string) string {
		r, known := s.grammar[strings.Trim(name, "<>")]
		switch {
		case !known:
			return name
		case depth > 0 && len(r.branches) > 0 && s.percent(65):
			return s.expand(s.pick(r.branches), depth-1)
		}
		return s.expand(s.pick(r.leaves), depth)
	})
}
