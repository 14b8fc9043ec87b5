package text

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"hq/formats"
	"hq/formats/codec"
	"hq/internal/fault"
)

// A packing is what lies between the bytes of a file and its text. The zero value is nothing.
type packing struct {
	compression *codec.Codec
	encoding    encoding.Encoding
}

func (f Format) packingOf(file formats.File) (p packing, err error) {
	if p.encoding = f.Encoding; !f.ByContent {
		p.compression, err = codec.ByExtension(file.Name())
		return p, err
	}
	head := make([]byte, min(codec.MagicBytes, file.Size()))
	if _, err := file.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return p, err
	}
	if p.encoding == nil && (bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))) {
		p.encoding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	}
	p.compression, err = codec.ByContent(file.Name(), head)
	return p, err
}

func (p packing) open(file formats.File, decompressor *codec.Decompressor) (src io.Reader, err error) {
	src = io.NewSectionReader(file, 0, file.Size())
	if p.compression != nil {
		if src, err = decompressor.Open(p.compression, src); err != nil {
			return nil, fault.Corrupt(file.Name(), -1, "%w", err)
		}
	}
	if p.encoding != nil {
		src = p.encoding.NewDecoder().Reader(src)
	}
	return src, nil
}

// Open returns the text of a whole file, which can be read until the decompressor's next use.
func (f Format) Open(file formats.File, decompressor *codec.Decompressor) (io.Reader, error) {
	p, err := f.packingOf(file)
	if err != nil {
		return nil, err
	}
	return p.open(file, decompressor)
}

// IsPlain reports whether the bytes of a file are its text.
func (f Format) IsPlain(file formats.File) (bool, error) {
	p, err := f.packingOf(file)
	return p.isPlain(), err
}

func (p packing) isPlain() bool { return p.compression == nil && p.encoding == nil }
