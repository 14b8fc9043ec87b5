package builtin

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"hq/ops/udf"
)

var update = flag.Bool("update", false, "rewrite docs/functions.md")

func TestEveryFunctionOfHiveIsThereOrRefusedByName(t *testing.T) {
	recorded, err := os.ReadFile("../../../conformance/show_functions.txt")
	if err != nil {
		t.Fatal(err)
	}
	hives := strings.Fields(string(recorded))
	for _, name := range hives {
		if Lookup(name) == nil && !strings.Contains(Unknown(name).Error(), name+" is not supported") {
			t.Errorf("%s is missing", name)
		}
		if Lookup(name) != nil && leftOut(name) != "" {
			t.Errorf("%s is both there and left out", name)
		}
	}
	for _, name := range Names() {
		if !slices.Contains(hives, name) {
			t.Errorf("Hive has no %s", name)
		}
	}
}

func TestEntriesAreWhole(t *testing.T) {
	seen := map[string]bool{}
	for _, family := range Families() {
		for _, f := range family.Funcs() {
			for _, name := range append([]string{f.Name}, f.Aliases...) {
				if seen[name] || name != strings.ToLower(name) {
					t.Errorf("%s is registered twice, or not in lower case", name)
				}
				seen[name] = true
			}
			if f.Bind == nil || !f.Hidden && (f.Usage == "" || f.Doc == "" || family.Title == "") {
				t.Errorf("%s lacks its Bind, usage, text or section", f.Name)
			}
		}
	}
}

func TestAMisspeltNameGetsASuggestion(t *testing.T) {
	if got := Unknown("from_unixtme").Error(); !strings.Contains(got, "'from_unixtime'") {
		t.Errorf("got %s", got)
	}
}

const referenceHead = `# Functions

This page is generated from the registry by ` + "`go test ./ops/udf/builtin -update`" + `, and its examples run as tests.
` + "`DESCRIBE FUNCTION EXTENDED name`" + ` prints the same text. Unless an entry says otherwise, a NULL argument gives NULL.
The examples are in the zone UTC.

hq refuses these functions of Hive 4.1 by name:

- the geospatial ` + "`st_*`, the sketches `ds_*`, and `iceberg_*`" + `;
- partitioned table functions: %s;
- Hive's internal helpers: %s.
`

// cell makes text fit a cell of a Markdown table.
var cell = strings.NewReplacer("|", `\|`, "\t", "` `", "\n", "`, `")

func code(text string) string {
	if text == "" {
		return "(empty)"
	}
	return "`" + cell.Replace(text) + "`"
}

func codeList(names []string) string {
	return "`" + cell.Replace(strings.Join(names, "\n")) + "`"
}

func referenceRow(f *udf.Func) string {
	doc := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`, "\n", " ").Replace(f.Doc)
	if len(f.Aliases) > 0 {
		doc += " Also " + codeList(f.Aliases) + "."
	}
	var examples []string
	for _, example := range f.Examples {
		examples = append(examples, code(example.Call)+" → "+code(example.Result))
	}
	return fmt.Sprintf("| %s | %s | %s |\n", code(f.Usage), doc, strings.Join(examples, "<br>"))
}

func reference() string {
	var page strings.Builder
	fmt.Fprintf(&page, referenceHead, codeList(strings.Fields(partitionedTableFunctions)), codeList(strings.Fields(internalHelpers)))
	for _, family := range Families() {
		funcs := slices.DeleteFunc(family.Funcs(), func(f *udf.Func) bool { return f.Hidden })
		if len(funcs) == 0 {
			continue
		}
		fmt.Fprintf(&page, "\n## %s\n\n| Function | Result | Examples |\n|---|---|---|\n", family.Title)
		for _, f := range funcs {
			page.WriteString(referenceRow(f))
		}
	}
	return page.String()
}

func TestReferencePageIsCurrent(t *testing.T) {
	const path = "../../../docs/functions.md"
	if *update {
		if err := os.WriteFile(path, []byte(reference()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if string(page) != reference() {
		t.Error("docs/functions.md is stale; run: go test ./ops/udf/builtin -update")
	}
}
