package udftest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"hq/vector"
	"hq/vector/types"
)

// A sample is a call of a function, in which a kind of text stands for a column of such texts.
type sample struct {
	name string
	args []any
}

type kindOfText func(r *rand.Rand) string

func word(r *rand.Rand) string {
	words := []string{"special", "requests", "Final", "deposits", "a", "of", "quickly", "42", "pending", "accounts", "ironic", "7"}
	return words[r.IntN(len(words))]
}

func phrase(r *rand.Rand) string {
	words := make([]string, 2+r.IntN(7))
	for i := range words {
		words[i] = word(r)
	}
	return strings.Join(words, " ")
}

func document(r *rand.Rand) string {
	return fmt.Sprintf(`{"id":%d,"user":{"name":"%s","age":%d},"tags":["%s","%s"],"score":%.2f,"note":"%s"}`,
		r.IntN(1e6), word(r), r.IntN(90), word(r), word(r), r.Float64(), phrase(r))
}

func link(r *rand.Rand) string {
	return fmt.Sprintf("https://www.%s.com/%s/%d?id=%d&q=%s", word(r), word(r), r.IntN(1e4), r.IntN(1e6), word(r))
}

func markup(r *rand.Rand) string {
	return fmt.Sprintf(`<r><v n="%d">%s</v><v n="1">%s</v></r>`, r.IntN(3), word(r), phrase(r))
}

var samples = []sample{
	{"length", []any{phrase}}, {"lower", []any{phrase}}, {"upper", []any{word}}, {"initcap", []any{phrase}}, {"trim", []any{phrase}},
	{"concat", []any{word, "-", phrase}}, {"concat_ws", []any{",", word, phrase, word}}, {"substr", []any{phrase, -9, 4}},
	{"substring_index", []any{phrase, " ", 2}}, {"lpad", []any{word, 12, "0"}}, {"reverse", []any{phrase}},
	{"replace", []any{phrase, "a", "bc"}}, {"translate", []any{phrase, "abc", "x"}}, {"instr", []any{phrase, "of"}},
	{"levenshtein", []any{word, phrase}}, {"soundex", []any{word}}, {"sentences", []any{phrase}},
	{"like", []any{phrase, "%special%requests%"}}, {"like", []any{phrase, "of%"}}, {"like", []any{phrase, "_p%a_"}},
	{"rlike", []any{phrase, `ironic.*\d`}}, {"rlike", []any{phrase, `(of|a) \d+$`}},
	{"regexp_extract", []any{link, `id=(\d+)`}}, {"regexp_extract", []any{link, `^https?://(?:www\.)?([^/]+)/.*$`}},
	{"regexp_extract", []any{phrase, `(\w+) (\d+)`, 2}}, {"regexp_replace", []any{phrase, `[aeiou]`, ""}},
	{"regexp_replace", []any{phrase, `\s+`, "_"}}, {"regexp_replace", []any{link, `(\w+)=(\w+)`, "$2=$1"}},
	{"split", []any{phrase, " "}}, {"split", []any{link, `[/?&]`}}, {"str_to_map", []any{link, "&", "="}},
	{"get_json_object", []any{document, "$.user.name"}}, {"get_json_object", []any{document, "$.user"}},
	{"parse_url", []any{link, "HOST"}}, {"parse_url", []any{link, "QUERY", "q"}}, {"xpath_string", []any{markup, "//v[@n=1]"}},
	{"hex", []any{phrase}}, {"md5", []any{phrase}}, {"sha2", []any{phrase, 256}}, {"aes_encrypt", []any{phrase, "1234567890123456"}},
	{"encode", []any{phrase, "UTF-16"}}, {"mask", []any{phrase}}, {"printf", []any{"%-9s|%.3s", word, phrase}},
	{"array", []any{word, phrase}}, {"map", []any{word, phrase, "a", word}}, {"struct", []any{word, 1}},
}

// with returns the arguments with a column in the place of each kind of text.
func (s sample) with(column func(kindOfText) *vector.Vector) []any {
	args := slices.Clone(s.args)
	for i, arg := range args {
		if text, ok := arg.(func(*rand.Rand) string); ok {
			args[i] = column(text)
		}
	}
	return args
}

func (s sample) String() string {
	return fmt.Sprint(s.name, slices.DeleteFunc(s.with(func(kindOfText) *vector.Vector { return nil }), func(arg any) bool {
		_, isColumn := arg.(*vector.Vector)
		return isColumn
	}))
}

func plainColumn(r *rand.Rand, n int) func(kindOfText) *vector.Vector {
	return func(text kindOfText) *vector.Vector {
		v := vector.New(types.String)
		for range n {
			v.AppendBytes([]byte(text(r)))
		}
		return v
	}
}

// oddColumn has NULLs, and by chance letters beyond ASCII, gaps between its strings, rows out of order or a dictionary.
func oddColumn(r *rand.Rand, n int) func(kindOfText) *vector.Vector {
	return func(text kindOfText) *vector.Vector {
		base, accents, gap := vector.New(types.String), r.IntN(2), []string{"", "É special requests ", strings.Repeat("of ", 200)}[r.IntN(3)]
		for range n {
			if base.Data = append(base.Data, gap...); r.IntN(8) == 0 {
				base.AppendNull()
			} else {
				base.AppendBytes([]byte(strings.Replace(text(r), "Final", "Finål", accents)))
			}
		}
		v := vector.New(types.String)
		v.SetDictionary(base, 0, n)
		for i := range v.Codes {
			v.Codes[i] = r.Uint32N(uint32(n))
		}
		return []*vector.Vector{base, v, v.Flatten(vector.New(types.String))}[r.IntN(3)]
	}
}

func TestABatchGivesWhatItsRowsGiveAlone(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, s := range samples {
		for range 6 {
			args := s.with(oddColumn(r, 66))
			whole := MustEval(t, s.name, args...)
			for i := range whole.N {
				row := slices.Clone(args)
				for k, arg := range row {
					if v, ok := arg.(*vector.Vector); ok {
						row[k] = vector.Of(v.Type, v.Value(i))
					}
				}
				if got, want := whole.Value(i), MustEval(t, s.name, row...).Value(0); !got.Same(want) {
					t.Fatalf("%v: row %d is %v, but alone %v", s, i, got, want)
				}
			}
		}
	}
}

// runner returns a function that computes one batch of the sample.
func (s sample) runner(t testing.TB) func() {
	call := MustBind(t, s.name, s.with(plainColumn(rand.New(rand.NewPCG(1, 2)), vector.BatchRows))...)
	out := vector.New(call.Type)
	return func() {
		out.Reset()
		if err := call.Kernel(call.Vectors, call.N, out); err != nil {
			t.Fatal(err)
		}
	}
}

func TestNoRowAllocates(t *testing.T) {
	for _, s := range samples {
		if allocations := testing.AllocsPerRun(2, s.runner(t)); allocations > 8 {
			t.Errorf("%v: %v allocations for a batch", s, allocations)
		}
	}
}

func BenchmarkStrings(b *testing.B) {
	for _, s := range samples {
		b.Run(s.String(), func(b *testing.B) {
			best := time.Hour // the least suffers least from a busy machine
			for run := s.runner(b); b.Loop(); {
				start := time.Now()
				run()
				best = min(best, time.Since(start))
			}
			b.ReportMetric(float64(best)/vector.BatchRows, "ns/row")
		})
	}
}
