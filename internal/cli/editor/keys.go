package editor

import (
	"bytes"
	"context"
	"io"
	"strings"
	"unicode/utf8"
)

// A key is a named key, such as "Left", "C-a" or "M-b", or else text to insert.
type key struct{ name, text string }

const unknownKey = "?"

// A keyboard cuts what a terminal sends into keys.
type keyboard struct {
	in     io.Reader
	unread []byte
}

func (k *keyboard) typedAhead() bool { return len(k.unread) > 0 }

func (k *keyboard) next(ctx context.Context) (key, error) {
	for {
		if next, size := decodeKey(k.unread); size > 0 {
			k.unread = k.unread[size:]
			return next, nil
		}
		chunk, err := ReadChunk(ctx, k.in, 4096)
		if k.unread = append(k.unread, chunk...); err != nil {
			return key{}, err
		}
	}
}

// ReadChunk is one Read of at most size bytes, which a cancellation abandons.
func ReadChunk(ctx context.Context, in io.Reader, size int) ([]byte, error) {
	chunk, done := make([]byte, size), make(chan error, 1)
	go func() {
		n, err := in.Read(chunk)
		chunk = chunk[:n]
		done <- err
	}()
	select {
	case err := <-done:
		return chunk, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

const (
	escape     = 0x1b
	rubout     = 0x7f
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// decodeKey returns the first key of input and its size, which is 0 if more must be read.
func decodeKey(input []byte) (k key, size int) {
	if len(input) == 0 {
		return key{}, 0
	}
	switch c := input[0]; {
	case c == escape:
		return decodeEscape(input)
	case bytes.HasPrefix(input, []byte("\r\n")):
		return key{name: "Enter"}, 2
	case c == '\r', c == '\n':
		return key{name: "Enter"}, 1
	case c == '\t':
		return key{name: "Tab"}, 1
	case c == rubout, c == '\b':
		return key{name: "Backspace"}, 1
	case c < ' ':
		return key{name: "C-" + string(rune(c+'`'))}, 1
	}
	for size < len(input) && input[size] >= ' ' && input[size] != rubout && utf8.FullRune(input[size:]) {
		_, n := utf8.DecodeRune(input[size:])
		size += n
	}
	return key{text: string(input[:size])}, size
}

func decodeEscape(input []byte) (k key, size int) {
	switch {
	case len(input) == 1:
		return key{}, 0
	case bytes.HasPrefix(input, []byte(pasteStart)):
		end := bytes.Index(input, []byte(pasteEnd))
		if end < 0 {
			return key{}, 0
		}
		pasted := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(input[len(pasteStart):end]))
		return key{text: pasted}, end + len(pasteEnd)
	case input[1] == '[', input[1] == 'O':
		for end := 2; end < len(input); end++ {
			if input[end] < ' ' || input[end] >= '@' {
				return key{name: sequenceName(string(input[2 : end+1]))}, end + 1
			}
		}
		return key{}, 0
	case input[1] == '\r':
		return key{name: "M-Enter"}, 2
	case input[1] == rubout:
		return key{name: "M-Backspace"}, 2
	case input[1] < ' ', input[1] > rubout:
		return key{name: unknownKey}, 1 // Esc alone, and then another key
	}
	return key{name: "M-" + string(input[1:2])}, 2
}

// sequenceName names a control sequence by what follows its "ESC [" or "ESC O".
func sequenceName(sequence string) string {
	switch sequence {
	case "A":
		return "Up"
	case "B":
		return "Down"
	case "C":
		return "Right"
	case "D":
		return "Left"
	case "1;3C", "1;5C":
		return "M-Right"
	case "1;3D", "1;5D":
		return "M-Left"
	case "H", "1~", "7~":
		return "Home"
	case "F", "4~", "8~":
		return "End"
	case "3~":
		return "Delete"
	}
	return unknownKey
}
