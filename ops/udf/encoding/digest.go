package encoding

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"hash/crc32"

	"hq/ops/udf"
	"hq/vector/types"
)

func bindCRC32(c *udf.Call) error {
	return udf.BindUnary(types.BigInt, c.TextOrBinary(0), func(s []byte) (int64, bool) {
		return int64(crc32.ChecksumIEEE(s)), true
	})(c)
}

// hexDigest returns the logic of a digest for one worker.
func hexDigest(h hash.Hash) func(dst, s []byte) ([]byte, bool) {
	sum := make([]byte, 0, h.Size())
	return func(dst, s []byte) ([]byte, bool) {
		h.Reset()
		h.Write(s)
		return hex.AppendEncode(dst, h.Sum(sum)), true
	}
}

func bindDigest(newHash func() hash.Hash) func(*udf.Call) error {
	return func(c *udf.Call) error {
		return udf.BindUnaryText(types.String, c.TextOrBinary(0), hexDigest(newHash()))(c)
	}
}

func bindSHA2(c *udf.Call) error {
	if err := cmp.Or(c.Require("a string or binary", isBytes, 0), c.Signature(types.String, c.TextOrBinary(0), types.BigInt)); err != nil {
		return err
	}
	size, err := c.RequireConstant(1)
	if err != nil {
		return err
	}
	newHash, known := map[int64]func() hash.Hash{
		0: sha256.New, 1: sha1.New, 224: sha256.New224, 256: sha256.New, 384: sha512.New384, 512: sha512.New,
	}[size.Int]
	if !known {
		return udf.UnaryText(c, func(_, _ []byte) ([]byte, bool) { return nil, false })
	}
	return udf.UnaryText(c, hexDigest(newHash()))
}

func bindAES(apply func(dst, s []byte, block cipher.Block) ([]byte, bool), accepted func(*types.Type) bool) func(*udf.Call) error {
	return func(c *udf.Call) error {
		for i, arg := range c.Args {
			if arg.Type.Kind == types.KindChar {
				c.Cast(i, types.String) // drops the padding, which a cast to BINARY keeps
			}
		}
		err := cmp.Or(c.Require("binary", accepted, 0), c.Require("a string or binary", isBytes, 1),
			c.Signature(types.Binary, types.Binary, types.Binary))
		if err != nil {
			return err
		}
		keys := udf.NewCompiler(c, 1, func(key string) (cipher.Block, error) { return aes.NewCipher([]byte(key)) })
		return udf.BinaryText(c, func(dst, s, key []byte) ([]byte, bool) {
			if len(key) != 16 && len(key) != 24 && len(key) != 32 {
				return nil, false
			}
			block, ok := keys.Get(key)
			if !ok {
				return nil, false
			}
			return apply(dst, s, block)
		})
	}
}

func encrypt(dst, s []byte, block cipher.Block) ([]byte, bool) {
	start, padding := len(dst), aes.BlockSize-len(s)%aes.BlockSize
	dst = append(dst, s...)
	for range padding {
		dst = append(dst, byte(padding))
	}
	for rest := dst[start:]; len(rest) > 0; rest = rest[aes.BlockSize:] {
		block.Encrypt(rest, rest)
	}
	return dst, true
}

func decrypt(dst, s []byte, block cipher.Block) ([]byte, bool) {
	if len(s) == 0 || len(s)%aes.BlockSize != 0 {
		return dst, len(s) == 0
	}
	dst = append(dst, s...)
	for rest := dst[len(dst)-len(s):]; len(rest) > 0; rest = rest[aes.BlockSize:] {
		block.Decrypt(rest, rest)
	}
	padding := int(dst[len(dst)-1])
	if padding < 1 || padding > aes.BlockSize {
		return nil, false
	}
	tail := dst[len(dst)-padding:]
	return dst[:len(dst)-padding], bytes.Count(tail, tail[padding-1:]) == padding
}
