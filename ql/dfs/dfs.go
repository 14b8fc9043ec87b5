// Package dfs runs the dfs statement, which is the common part of Hadoop's FsShell.
package dfs

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ql/write"
)

type command struct {
	usage  string // its flags in brackets, and then its paths
	fewest int    // paths
	run    func(s *shell, paths []string) error
}

func commands() map[string]command {
	put := command{"[-f] LOCAL... TARGET", 2, func(s *shell, paths []string) error { return s.copy(paths, true, false) }}
	get := command{"[-f] PATH... LOCAL", 2, func(s *shell, paths []string) error { return s.copy(paths, false, true) }}
	return map[string]command{
		"-ls":    {"[-R] [-d] [-h] [-C] [PATH...]", 0, (*shell).list},
		"-du":    {"[-s] [-h] [PATH...]", 0, (*shell).usage},
		"-cat":   {"PATH...", 1, (*shell).cat},
		"-mkdir": {"[-p] PATH...", 1, (*shell).mkdir},
		"-mv":    {"PATH... TARGET", 2, (*shell).move},
		"-cp":    {"[-f] PATH... TARGET", 2, func(s *shell, paths []string) error { return s.copy(paths, false, false) }},
		"-rm":    {"[-r] [-R] [-f] [-skipTrash] PATH...", 1, (*shell).remove},
		"-rmr":   {"[-skipTrash] PATH...", 1, func(s *shell, paths []string) error { s.flags["-r"] = true; return s.remove(paths) }},
		"-put":   put, "-copyFromLocal": put, "-get": get, "-copyToLocal": get,
	}
}

// A shell runs one command.
type shell struct {
	ctx   context.Context
	env   write.Env
	fs    vfs.FS
	name  string
	flags map[string]bool
	print func(lines []string) error
}

// Run runs a command, such as -ls -R /data, and hands what it prints to print.
func Run(ctx context.Context, env write.Env, words []string, print func(lines []string) error) error {
	s := &shell{ctx: ctx, env: env, fs: env.Warehouse.FS, print: print}
	c, paths, err := s.parse(words)
	if err != nil {
		return err
	}
	return c.run(s, paths)
}

// Check returns the error that Run would meet in a command's words, before it looks at any file.
func Check(words []string) error {
	_, _, err := new(shell).parse(words)
	return err
}

// parse notes the name and the flags of a command.
func (s *shell) parse(words []string) (c command, paths []string, err error) {
	known := commands()
	names := strings.Join(slices.Sorted(maps.Keys(known)), ", ")
	if len(words) == 0 {
		return c, nil, fault.Errorf(fault.Semantic, "dfs needs one of %s", names)
	}
	c, ok := known[words[0]]
	if !ok {
		return c, nil, fault.Errorf(fault.Semantic, "dfs %s is not supported by hq, which has %s", words[0], names)
	}
	s.name, s.flags, paths = words[0], map[string]bool{}, words[1:]
	for ; len(paths) > 0 && strings.HasPrefix(paths[0], "-"); paths = paths[1:] {
		if s.flags[paths[0]] = true; !strings.Contains(c.usage, "["+paths[0]+"]") {
			return c, nil, s.errorf("%s is not supported; use dfs %s %s", paths[0], s.name, c.usage)
		}
	}
	if len(paths) < c.fewest {
		return c, nil, s.errorf("use dfs %s %s", s.name, c.usage)
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	return c, paths, nil
}

func (s *shell) errorf(format string, args ...any) error {
	return fault.Errorf(fault.Semantic, "dfs "+s.name+": "+format, args...)
}

// An item is a file or directory.
type item struct {
	vfs.Entry
	loc   string
	shown string // its path, in the form that the user typed
}

func (i item) child(entry vfs.Entry) item {
	return item{entry, vfs.Join(i.loc, entry.Name), strings.TrimPrefix(vfs.Join(i.shown, entry.Name), "./")}
}

// find returns what some patterns match. Unless lenient, each must match something.
func (s *shell) find(patterns []string, local, lenient bool) (items []item, err error) {
	for _, typed := range patterns {
		pattern, err := s.env.Qualify(typed, local)
		if err != nil {
			return nil, err
		}
		matches, err := vfs.Glob(s.ctx, s.fs, pattern)
		if err != nil {
			return nil, err
		}
		if len(matches) == 0 && !lenient {
			return nil, &fs.PathError{Op: "dfs " + s.name, Path: pattern, Err: fs.ErrNotExist}
		}
		for _, loc := range matches {
			entry, err := s.fs.Stat(s.ctx, loc)
			if err != nil {
				return nil, err
			}
			items = append(items, item{entry, loc, asTyped(typed, pattern, loc)})
		}
	}
	return items, nil
}

// asTyped returns a match of a pattern with as much of its start as the user typed of the pattern's.
func asTyped(typed, pattern, loc string) string {
	typed = strings.TrimSuffix(typed, "/")
	for typed != "" && vfs.Dir(pattern) != pattern {
		if below, ok := vfs.Rel(pattern, loc); ok {
			return vfs.Join(typed, below)
		}
		typed, pattern = typed[:max(strings.LastIndexByte(typed, '/'), 0)], vfs.Dir(pattern)
	}
	if below, _ := vfs.Rel(pattern, loc); vfs.Dir(pattern) != pattern {
		return below
	} else if strings.Contains(typed, ":") {
		return loc
	}
	return vfs.Path(loc)
}

func (s *shell) children(dir item) ([]item, error) {
	entries, err := s.fs.List(s.ctx, dir.loc)
	items := make([]item, len(entries))
	for i, entry := range entries {
		items[i] = dir.child(entry)
	}
	return items, cmp.Or(err, context.Cause(s.ctx))
}
