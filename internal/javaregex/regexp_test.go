package javaregex

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func mustCompile(t testing.TB, pattern string) *Regexp {
	t.Helper()
	re, err := Compile(pattern)
	if err != nil {
		t.Fatal(err)
	}
	return re
}

// places lists the start and end of each group of the latest match, as package regexp does.
func places(re *Regexp, found bool) []int {
	if !found {
		return nil
	}
	var all []int
	for g := range re.Groups() + 1 {
		start, end := re.Group(g)
		if start < 0 {
			end = -1
		}
		all = append(all, start, end)
	}
	return all
}

// javaCases hold what String.replaceAll gives in Java 17.
var javaCases = []struct{ pattern, text, replacement, want string }{
	{`0*`, "2020", "x", "x2xx2xx"},
	{``, "a中", ".", ".a.中."},
	{`(\d)(?=(\d{3})+$)`, "1234567", "$1,", "1,234,567"},
	{`(?<=-)0`, "20-03-04", "", "20-3-4"},
	{`(?<!\d{1,2})x`, "1x ax", "_", "1x a_"},
	{`(?<n>o)\k<n>`, "foo", "[${n}]", "f[o]"},
	{`(?i)(a)\1`, "aA ab", "_", "_ ab"},
	{`(-)`, "a-b", "$10", "a-0b"},
	{`-`, "a-b", `\$\\`, `a$\b`},
	{`\d++3`, "123", "_", "123"},
	{`(?>a|ab)c`, "abc ac", "_", "abc _"},
	{`(?:ab)++a`, "ababa", "_", "_"},
	{`[a-z&&[^f]]`, "fab", "_", "f__"},
	{`[^a[0-9]]`, "a1b", "_", "a1_"},
	{`[[:digit:]]`, "1d:", "_", "1__"},
	{`[]a]`, "]ab", "_", "__b"},
	{`[\w-.]+`, "a-.b c", "_", "_ _"},
	{`\Qa.b\E+`, "a.bb axb", "_", "_ axb"},
	{`(?x) a b # c`, "ab", "_", "_"},
	{`$`, "a\r\n", "<", "a<\r\n<"},
	{`(?m)^`, "a\r\nb\n", ">", ">a\r\n>b\n"},
	{`(?m)$`, "a\rb", "<", "a<\rb<"},
	{`(?d).`, "\r\n", "_", "_\n"},
	{`.`, "a\r\u2028😀", "_", "_\r\u2028_"},
	{`(?i)é`, "É", "_", "É"},
	{`(?iu)é`, "É", "_", "_"},
	{`(?i)[^k]`, "kKx", "_", "kK_"},
	{`a(?i)b|c`, "aB C", "_", "_ _"},
	{`\b`, "é a", "|", "|é| |a|"},
	{`(?U)\w+`, "é中 ", "_", "_ "},
	{`\p{IsHan}\P{L}\p{Punct}\pL`, "中1$é", "_", "_"},
	{`\p{InCJK_Unified_Ideographs}`, "a中", "_", "a_"},
	{`\uD83D\uDE00\x41\0101\cA\x{4e2d}`, "😀AA\x01中", "_", "_"},
	{`\h\R`, "\u00a0\r\n", "_", "_"},
	{`\Ga`, "aaba", "_", "__ba"},
	{`(a*)*b`, "aab", "[$1]", "[]"},
	{`(a|b)*?c`, "abc", "$1", "b"},
	{`(\1a|b)+`, "bba", "$1", "ba"},
	{`a{2}{3}`, "aaa", "_", "_a"},
	{`(x)?a`, "a", "[$1]", "[]"},
	{`x`, "a", "$7", "a"},
}

func TestReplacesAsJavaDoes(t *testing.T) {
	for _, c := range javaCases {
		re := mustCompile(t, c.pattern)
		got, err := re.AppendReplaced(nil, []byte(c.text), re.Replacement(c.replacement), math.MaxInt)
		if err != nil || string(got) != c.want {
			t.Errorf("%q in %q: got %q, %v; want %q", c.pattern, c.text, got, err, c.want)
		}
	}
}

func TestRefusesWhatJavaRefuses(t *testing.T) {
	for _, pattern := range []string{`(`, `)`, `[a`, `[]`, `*`, `a**`, `{`, `a{2`, `a{3,2}`, `\`, `\y`, `[z-a]`, `[a-\w]`,
		`\p{Nope}`, `(?<1>a)`, `(?<a>a)(?<a>a)`, `\k<a>`, `(?z)`, `\x{110000}`, `\u12`, `\08`, `(?P<a>a)`} {
		if _, err := Compile(pattern); err == nil {
			t.Errorf("%q compiled", pattern)
		}
	}
	for _, replacement := range []string{`$`, `$x`, `$2`, `${a}`, `\`} {
		re := mustCompile(t, "(a)")
		if _, err := re.AppendReplaced(nil, []byte("a"), re.Replacement(replacement), math.MaxInt); err == nil {
			t.Errorf("replacement %q was accepted", replacement)
		}
	}
}

func TestLimits(t *testing.T) {
	for pattern, want := range map[string]string{
		strings.Repeat("(", 1e5):      "nesting",
		strings.Repeat("[", 1e5):      "nesting",
		`(((ab){1000}){1000}){1000}`:  "too large",
		`(((?:){9999}){9999}){99999}`: "too large",
	} {
		if _, err := Compile(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %.80v, want %s", pattern, err, want)
		}
	}
}

func TestPatternsThatExplodeInJavaStayWithinTheLimits(t *testing.T) {
	text := []byte(strings.Repeat("a", 20000))
	for _, pattern := range []string{`(a+)+b`, `(a|aa)*b`, `(a*)*b`, `a.*a.*a.*b`, `(.*?a){8}b`, `(a{1,3}){1,30}b`} {
		if re := mustCompile(t, pattern); re.Find(text) || re.backtrackFrom(text, 0, 0) || re.Err() != nil {
			t.Errorf("%q: matched, or %v", pattern, re.Err())
		}
	}
}

func TestSearchDoesNotAllocate(t *testing.T) {
	re, text := mustCompile(t, `(\w+)=(\d+|x.*?)(?=&)`), []byte("name=ann&id=42&")
	if allocs := testing.AllocsPerRun(10, func() { re.Find(text) }); allocs > 0 {
		t.Errorf("%v allocations", allocs)
	}
}

// randomPattern returns a pattern that means the same in Java and Go. Those differ on a loop whose
// round can be empty, so it says whether it matches the empty text.
func randomPattern(r *rand.Rand, depth int) (pattern string, empty bool) {
	atoms := []string{"a", "b", "ab", "中", ".", "[ab]", "[^a]", `\d`, `\W`, "[b中]", "-", "a-", "^", `\z`}
	if depth == 0 {
		atom := atoms[r.IntN(len(atoms))]
		return atom, atom == "^" || atom == `\z`
	}
	left, leftEmpty := randomPattern(r, r.IntN(depth))
	right, rightEmpty := randomPattern(r, depth-1)
	switch r.IntN(6) {
	case 0:
		return "(?:" + left + "|" + right + ")", leftEmpty || rightEmpty
	case 1:
		return "(" + right + ")", rightEmpty
	case 2, 3:
		if i := r.IntN(6); !leftEmpty {
			repeated := fmt.Sprintf("(?:%s)%s%s", left, []string{"*", "?", "{0,2}", "+", "{2}", "{1,3}"}[i], "?"[:r.IntN(2)])
			return repeated + right, i < 3 && rightEmpty
		}
	}
	return left + right, leftEmpty && rightEmpty
}

func TestAgreesWithPackageRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 8000 {
		pattern, _ := randomPattern(r, r.IntN(6))
		re, peer := mustCompile(t, pattern), regexp.MustCompile(pattern)
		for range 8 {
			var text []byte
			letters := 6 + 3*r.IntN(2)
			for range r.IntN(10) {
				text = append(text, []string{"a", "a", "b", "b", "1", "-", "中", "é", "\xff"}[r.IntN(letters)]...)
			}
			want := peer.FindSubmatchIndex(text)
			if got := places(re, re.Find(text)); !slices.Equal(got, want) {
				t.Fatalf("%q in %q: got %v, want %v", pattern, text, got, want)
			}
			if re.Contains(text) != (want != nil) {
				t.Fatalf("%q in %q: Contains is wrong", pattern, text)
			}
			if want != nil && !bytes.Contains(text, re.Required()) {
				t.Fatalf("%q matches %q, which lacks %q", pattern, text, re.Required())
			}
			re.memo = re.memo[:0]
			if got := places(re, re.findCarefully(text, 0)); !slices.Equal(got, want) {
				t.Fatalf("%q in %q, with the memo: got %v, want %v", pattern, text, got, want)
			}
		}
	}
}

// FuzzSearch checks that no pattern panics, and that the two programs agree.
func FuzzSearch(f *testing.F) {
	for _, c := range javaCases {
		f.Add(c.pattern, []byte(c.text))
	}
	f.Fuzz(func(t *testing.T, pattern string, text []byte) {
		re, err := Compile(pattern)
		if err != nil || len(text) > 16 {
			t.Skip()
		}
		quick := places(re, re.Find(text))
		if re.Contains(text) != (quick != nil) {
			t.Errorf("%q in %q: Contains differs from Find", pattern, text)
		}
		re.lastEnd, re.memo = 0, re.memo[:0]
		if careful := places(re, re.findCarefully(text, 0)); re.Err() == nil && !slices.Equal(quick, careful) {
			t.Errorf("%q in %q: %v, but %v with the memo", pattern, text, quick, careful)
		}
	})
}
