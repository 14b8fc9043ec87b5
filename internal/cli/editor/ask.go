package editor

import "context"

// Ask reads one line, such as a user's name, with no history. A hidden one is not shown.
func (e *Editor) Ask(ctx context.Context, prompt string, hidden bool) (string, error) {
	language, history := e.language, e.history
	defer func() { e.language, e.history, e.buffer = language, history, buffer{} }()
	e.language, e.history = answer{hidden}, &History{}
	return e.Read(ctx, prompt)
}

type answer struct{ hidden bool }

func (answer) Finished(string) bool                                  { return true }
func (answer) Complete(context.Context, string, int) (int, []string) { return 0, nil }

func (a answer) Highlight(text string, paint func(piece, style string)) {
	if !a.hidden {
		paint(text, "")
	}
}
