package yarn

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"hq/ops"
	"hq/vector"
	"hq/vector/types"
)

var errShuffle = errors.New("the input of the reducer is damaged")

// An inbox reads the input of a reducer, one tag after another. The planner numbers the tags in the
// order in which the operators ask for them; they may leave one unread, or half read.
type inbox struct {
	in         *bufio.Reader
	tag        uint32 // of the record at hand
	held       bool   // there is one
	asked      uint32 // the lowest tag that can still be read
	key, value []byte
	plain      []byte
}

func newInbox(in io.Reader) *inbox { return &inbox{in: bufio.NewReaderSize(in, 64<<10)} }

func (x *inbox) advance() (err error) {
	if x.key, err = readSized(x.in, x.key); err == nil {
		x.value, err = readSized(x.in, x.value)
	}
	if err != nil {
		return fmt.Errorf("the input of the reducer ends too soon: %w", err)
	}
	if len(x.key) != keyBytes || binary.BigEndian.Uint32(x.key) < x.tag {
		return errShuffle
	}
	x.tag, x.held = binary.BigEndian.Uint32(x.key), true
	return nil
}

// each passes take the value of each record of a tag, which is overwritten after take returns.
func (x *inbox) each(tag uint32, take func(value []byte) error) (err error) {
	if tag < x.asked {
		panic("the inputs of a reducer are read out of order")
	}
	for x.asked = tag + 1; ; x.held = false {
		if !x.held {
			if err := x.advance(); err != nil {
				return err
			}
		}
		if x.tag > tag {
			return nil
		}
		if x.tag < tag {
			continue
		}
		if x.plain, err = decompressor().DecodeAll(x.value, x.plain[:0]); err != nil {
			return fmt.Errorf("%w: %w", errShuffle, err)
		}
		if err := take(x.plain); err != nil {
			return err
		}
	}
}

// rows returns the rows of a tag.
func (x *inbox) rows(tag int, columns []*types.Type) ops.Source {
	return ops.Serial(func(push ops.Push) error {
		b := vector.NewBatch(columns)
		return x.each(uint32(tag), func(value []byte) error {
			for len(value) > 0 {
				if len(value) < 4 || int(binary.BigEndian.Uint32(value)) > len(value)-4 {
					return errShuffle
				}
				end := 4 + int(binary.BigEndian.Uint32(value))
				if err := decodeInto(b, value[4:end], push); err != nil {
					return err
				}
				value = value[end:]
			}
			return nil
		})
	})
}

func decodeInto(b *vector.Batch, encoded []byte, push ops.Push) error {
	if err := b.Decode(encoded); err != nil || b.N == 0 {
		return err
	}
	return push(b)
}

// drain reads up to the last record. Hadoop fails a task that leaves input unread.
func (x *inbox) drain() error { return x.each(endTag-1, func([]byte) error { return errShuffle }) }
