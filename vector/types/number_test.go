package types

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
)

// roomy returns text with digits in its spare capacity, which a parser may load but must ignore.
func roomy(text string) []byte { return []byte(text + "12345678")[:len(text)] }

func TestFloatsPrintAndParseAsInJava(t *testing.T) {
	recorded, err := os.ReadFile("testdata/floats.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(recorded)) {
		var doubleBits uint64
		var floatBits uint32
		var double, float string
		if _, err := fmt.Sscanf(line, "%x %s %x %s", &doubleBits, &double, &floatBits, &float); err != nil {
			t.Fatal(line, err)
		}
		d, f := math.Float64frombits(doubleBits), float64(math.Float32frombits(floatBits))
		if got := string(AppendDouble(nil, d)); got != double {
			t.Errorf("double: got %s, want %s", got, double)
		}
		if got := string(AppendFloat(nil, f)); got != float {
			t.Errorf("float: got %s, want %s", got, float)
		}
		if got, ok := ParseDouble([]byte(double)); !ok || CompareFloats(got, d) != 0 {
			t.Errorf("ParseDouble(%s) = %v, %v", double, got, ok)
		}
		if got, ok := ParseFloat([]byte(float)); !ok || CompareFloats(got, f) != 0 {
			t.Errorf("ParseFloat(%s) = %v, %v", float, got, ok)
		}
	}
}

func TestTextOfValues(t *testing.T) {
	// Each pair is a field of a text file, and what Hive prints for it.
	for name, pairs := range map[string][]string{
		"int": {"12", "12", "-0012", "-12", "+7", "7", "1.9", "1", "1.", "1", ".5", "0", ".", "NULL", "-", "NULL", "", "NULL", " 1", "NULL",
			"1e2", "NULL", "1.2.3", "NULL", "2147483648", "NULL", "-2147483648", "-2147483648", "1:", "NULL", "/1", "NULL"},
		"tinyint": {"127", "127", "128", "NULL"},
		"bigint": {"-9223372036854775808", "-9223372036854775808", "9223372036854775808", "NULL", "18446744073709551617", "NULL",
			"000000000000000000000000001", "1"},
		"boolean": {"TRUE", "true", "False", "false", "1", "NULL"},
		"double": {"1e2", "100.0", " 1.5d ", "1.5", "-0", "-0.0", "0x1p3", "8.0", "1e999", "Infinity", "inf", "NULL", "1_0", "NULL",
			"nan", "NULL", "-Infinity", "-Infinity", ".", "NULL", "--1", "NULL"},
		"decimal(5,2)": {"1.005", "1.01", "-1.005", "-1.01", "999.995", "NULL", "1000.00", "NULL", "125e-2", "1.25", " .5 ", "0.50",
			"5.", "5.00", "-0.001", "0.00", "1e100", "NULL", "0e99", "0.00", "1e", "NULL", ".", "NULL", "-.25", "-0.25", "1..2", "NULL"},
		"decimal(38,38)": {"0.5", "0.50000000000000000000000000000000000000", "-1e-38", "-0.00000000000000000000000000000000000001"},
		"char(3)":        {"a ", "a  ", "中文字符", "中文字"},
		"varchar(2)":     {"a  ", "a "},
		"date": {"2020-02-29", "2020-02-29", "2021-02-29", "NULL", "2020-3-4", "2020-03-04", "2020-03-04x", "2020-03-04",
			"2020-03-045", "NULL", "0001-01-01", "0001-01-01", "2020-00-10", "NULL", "20200304", "NULL"},
		"timestamp": {"2020-03-04 05:06:07.890", "2020-03-04 05:06:07.89", "2020-03-04", "2020-03-04 00:00:00", "2020-03-04 24:00:00", "NULL",
			"2020-3-4 5:6:7", "2020-03-04 05:06:07", "2020-03-04T05:06", "2020-03-04 05:06:00", "2020-03-04 05:06", "NULL",
			"9999-12-31 23:59:59.999999999", "9999-12-31 23:59:59.999999999", "2020-03-04 05:06:07.1234567891", "NULL", "2020-03-04 05;06:07", "NULL"},
		"timestamp with local time zone": {"2020-03-04 05:06:07 Asia/Shanghai", "2020-03-03 21:06:07.0 UTC", "2020-03-04 05:06:07.5-8:00", "2020-03-04 13:06:07.5 UTC",
			"2020-03-04 05:06:07 Nowhere", "NULL"},
		"interval_year_month": {"-1-6", "-1-6", "0-12", "NULL"},
		"interval_day_time":   {"-0 0:0:0.5", "-0 00:00:00.500000000", "1 2:3:70", "1 02:04:10.000000000", "1 24:0:0", "NULL"},
	} {
		typ, err := Parse(name)
		if err != nil {
			t.Fatal(err)
		}
		for i := 0; i < len(pairs); i += 2 {
			v, _ := ParseValue(typ, pairs[i])
			if got := string(AppendValue(nil, typ, v)); got != pairs[i+1] {
				t.Errorf("%q as %s: got %q, want %q", pairs[i], name, got, pairs[i+1])
			}
		}
	}
}

func FuzzNumbers(f *testing.F) {
	for _, seed := range []string{"12", "-1.50", "123456.78", "12345.67", "1e5", "99999999", "-9223372036854775808", "0.005", "12.", "1:2"} {
		f.Add(seed, uint8(2))
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, scale uint8) {
		got, ok := ParseInt(roomy(text))
		if slow, slowOK := parseAnyInt([]byte(text)); ok != slowOK || ok && got != slow {
			t.Errorf("ParseInt(%q) = %d, %v, but byte by byte %d, %v", text, got, ok, slow, slowOK)
		}
		if want, err := strconv.ParseInt(text, 10, 64); err == nil && (!ok || got != want) {
			t.Errorf("ParseInt(%q) = %d, %v", text, got, ok)
		}
		s := int(scale % 8)
		got, ok = ParseNarrowDecimal(roomy(text), 7, s)
		a, from, slowOK := parseAnyDecimal([]byte(text))
		if slow, fits := Rescale(a, from, 7, s); ok != (slowOK && fits) || ok && Widen(got) != slow {
			t.Errorf("ParseNarrowDecimal(%q, 7, %d) = %d, %v", text, s, got, ok)
		}
		for size, parse := range map[int]func([]byte) (float64, bool){32: ParseFloat, 64: ParseDouble} {
			got, ok := parse([]byte(text))
			if want, wantOK := parseAnyFloat([]byte(text), size); ok != wantOK || ok && CompareFloats(got, want) != 0 {
				t.Errorf("%q in %d bits: got %v, %v", text, size, got, ok)
			}
		}
	})
}

func TestIntegersPrint(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		x := int64(r.Uint64()) >> r.IntN(64)
		if got := string(AppendInt([]byte("x"), x)); got != "x"+strconv.FormatInt(x, 10) {
			t.Fatalf("%d prints as %s", x, got)
		}
	}
}

type decimalSample struct {
	a     Int128
	scale int
	exact *big.Rat
}

func drawDecimal(t *testing.T, r *rand.Rand) decimalSample {
	digits := make([]byte, 1+r.IntN(MaxPrecision))
	alphabet := []string{"0123456789", "09", "9", "05", "0001"}[r.IntN(5)]
	for i := range digits {
		digits[i] = alphabet[r.IntN(len(alphabet))]
	}
	scale := r.IntN(len(digits) + 1)
	text := []string{"", "-"}[r.IntN(2)] + string(digits[:len(digits)-scale]) + "." + string(digits[len(digits)-scale:])
	a, ok := ParseDecimal([]byte(text), MaxPrecision, scale)
	if !ok {
		t.Fatalf("%s does not parse", text)
	}
	exact, _ := new(big.Rat).SetString(text)
	return decimalSample{a, scale, exact}
}

// inType spells x as a value of t, or as NULL. Rat rounds a half away from zero too.
func inType(x *big.Rat, t *Type) string {
	text := x.FloatString(t.Scale)
	digits := strings.TrimLeft(strings.NewReplacer("-", "", ".", "").Replace(text), "0")
	switch {
	case len(digits) > t.Precision:
		return "NULL"
	case digits == "":
		return strings.TrimPrefix(text, "-")
	}
	return text
}

func TestDecimalArithmeticIsExact(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 20000 {
		x, y := drawDecimal(t, r), drawDecimal(t, r)
		precision := MaxPrecision - r.IntN(2)*r.IntN(MaxPrecision)
		to := Decimal(precision, min(precision, []int{x.scale, y.scale, r.IntN(precision + 1)}[r.IntN(3)]))
		check := func(operation string, exact *big.Rat) func(Int128, bool) {
			return func(a Int128, ok bool) {
				got := "NULL"
				if ok {
					got = string(AppendDecimal(nil, a, to.Scale))
				}
				if want := inType(exact, to); got != want {
					t.Fatalf("%s %s %s as %s: got %s, want %s", x.exact.FloatString(x.scale), operation, y.exact.FloatString(y.scale), to, got, want)
				}
			}
		}
		check("rescaled, not", x.exact)(Rescale(x.a, x.scale, to.Precision, to.Scale))
		check("+", new(big.Rat).Add(x.exact, y.exact))(AddDecimals(x.a, x.scale, y.a, y.scale, to))
		check("*", new(big.Rat).Mul(x.exact, y.exact))(MultiplyDecimals(x.a, x.scale, y.a, y.scale, to))
		if !y.a.IsZero() {
			quotient := new(big.Rat).Quo(x.exact, y.exact)
			check("/", quotient)(DivideDecimals(x.a, x.scale, y.a, y.scale, to))
			whole := new(big.Rat).SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
			check("%", whole.Sub(x.exact, whole.Mul(whole, y.exact)))(RemainderOfDecimals(x.a, x.scale, y.a, y.scale, to))
		}
		nearest, _ := x.exact.Float64()
		printed, _ := new(big.Rat).SetString(string(AppendDouble(nil, nearest)))
		check("through DOUBLE, not", printed)(DoubleToDecimal(nearest, to.Precision, to.Scale))
		back, fits := FromBigEndian(x.a.AppendBigEndian(nil))
		if CompareDecimals(x.a, x.scale, y.a, y.scale) != x.exact.Cmp(y.exact) || DecimalToDouble(x.a, x.scale) != nearest || !fits || back != x.a {
			t.Fatalf("%v compares with %v, or converts, wrongly", x.exact, y.exact)
		}
	}
}
