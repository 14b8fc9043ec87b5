// Package text reads and writes files of lines, plain or compressed, as Hadoop's TextInputFormat and
// Hive's HiveIgnoreKeyTextOutputFormat do. A SerDe turns the lines into rows.
package text

import (
	"strconv"
	"strings"

	"golang.org/x/text/encoding"

	"hq/formats"
	"hq/formats/codec"
	"hq/formats/serde"
	"hq/internal/fault"
)

// Format is the text format with a textual SerDe. It is a formats.WritableFormat and a formats.Cutter.
type Format struct {
	SerDe serde.SerDe
	// Encoding, if it is not nil, is that of whole files, which are then read in one piece.
	Encoding encoding.Encoding
	// ByContent finds a file's compression, and UTF-16, by its first bytes. Hadoop goes by its name alone.
	ByContent bool
}

// CanCut reports whether a file is not compressed, or is in blocks that can be found.
func (Format) CanCut(file string) bool {
	compression, err := codec.ByExtension(file)
	return err == nil && (compression == nil || compression.Cuttable())
}

// A layout is what a table says of the lines of its files.
type layout struct {
	headers, footers int
	// terminator is the one byte that ends a line, or empty for any of CR, LF and CRLF.
	terminator string
}

const terminatorKey = "textinputformat.record.delimiter"

// mostFooters bounds the lines that a reader must hold back.
const mostFooters = 100_000

func newLayout(env formats.Env, properties map[string]string) (l layout, err error) {
	if l.headers, err = lineCount(properties, "skip.header.line.count", 1<<31-1); err != nil {
		return l, err
	}
	if l.footers, err = lineCount(properties, "skip.footer.line.count", mostFooters); err != nil {
		return l, err
	}
	if l.terminator = properties[terminatorKey]; l.terminator == "" {
		l.terminator = env.Setting(terminatorKey)
	}
	if len(l.terminator) > 1 {
		return l, fault.Errorf(fault.Semantic, "%s is %q, and only a single byte is supported", terminatorKey, l.terminator)
	}
	return l, nil
}

func lineCount(properties map[string]string, name string, most int) (int, error) {
	text, ok := properties[name]
	if !ok {
		return 0, nil
	}
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < 0 || n > most {
		return 0, fault.Errorf(fault.Semantic, "the table property %s is %q, and must be a number from 0 to %d", name, text, most)
	}
	return n, nil
}
