package dfs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"hq/internal/vfs"
	"hq/ql/write"
)

// lookUp returns nil if there is nothing at loc.
func (s *shell) lookUp(loc string) (*vfs.Entry, error) {
	entry, err := s.fs.Stat(s.ctx, loc)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return &entry, err
}

func (s *shell) needParent(loc string) error {
	parent, err := s.lookUp(vfs.Dir(loc))
	if err == nil && (parent == nil || !parent.Dir) {
		return s.errorf("there is no directory %s", vfs.Dir(loc))
	}
	return err
}

func (s *shell) mkdir(paths []string) error {
	for _, path := range paths {
		dir, err := s.env.Qualify(path, false)
		if err != nil {
			return err
		}
		if !s.flags["-p"] {
			if taken, err := s.lookUp(dir); err != nil || taken != nil {
				return cmp.Or(err, s.errorf("%s exists", dir))
			}
			if err := s.needParent(dir); err != nil {
				return err
			}
		}
		if err := s.fs.MkdirAll(s.ctx, dir); err != nil {
			return err
		}
	}
	return nil
}

func (s *shell) remove(paths []string) error {
	items, err := s.find(paths, false, s.flags["-f"])
	if err != nil {
		return err
	}
	byParent := map[string][]string{}
	for _, each := range items {
		if each.Dir && !s.flags["-r"] && !s.flags["-R"] {
			return s.errorf("%s is a directory, which needs -r", each.loc)
		}
		byParent[vfs.Dir(each.loc)] = append(byParent[vfs.Dir(each.loc)], vfs.Base(each.loc))
	}
	for _, parent := range slices.Sorted(maps.Keys(byParent)) {
		if err := write.Remove(s.ctx, s.env, parent, byParent[parent], s.flags["-skipTrash"]); err != nil {
			return err
		}
	}
	lines := make([]string, len(items))
	for i, each := range items {
		lines[i] = "Deleted " + each.shown
	}
	return s.print(lines)
}

// transfer calls send with each source and where it goes: into the last path if that is a directory,
// and else to that name.
func (s *shell) transfer(paths []string, fromLocal, toLocal bool, send func(from item, to string) error) error {
	sources, err := s.find(paths[:len(paths)-1], fromLocal, false)
	if err != nil {
		return err
	}
	typed := paths[len(paths)-1]
	target, err := s.env.Qualify(typed, toLocal)
	if err != nil {
		return err
	}
	existing, err := s.lookUp(target)
	into := existing != nil && existing.Dir
	switch {
	case err != nil, into:
	case len(sources) > 1 || strings.HasSuffix(typed, "/"):
		err = s.errorf("there is no directory %s", target)
	default:
		err = s.needParent(target)
	}
	for i := 0; i < len(sources) && err == nil; i++ {
		to := target
		if into {
			to = vfs.Join(target, vfs.Base(sources[i].loc))
		}
		if err = s.checkApart(sources[i].loc, to); err == nil {
			err = send(sources[i], to)
		}
	}
	return err
}

func (s *shell) checkApart(from, to string) error {
	source, err := s.fs.Resolve(s.ctx, from)
	target, otherErr := s.fs.Resolve(s.ctx, to)
	if err = cmp.Or(err, otherErr); err == nil && vfs.Contains(source, target) {
		return s.errorf("%s is or lies in %s", to, from)
	}
	return err
}

func (s *shell) move(paths []string) error {
	return s.transfer(paths, false, false, func(from item, to string) error { return s.fs.Rename(s.ctx, from.loc, to) })
}

func (s *shell) copy(paths []string, fromLocal, toLocal bool) error {
	return s.transfer(paths, fromLocal, toLocal, s.copyItem)
}

func (s *shell) copyItem(from item, to string) error {
	existing, err := s.lookUp(to)
	if err != nil {
		return err
	}
	if existing != nil && (existing.Dir != from.Dir || !from.Dir && !s.flags["-f"]) {
		return s.errorf("%s exists", to)
	}
	if !from.Dir {
		return s.copyFile(from.loc, to, existing != nil)
	}
	items, err := s.children(from)
	if err == nil {
		err = s.fs.MkdirAll(s.ctx, to)
	}
	for i := 0; i < len(items) && err == nil; i++ {
		err = s.copyItem(items[i], vfs.Join(to, items[i].Name))
	}
	return err
}

// copyFile copies under a hidden name first, so that no query reads half a file.
func (s *shell) copyFile(from, to string, replace bool) error {
	dir := vfs.Dir(to)
	draft := vfs.Join(dir, "."+rand.Text()+"._COPYING_")
	err := vfs.Copy(s.ctx, s.fs, from, draft)
	if err == nil && replace {
		err = write.Remove(s.ctx, s.env, dir, []string{vfs.Base(to)}, false)
	}
	if err == nil {
		err = s.fs.Rename(s.ctx, draft, to)
	}
	if err != nil {
		_ = s.fs.Remove(context.WithoutCancel(s.ctx), draft) // it may never have been made
	}
	return err
}
