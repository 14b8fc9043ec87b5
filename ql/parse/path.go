package parse

import "strings"

// A Path is a file, a directory or a glob that stands for a table: 'logs/' [('option'='value', ...)].
type Path struct {
	At
	Text    string
	Options []Property
}

// IsInput reports whether the path names standard input.
func (p *Path) IsInput() bool { return p.Text == "-" || p.Text == "/dev/stdin" }

// OptionMap returns the options by their names in lower case.
func (p *Path) OptionMap() map[string]string {
	options := make(map[string]string, len(p.Options))
	for _, option := range p.Options {
		options[strings.ToLower(option.Key)] = option.Value
	}
	return options
}

// A LikeFile is LIKE FILE [Format] Path. With a format it is Hive's clause, which takes only the columns.
type LikeFile struct {
	Format string
	Path   *Path
}

// tablePath parses a path, or returns nil if none follows.
func (p *parser) tablePath() *Path {
	if p.token().kind != stringToken {
		return nil
	}
	path := &Path{At: p.here(), Text: p.path()}
	if p.at("(") {
		path.Options = p.properties()
	}
	return path
}

// likeFile parses what follows LIKE, or returns nil if that is the name of a table.
func (p *parser) likeFile() *LikeFile {
	named := isName(p.peek(1)) && p.peek(1).key != "location" && p.peek(2).kind == stringToken
	if !p.at("file") || p.peek(1).kind != stringToken && !named {
		return nil
	}
	p.advance()
	like := &LikeFile{}
	if named {
		like.Format = p.name()
	}
	like.Path = p.tablePath()
	return like
}
