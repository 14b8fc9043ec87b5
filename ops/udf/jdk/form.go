package jdk

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"hq/ops/udf"
	"hq/ops/udf/internal/charset"
)

// A formCodec is URLDecoder and URLEncoder, which convert text in the encoding of HTML forms.
type formCodec struct {
	set     *charset.Charset
	scratch []byte
}

func formMethods(c *udf.Call, name string, convert func(f *formCodec, dst, s []byte) ([]byte, error)) map[string]method {
	const charsetArgument = 3
	sets, standard := udf.NewCompiler(c, charsetArgument, charset.Named), []byte("UTF-8")
	var f formCodec
	m := giveText(func(dst []byte, in *invocation) ([]byte, error) {
		setName := standard
		if len(in.args) > 1 {
			setName = in.text(1)
		}
		var ok bool
		if f.set, ok = sets.Get(setName); !ok {
			return nil, errThrown
		}
		return convert(&f, dst, in.text(0))
	})
	return map[string]method{name + "(string)": m, name + "(string,string)": m}
}

func (f *formCodec) decode(dst, s []byte) (_ []byte, err error) {
	for len(s) > 0 {
		switch s[0] {
		case '+':
			dst, s = append(dst, ' '), s[1:]
		case '%':
			for f.scratch = f.scratch[:0]; len(s) > 0 && s[0] == '%'; s = s[3:] {
				if len(s) < 3 {
					return nil, errThrown
				}
				if f.scratch, err = hex.AppendDecode(f.scratch, s[1:3]); err != nil {
					return nil, errThrown
				}
			}
			dst, _ = f.set.AppendDecoded(dst, f.scratch)
		default:
			dst, s = append(dst, s[0]), s[1:]
		}
	}
	return dst, nil
}

func isUnreserved(c byte) bool {
	return c < utf8.RuneSelf && ((c|0x20)-'a' < 26 || c-'0' < 10 || strings.IndexByte(" -_.*", c) >= 0)
}

func (f *formCodec) encode(dst, s []byte) ([]byte, error) {
	const digits = "0123456789ABCDEF"
	for len(s) > 0 {
		run := 0
		for run < len(s) && !isUnreserved(s[run]) {
			run++
		}
		switch {
		case s[0] == ' ':
			dst, s = append(dst, '+'), s[1:]
		case run == 0:
			dst, s = append(dst, s[0]), s[1:]
		default:
			f.scratch, _ = f.set.AppendEncoded(f.scratch[:0], s[:run])
			for _, b := range f.scratch {
				dst = append(dst, '%', digits[b>>4], digits[b&15])
			}
			s = s[run:]
		}
	}
	return dst, nil
}
