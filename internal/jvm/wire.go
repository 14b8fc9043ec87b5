package jvm

import (
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"hq/vector"
	"hq/vector/types"
)

// A message is its length in four bytes, and then varints, strings after their length, types and
// encoded batches. A request starts with an operation and the number of a function. A reply starts
// with a flag; if that is false, the rest is the text of an error.

type operation uint8

// The operations, with what each sends and gets, in the order of Bridge.Operation.
const (
	opPrepare  operation = iota // jars, whether classes must be in them, the zone, settings
	opDescribe                  // a class; its kind, summary and manual
	opOpen                      // a kind, a class, the planned type, the arguments' types and constants; the result's type
	opClose
	opEvaluate // a batch, with a limit before it for a table function and frames after it for a window; results
	opFinish   // a limit; the rows that a table function gives as it closes
	opMore     // ; the next rows of a table function
	opUpdate   // a batch, and the group of each row; whether memory is short
	opDrain    // ; whether there are more, and groups with their states
	opFinal    // states; results
)

const (
	lengthBytes     = 4
	maxMessageBytes = 1 << 30
	maxTypeDepth    = 1000
)

// A request is a message being written.
type request []byte

func (r *request) begin(op operation, function int) {
	*r = append((*r)[:0], make([]byte, lengthBytes)...)
	r.count(int(op))
	r.count(function)
}

func (r *request) count(n int) { *r = binary.AppendUvarint(*r, uint64(n)) }

func (r *request) flag(on bool) {
	if on {
		r.count(1)
	} else {
		r.count(0)
	}
}

func (r *request) string(s string) {
	r.count(len(s))
	*r = append(*r, s...)
}

func (r *request) strings(list []string) {
	r.count(len(list))
	for _, s := range list {
		r.string(s)
	}
}

func (r *request) batch(b *vector.Batch) { *r = b.Encode(*r) }

func (r *request) typ(t *types.Type) {
	if t.IsNested() {
		r.string(t.Kind.String())
	} else {
		r.string(t.String())
	}
	r.strings(t.Names)
	r.count(len(t.Elems))
	for _, elem := range t.Elems {
		r.typ(elem)
	}
}

var (
	errTooLarge = errors.New("the arguments for one batch of rows, or one partition of a window, are over 1 GB")
	errGarbled  = errors.New("the JVM's reply is damaged")
)

func (r request) send(pipe io.Writer) error {
	binary.LittleEndian.PutUint32(r, uint32(len(r)-lengthBytes))
	_, err := pipe.Write(r)
	return err
}

// A reply is a message being read. Reading past its end sets err, and gives zeros.
type reply struct {
	buffer, rest []byte
	err          error
}

func (r *reply) receive(pipe io.Reader) error {
	r.buffer = vector.Resized(r.buffer, lengthBytes)
	if _, err := io.ReadFull(pipe, r.buffer); err != nil {
		return err
	}
	size := binary.LittleEndian.Uint32(r.buffer)
	if size > maxMessageBytes {
		return errGarbled
	}
	r.buffer = vector.Resized(r.buffer, int(size))
	r.rest, r.err = r.buffer, nil
	_, err := io.ReadFull(pipe, r.buffer)
	return err
}

// count reads a number of things that follow, each of at least a byte.
func (r *reply) count() int {
	n, width := binary.Uvarint(r.rest)
	if width <= 0 || n > uint64(len(r.rest)-width) {
		r.fail(errGarbled)
		return 0
	}
	r.rest = r.rest[width:]
	return int(n)
}

func (r *reply) fail(err error) {
	if r.rest = nil; r.err == nil {
		r.err = err
	}
}

func (r *reply) flag() bool {
	if len(r.rest) == 0 {
		r.fail(errGarbled)
		return false
	}
	on := r.rest[0] != 0
	r.rest = r.rest[1:]
	return on
}

func (r *reply) string() string {
	size := r.count()
	s := string(r.rest[:size])
	r.rest = r.rest[size:]
	return s
}

// batch reads the rest of the message.
func (r *reply) batch(into *vector.Batch) error {
	if r.err == nil && into.Decode(r.rest) != nil {
		r.fail(errGarbled)
	}
	return r.err
}

func (r *reply) typ(depth int) *types.Type {
	name, t := r.string(), new(types.Type)
	for left := r.count(); left > 0 && r.err == nil; left-- {
		t.Names = append(t.Names, strings.ToLower(r.string()))
	}
	if depth > maxTypeDepth {
		r.fail(errGarbled)
	}
	for left := r.count(); left > 0 && r.err == nil; left-- {
		t.Elems = append(t.Elems, r.typ(depth+1))
	}
	switch fields, parts := len(t.Names), len(t.Elems); {
	case name == "struct" && fields == parts:
		t.Kind = types.KindStruct
	case fields > 0:
		r.fail(errGarbled)
	case name == "array" && parts == 1:
		t.Kind = types.KindArray
	case name == "map" && parts == 2:
		t.Kind = types.KindMap
	case name == "uniontype" && parts > 0:
		t.Kind = types.KindUnion
	default:
		primitive, err := types.Parse(name)
		if err == nil && !primitive.IsNested() && parts == 0 {
			return primitive
		}
		r.fail(errors.New("its result has the type " + name + ", which hq lacks"))
	}
	return t
}
