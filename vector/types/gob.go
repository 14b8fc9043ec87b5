package types

import (
	"encoding/binary"
	"errors"
)

// valueHead is a Value up to its string and its elements, and their lengths.
type valueHead struct {
	Null        bool
	Int         int64
	Float       float64
	Wide        Int128
	Str, NElems uint32
}

// GobEncode takes the place of gob's own encoding, which drops the sign of a zero. The receiver is a
// pointer because gob would otherwise leave out such a Value altogether.
func (v *Value) GobEncode() ([]byte, error) { return v.appendBinary(nil) }

func (v *Value) appendBinary(dst []byte) ([]byte, error) {
	dst, err := binary.Append(dst, binary.LittleEndian, valueHead{v.Null, v.Int, v.Float, v.Wide, uint32(len(v.Str)), uint32(len(v.Elems))})
	dst = append(dst, v.Str...)
	for i := 0; i < len(v.Elems) && err == nil; i++ {
		dst, err = v.Elems[i].appendBinary(dst)
	}
	return dst, err
}

// GobDecode is the reverse of GobEncode.
func (v *Value) GobDecode(data []byte) error {
	_, err := v.readBinary(data)
	return err
}

func (v *Value) readBinary(data []byte) (rest []byte, err error) {
	var head valueHead
	n, err := binary.Decode(data, binary.LittleEndian, &head)
	if err != nil || n+int(head.Str)+int(head.NElems) > len(data) {
		return nil, errors.New("an encoded value is cut short")
	}
	*v = Value{Null: head.Null, Int: head.Int, Float: head.Float, Wide: head.Wide, Str: string(data[n:][:head.Str])}
	rest = data[n+int(head.Str):]
	for range head.NElems {
		var elem Value
		if rest, err = elem.readBinary(rest); err != nil {
			return nil, err
		}
		v.Elems = append(v.Elems, elem)
	}
	return rest, nil
}
