// Package check finds what hq would refuse in a user's scripts, without running them, and the tables that
// it cannot read.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hq/inputformat"
	"hq/internal/fault"
	"hq/ql"
)

// maxScriptBytes keeps a dump of data that happens to end in .sql out of memory.
const maxScriptBytes = 256 << 20

// A Finding is a statement that hq would refuse, or that could not be checked.
type Finding struct {
	File      string
	Line      int
	Message   string
	Unchecked bool // its syntax depends on a value that is not known

	function string // if set, the finding stands only if nothing creates this function
}

// A Report is the result of checking scripts. Findings are in order of file and line.
type Report struct {
	Files, Statements int
	Findings          []Finding
}

// Options say what is known about how the scripts are run.
type Options struct {
	Variables map[string]string
	Functions []string // that exist before they start
}

type checker struct {
	Report
	options   Options
	engine    *ql.Engine
	formats   *inputformat.Registry
	functions map[string]bool // created anywhere, since one script may source another
}

// Scripts checks files, and the scripts of HiveQL and of shells below directories.
func Scripts(ctx context.Context, engine *ql.Engine, paths []string, options Options) (*Report, error) {
	c := &checker{options: options, engine: engine, formats: inputformat.NewRegistry(), functions: map[string]bool{}}
	for _, name := range options.Functions {
		c.functions[unqualified(name)] = true
	}
	for _, root := range paths {
		if err := c.tree(ctx, root); err != nil {
			return nil, err
		}
	}
	c.Findings = slices.DeleteFunc(c.Findings, func(f Finding) bool { return c.functions[f.function] })
	slices.SortStableFunc(c.Findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	c.Findings = slices.Compact(c.Findings)
	return &c.Report, nil
}

func unqualified(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func (c *checker) tree(ctx context.Context, root string) error {
	info, err := os.Stat(root)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return c.file(root, true)
	}
	// With the separator, a root that is a link is followed.
	return filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if entry.IsDir() {
			if entry.Name()[0] == '.' && filepath.Clean(path) != filepath.Clean(root) {
				return fs.SkipDir
			}
			return nil
		}
		if info, _ := os.Stat(path); info == nil || !info.Mode().IsRegular() {
			return nil
		}
		return c.file(path, false)
	})
}

// file checks a script. One that the user has not named is known by its name or its first line.
func (c *checker) file(path string, named bool) error {
	extension := strings.ToLower(filepath.Ext(path))
	isHiveQL := slices.Contains([]string{".sql", ".hql", ".hiveql", ".hive", ".q", ".ddl", ".hiverc"}, extension)
	isShell := slices.Contains([]string{".sh", ".bash", ".ksh"}, extension)
	if !named && !isHiveQL && !isShell && (extension != "" || !startsAsShell(path)) {
		return nil
	}
	text, err := readScript(path)
	switch {
	case errors.Is(err, errTooLarge):
		c.Findings = append(c.Findings, Finding{File: path, Line: 1, Message: err.Error(), Unchecked: true})
	case err != nil:
		return err
	case isShell || hasShebang(text):
		return c.shellScript(path, text)
	default:
		c.Files++
		return c.script(embedded{path, 1, text})
	}
	return nil
}

var errTooLarge = fmt.Errorf("the file is larger than the limit of %d MB", maxScriptBytes>>20)

func readScript(path string) (string, error) {
	data, err := readStart(path, maxScriptBytes+1)
	if len(data) > maxScriptBytes {
		return "", errTooLarge
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n"), err
}

// refuse records an error about the statement that starts on a line.
func (c *checker) refuse(file string, line int, err error) *Finding {
	if located, ok := errors.AsType[*fault.Error](err); ok && located.Pos.Line > 0 {
		line += located.Pos.Line - 1
	}
	c.Findings = append(c.Findings, Finding{File: file, Line: line, Message: withoutPlace(err).Error()})
	return &c.Findings[len(c.Findings)-1]
}

// withoutPlace drops a line and column that count within a statement.
func withoutPlace(err error) error {
	if located, ok := errors.AsType[*fault.Error](err); ok && located.Pos.Line > 0 {
		return located.Err
	}
	return err
}
