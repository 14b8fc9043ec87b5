package parse

import (
	"strings"

	"hq/internal/conf"
	"hq/internal/fault"
)

// IsCommand reports whether a statement's arguments are raw text rather than HiveQL tokens,
// so that the /* of a path in it opens no comment.
func IsCommand(text string) bool {
	word, _ := cutWord(text)
	switch strings.ToLower(word) {
	case "set", "reset", "add", "list", "delete", "source", "dfs":
		return true
	}
	return false
}

// parseCommand parses the statements that Hive handles before its parser, and refuses by name those
// that hq does not run, whatever their syntax. ok is false for any other statement.
func parseCommand(text string) (command Statement, ok bool, err error) {
	l := lexer{src: text, line: 1}
	l.moveTo(skipBlanks(text, 0))
	at, text := At{fault.Pos{Line: int(l.line), Col: int(l.col)}}, text[l.offset:]
	verb, rest := cutWord(text)
	if rest == "" || rest[0] == ';' || isSpace(rest[0]) {
		rest = strings.TrimSpace(rest)
		if !strings.HasSuffix(rest, `\;`) {
			rest = strings.TrimSpace(strings.TrimSuffix(rest, ";"))
		}
		command = commandOf(at, strings.ToLower(verb), strings.ReplaceAll(rest, `\;`, ";"))
	}
	if set, isSet := command.(*Set); command == nil || isSet && !set.Assign {
		if name := refusedStatement(text); name != "" {
			return nil, true, fault.At(fault.Semantic, at.Pos, "%s is not supported by hq", name)
		}
	}
	return command, command != nil, nil
}

// shellWords cuts text at blanks outside quotes, and drops the quotes (DfsProcessor.splitCmd).
func shellWords(text string) (words []string) {
	var word []byte
	var quote byte
	for _, c := range []byte(text) {
		switch {
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
			if word == nil {
				word = []byte{} // '' is a word
			}
		case c == quote:
			quote = 0
		case quote != 0 || !isSpace(c):
			word = append(word, c)
		case word != nil:
			words, word = append(words, string(word)), nil
		}
	}
	if word != nil {
		words = append(words, string(word))
	}
	return words
}

func commandOf(at At, verb, arguments string) Statement {
	switch verb {
	case "set":
		if arguments == "-v" {
			return &Set{At: at, All: true}
		}
		if startsWithWords(arguments, "time zone") {
			_, zone := cutWord(arguments[len("time"):])
			return &Set{At: at, Key: conf.TimeZone.Name(), Value: strings.Trim(zone, " \t\n'\""), Assign: true}
		}
		key, value, assign := strings.Cut(arguments, "=")
		return &Set{At: at, Key: strings.TrimSpace(key), Value: strings.TrimSpace(value), Assign: assign}
	case "reset":
		return &Reset{At: at, Keys: strings.Fields(strings.TrimPrefix(arguments, "-d "))}
	case "dfs":
		return &DFS{At: at, Words: shellWords(arguments)}
	case "add", "list", "delete":
		word, paths := cutWord(arguments)
		kind := strings.TrimSuffix(strings.ToLower(word), "s")
		if kind != "file" && kind != "jar" && kind != "archive" {
			return nil
		}
		resources := &Resources{At: at, Verb: verb, Kind: kind}
		for path := range strings.FieldsSeq(paths) {
			resources.Paths = append(resources.Paths, strings.Trim(path, `'"`))
		}
		return resources
	}
	return nil
}
