package infer_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"hq/formats"
	"hq/formats/codec"
	"hq/formats/formattest"
	"hq/vector"
)

// signed are the codecs that hq can write and that have a signature.
var signed = []string{".gz", ".bz2", ".zst", ".deflate"}

func compress(t testing.TB, extension, text string) string {
	c, _ := codec.ByExtension(extension)
	packer, err := c.NewPacker()
	if err != nil {
		t.Fatal(err)
	}
	packed, err := packer.Pack([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return string(packed)
}

// expandsFar reports whether text is compressed, and is too much for a fuzzer once it is not.
func expandsFar(text string) bool {
	const most = 256 << 10
	c, _ := codec.ByContent("", []byte(text))
	if c == nil {
		return false
	}
	expanded, _ := new(codec.Decompressor).Append(c, nil, []byte(text), most)
	return len(expanded) > most
}

func TestCompressionIsKnownByContent(t *testing.T) {
	for _, text := range []string{examples[0].text, `[{"id":1,"name":"Ann","price":1.5},{"id":2,"name":"Bob","price":1234.25}]`} {
		for _, extension := range signed {
			packed := compress(t, extension, text)
			table, _, err := find([]string{packed})
			if err != nil {
				t.Fatal(extension, err)
			}
			want := strings.Split(plain, "\n")[1:]
			for _, name := range []string{"a", "a.csv", "a.gz", "a.bz2", "a.snappy", "a.xz"} {
				table.WantRows(t, formattest.NewFile(name, []byte(packed)), want, 0, 16)
			}
			table.WantRows(t, formattest.NewFile("a.gz", []byte(text)), want, 0, 16)
			table.WantRows(t, formattest.NewFile("a.snappy", []byte(compress(t, ".snappy", text))), want, 0, 16)
			for _, size := range []int{1, 3, len(packed) - 1} {
				if rows, err := table.Read(formattest.NewFile("a"+extension, []byte(packed[:size])), 0); err == nil {
					t.Errorf("%d bytes of %s: got %q", size, extension, rows)
				}
			}
		}
	}
}

// checkSpacings wants objects to give the same rows as lines, and however else encoding/json spaces them.
func checkSpacings(t *testing.T, objects []json.RawMessage) {
	var lines, joined, indented bytes.Buffer
	for _, object := range objects {
		if json.Compact(&lines, object) != nil || json.Compact(&joined, object) != nil || json.Indent(&indented, object, "", "\t") != nil {
			t.Fatalf("%q is not JSON", object)
		}
		lines.WriteByte('\n')
	}
	array := "[" + strings.ReplaceAll(strings.TrimSpace(lines.String()), "\n", ",") + "]"
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, []byte(array), "", "  "); err != nil {
		t.Fatal(err)
	}
	want, _, wantErr := read([]string{lines.String()}, 0, "sample", "all")
	for _, text := range []string{joined.String(), indented.String(), array, strings.ReplaceAll(pretty.String(), "\n", "\r\n")} {
		if got, _, err := read([]string{text}, int64(len(text)/3), "sample", "all"); got != want {
			t.Errorf("%.200q\n got %.200q, %v\nwant %.200q, %v", text, got, err, want, wantErr)
		}
	}
}

// The objects fill several windows, whose ends fall among escapes and brackets.
func TestSpacingMakesNoDifference(t *testing.T) {
	var objects []json.RawMessage
	for n := range 3000 {
		objects = append(objects, fmt.Appendf(nil, `{"n":%d,"s":"%s","l":[{"a":[%[1]d]},{}]}`, n, strings.Repeat(`\\\"}]`, n%53)))
	}
	checkSpacings(t, objects)
}

func FuzzSpacing(f *testing.F) {
	f.Add(`{"a":1,"s":"\\\"}"}`, `{"a":[{"b":null},[]],"m":{"1":2.50}}`)
	f.Add(`{"d":"2024-01-31"}`, `{}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		isNoObject := func(text json.RawMessage) bool { return !json.Valid(text) || text[0] != '{' || len(text) > 1<<10 }
		if objects := []json.RawMessage{[]byte(first), []byte(second)}; !slices.ContainsFunc(objects, isNoObject) {
			checkSpacings(t, objects)
		}
	})
}

func TestLargeArrays(t *testing.T) {
	const rows = 400_000
	usual := strings.Repeat(`{"n":1,"s":"0123456789012345678901234567890123456789"},`, rows)
	table, files, err := find([]string{"[" + usual + "\n{\"n\":\"NA\"},\n\n{\"n\":\n1.5}]"})
	if err != nil {
		t.Fatal(err)
	}
	reader, err := table.Format.NewReader(table.ReadOptions())
	if err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err = reader.Read(files[0], 0, files[0].Size(), func(*vector.Batch) error { return nil })
	runtime.ReadMemStats(&after)
	if want := fmt.Sprintf(`row %d, which starts on line 4: "1.5" does not fit column n`, rows+2); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
	if used := int64(after.TotalAlloc - before.TotalAlloc); used > files[0].Size()/8 {
		t.Errorf("reading %d bytes took %d", files[0].Size(), used)
	}

	reader, _ = table.Format.NewReader(table.ReadOptions())
	f := formattest.NewFile("absent", []byte("[{\"n\":1},\n\n\n{\"n\":\"NA\"}]"))
	err = reader.Read(f, 0, f.Size(), func(*vector.Batch) error { return nil })
	if tally := reader.(formats.Tallier).Tally(); err != nil || tally.Records != 2 || tally.Nulled != 1 || tally.FirstNulled.Record+1 != 4 {
		t.Errorf("got %+v, %v; want one NULL, on line 4", tally, err)
	}
}
