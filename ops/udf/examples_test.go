package udf_test

import (
	"strings"
	"testing"

	"hq/ops/udf/builtin"
	"hq/ql"
)

func TestExamples(t *testing.T) {
	engine, err := ql.Open(map[string]string{
		"hive.metastore.warehouse.dir": t.TempDir(), "hive.log.dir": t.TempDir(), "hive.local.time.zone": "UTC",
	})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	session := engine.NewSession()
	defer session.Close()
	for _, f := range builtin.All() {
		for _, example := range f.Examples {
			var got strings.Builder
			_, err := session.Execute(t.Context(), "SELECT "+example.Call, ql.Output{Text: func(lines []byte) error {
				got.Write(lines)
				return nil
			}})
			if err != nil || got.String() != example.Result+"\n" {
				t.Errorf("%s: got %q, %v; want %q", example.Call, got.String(), err, example.Result)
			}
		}
	}
}
