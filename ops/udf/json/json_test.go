package json_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"hq/ops/udf/internal/udftest"
)

// FuzzPaths checks that nothing panics, and that the whole of a text is written as JSON that reads back the same.
func FuzzPaths(f *testing.F) {
	f.Add(`{"a":[{"b":1.50},{"b":[2,"\u0001"]}],"a":{"c":1e999}}`, "$.a[*].b[0]")
	f.Add(`[[],[null,{"a":-0}]]`, "$[1][*].a")
	f.Fuzz(func(t *testing.T, text, path string) {
		udftest.MustEval(t, "get_json_object", udftest.Strings(text), path)
		for _, name := range []string{"map<string,array<string>>", "array<struct<a:decimal(5,1),b:timestamp>>"} {
			if out, err := udftest.Eval("json_read", udftest.Strings(text), name); err == nil && out.N != 1 {
				t.Errorf("json_read gives %d rows", out.N)
			}
		}
		whole := udftest.MustEval(t, "get_json_object", udftest.Strings(text), "$")
		if whole.IsNull(0) || !utf8.ValidString(text) {
			return
		}
		if again := udftest.MustEval(t, "get_json_object", whole, "$"); !json.Valid(whole.Bytes(0)) || !again.Value(0).Same(whole.Value(0)) {
			t.Errorf("%q gives %q, and then %q", text, whole.Bytes(0), again.Bytes(0))
		}
	})
}

func TestKeysThatRepeatInALargeObject(t *testing.T) {
	var members []string
	for i := range 500 {
		members = append(members, `"`+strings.Repeat("k", i)+`":1`)
	}
	old, fresh := strings.Join(members, ","), strings.ReplaceAll(strings.Join(members, ","), "1", "2")
	got := udftest.MustEval(t, "get_json_object", udftest.Strings("{"+old+","+fresh+"}"), "$")
	if string(got.Bytes(0)) != "{"+fresh+"}" {
		t.Errorf("got %.80s", got.Bytes(0))
	}
}
