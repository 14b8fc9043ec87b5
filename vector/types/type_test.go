package types

import (
	"strings"
	"testing"
)

func mustParse(t *testing.T, name string) *Type {
	t.Helper()
	typ, err := Parse(name)
	if err != nil {
		t.Fatal(err)
	}
	return typ
}

func TestTypeNames(t *testing.T) {
	for name, want := range map[string]string{
		"MAP< String , DECIMAL(9, 2)>": "map<string,decimal(9,2)>", "decimal": "decimal(10,0)", "integer": "int", "struct<>": "struct<>",
		"struct<a b:array<char(2)>,`c`:uniontype<int,void>>": "struct<a b:array<char(2)>,c:uniontype<int,void>>",
	} {
		if got := mustParse(t, name).String(); got != want {
			t.Errorf("%s reads as %s, want %s", name, got, want)
		}
	}
	for _, name := range []string{
		"", "text", "varchar", "char(256)", "decimal(39)", "decimal(2,3)", "array<int,int>", "map<int>", "map<array<int>,int>",
		"struct<int>", "int>", "array<", "map<", strings.Repeat("array<", 100000),
	} {
		if typ, err := Parse(name); err == nil {
			t.Errorf("%.20s reads as %s", name, typ)
		}
	}
}

func FuzzTypeNames(f *testing.F) {
	f.Add("map<string,struct<a:decimal(9,2),b:array<varchar(3)>>>")
	f.Fuzz(func(t *testing.T, name string) {
		if typ, err := Parse(name); err == nil && !strings.Contains(name, "`") && !mustParse(t, typ.String()).Equal(typ) {
			t.Errorf("%q does not survive printing", name)
		}
	})
}

func TestCommonTypes(t *testing.T) {
	for _, c := range []struct{ a, b, common, compared string }{
		{"int", "bigint", "bigint", "bigint"},
		{"bigint", "decimal(9,2)", "decimal(21,2)", "decimal(21,2)"},
		{"decimal(38,0)", "decimal(9,2)", "decimal(38,0)", "decimal(38,0)"},
		{"float", "decimal(9,2)", "float", "float"},
		{"varchar(3)", "int", "string", "double"},
		{"varchar(3)", "varchar(5)", "varchar(5)", "varchar(5)"},
		{"char(3)", "varchar(5)", "string", "string"},
		{"string", "date", "string", "date"},
		{"date", "timestamp", "timestamp", "timestamp"},
		{"boolean", "int", "", "double"},
		{"date", "int", "", ""},
		{"array<void>", "array<int>", "array<int>", "array<int>"},
		{"struct<a:int>", "struct<b:int>", "", ""},
	} {
		a, b := mustParse(t, c.a), mustParse(t, c.b)
		for i, got := range []*Type{Common(a, b), Common(b, a), CommonForComparison(a, b), CommonForComparison(b, a)} {
			if want := []string{c.common, c.compared}[i/2]; (got == nil) != (want == "") || got != nil && got.String() != want {
				t.Errorf("%s and %s, rule %d: got %v, want %q", a, b, i/2, got, want)
			}
		}
	}
}
