package check

import (
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func readStart(name string, most int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, most))
}

func startsAsShell(name string) bool {
	start, _ := readStart(name, 100)
	return hasShebang(string(start))
}

func hasShebang(text string) bool {
	line, _, _ := strings.Cut(text, "\n")
	return strings.HasPrefix(line, "#!") && slices.ContainsFunc(strings.Fields(line), func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "ksh", "dash", "zsh"}, path.Base(word))
	})
}

// A shellScript is searched for the HiveQL that it gives to hive, beeline or hq: by -e, in a
// here-document, or through a variable that one of those holds.
type shellScript struct {
	file     string
	assigned map[string][]*syntax.Word
	given    []quoted
}

// quoted is a word of the shell, or a here-document.
type quoted struct {
	*syntax.Word
	escapes string // the characters that a backslash escapes in its unquoted parts; "*" for all
}

const (
	inWord         = "*"
	inDoubleQuotes = "$`\"\\\n"
	inDocument     = "$`\\\n"
)

func (c *checker) shellScript(file, text string) error {
	if !namesHive(text) {
		return nil
	}
	c.Files++
	tree, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		c.Findings = append(c.Findings, Finding{File: file, Line: 1, Message: "not checked, since hq cannot parse it as Bash: " + err.Error(), Unchecked: true})
		return nil //nolint:nilerr // it is a finding
	}
	s := &shellScript{file: file, assigned: map[string][]*syntax.Word{}}
	syntax.Walk(tree, s.visit)
	for i := 0; i < len(s.given); i++ {
		if script, ok := s.hiveQL(s.given[i]); ok {
			if err := c.script(script); err != nil {
				return err
			}
		}
	}
	return nil
}

func namesHive(text string) bool {
	text = strings.ToLower(text)
	return strings.Contains(text, "hive") || strings.Contains(text, "beeline") || strings.Contains(text, "hq")
}

func (s *shellScript) visit(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.Assign:
		if n.Name != nil && n.Value != nil {
			s.assigned[n.Name.Value] = append(s.assigned[n.Name.Value], n.Value)
		}
	case *syntax.Stmt:
		if call, ok := n.Cmd.(*syntax.CallExpr); ok {
			s.call(call.Args, n.Redirs)
		}
	}
	return true
}

func (s *shellScript) call(args []*syntax.Word, redirects []*syntax.Redirect) {
	// The program comes before any option, perhaps after words such as nohup or time.
	program := slices.IndexFunc(args, func(word *syntax.Word) bool {
		text := quoted{word, inWord}.text()
		name := path.Base(text)
		return strings.HasPrefix(text, "-") || name == "hive" || name == "beeline" || name == "hq" || name[0] == '$' && namesHive(name)
	})
	if program < 0 || strings.HasPrefix(args[program].Lit(), "-") {
		return
	}
	for i := program + 1; i+1 < len(args); i++ {
		if args[i].Lit() == "-e" {
			s.given = append(s.given, quoted{args[i+1], inWord})
		}
	}
	for _, redirect := range redirects {
		if redirect.Hdoc == nil {
			continue
		}
		document := quoted{redirect.Hdoc, inDocument}
		if end := redirect.Word.Lit(); end == "" || strings.Contains(end, `\`) { // as in <<'END'
			document.escapes = ""
		}
		s.given = append(s.given, document)
	}
}

// hiveQL returns the statements of a word. A variable that stands for whole statements is taken out of
// them, and each value that the script gives it is looked at in its turn.
func (s *shellScript) hiveQL(word quoted) (script embedded, ok bool) {
	text := word.text()
	var kept strings.Builder
	for statement := range strings.SplitAfterSeq(text, ";") {
		for {
			body := strings.TrimLeft(statement, " \t\n")
			reference, rest, _ := strings.Cut(body, "}")
			name, isVariable := strings.CutPrefix(reference, "${")
			values, isAssigned := s.assigned[name]
			if !isVariable || !isAssigned || !standsAlone(rest, values) {
				break
			}
			for _, value := range values {
				s.given = append(s.given, quoted{value, inWord})
			}
			s.assigned[name] = nil
			kept.WriteString(statement[:len(statement)-len(body)])
			statement = rest
		}
		kept.WriteString(statement)
	}
	return embedded{s.file, int(word.Pos().Line()), kept.String()}, text != ""
}

// standsAlone tells a variable that holds whole statements, given what follows it, from the start of one.
func standsAlone(rest string, values []*syntax.Word) bool {
	if rest = strings.TrimSpace(rest); rest == "" || rest[0] == ';' || rest[0] == '$' {
		return true
	}
	return !slices.ContainsFunc(values, func(value *syntax.Word) bool {
		return !strings.HasSuffix(strings.TrimSpace(quoted{value, inWord}.text()), ";")
	})
}

// text returns a word without its quotes, and with ${name} for each value that only the shell knows.
// Lines keep their numbers.
func (q quoted) text() string {
	var out strings.Builder
	for _, part := range q.Parts {
		switch p := part.(type) {
		case *syntax.Lit:
			out.WriteString(unescape(p.Value, q.escapes))
		case *syntax.SglQuoted:
			out.WriteString(p.Value)
		case *syntax.DblQuoted:
			out.WriteString(quoted{&syntax.Word{Parts: p.Parts}, inDoubleQuotes}.text())
		case *syntax.ParamExp:
			out.WriteString("${" + nameOf(p) + "}")
		default:
			out.WriteString("${command}")
		}
	}
	return out.String()
}

func nameOf(p *syntax.ParamExp) string {
	if p.Param == nil || p.Param.Value == "$" {
		return "pid"
	}
	return p.Param.Value
}

func unescape(text, escapes string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (escapes == inWord || strings.IndexByte(escapes, text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
