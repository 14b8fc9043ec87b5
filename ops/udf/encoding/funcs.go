// Package encoding holds the functions that turn bytes into other bytes: hexadecimal, Base64, character
// sets, digests and ciphers.
package encoding

import (
	"crypto/md5"
	"crypto/sha1"

	"hq/ops/udf"
	"hq/vector/types"
)

// Funcs returns the family.
func Funcs() []*udf.Func {
	return []*udf.Func{
		{Name: "hex", Usage: "hex(x)", Doc: "An integer, or each byte of a string or a BINARY, in hexadecimal.",
			Examples: udf.Examples("hex(255)", "FF", "hex('Hi')", "4869"), Bind: bindHex},
		{Name: "unhex", Usage: "unhex(s)", Doc: "The BINARY that hexadecimal digits spell; NULL if s has other characters.",
			Examples: udf.Examples("decode(unhex('4869'), 'UTF-8')", "Hi"), Bind: udf.BindUnaryText(types.Binary, types.String, unhex)},
		{Name: "base64", Usage: "base64(binary)", Doc: "A BINARY in Base64, on one line.",
			Examples: udf.Examples("base64(CAST('Hi' AS BINARY))", "SGk="), Bind: bindBase64},
		{Name: "unbase64", Usage: "unbase64(s)", Doc: "The BINARY that Base64 spells, in either alphabet. Other characters are passed over.",
			Examples: udf.Examples("hex(unbase64('SGk='))", "4869"), Bind: udf.BindUnaryText(types.Binary, types.String, unbase64)},
		{Name: "encode", Usage: "encode(s, charset)", Doc: "A string as a BINARY in a character set, such as UTF-16, ISO-8859-1 or GBK.",
			Examples: udf.Examples("hex(encode('é', 'ISO-8859-1'))", "E9", "hex(encode('a', 'UTF-16'))", "FEFF0061"), Bind: bindEncode},
		{Name: "decode", Usage: "decode(binary, charset)", Doc: "The string that a BINARY spells in a character set.",
			Examples: udf.Examples("decode(unhex('D6D0'), 'GBK')", "中"), Bind: bindDecode},
		{Name: "crc32", Usage: "crc32(s)", Doc: "The CRC-32 of a string or a BINARY.",
			Examples: udf.Examples("crc32('ABC')", "2743272264"), Bind: bindCRC32},
		{Name: "md5", Usage: "md5(s)", Doc: "The MD5 digest of a string or a BINARY, in hexadecimal.",
			Examples: udf.Examples("md5('ABC')", "902fbdd2b1df0c4f70b4a5d23525e932"), Bind: bindDigest(md5.New)},
		{Name: "sha1", Aliases: []string{"sha"}, Usage: "sha1(s)", Doc: "The SHA-1 digest of a string or a BINARY, in hexadecimal.",
			Examples: udf.Examples("sha1('ABC')", "3c01bdbb26f358bab27f267924aa2c9a03fcfdb8"), Bind: bindDigest(sha1.New)},
		{Name: "sha2", Usage: "sha2(s, bits)", Doc: "The SHA-2 digest in hexadecimal. bits is a constant: 224, 256 (or 0), 384 or 512; any other gives NULL.",
			Examples: udf.Examples("sha2('ABC', 224)", "107c5072b799c4771f328304cfe1ebb375eb6ea7f35a3aa753836fad"), Bind: bindSHA2},
		{Name: "aes_encrypt", Usage: "aes_encrypt(s, key)", Doc: "AES in ECB mode with PKCS #5 padding. NULL unless the key has 16, 24 or 32 bytes.",
			Examples: udf.Examples("base64(aes_encrypt('ABC', '1234567890123456'))", "y6Ss+zCYObpCbgfWfyNWTw=="), Bind: bindAES(encrypt, isBytes)},
		{Name: "aes_decrypt", Usage: "aes_decrypt(binary, key)", Doc: "The inverse of aes_encrypt; NULL if the padding is wrong.",
			Examples: udf.Examples("decode(aes_decrypt(unbase64('y6Ss+zCYObpCbgfWfyNWTw=='), '1234567890123456'), 'UTF-8')", "ABC"),
			Bind:     bindAES(decrypt, isBinary)},
	}
}

func isBinary(t *types.Type) bool { return t.Kind == types.KindBinary }
func isBytes(t *types.Type) bool  { return t.Layout() == types.LayoutBytes }
