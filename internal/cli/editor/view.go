package editor

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/rivo/uniseg"

	"hq/internal/cli/screen"
)

// A view draws the text that is being edited, and scrolls it if it is taller than the terminal.
type view struct {
	out           io.Writer
	prompt        string
	width, height int
	top           int // the first row of the text that is shown
	cursorRow     int // how far the terminal's cursor is below that
}

// startLine moves below any output that did not end its line: only then do these spaces wrap.
func (v *view) startLine() { fmt.Fprint(v.out, strings.Repeat(" ", v.width), "\r") }

func (v *view) clearScreen() {
	fmt.Fprint(v.out, "\x1b[H\x1b[2J")
	v.cursorRow = 0
}

// erase returns what takes the last drawing off the screen.
func (v *view) erase() string { return "\r" + move(v.cursorRow, 'A') + "\x1b[J" }

func move(cells int, direction rune) string {
	if cells == 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%d%c", cells, direction)
}

func (v *view) draw(text string, cursor int, language Language) {
	// The last column stays empty, since terminals differ in when they wrap after it.
	p := layOut(v.prompt, text, cursor, v.width-1, language)
	v.top = max(min(v.top, p.cursorRow, len(p.rows)-v.height), p.cursorRow-v.height+1, 0)
	end := min(v.top+v.height, len(p.rows))
	fmt.Fprint(v.out, v.erase(), strings.Join(p.rows[v.top:end], "\r\n"), "\r", move(end-1-p.cursorRow, 'A'), move(p.cursorColumn, 'C'))
	v.cursorRow = p.cursorRow - v.top
}

// leave draws all of the text for the last time, and goes below it. Long lines are left to the
// terminal to wrap, so that they can be copied whole.
func (v *view) leave(text string, language Language) {
	fmt.Fprint(v.out, v.erase(), strings.Join(layOut(v.prompt, text, 0, math.MaxInt, language).rows, "\r\n"), "\r\n")
	v.top, v.cursorRow = 0, 0
}

// list prints words in columns, as many as fit half the screen.
func (v *view) list(words []string) {
	widest := 0
	for _, word := range words {
		widest = max(widest, uniseg.StringWidth(screen.Visible(word)))
	}
	perRow := max((v.width-1)/(widest+2), 1)
	shown := min(len(words), perRow*max(v.height/2, 1))
	var out strings.Builder
	for i, word := range words[:shown] {
		word = screen.Visible(word)
		if out.WriteString(word); (i+1)%perRow == 0 || i+1 == shown {
			out.WriteString("\r\n")
		} else {
			out.WriteString(strings.Repeat(" ", widest+2-uniseg.StringWidth(word)))
		}
	}
	if shown < len(words) {
		fmt.Fprintf(&out, "and %d more\r\n", len(words)-shown)
	}
	fmt.Fprint(v.out, out.String())
}

// A page is text cut into the rows of a terminal.
type page struct {
	rows                    []string
	cursorRow, cursorColumn int

	width  int
	row    []byte // the one being filled
	column int
	style  string // in force at the end of row
}

func layOut(prompt, text string, cursor, width int, language Language) *page {
	p := &page{width: width}
	p.add(screen.Visible(prompt), "")
	nextPrompt := strings.Repeat(" ", max(min(p.column, width/2)-2, 0)) + "> "
	p.markCursor()
	offset := 0
	language.Highlight(text, func(piece, style string) {
		for state := -1; piece != ""; {
			var character string
			character, piece, _, state = uniseg.FirstGraphemeClusterInString(piece, state)
			switch character {
			case "\n":
				p.endRow()
				p.add(nextPrompt, "")
			case "\t":
				p.add("    ", "")
			default:
				p.add(screen.Visible(character), style)
			}
			if offset += len(character); offset <= cursor {
				p.markCursor()
			}
		}
	})
	p.endRow()
	return p
}

func (p *page) markCursor() { p.cursorRow, p.cursorColumn = len(p.rows), p.column }

func (p *page) add(visible, style string) {
	for state := -1; visible != ""; {
		var character string
		var cells int
		character, visible, cells, state = uniseg.FirstGraphemeClusterInString(visible, state)
		if p.column+cells > p.width {
			p.endRow()
		}
		p.setStyle(style)
		p.row, p.column = append(p.row, character...), p.column+cells
	}
}

func (p *page) setStyle(style string) {
	switch style {
	case p.style:
	case "":
		p.row = append(p.row, "\x1b[0m"...)
	default:
		p.row = append(p.row, "\x1b[0;"+style+"m"...)
	}
	p.style = style
}

func (p *page) endRow() {
	p.setStyle("")
	p.rows, p.row, p.column = append(p.rows, string(p.row)), p.row[:0], 0
}
