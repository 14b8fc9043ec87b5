package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"hq/internal/cli/editor"
	"hq/internal/conf"
	"hq/ql/parse"
)

// A shell is the interactive part of a run, and the editor's Language.
type shell struct {
	editor *editor.Editor
	completer
	colours bool
}

func (r *runner) runShell(ctx context.Context) error {
	history := r.loadHistory()
	r.shell = &shell{completer: completer{query: r.firstColumn, settings: r.engine.Settings()}, colours: os.Getenv("NO_COLOR") == ""}
	r.shell.editor = editor.New(r.In.(*os.File), r.Err, r.shell, history)
	r.status(version() + ". Type !help for help.")
	for {
		text, err := r.readStatements(ctx)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, editor.ErrInterrupted), err == nil && text == "":
			continue
		case err != nil:
			return err
		}
		if err := history.Add(text, holdsSecret(text)); err != nil {
			r.warn("the history is not being saved: " + err.Error())
		}
		if err := r.runEntry(ctx, text); err != nil {
			return err
		}
	}
}

func (r *runner) readStatements(ctx context.Context) (string, error) {
	interruptible, cancel := r.signals.interruptible(ctx)
	defer cancel()
	r.shell.forget()
	text, err := r.shell.editor.Read(ctx, r.prompt(interruptible))
	return strings.TrimSpace(text), err
}

// runEntry runs what was entered, as far as its first failure. It returns an error if the shell must end.
func (r *runner) runEntry(ctx context.Context, text string) error {
	interruptible, cancel := r.signals.interruptible(ctx)
	defer cancel()
	if err := r.runScript(interruptible, "", text); errors.Is(err, errQuit) || r.outErr != nil {
		return err
	}
	return ctx.Err()
}

func (r *runner) loadHistory() *editor.History {
	path, err := conf.StatePath(conf.HistoryFile, r.engine.Settings(), "history")
	history := &editor.History{}
	if err == nil {
		history, err = editor.LoadHistory(path)
	}
	if err != nil {
		r.warn("the history is not being saved: " + err.Error())
	}
	return history
}

// holdsSecret errs towards keeping text out of the history's file.
func holdsSecret(text string) bool {
	text = strings.ToLower(text)
	for statement := range parse.Split(text) {
		if isConnect(statement.Text) && len(strings.Fields(statement.Text)) > 3 {
			return true
		}
	}
	markers := []string{"password", "secret", "credential", ".key", ".token", "authorization", "aes_encrypt", "aes_decrypt"}
	return slices.ContainsFunc(markers, func(marker string) bool { return strings.Contains(text, marker) })
}

func (r *runner) prompt(ctx context.Context) string {
	prompt, _ := r.session.Substitute(r.setting(conf.Prompt))
	if r.remote != nil {
		prompt += "@" + r.address
	}
	if r.session.Enabled(conf.PrintCurrentDB) {
		if current := r.firstColumn(ctx, "SELECT current_database()"); len(current) == 1 {
			prompt += " (" + current[0] + ")"
		}
	}
	return prompt + "> "
}

// ask has the user answer at the terminal.
func (r *runner) ask(ctx context.Context, question string, hidden bool) (string, error) {
	switch {
	case r.shell != nil:
		return r.shell.editor.Ask(ctx, question, hidden)
	case !r.inIsTerminal:
		return "", errors.New("standard input is not a terminal")
	}
	return editor.New(r.In.(*os.File), r.Err, nil, nil).Ask(ctx, question, hidden)
}

// Finished implements editor.Language.
func (*shell) Finished(text string) bool {
	finished := true
	for statement := range parse.Split(text + "\n") {
		finished = statement.Ended || strings.EqualFold(statement.Text, "quit") || strings.EqualFold(statement.Text, "exit")
	}
	return finished
}

// Highlight implements editor.Language.
func (s *shell) Highlight(text string, paint func(piece, style string)) {
	if !s.colours || strings.HasPrefix(text, "!") {
		paint(text, "")
		return
	}
	for kind, piece := range parse.Pieces(text) {
		paint(piece, styleOf(kind, piece))
	}
}

func styleOf(kind parse.PieceKind, piece string) string {
	const boldBlue, green, magenta, faint, yellow = "1;34", "32", "35", "2", "33"
	switch kind {
	case parse.WordPiece:
		if isKeyword(piece) {
			return boldBlue
		}
	case parse.StringPiece:
		return green
	case parse.NumberPiece:
		return magenta
	case parse.CommentPiece:
		return faint
	case parse.VariablePiece:
		return yellow
	}
	return ""
}
