package parquet

import (
	"bytes"
	"slices"
	"testing"

	peer "github.com/parquet-go/parquet-go"

	"hq/formats"
	"hq/formats/formattest"
)

func TestADescribedFileReadsAtEverySplitSize(t *testing.T) {
	type row struct {
		ID   int32
		Tags []string `parquet:"tags,list"`
	}
	var content bytes.Buffer
	rows := []row{{1, []string{"a"}}, {2, nil}, {3, []string{"b", "c"}}}
	if err := peer.Write(&content, rows, peer.MaxRowsPerRowGroup(1)); err != nil {
		t.Fatal(err)
	}
	f, want := formattest.NewFile("f", content.Bytes()), formattest.NewTable(Format{}, "id:int,tags:array<string>")
	columns, err := Format{}.Describe(f)
	if same := func(a, b formats.Column) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }; !slices.EqualFunc(columns, want.Storage.Columns, same) {
		t.Fatalf("got %v, %v", columns, err)
	}
	var sizes []int64
	for size := range f.Size() {
		sizes = append(sizes, size+1)
	}
	want.WantRows(t, f, []string{"1|[a]", "2|[]", "3|[b,c]"}, sizes...)
}
