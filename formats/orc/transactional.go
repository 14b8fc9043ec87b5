package orc

import (
	"errors"
	"strings"

	"hq/formats"
	"hq/vector/types"
)

// Transactional is the Format of a full ACID table, where each file is plain or wraps its rows in
// events. It gives every row of a file, live or not, and can add the columns below. Its readers filter exactly.
type Transactional struct{}

// These positions in ReadOptions.Columns ask Transactional for a BIGINT of each event. In a plain file,
// RowColumn is the number of the row, and the others are constant NULLs.
const (
	OriginalWriteColumn = formats.OffsetColumn - 1 - iota
	BucketColumn
	RowColumn
	CurrentWriteColumn
)

const (
	eventFields = "operation,originaltransaction,bucket,rowid,currenttransaction,row"
	rowField    = 5
)

var (
	errEvents       = errors.New("it belongs to a transactional (ACID) table, and this table is not one")
	errLegacyEvents = errors.New("it mixes deletions with rows, as in Hive 2, which is not supported; a major compaction rewrites it")
)

// NewReader returns a reader for one worker.
func (Transactional) NewReader(options *formats.ReadOptions) (formats.Reader, error) {
	r := newReader(options)
	r.transactional = true
	return r, nil
}

func holdsEvents(root *element) bool { return strings.Join(root.typ.Names, ",") == eventFields }

// eventColumn returns the column for one of the positions above. events is nil for a plain file.
func (r *reader) eventColumn(events *element, position int) (*column, error) {
	field := 1 + OriginalWriteColumn - position
	var stored *element
	switch {
	case events != nil:
		stored = events.kids[field]
	case position == RowColumn:
		return rowNumberColumn(), nil
	}
	n, err := bind(stored, types.BigInt, &r.times)
	if err != nil {
		return nil, err
	}
	return newColumn(strings.Split(eventFields, ",")[field], n), nil
}
