package editor

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

// typed returns the text, with | at the cursor, after keys that arrive a byte at a time.
func typed(t *testing.T, keys string) string {
	e := New(nil, io.Discard, answer{}, &History{})
	e.keys.in, e.view.width, e.view.height = iotest.OneByteReader(strings.NewReader(keys)), 10, 2
	e.drafts, e.recalled = []string{"old\none", ""}, 1
	for {
		k, err := e.keys.next(t.Context())
		if err != nil {
			return e.text[:e.cursor] + "|" + e.text[e.cursor:]
		}
		if k.name != "C-z" {
			_, _ = e.press(t.Context(), k)
		}
		e.view.draw(e.text, e.cursor, e.language)
	}
}

const up, down, right, left, newLine = "\x1b[A", "\x1b[B", "\x1b[C", "\x1bOD", "\x1b\r"

func TestKeys(t *testing.T) {
	for keys, want := range map[string]string{
		"a中e\u0301" + left + "\x7f":                "a|e\u0301",
		"ab" + left + left + left + "\x1b[3~":      "|b",
		"one two.x\x17":                            "one |",
		"one two\x1bb\x0b\x01\x19" + right:         "twoo|ne ",
		"one two\x1b[H\x1b[1;5C\x1bd":              "one|",
		"中文a" + newLine + "ab" + up:                "中|文a\nab",
		"abc" + newLine + "d" + up + "\x05" + down: "abc\nd|",
		"new" + up:                         "old\none|",
		"new" + up + up + up + down + down: "new|",
		"\x1b[200~a;\r\n\tb\x03\x1b[201~":  "a;\n\tb\x03|",
		"a\x1b[15~\x1b\x1b[Db":             "b|a",
	} {
		if got := typed(t, keys); got != want {
			t.Errorf("%q: got %q, want %q", keys, got, want)
		}
	}
}

func FuzzKeys(f *testing.F) {
	f.Add("a中\x1b[200~\r\xff\x1b[201~" + up + left + "\x17\t" + down)
	f.Fuzz(func(t *testing.T, keys string) { typed(t, keys[:min(len(keys), 200)]) })
}

func TestAWideCharacterIsNotSplitOverRows(t *testing.T) {
	p := layOut("q> ", "a中文\n\x1b", len("a中文"), 7, answer{})
	if got := strings.Join(p.rows, "|"); got != `q> a中|文| > \x1b` || p.cursorRow != 1 || p.cursorColumn != 2 {
		t.Errorf("got %q, with the cursor at %d, %d", got, p.cursorRow, p.cursorColumn)
	}
}

func TestHistoryKeepsTheLatest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	if err := os.WriteFile(path, []byte(strings.Repeat("\"x\"\n", 2*maxEntries)+"torn\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	h, err := LoadHistory(path)
	for _, entry := range []string{"two\nlines", "two\nlines", "secret"} {
		if err == nil {
			err = h.Add(entry, entry == "secret")
		}
	}
	if err == nil {
		h, err = LoadHistory(path)
	}
	info, _ := os.Stat(path)
	if got := fmt.Sprintf("%q", h.Entries()[len(h.Entries())-2:]); err != nil || got != `["x" "two\nlines"]` || info.Mode().Perm() != 0o600 || info.Size() > 5*maxEntries {
		t.Errorf("got %s, %v, in a file of %d bytes and mode %v", got, err, info.Size(), info.Mode())
	}
}
