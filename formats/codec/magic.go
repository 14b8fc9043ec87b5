package codec

import (
	"slices"

	"hq/internal/fault"
)

// MagicBytes is how much of a file's start ByContent needs.
const MagicBytes = 10

// signatures are the starts of compressed files, none of which is that of any usual text. A '?' is any byte.
var signatures = [...]struct{ magic, extension, foreign string }{
	{magic: "\x1f\x8b", extension: ".gz"},
	{magic: "BZh?1AY&SY", extension: ".bz2"},
	{magic: "BZh?\x17\x72\x45\x38\x50\x90", extension: ".bz2"}, // with no block
	{magic: "\x28\xb5\x2f\xfd", extension: ".zst"},
	{magic: "?\x2a\x4d\x18", extension: ".zst"}, // a skippable frame, with which pzstd starts
	{magic: lzopMagic, extension: ".lzo"},
	{magic: "\x78\x9c", extension: ".deflate"}, // zlib's other levels can start a text
	{magic: "\xfd7zXZ\x00", foreign: "compressed with xz"},
	{magic: "\x04\x22\x4d\x18", foreign: "in the frames of the lz4 tool, and not of Hadoop"},
	{magic: "\xff\x06\x00\x00sNaPpY", foreign: "in Snappy's own frames, and not in Hadoop's"},
	{magic: "PK\x03\x04", foreign: "a ZIP archive or a spreadsheet's workbook"},
	{magic: "7z\xbc\xaf\x27\x1c", foreign: "a 7-Zip archive"},
}

// ByContent returns the codec of a file that starts with head, or nil if it is not compressed. The
// file's name counts only for the codecs that have no sure signature.
func ByContent(file string, head []byte) (*Codec, error) {
	named, err := ByExtension(file)
	for _, s := range signatures {
		switch whole := len(head) >= len(s.magic); {
		case !agrees(head, s.magic):
		case whole && s.foreign != "":
			return nil, fault.Corrupt(file, -1, "it is %s, which is not supported; unpack it first", s.foreign)
		case whole, named != nil && named.Extension == s.extension: // or else it was cut within its signature
			return ByExtension(s.extension)
		}
	}
	if named != nil && slices.Contains([]string{".gz", ".bz2", ".zst", ".lzo"}, named.Extension) {
		return nil, nil // as after a download that was decompressed on its way
	}
	return named, err
}

// agrees reports whether head and magic are the same for as long as both last.
func agrees(head []byte, magic string) bool {
	for i := range min(len(head), len(magic)) {
		if magic[i] != '?' && magic[i] != head[i] {
			return false
		}
	}
	return true
}
