package pattern_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hq/ops/udf"
	"hq/ops/udf/internal/udftest"
	"hq/vector"
	"hq/vector/types"
)

func randomText(r *rand.Rand, most int, parts ...string) string {
	var text string
	for range r.IntN(most + 1) {
		text += parts[r.IntN(len(parts))]
	}
	return text
}

func randomTexts(r *rand.Rand) []string {
	texts := make([]string, 100)
	for i := range texts {
		texts[i] = randomText(r, 20, "a", "a", "b", "中", "%", "\n", ",")
	}
	return texts
}

func TestLikeAgreesWithARegularExpression(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	translate := strings.NewReplacer(`\%`, "%", "%", ".*", "_", ".")
	for range 2000 {
		pattern, texts := randomText(r, 6, "a", "b", "ab", "中", "%", "%", "_", `\%`), randomTexts(r)
		peer := regexp.MustCompile("(?s)^" + translate.Replace(pattern) + "$")
		got := udftest.MustEval(t, "like", udftest.Strings(texts...), pattern)
		for i, text := range texts {
			if want := peer.MatchString(text); got.Ints[i] == 1 != want {
				t.Fatalf("%q LIKE %q is not %v", text, pattern, want)
			}
		}
	}
}

func TestLikeAnyAndAllOfConstantsAgreeWithColumns(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"likeany", "likeall"} {
		texts := udftest.Strings(randomTexts(r)...)
		got := udftest.MustEval(t, name, texts, "%ab%", "%,_a%")
		want := udftest.MustEval(t, name, texts, "%ab%", udftest.Strings(slices.Repeat([]string{"%,_a%"}, texts.N)...))
		if !slices.Equal(got.Ints, want.Ints) {
			t.Errorf("%s: got %v, want %v", name, got.Ints, want.Ints)
		}
	}
}

func TestAColumnOfPatternsAgreesWithARegularExpression(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	translate := strings.NewReplacer("%", ".*", "_", ".")
	for _, cycle := range []int{1, 7, 3000} { // the last is more than are kept compiled
		likes, peers := make([]string, cycle), make([]*regexp.Regexp, cycle)
		for k := range likes {
			likes[k] = randomText(r, 10, "a", "b", "ab", "中", "%", "%", "%", "_")
			peers[k] = regexp.MustCompile("^" + translate.Replace(likes[k]) + "$")
		}
		texts, patterns, expressions := udftest.Strings(), udftest.Strings(), udftest.Strings()
		var want []types.Value
		for i := range 7000 {
			k, text := (i+r.IntN(20)/19)%cycle, randomText(r, 40, "a", "a", "b", "中")
			texts.AppendValue(types.Value{Str: text, Null: i%50 == 1})
			patterns.AppendValue(types.Value{Str: likes[k], Null: i%50 == 2})
			expressions.AppendValue(types.Value{Str: peers[k].String(), Null: i%50 == 2})
			if want = append(want, types.Null); i%50 != 1 && i%50 != 2 {
				want[i] = types.Value{Int: udf.Truth(peers[k].MatchString(text))}
			}
		}
		for name, column := range map[string]*vector.Vector{"like": patterns, "rlike": expressions} {
			got := udftest.MustEval(t, name, texts, column)
			for i := range want {
				if !got.Value(i).Same(want[i]) {
					t.Fatalf("%q %s %q is %v", texts.Bytes(i), name, column.Bytes(i), got.Value(i))
				}
			}
		}
	}
}

func TestSplitAgreesWithPackageStrings(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, delimiter := range []string{",", "中", "ab"} {
		texts := randomTexts(r)
		got := udftest.MustEval(t, "split", udftest.Strings(texts...), delimiter)
		for i, text := range texts {
			var parts []string
			for _, part := range got.Value(i).Elems {
				parts = append(parts, part.Str)
			}
			if !slices.Equal(parts, strings.Split(text, delimiter)) {
				t.Fatalf("split(%q, %q) = %q", text, delimiter, parts)
			}
		}
	}
}

func TestABadPatternInARowIsNamed(t *testing.T) {
	for _, name := range []string{"rlike", "regexp_extract", "split", "str_to_map"} {
		_, err := udftest.Eval(name, udftest.Strings("a", "b"), udftest.Strings("(a)", "(b"))
		if err == nil || !strings.Contains(err.Error(), `"(b": Unclosed group`) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// BenchmarkCyclingPatterns has the rows of a join to a small table of patterns.
func BenchmarkCyclingPatterns(b *testing.B) {
	const cycle = 41
	for name, format := range map[string]string{"like": "%%promo=p%d%%", "rlike": "promo=p%d"} {
		links, patterns := udftest.Strings(), udftest.Strings()
		for i := range vector.BatchRows {
			links.AppendBytes(fmt.Appendf(nil, "https://www.example.com/trips/%d/receipt?source=app&promo=p%d", i/cycle*7919, i/cycle*5))
			patterns.AppendBytes(fmt.Appendf(nil, format, 100+i%cycle))
		}
		b.Run(name, func(b *testing.B) {
			call, out := udftest.MustBind(b, name, links, patterns), vector.New(types.Boolean)
			for b.Loop() {
				out.Reset()
				if err := call.Kernel(call.Vectors, call.N, out); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
