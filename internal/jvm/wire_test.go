package jvm

import (
	"bytes"
	"testing"

	"hq/vector"
	"hq/vector/types"
)

func TestTypesMayHaveAnyFieldNames(t *testing.T) {
	want := types.Map(types.Char(3), types.Struct([]string{"a:b,c>", ""}, []*types.Type{
		types.Array(types.Decimal(20, 2)), types.Union(types.TimestampLocal, types.IntervalDayTime, types.Void),
	}))
	var message request
	message.typ(want)
	r := reply{rest: message}
	if got := r.typ(0); r.err != nil || !got.Equal(want) {
		t.Errorf("got %v, %v", got, r.err)
	}
	for cut := range message {
		if r = (reply{rest: message[:cut]}); r.typ(0) != nil && r.err == nil {
			t.Errorf("the first %d bytes passed for a type", cut)
		}
	}
}

// FuzzReply reads a type and then a batch of it, as a JVM that a function has corrupted might send them.
func FuzzReply(f *testing.F) {
	for _, t := range []*types.Type{types.String, types.Decimal(30, 1), types.Array(types.Struct([]string{"a"}, []*types.Type{types.Int}))} {
		var message request
		message.typ(t)
		message.batch(&vector.Batch{N: 1, Cols: []*vector.Vector{vector.Of(t, types.Null)}})
		f.Add([]byte(message))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var pipe bytes.Buffer
		var r reply
		if err := append(make(request, lengthBytes), data...).send(&pipe); err != nil || r.receive(&pipe) != nil {
			t.Fatal("the message did not cross the pipe")
		}
		found := r.typ(0)
		if r.err != nil {
			return
		}
		var again request
		again.typ(found)
		if back := (reply{rest: again}); !back.typ(0).Equal(found) {
			t.Errorf("%v does not survive a message", found)
		}
		if b := vector.NewBatch([]*types.Type{found}); r.batch(b) == nil && b.N > 0 {
			b.Cols[0].Value(b.N - 1)
		}
	})
}
