package pattern_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hq/ops/udf/internal/udftest"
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
