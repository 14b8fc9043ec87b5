package render

import (
	"bytes"

	"hq/formats"
	"hq/internal/cli/screen"
)

// A block is as many rows as are measured together: Beeline's incrementalBufferRows, or fewer if they are long.
const (
	blockRows  = 1000
	blockBytes = 4 << 20
)

// A box draws Beeline's table. It streams: when a block of rows needs wider columns than those before
// it, the heading is drawn again.
type box struct {
	options Options
	write   func([]byte) error
	names   [][]byte
	widths  []int
	widened bool // since the heading was last drawn

	text  []byte // of the cells that are held back
	cells []cell
	held  int // rows
	out   []byte
}

type cell struct{ size, width int }

func newBox(options Options, columns []formats.Column, write func([]byte) error) *box {
	b := &box{options: options, write: write, names: visibleNames(columns), widths: make([]int, len(columns)), widened: true}
	for c, name := range b.names {
		b.widths[c] = screen.Width(name) + 1
	}
	return b
}

// add takes lines of cells that tabs separate.
func (b *box) add(lines []byte) error {
	for line := range bytes.Lines(lines) {
		line = line[:len(line)-1]
		for c := range b.widths {
			var text []byte
			text, line, _ = bytes.Cut(line, []byte{'\t'})
			width := screen.Width(text)
			b.text, b.cells = append(b.text, text...), append(b.cells, cell{len(text), width})
			// Beeline leaves a column one wider than its longest value.
			if needed := min(width+1, b.options.MaxColumnWidth); needed > b.widths[c] {
				b.widths[c], b.widened = needed, true
			}
		}
		if b.held++; b.held == blockRows || len(b.text) > blockBytes {
			if err := b.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *box) flush() error {
	out := b.out[:0]
	if b.widened {
		out = b.appendHeading(out)
	}
	text, cells := b.text, b.cells
	for range b.held {
		for c, width := range b.widths {
			out = append(append(out, "| "...), text[:cells[c].size]...)
			out = pad(out, max(width-cells[c].width, 0)+1)
			text = text[cells[c].size:]
		}
		out, cells = append(out, "|\n"...), cells[len(b.widths):]
	}
	b.text, b.cells, b.held, b.widened, b.out = b.text[:0], b.cells[:0], 0, false, out
	return b.write(out)
}

func (b *box) close() error {
	if err := b.flush(); err != nil {
		return err
	}
	return b.write(b.appendRule(nil))
}

func (b *box) appendHeading(out []byte) []byte {
	if out = b.appendRule(out); !b.options.Header {
		return out
	}
	for c, name := range b.names {
		spare := b.widths[c] - screen.Width(name)
		out = append(pad(append(out, "| "...), spare/2), name...)
		out = pad(out, spare-spare/2+1)
	}
	return b.appendRule(append(out, "|\n"...))
}

func (b *box) appendRule(out []byte) []byte {
	for _, width := range b.widths {
		out = append(append(out, '+'), bytes.Repeat([]byte{'-'}, width+2)...)
	}
	return append(out, "+\n"...)
}

func pad(out []byte, spaces int) []byte {
	for range spaces {
		out = append(out, ' ')
	}
	return out
}
