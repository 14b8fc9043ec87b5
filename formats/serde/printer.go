package serde

import (
	"time"
	"unicode/utf8"

	"hq/formats"
	"hq/vector"
	"hq/vector/types"
)

// A Printer spells rows as the Hive CLI does: tabs between values, NULL, and JSON for nested values.
// It is not safe for concurrent use.
type Printer struct {
	encoder *textEncoder
	broken  []byte
}

// NewPrinter returns a Printer of rows of the given types.
func NewPrinter(columnTypes []*types.Type, zone *time.Location) *Printer {
	columns := make([]formats.Column, len(columnTypes))
	for c, t := range columnTypes {
		columns[c].Type = t
	}
	style := &textStyle{syntax: &syntax{separators: []byte{'\t'}, null: "NULL"}, zone: types.NewZone(zone), json: true}
	return &Printer{encoder: newTextEncoder(style, columns)}
}

// AppendRows appends a line for each row of b. Bytes that are not UTF-8 become U+FFFD.
func (p *Printer) AppendRows(dst []byte, b *vector.Batch) []byte {
	start := len(dst)
	_ = p.encoder.Encode(b, func(rows Rows) error { // JSON refuses no value
		dst = append(dst, rows.Data...)
		return nil
	})
	if utf8.Valid(dst[start:]) {
		return dst
	}
	p.broken = append(p.broken[:0], dst[start:]...)
	return appendValidUTF8(dst[:start], p.broken)
}
