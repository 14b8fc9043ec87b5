// Package editor reads statements of several lines from a terminal, with Emacs's keys, history,
// highlighting and completion.
//
// It is not a library's editor because those that edit several lines add to the start-up of every
// run, lose keys that are typed ahead, and cannot be stopped by a signal while they wait.
package editor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"golang.org/x/term"
)

// ErrInterrupted is the result of Ctrl+C.
var ErrInterrupted = errors.New("interrupted")

// A Language tells an Editor about the text that it edits.
type Language interface {
	// Finished reports whether Enter submits the text, rather than starting another line.
	Finished(text string) bool
	// Highlight calls paint for pieces that add up to text, each with SGR parameters such as "1;34", or "".
	Highlight(text string, paint func(piece, style string))
	// Complete returns what may replace the text from start up to cursor.
	Complete(ctx context.Context, text string, cursor int) (start int, candidates []string)
}

// An Editor reads from one terminal. It is not safe for concurrent use.
type Editor struct {
	terminal *os.File
	keys     keyboard
	view     view
	language Language
	history  *History

	buffer
	cooked   *term.State
	drafts   []string // the history as it has been edited, then the new text
	recalled int      // the draft that is in the buffer
}

// New returns an editor that reads the terminal in and draws on out. Keys that are typed ahead are
// kept for the next Read.
func New(in *os.File, out io.Writer, language Language, history *History) *Editor {
	return &Editor{terminal: in, keys: keyboard{in: in}, view: view{out: out}, language: language, history: history}
}

// Read returns the next finished text, io.EOF after Ctrl+D, or ErrInterrupted. It leaves the terminal
// as it found it. Once ctx has been cancelled, the Editor may not be used again.
func (e *Editor) Read(ctx context.Context, prompt string) (string, error) {
	if err := e.takeTerminal(); err != nil {
		return "", err
	}
	defer e.releaseTerminal()
	e.set("")
	e.drafts = append(e.history.Entries(), "")
	e.recalled = len(e.drafts) - 1
	for done := false; ; {
		e.view.prompt = prompt
		key, err := e.nextKey(ctx)
		if err == nil && key.name == "C-r" {
			key, err = e.search(ctx)
		}
		if err == nil {
			done, err = e.press(ctx, key)
		}
		if done || err != nil {
			e.view.prompt = prompt
			e.view.leave(e.text, e.language)
			return e.text, err
		}
	}
}

const (
	bracketPastes   = "\x1b[?2004h"
	unbracketPastes = "\x1b[?2004l"
)

func (e *Editor) takeTerminal() (err error) {
	if e.cooked, err = term.MakeRaw(int(e.terminal.Fd())); err == nil {
		fmt.Fprint(e.view.out, bracketPastes)
		e.measure()
		e.view.startLine()
	}
	return err
}

func (e *Editor) releaseTerminal() {
	fmt.Fprint(e.view.out, unbracketPastes)
	_ = term.Restore(int(e.terminal.Fd()), e.cooked) // it fails once the terminal has gone
}

func (e *Editor) measure() {
	e.view.width, e.view.height = 80, 24
	if width, height, err := term.GetSize(int(e.terminal.Fd())); err == nil && width > 0 && height > 0 {
		e.view.width, e.view.height = width, height
	}
}

// nextKey draws only if it must wait, so that a long paste is not drawn once for each character.
func (e *Editor) nextKey(ctx context.Context) (key, error) {
	if !e.keys.typedAhead() {
		e.measure()
		e.view.draw(e.text, e.cursor, e.language)
	}
	return e.keys.next(ctx)
}

func (e *Editor) press(ctx context.Context, k key) (done bool, err error) {
	switch k.name {
	case "":
		e.insert(k.text)
	case "Enter":
		if e.language.Finished(e.text) {
			return true, nil
		}
		e.insert("\n")
	case "C-c":
		return false, ErrInterrupted
	case "C-d":
		if e.text == "" {
			return false, io.EOF
		}
		e.edit("Delete")
	case "Tab":
		e.complete(ctx)
	case "Up", "C-p":
		if !e.moveUp() {
			e.recall(e.recalled - 1)
		}
	case "Down", "C-n":
		if !e.moveDown() {
			e.recall(e.recalled + 1)
		}
	case "C-l":
		e.view.clearScreen()
	case "C-z":
		e.view.leave(e.text, e.language)
		e.releaseTerminal()
		if err := syscall.Kill(0, syscall.SIGTSTP); err != nil {
			return false, err
		}
		return false, e.takeTerminal()
	default:
		e.edit(k.name)
	}
	return false, nil
}

func (e *Editor) recall(draft int) {
	if 0 <= draft && draft < len(e.drafts) {
		e.drafts[e.recalled] = e.text
		e.recalled = draft
		e.set(e.drafts[draft])
	}
}

// search looks back through the history for what is typed, and returns the key that ended it.
func (e *Editor) search(ctx context.Context) (key, error) {
	var wanted buffer
	for before, label := e.recalled, "search"; ; {
		e.view.prompt = label + " '" + wanted.text + "': "
		k, err := e.nextKey(ctx)
		from := e.recalled
		switch {
		case err != nil:
			return k, err
		case k.name == "":
			wanted.insert(k.text)
		case k.name == "Backspace":
			wanted.edit(k.name)
			from = before
		case k.name == "C-r":
			from--
		case k.name == "C-g":
			e.recall(before)
			return k, nil
		default:
			return k, nil
		}
		for from >= 0 && !strings.Contains(strings.ToLower(e.drafts[from]), strings.ToLower(wanted.text)) {
			from--
		}
		if label = "search"; from < 0 {
			label = "not found"
		}
		e.recall(from)
	}
}

// complete extends the word before the cursor as far as its candidates agree, or else lists them.
func (e *Editor) complete(ctx context.Context) {
	line := e.text[e.lineStart(e.cursor):e.cursor]
	// Such a tab is indentation, or part of a paste that the terminal did not bracket.
	if strings.TrimSpace(line) == "" || e.keys.typedAhead() {
		e.insert("\t")
		return
	}
	start, candidates := e.language.Complete(ctx, e.text, e.cursor)
	if len(candidates) == 0 {
		return
	}
	if shared := sharedPrefix(candidates); len(shared) > e.cursor-start || len(candidates) == 1 {
		e.cutTo(start)
		e.insert(shared)
		return
	}
	e.view.leave(e.text, e.language)
	e.view.list(candidates)
}

func sharedPrefix(words []string) string {
	shared := words[0]
	for _, word := range words[1:] {
		n := 0
		for n < len(shared) && n < len(word) && shared[n] == word[n] {
			n++
		}
		shared = shared[:n]
	}
	return strings.ToValidUTF8(shared, "")
}
