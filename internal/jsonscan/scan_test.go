package jsonscan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// decoded returns v as encoding/json would.
func decoded(d *Document, v Value) any {
	switch d.Kind(v) {
	case Null:
		return nil
	case Boolean:
		return d.Text(v)[0] == 't'
	case String:
		return string(d.Text(v))
	case Array:
		elements := []any{}
		for e := range d.Elements(v) {
			elements = append(elements, decoded(d, e))
		}
		return elements
	case Object:
		members := map[string]any{}
		for key := range d.Keys(v) {
			name := string(d.Text(key))
			if member, _ := d.Member(v, []byte(name)); member == key+1 {
				members[name] = decoded(d, member)
			}
		}
		return members
	}
	return json.Number(d.Text(v))
}

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{`{"a":1,"b":[true,null,-0.5e+3],"a":{"\u0061":"x\n\"y"}}`, ` [ ] x`, `{"a" 1}`, `[1,]`, `{"a":1,}`, `[01]`,
		`[1.]`, `[-]`, `[1e]`, `["a`, `["a\`, `["\u12"]`, `[tru]`, `{1:2}`, `[1}`, `["long enough for two words \\"]`, ``} {
		f.Add([]byte(seed), []byte(seed))
		f.Add([]byte(`{"a":"x","b":[1,2,3],"a":{"\u0061":null}}`), []byte(seed))
	}
	const row = `{"a":1,"a rather long key":%s,"padding after it":0}`
	for _, value := range []string{"0.5", "12.25", "1.5e3", "1.", "00.5", "12345678.5", "1.123456789", `"more than one word"`, `"more than one \" word"`} {
		f.Add(fmt.Appendf(nil, row, "1"), fmt.Appendf(nil, row, value))
	}
	f.Add(fmt.Appendf(nil, row, "1"), fmt.Appendf(nil, strings.Replace(row, "long", "LONG", 1), "1"))
	// Jackson, as Hive sets it up, differs on these.
	lenient := regexp.MustCompile(`\\[^"\\/bfnrtu]|\\u[dD]|"[^"]*[\x00-\x1f]|^\s*-?0\d`)
	f.Fuzz(func(t *testing.T, first, text []byte) {
		var d Document
		var got, want any
		earlier := bytes.Clone(first)
		d.Parse(earlier) // whose shape it tries first
		clear(earlier)
		valid := d.Parse(append(bytes.Clone(text), bytes.Repeat([]byte(`1"`), vectorBytes)...)[:len(text)])
		if valid {
			got = decoded(&d, 0)
		}
		if !utf8.Valid(text) || lenient.Match(text) || len(text) > MaxDepth {
			return
		}
		peer := json.NewDecoder(bytes.NewReader(text))
		peer.UseNumber()
		if err := peer.Decode(&want); valid != (err == nil) || valid && !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v; want %v, %v", text, got, valid, want, err)
		}
	})
}

func TestTextsOfOneShapeReadAsTheyDoAlone(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	scalars := []string{`0`, `7`, `12345678`, `123456789`, `10.5`, `1E2`, `-3`, `01`, `1x`, `""`, `"abcdefg"`, `"abcdefgh"`, `"a\"b"`, `"é`, `true`, `null`, `[]`}
	scalar := func() string { return scalars[r.IntN(len(scalars))] }
	var reused Document
	refills := 0
	for range 50000 {
		text := []byte(`{"a":` + scalar() + `, "a longer key":[` + scalar() + "," + scalar() + `],"the longest key of them":` + scalar() + `,"z":{}}`)
		if r.IntN(10) == 0 {
			text[r.IntN(len(text))]++
		}
		var fresh Document
		shape := reused.Shape()
		if valid := fresh.Parse(text); valid != reused.Parse(text) || valid && !reflect.DeepEqual(decoded(&fresh, 0), decoded(&reused, 0)) {
			t.Fatalf("%s reads differently after other texts", text)
		}
		if reused.Shape() == shape {
			refills++
		}
	}
	if refills < 100 {
		t.Errorf("only %d texts reused a shape", refills)
	}
}

// The kernel serves only a text with capacity to spare, and must not be misled by what lies there.
func TestTheKernelAgreesWithAFullParse(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	piece := func(letters string, longest int) []byte {
		text := make([]byte, r.IntN(1+r.IntN(longest)))
		for i := range text {
			text[i] = letters[r.IntN(len(letters))]
		}
		return text
	}
	var roomy Document
	scalars := [4][]byte{[]byte("1"), []byte("1"), []byte("1"), []byte("1")}
	for range 60000 {
		at := min(r.IntN(40), r.IntN(40), len(scalars)-1) // so that some stay steady
		old := scalars[at]
		scalars[at] = [][]byte{
			piece("0123456789", 40), piece("00012345678.", 40), piece("019.eE-", 6), fmt.Appendf(nil, `"%s"`, piece("abcdefghijklmnopqrstuvwxyzé\\", 80)),
		}[r.IntN(4)]
		text := fmt.Appendf(nil, `{"a":%s,"a key that fills one vector.":%s,"a key that is longer than one vector":%s,"z":%s}`, scalars[0], scalars[1], scalars[2], scalars[3])
		size := len(text) - max(0, r.IntN(40)-36)
		text = append(text, piece(`"0.}`, 100)...)
		var fresh Document
		valid := fresh.Parse(text[:size])
		if valid != roomy.Parse(text[:size]) ||
			valid && (!reflect.DeepEqual(decoded(&fresh, 0), decoded(&roomy, 0)) || fresh.Kind(2) != roomy.Kind(2) || fresh.End() != roomy.End()) {
			t.Fatalf("%s reads differently in the kernel", text[:size])
		}
		if !valid {
			scalars[at] = old
		}
	}
}

func TestSeveralShapesAreKnownAtOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	forms := []string{`{"a":%d,"b":"%d"}`, `{"a":%d,"b":"%d","c":[1,{"d":2}]}`, `{"a":%d,"b":["%d"]}`, `{"z":%d,"b":%d}`, `[%d, %d]`}
	var reused Document
	numbers := map[uint64]bool{}
	for range 1000 {
		text := fmt.Appendf(nil, forms[r.IntN(len(forms))], r.IntN(1<<r.IntN(40)), r.IntN(1<<r.IntN(40)))
		var fresh Document
		if !fresh.Parse(text) || !reused.Parse(text) || reused.End() != len(text) || !reflect.DeepEqual(decoded(&fresh, 0), decoded(&reused, 0)) {
			t.Fatalf("%s reads differently after other texts", text)
		}
		numbers[reused.Shape()] = true
	}
	if len(numbers) != len(forms) {
		t.Errorf("%d forms were taken for %d shapes", len(forms), len(numbers))
	}
}

func TestLeniency(t *testing.T) {
	for text, want := range map[string]string{"\"a\tb\"": "a\tb", `"\q\'"`: "q'", `"\ud83d\ude00"`: "😀", `"\ud83dx"`: "?x"} {
		var d Document
		if !d.Parse([]byte(text)) || string(d.Text(0)) != want {
			t.Errorf("%s does not read as %q", text, want)
		}
	}
}

func TestDepthIsLimited(t *testing.T) {
	for depth, want := range map[int]bool{MaxDepth: true, MaxDepth + 1: false, 1e7: false} {
		if got := new(Document).Parse([]byte(strings.Repeat("[", depth) + strings.Repeat("]", depth))); got != want {
			t.Errorf("depth %d: valid is %v", depth, got)
		}
	}
}
