// Package layers tests that imports point one way, as docs/architecture.md describes.
package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// order lists the packages from the bottom up: each may import only those before it.
// A name that ends in /... covers a tree, whose packages may import one another,
// but for those that are listed on their own.
var order = strings.Fields(`
	internal/fault internal/javaregex internal/jsonscan/...
	vector/types/... vector/mem vector/kernel/... vector vector/expr vector/vectortest
	internal/conf internal/sasl internal/vfs/... hdfsclient/... internal/filesystems internal/filesystems/clustertest internal/jvm
	formats formats/formattest formats/codec/... formats/spelling formats/serde formats/text formats/infer formats/sequencefile formats/columnar formats/parquet/...
	formats/orc formats/rcfile formats/avro
	ops/udf ops/hashtable ops/order ops/udf/... ops/eval ops/spill ops/agg ops/window ops
	ppr inputformat/acid inputformat
	ql/parse ql/catalog ql/catalog/metastore/... ql/pathtable ql/plan ql/analyze/... ql/optimize
	ql/write ql/dfs ql/ddl ql/exec ql/yarn
	ql
	ql/sqldriver internal/hs2/... internal/check internal/cli/...
	cmd/hq conformance/... examples/...
`)

func rank(pkg string) int {
	if own := slices.Index(order, pkg); own >= 0 {
		return own
	}
	return slices.IndexFunc(order, func(name string) bool {
		tree, isTree := strings.CutSuffix(name, "/...")
		return pkg == tree || isTree && strings.HasPrefix(pkg, tree+"/")
	})
}

func TestImportsPointOneWay(t *testing.T) {
	const root = "../.."
	checked := 0
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != ".":
			if _, err := os.Stat(filepath.Join(root, path, "go.mod")); err == nil || entry.Name() == "testdata" || path[0] == '.' {
				return fs.SkipDir
			}
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			checked += checkImports(t, root, path)
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}

func checkImports(t *testing.T, root, path string) (checked int) {
	file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, path), nil, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	own := rank(filepath.Dir(path))
	if own < 0 {
		t.Errorf("%s: give its package a place in the order", path)
		return 0
	}
	for _, spec := range file.Imports {
		if imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "hq/"); ours {
			checked++
			if rank(imported) > own {
				t.Errorf("%s imports %s, which is above it", path, imported)
			}
		}
	}
	return checked
}
