package infer

import (
	"bytes"
	"errors"
	"maps"

	"hq/formats"
	"hq/formats/text"
	"hq/internal/jsonscan"
	"hq/vector"
	"hq/vector/types"
)

// A Sample is the files of a table that inference looks at.
type Sample struct {
	formats.Env
	Files int
	// With calls use with file i, which is open until that returns.
	With    func(i int, use func(formats.File) error) error
	Options map[string]string // as the user gave them, and as CheckOptions has passed them
}

// A Table is what inference found. The Format of the same name reads it.
type Table struct {
	Columns    []formats.Column
	Properties map[string]string
}

// The sizes of a sample, in bytes of text.
const (
	sampleBytes      = 1 << 20
	leastSampleBytes = 8 << 10 // of each file
	// Up to spreadFiles large files give half of their share from their start, and the rest in
	// spreadPieces pieces, the last of which ends the file.
	spreadFiles, spreadPieces = 4, 4
)

var errEnough = errors.New("the sample is complete")

// share returns the bytes of a large file that count. Of one that cannot be cut, twice as many do.
func (s Sample) share() int64 { return int64(max(sampleBytes/s.Files, leastSampleBytes)) }

// read passes observe some or all of a file's rows, and reports whether the last row was among them.
func (s Sample) read(lines *text.Reader, f formats.File, o options, observe func(*vector.Batch) error) (sawEnd bool, err error) {
	share := s.share()
	plain, err := o.textFormat(nil).IsPlain(f)
	switch size := f.Size(); {
	case err != nil:
		return false, err
	case s.Options[SampleOption] != "":
		return true, lines.Read(f, 0, size, observe)
	case !plain || size <= 2*share || s.Files > spreadFiles:
		return readStart(lines, f, 2*share, observe)
	}
	if _, err = readStart(lines, f, share/2, observe); err != nil {
		return false, err
	}
	for piece := int64(1); piece <= spreadPieces; piece++ {
		end := f.Size() * piece / spreadPieces
		// A fault that lies deep in a file is for the query to meet, if it reads so far.
		sawEnd = lines.Read(f, end-share/2/spreadPieces, end, observe) == nil
	}
	return sawEnd, nil
}

// readStart stops after about the given bytes of values.
func readStart(lines *text.Reader, f formats.File, left int64, observe func(*vector.Batch) error) (sawEnd bool, err error) {
	err = lines.Read(f, 0, f.Size(), func(b *vector.Batch) error {
		if left < 0 {
			return errEnough
		}
		for _, v := range b.Cols {
			for _, span := range v.Spans[:b.N] {
				left -= int64(span.Len) + 1
			}
		}
		return observe(b)
	})
	if errors.Is(err, errEnough) {
		return false, nil
	}
	return err == nil, err
}

// stringsOptions returns the options that read a number of columns of strings.
func (s Sample) stringsOptions(width int, properties map[string]string) *formats.ReadOptions {
	read := &formats.ReadOptions{Env: s.Env, Storage: &formats.Storage{Properties: properties}, Outputs: width}
	read.BatchRows = min(vector.BatchRows, max(1, sampleBytes/width/16))
	for c := range width {
		read.Columns = append(read.Columns, c)
		read.Storage.Columns = append(read.Storage.Columns, formats.Column{Name: positionalName(c), Type: types.String})
	}
	return read
}

// properties returns the start of the table's properties.
func (s Sample) properties() map[string]string {
	properties := map[string]string{}
	maps.Copy(properties, s.Options)
	delete(properties, FormatOption)
	delete(properties, SampleOption)
	return properties
}

// TextFormat returns "json" for a file that starts as JSON does, "" for a blank one, and otherwise "csv".
func TextFormat(f formats.File, given map[string]string) (string, error) {
	o, err := parseOptions(given)
	if err != nil {
		return "", err
	}
	var h head
	if err := h.fill(f, o, 0); err != nil {
		return "", err
	}
	start := bytes.TrimSpace(h.text)
	if len(start) == 0 {
		return "", nil
	}
	for bytes.HasPrefix(start, []byte("//")) || bytes.HasPrefix(start, []byte("```")) { // so that the error is one of JSON
		start = bytes.TrimSpace(start[afterLine(start, 0):])
	}
	if startsAsJSON(start) {
		return "json", nil
	}
	return "csv", nil
}

// startsAsJSON tells JSON from lines such as "[INFO] started" and "{1,2},a".
func startsAsJSON(text []byte) bool {
	if rest, ok := bytes.CutPrefix(text, []byte("{")); ok {
		rest = bytes.TrimSpace(rest)
		return len(rest) == 0 || rest[0] == '"' || rest[0] == '}'
	}
	rest, ok := bytes.CutPrefix(text, []byte("["))
	if !ok {
		return false
	}
	if rest = bytes.TrimSpace(rest); len(rest) == 0 || rest[0] == '{' && startsAsJSON(rest) {
		return true
	}
	// Any other array must be all of its lines, or else go on for several elements.
	doc := jsonscan.Document{NonFinite: true}
	if doc.Parse(text) {
		after := text[doc.End():]
		return len(bytes.TrimSpace(after[:afterLine(after, 0)])) == 0
	}
	const several = 8
	for range several {
		if !doc.Parse(rest) {
			return false
		}
		if rest, ok = bytes.CutPrefix(bytes.TrimSpace(rest[doc.End():]), []byte(",")); !ok {
			return false
		}
	}
	return true
}
