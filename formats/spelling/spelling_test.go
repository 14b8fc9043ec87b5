package spelling

import (
	"testing"

	"hq/vector/types"
)

func TestNumbers(t *testing.T) {
	const refused = ""
	for _, c := range []struct {
		text    string
		decimal byte
		want    string
		code    bool
	}{
		{"12", 0, "12", false}, {"-.5", 0, "-.5", false}, {"+7", 0, "7", false}, {"1.5E-3", 0, "1.5E-3", false}, {"1e6", 0, "1e6", false},
		{"1,234.5", '.', "1234.5", false}, {"12,34,567", '.', "1234567", false}, {"1.234,5", ',', "1234.5", false},
		{"1\u00a0234", 0, "1234", false}, {"1 234,5", ',', "1234.5", false}, {"1'234.50", 0, "1234.50", false},
		{"−3", 0, "-3", false}, {"(2.50)", 0, "-2.50", false}, {"2.50-", 0, "-2.50", false},
		{"007", 0, "007", true}, {"+4930123456", 0, "4930123456", true}, {"12e34", 0, "12e34", true}, {"0.5", 0, "0.5", false},
		{"1,234", 0, refused, false}, {"1,23", '.', refused, false}, {"1.5", ',', refused, false}, {"0,123", '.', refused, false},
		{"1234,567", '.', refused, false}, {"(12)", 0, refused, false}, {"123 456 789", 0, refused, false}, {"1.", 0, refused, false},
		{"-", 0, refused, false}, {"e5", 0, refused, false}, {"1d", 0, refused, false}, {"1e999", 0, refused, false}, {"0x10", 0, refused, false},
	} {
		n, ok := ReadNumber(nil, []byte(c.text), c.decimal)
		if ok != (c.want != refused) || ok && (string(n.Text) != c.want || n.Code != c.code) {
			t.Errorf("%q with %q: got %q, code %v, ok %v; want %q", c.text, c.decimal, n.Text, n.Code, ok, c.want)
		}
	}
}

func TestTimes(t *testing.T) {
	const refused, day = "", "2024-01-31 00:00:00"
	for _, c := range []struct {
		text  string
		order Order
		want  string
	}{
		{"2024-01-31", NoOrder, day}, {"2024/1/31", MonthFirst, day}, {"31.01.2024", MonthFirst, day}, {"31/01/2024", DayFirst, day},
		{"1/31/2024", MonthFirst, day}, {"31 Jan 2024", MonthFirst, day}, {"31-JAN-24", NoOrder, day}, {"January 31, 2024", NoOrder, day},
		{"1/2/69", DayFirst, "1969-02-01 00:00:00"}, {"1/2/68", MonthFirst, "2068-01-02 00:00:00"},
		{"2024-01-31T14:05:09.25Z", NoOrder, "2024-01-31 14:05:09.25"}, {"2024-01-31 00:05+05:30", NoOrder, "2024-01-30 18:35:00"},
		{"2024-01-31 23:00:00 -0100", NoOrder, "2024-02-01 00:00:00"}, {"2024-01-31 10:00:00+02", NoOrder, "2024-01-31 08:00:00"},
		{"1/31/2024 12:05 AM", MonthFirst, "2024-01-31 00:05:00"}, {"1/31/2024, 2:05:09 pm", MonthFirst, "2024-01-31 14:05:09"},
		{"01/02/2024", NoOrder, refused}, {"2023-02-29", NoOrder, refused}, {"0000-01-01", NoOrder, refused}, {"2024-01-31x", NoOrder, refused},
		{"2024-01/31", NoOrder, refused}, {"2024-01-31 24:00", NoOrder, refused}, {"2024-01-31 10:00 EST", NoOrder, refused}, {"1 2 2024", DayFirst, refused},
	} {
		got, ok := ReadTime([]byte(c.text), c.order)
		if spelt := string(types.AppendTimestamp(nil, got.Value)); ok != (c.want != refused) || ok && spelt != c.want {
			t.Errorf("%q: got %s, ok %v; want %q", c.text, spelt, ok, c.want)
		}
	}
}

// What is taken for a number must be one that Hive's parser reads.
func FuzzSpelling(f *testing.F) {
	for _, text := range []string{"(1.234,5)", "1e+10", "31 Jan 2024 2:05:09.1 PM +01:00"} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for i, decimal := range []byte{0, '.', ','} {
			if n, ok := ReadNumber(nil, text, decimal); ok {
				if _, ok := types.ParseDouble(n.Text); !ok {
					t.Errorf("%q gives %q", text, n.Text)
				}
			}
			if read, ok := ReadTime(text, Order(i)); ok && !types.HoldsSeconds(read.Value.Hi) {
				t.Errorf("%q is out of range", text)
			}
		}
	})
}
