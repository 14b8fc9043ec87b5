package misc

import (
	"encoding/binary"
	"testing"
)

func TestHexDigits(t *testing.T) {
	got := binary.LittleEndian.AppendUint64(nil, hexDigits(0xF7E6D5C4B3A29180))
	if got = binary.LittleEndian.AppendUint64(got, hexDigits(0xF7E6D5C4B3A29180>>4)); string(got) != "0123456789abcdef" {
		t.Errorf("got %s", got)
	}
}
