package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// systemImports are the ways to files, programs and the network that a session's confinement does not see.
var systemImports = strings.Fields("os os/exec net net/http syscall golang.org/x/sys/unix hq/internal/filesystems")

// statementTrees hold the code that a client's statement runs.
var statementTrees = strings.Fields("formats inputformat ops ppr ql vector")

// reviewed lists the files there that use them. Each takes no path, address or program from a
// statement, or else first asks Settings.Permit.
var reviewed = strings.Fields(`
	formats/formattest/* ops/spill/spill.go ops/transform.go ops/udf/text/search.go
	ql/catalog/embedded.go ql/catalog/metastore/* ql/catalog/metastore/metastoretest/*
	ql/confinement.go ql/doctor.go ql/engine.go ql/files.go ql/log.go ql/paths.go ql/private.go ql/session.go ql/variables.go
	ql/write/guard.go ql/write/metastore.go ql/write/warehouse.go ql/yarn/*
	vector/mem/* vector/types/zone.go
`)

func TestOnlyReviewedFilesReachTheSystem(t *testing.T) {
	for _, tree := range statementTrees {
		err := fs.WalkDir(os.DirFS("../.."), tree, func(name string, _ fs.DirEntry, err error) error {
			exempt := strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/") || slices.ContainsFunc(reviewed, func(pattern string) bool {
				matches, _ := path.Match(pattern, name)
				return matches
			})
			if err != nil || exempt || path.Ext(name) != ".go" {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
			if err != nil {
				return err
			}
			for _, spec := range file.Imports {
				if imported := strings.Trim(spec.Path.Value, `"`); slices.Contains(systemImports, imported) {
					t.Errorf("%s imports %s: use the statement's vfs.FS, or see docs/security.md and list the file in this test", name, imported)
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
