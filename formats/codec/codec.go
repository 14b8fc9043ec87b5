// Package codec holds Hadoop's compression codecs, found by class name or file extension, and the
// raw block codecs of columnar formats.
package codec

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"hq/formats"
	"hq/internal/conf"
	"hq/internal/fault"
)

// A Codec is one of Hadoop's stream codecs. It is safe for concurrent use.
type Codec struct {
	Class     string
	Extension string // with its dot
	// CompressorBytes is about how much memory a Compressor holds.
	CompressorBytes int64

	newStream     func() stream
	newCompressor func() (Compressor, error) // nil if hq can only read it
}

// A source is compressed input. A stream that reads it by the byte takes none beyond its own end.
type source interface {
	io.Reader
	io.ByteScanner
}

// A stream decompresses all the members of a source.
type stream interface {
	io.Reader
	reset(src source) error
}

// A Compressor writes one stream from each Reset to the next Close, which leaves the io.Writer open.
// It is not safe for concurrent use.
type Compressor interface {
	io.WriteCloser
	Reset(w io.Writer)
}

const hadoopPackage = "org.apache.hadoop.io.compress."

var codecs = [...]Codec{
	{hadoopPackage + "DefaultCodec", ".deflate", 1 << 20, newZlibStream, newZlibCompressor},
	{hadoopPackage + "DeflateCodec", ".deflate", 1 << 20, newZlibStream, newZlibCompressor},
	{hadoopPackage + "GzipCodec", ".gz", 1 << 20, newGzipStream, newGzipCompressor},
	{hadoopPackage + "BZip2Codec", ".bz2", 12 << 20, newBzip2Stream, newBzip2Compressor},
	{hadoopPackage + "SnappyCodec", ".snappy", 2 * writtenBlock, newSnappyStream, newSnappyCompressor},
	{hadoopPackage + "Lz4Codec", ".lz4", 2 * writtenBlock, newLZ4Stream, newLZ4Compressor},
	{hadoopPackage + "ZStandardCodec", ".zst", 4 << 20, newZstdStream, newZstdCompressor},
	{"com.hadoop.compression.lzo.LzoCodec", ".lzo_deflate", 0, newLZOStream, nil},
	{"com.hadoop.compression.lzo.LzopCodec", ".lzo", 0, newLzopStream, nil},
}

// RawDeflate is DEFLATE without zlib's header and checksum, which is no codec of Hadoop's.
var RawDeflate = Codec{CompressorBytes: 1 << 20, newStream: newFlateStream, newCompressor: newFlateCompressor}

// foreignExtensions mark compressed files that would be nonsense if they were read as text.
var foreignExtensions = [...]string{".xz", ".br"}

// ByClass returns the codec of a Java class.
func ByClass(class string) (*Codec, error) {
	var known []string
	for i := range codecs {
		if codecs[i].Class == class {
			return &codecs[i], nil
		}
		if name, ok := strings.CutPrefix(codecs[i].Class, hadoopPackage); ok {
			known = append(known, name)
		}
	}
	return nil, fault.Errorf(fault.Semantic, "the compression codec %q is not supported; hq has %s{%s}",
		class, hadoopPackage, strings.Join(known, ","))
}

// ByExtension returns the codec that a file's name asks for, or nil if the file is not compressed.
func ByExtension(file string) (*Codec, error) {
	extension := file[max(0, strings.LastIndexAny(file, "./")):]
	for i := range codecs {
		if codecs[i].Extension == extension {
			return &codecs[i], nil
		}
	}
	if slices.Contains(foreignExtensions[:], extension) {
		return nil, fault.Corrupt(file, -1, "%s compression is not supported; unpack the file first", extension)
	}
	return nil, nil
}

// ForOutput returns the codec that the settings choose for text and SequenceFile output, or nil for none.
func ForOutput(env formats.Env) (*Codec, error) {
	if !env.Enabled(conf.CompressOutput.Name()) {
		return nil, nil
	}
	c, err := ByClass(strings.TrimSpace(env.Setting(conf.OutputCodec.Name())))
	if err == nil && c.newCompressor == nil {
		return nil, fault.Errorf(fault.Semantic, "the compression codec %s can only be read; set %s to another", c.Class, conf.OutputCodec.Name())
	}
	return c, err
}

// Cuttable reports whether a Bzip2Piece can read part of a file of the codec.
func (c *Codec) Cuttable() bool { return c.Extension == ".bz2" }

// NewCompressor returns a Compressor, which needs a Reset before its first Write. It is not for LZO.
func (c *Codec) NewCompressor() (Compressor, error) { return c.newCompressor() }

// A Decompressor reads streams of any codec in turn, and keeps its buffers from one to the next.
// The zero value is ready for use. It is not safe for concurrent use.
type Decompressor struct {
	streams  map[*Codec]stream
	buffered *bufio.Reader
	memory   bytes.Reader
}

// Open returns the decompressed bytes of all the members in src. They can be read until d's next use.
// Input that ends too soon gives io.ErrUnexpectedEOF.
func (d *Decompressor) Open(c *Codec, src io.Reader) (io.Reader, error) {
	if d.buffered == nil {
		d.buffered = bufio.NewReaderSize(nil, 128<<10)
	}
	d.buffered.Reset(src)
	return d.open(c, d.buffered)
}

func (d *Decompressor) open(c *Codec, src source) (io.Reader, error) {
	s := d.streams[c]
	if s == nil {
		if d.streams == nil {
			d.streams = map[*Codec]stream{}
		}
		s = c.newStream()
		d.streams[c] = s
	}
	return s, truncated(s.reset(src))
}

// Append appends the decompressed bytes of src to dst, and fails if dst would pass limit bytes.
func (d *Decompressor) Append(c *Codec, dst, src []byte, limit int) ([]byte, error) {
	d.memory.Reset(src)
	r, err := d.open(c, &d.memory)
	for err == nil {
		if len(dst) > limit {
			return dst, fmt.Errorf("it expands beyond the limit of %d bytes", limit)
		}
		dst = slices.Grow(dst, 512)
		var n int
		n, err = r.Read(dst[len(dst):cap(dst)])
		dst = dst[:len(dst)+n]
	}
	if errors.Is(err, io.EOF) {
		return dst, nil
	}
	return dst, err
}

// truncated is for places where the input may not end.
func truncated(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// A Packer compresses whole buffers. It is not safe for concurrent use.
type Packer struct {
	compressor Compressor
	packed     bytes.Buffer
}

// NewPacker returns a Packer of the codec.
func (c *Codec) NewPacker() (*Packer, error) {
	compressor, err := c.NewCompressor()
	return &Packer{compressor: compressor}, err
}

// Pack returns data compressed, until its next call.
func (p *Packer) Pack(data []byte) ([]byte, error) {
	p.packed.Reset()
	p.compressor.Reset(&p.packed)
	if _, err := p.compressor.Write(data); err != nil {
		return nil, err
	}
	err := p.compressor.Close()
	return p.packed.Bytes(), err
}
