package conf

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/settings.md")

const referenceHead = `# Settings

<!-- Generated from internal/conf/keys*.go by: go test ./internal/conf -update -->

Give a setting with ~SET key=value~ or ~--hiveconf key=value~. The pages on [clusters](cluster.md),
[HDFS](hdfs.md#settings), [S3](s3.md#settings), [YARN](yarn.md#settings), [security](security.md) and
[formats](formats.md) name a few more keys. Any other, such as ~hive.execution.engine~, can be set and read
back and has no effect; an unknown key that starts with ~hq.~ is refused.

A boolean is ~true~ or ~false~ (also ~on~ or ~off~). A size is a number of bytes,
or has a unit that is a power of 1,024, as in ~512MB~.

| Key | Type | Default | Meaning |
|---|---|---|---|
`

func reference() string {
	var page strings.Builder
	page.WriteString(strings.ReplaceAll(referenceHead, "~", "`"))
	byName := func(a, b *declaration) int { return strings.Compare(a.name, b.name) }
	for _, d := range slices.SortedFunc(slices.Values(declared), byName) {
		fallback, text := "", d.text
		if d.fallback != "" {
			fallback = "`" + d.fallback + "`"
		}
		for _, version := range slices.Sorted(maps.Keys(d.presets)) {
			fallback += fmt.Sprintf("; `%s` for %s", d.presets[version], version)
		}
		for _, old := range d.oldNames {
			text += " Also `" + old + "`."
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", d.name, d.kind, fallback, text)
	}
	return page.String()
}

func TestReferencePageIsCurrent(t *testing.T) {
	const path = "../../docs/settings.md"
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
		t.Error("docs/settings.md is stale; run: go test ./internal/conf -update")
	}
}
