package yarn

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
	"sync"

	"github.com/klauspost/compress/zstd"

	"hq/vector"
	"hq/vector/types"
)

// The shuffle is in Hadoop Streaming's rawbytes: a record is a key and a value, each after its length
// as four bytes, big-endian. A key is four such numbers: the tag of an input, the map task, a count
// of its records, and a salt that steers Hadoop's partitioner. So a reducer gets one input after
// another, each in the order of its splits. A value is compressed batches, each after its length.

const (
	keyBytes = 16
	// reportTag brings the first reducer each map task's report. endTag brings each reducer one last
	// record: Hadoop starts none without input, and without it the input has been cut short.
	reportTag, endTag = 0, math.MaxUint32

	// A map task holds about so many rows, and bytes of encoded ones, for all reducers together.
	waitingRows, waitingBytes = 1 << 18, 32 << 20
	recordBytes               = 1 << 20
)

var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(recordBytes)) // the options are valid
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(vector.MaxBytes))
		return decoder
	})
)

// partition is Hadoop's HashPartitioner on a BytesWritable.
func partition(key []byte, reducers int) int {
	hash := int32(1)
	for _, b := range key {
		hash = 31*hash + int32(int8(b))
	}
	return int(hash&math.MaxInt32) % reducers
}

// steer sets the salt of a key so that it goes to a reducer. Read as digits of base 31, the salt adds
// to the hash; a second step is needed only if that overflows.
func steer(key []byte, reducer, reducers int) {
	for salt := 0; ; {
		for i, rest := keyBytes-1, salt; i >= keyBytes-4; i, rest = i-1, rest/31 {
			key[i] = byte(rest % 31)
		}
		off := (reducer - partition(key, reducers) + reducers) % reducers
		if off == 0 {
			return
		}
		salt += off
	}
}

// A recordWriter writes the output of one map task.
type recordWriter struct {
	out            *bufio.Writer
	task, reducers int
	count          uint32
	bytes          int64
	buffer         []byte
}

func (w *recordWriter) write(tag uint32, reducer int, value []byte) error {
	be := binary.BigEndian
	record := be.AppendUint32(w.buffer[:0], keyBytes)
	record = be.AppendUint32(be.AppendUint32(be.AppendUint32(record, tag), uint32(w.task)), w.count)
	record = be.AppendUint64(record, 0) // the salt, and the length of the value
	steer(record[4:4+keyBytes], reducer, w.reducers)
	head := len(record)
	record = compressor().EncodeAll(value, record)
	be.PutUint32(record[head-4:], uint32(len(record)-head))
	w.buffer, w.count, w.bytes = record, w.count+1, w.bytes+int64(len(record))
	_, err := w.out.Write(record)
	return err
}

// end sends the task's report, and for the first task the last record of each reducer.
func (w *recordWriter) end(report []byte) error {
	err := w.write(reportTag, 0, report)
	for reducer := 0; w.task == 0 && reducer < w.reducers && err == nil; reducer++ {
		err = w.write(endTag, reducer, nil)
	}
	if err != nil {
		return err
	}
	return w.out.Flush()
}

// A sender deals the rows of a map task to the reducers. Its batches have the columns, and then the keys.
type sender struct {
	*recordWriter
	tag     int
	columns []*types.Type
	hasher  *hasher // nil without keys
	hot     hotKeys

	batchRows, recordBytes int
	outboxes               []outbox
	touched                []int
	rows                   int64
}

// An outbox holds what waits for one reducer.
type outbox struct {
	chosen  []uint32 // of the batch at hand
	rows    *vector.Batch
	encoded []byte
}

func newSender(w *recordWriter, tag int, columns, keys []*types.Type, hot hotKeys, batchRows int) *sender {
	s := &sender{
		recordWriter: w, tag: tag, columns: columns, hot: hot, outboxes: make([]outbox, w.reducers),
		batchRows: min(batchRows, waitingRows/w.reducers), recordBytes: min(recordBytes, waitingBytes/w.reducers),
	}
	if len(keys) > 0 && w.reducers > 1 {
		s.hasher = newHasher(keys)
	}
	return s
}

func (s *sender) push(b *vector.Batch) error {
	s.route(b)
	data := &vector.Batch{Cols: b.Cols[:len(s.columns)], N: b.N}
	for _, reducer := range s.touched {
		box := &s.outboxes[reducer]
		if box.rows == nil {
			box.rows = vector.NewBatch(s.columns)
		}
		if box.rows.N+len(box.chosen) > s.batchRows {
			if err := s.encode(reducer, s.recordBytes); err != nil {
				return err
			}
		}
		box.rows.AppendRows(data, box.chosen)
		s.rows += int64(len(box.chosen))
		box.chosen = box.chosen[:0]
	}
	s.touched = s.touched[:0]
	return nil
}

// route chooses the reducers of each row. The choice depends only on the row and on the task, so
// that every attempt makes the same.
func (s *sender) route(b *vector.Batch) {
	if s.hasher == nil {
		reducer := s.task % s.reducers
		s.touched, s.outboxes[reducer].chosen = append(s.touched, reducer), vector.Sequence(s.outboxes[reducer].chosen, 0, b.N)
		return
	}
	for row, hash := range s.hasher.hash(b.Cols[len(s.columns):], b.N) {
		first, ways := reducerOf(hash, s.reducers), s.hot.ways(hash)
		if ways > 1 && s.tag == s.hot.Tag {
			first, ways = first+s.task%ways, 1
		}
		for reducer := first; reducer < first+ways; reducer++ {
			s.choose(reducer, row)
		}
	}
}

func (s *sender) choose(reducer, row int) {
	if reducer >= s.reducers {
		reducer -= s.reducers
	}
	box := &s.outboxes[reducer]
	if len(box.chosen) == 0 {
		s.touched = append(s.touched, reducer)
	}
	box.chosen = append(box.chosen, uint32(row))
}

// encode encodes the rows that wait for a reducer, and sends the record if it has at least so many bytes.
func (s *sender) encode(reducer, enough int) error {
	box := &s.outboxes[reducer]
	if box.rows != nil && box.rows.N > 0 {
		start := len(box.encoded) + 4
		box.encoded = box.rows.Encode(append(box.encoded, 0, 0, 0, 0))
		binary.BigEndian.PutUint32(box.encoded[start-4:], uint32(len(box.encoded)-start))
		box.rows.Reset()
	}
	if len(box.encoded) < enough {
		return nil
	}
	value := box.encoded
	box.encoded = value[:0]
	return s.write(uint32(s.tag), reducer, value)
}

func (s *sender) flush() error {
	for reducer := range s.outboxes {
		if err := s.encode(reducer, 1); err != nil {
			return err
		}
	}
	return nil
}

// readSized reads bytes that follow their length. It grows buf only as they arrive, and returns io.EOF only before the length.
func readSized(in io.Reader, buf []byte) ([]byte, error) {
	var head [4]byte
	if _, err := io.ReadFull(in, head[:]); err != nil {
		return buf[:0], err
	}
	buf = buf[:0]
	for left := int(binary.BigEndian.Uint32(head[:])); left > 0; {
		step := min(left, recordBytes)
		buf = append(buf, make([]byte, step)...)
		if _, err := io.ReadFull(in, buf[len(buf)-step:]); err != nil {
			return buf[:0], io.ErrUnexpectedEOF
		}
		left -= step
	}
	return buf, nil
}

func appendSized(dst, data []byte) []byte {
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(data))), data...)
}
