package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"hq/internal/conf"
	"hq/internal/hs2/client"
	"hq/internal/sasl"
	"hq/ql"
	"hq/ql/parse"
)

// maxSourceDepth stops a script that sources itself.
const maxSourceDepth = 64

const byteOrderMark = "\ufeff"

var (
	errQuit     = errors.New("quit")
	errReported = errors.New("a statement failed") // and the user has been told why

	errInterrupted = errors.New("Ctrl+C ended a program")
)

// A runner runs one command line.
type runner struct {
	*options
	*console
	signals *signals // nil unless the process is its own
	engine  *ql.Engine
	session *ql.Session
	shell   *shell // nil unless it is interactive

	remote      *client.Client // where statements run, unless it is nil
	address     string         // of remote
	login       *sasl.Login
	unconnected bool // !connect has failed

	initializing bool
	sourceDepth  int
}

func (r *runner) runFile(ctx context.Context, file string) error {
	if r.sourceDepth == maxSourceDepth {
		return fmt.Errorf("%s: scripts source one another deeper than the limit of %d", file, maxSourceDepth)
	}
	r.sourceDepth++
	defer func() { r.sourceDepth-- }()
	script, err := r.session.ReadScript(ctx, file)
	if err != nil {
		return fmt.Errorf("could not read the script: %w", err)
	}
	return r.runScript(ctx, file, script)
}

func (r *runner) runScript(ctx context.Context, file, script string) error {
	for statement := range parse.Split(strings.TrimPrefix(script, byteOrderMark)) {
		if err := r.runStatement(ctx, statement.Text, place{file, statement.Line}); err != nil {
			return err
		}
	}
	return nil
}

// runStatement runs a statement and reports its failure. It returns an error if the script must stop.
func (r *runner) runStatement(ctx context.Context, text string, at place) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if r.verbose && !r.initializing && !isConnect(text) {
		r.message(text)
	}
	err := r.dispatch(ctx, strings.ReplaceAll(text, "\r\n", "\n"))
	switch {
	case err == nil, errors.Is(err, errQuit), errors.Is(err, errReported), errors.Is(err, errInterrupted):
		return err
	case r.outErr != nil:
		return r.outErr
	}
	r.report(err, at)
	if ctx.Err() == nil && r.session.Enabled(conf.IgnoreErrors) {
		return nil
	}
	return errReported
}

// dispatch runs the commands that belong to the command line, and gives the rest to the session.
func (r *runner) dispatch(ctx context.Context, text string) error {
	if command, ok := strings.CutPrefix(text, "!"); ok {
		return r.runBang(ctx, command)
	}
	word := text
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		word = text[:end]
	}
	switch strings.ToLower(word) {
	case "quit", "exit":
		return errQuit
	case "source":
		file, err := r.session.Substitute(parse.StripComments(text)[len(word):])
		if err != nil {
			return err
		}
		if file = strings.TrimSpace(file); file == "" {
			return errors.New("source needs the name of a file")
		}
		return r.runFile(ctx, file)
	}
	return r.runHiveQL(ctx, text)
}
