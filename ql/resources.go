package ql

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"slices"

	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ql/parse"
)

// resources are what ADD FILE and ADD JAR have added to a session.
type resources struct {
	added   map[string][]resource // by kind
	copies  map[string]string     // the local paths of remote jars that have been needed
	scratch []string              // directories that hold copies of remote files
}

type resource struct {
	location string
	local    string // its path on this machine; a jar has none
}

// files returns the local paths of the added files.
func (r *resources) files() (paths []string) {
	for _, file := range r.added["file"] {
		paths = append(paths, file.local)
	}
	return paths
}

func (r *resources) close() (err error) {
	for _, dir := range r.scratch {
		if removeErr := vfs.RemoveScratch(dir); removeErr != nil {
			err = removeErr
		}
	}
	*r = resources{}
	return err
}

func (s *Session) runResources(ctx context.Context, command *parse.Resources, out *delivery) error {
	switch {
	case command.Verb == "list":
		var locations []string
		for _, r := range s.resources.added[command.Kind] {
			locations = append(locations, r.shown())
		}
		return out.lines("resource", locations)
	case command.Verb == "add" && command.Kind == "archive":
		return fault.At(fault.Semantic, command.Pos, "ADD ARCHIVE is not supported by hq; unpack it, and ADD FILE its directory")
	case command.Verb == "add" && len(command.Paths) == 0:
		return fault.At(fault.Parse, command.Pos, "ADD needs one or more paths")
	case len(command.Paths) == 0:
		delete(s.resources.added, command.Kind)
	}
	for _, path := range command.Paths {
		if err := s.changeResource(ctx, command, path); err != nil {
			return err
		}
	}
	return nil
}

func (r resource) shown() string {
	if vfs.IsLocal(r.location) {
		return vfs.Path(r.location)
	}
	return r.location
}

func (s *Session) changeResource(ctx context.Context, command *parse.Resources, path string) (err error) {
	r, adds := resource{location: path}, command.Verb == "add"
	switch {
	case command.Kind == "file":
		if r.location, err = qualifyResource(s.settings, path); err == nil && adds {
			r.local, err = s.localize(ctx, s.files(), r.location)
		}
	case adds: // a jar is only noted, until a function needs it
		err = s.permitResource(parse.Resource{Kind: command.Kind, Location: path})
		delete(s.resources.copies, path)
	}
	switch {
	case err == nil && adds:
		s.resources.add(command.Kind, r)
	case err == nil:
		s.resources.remove(command.Kind, func(old resource) bool { return vfs.Base(old.location) == vfs.Base(r.location) })
	}
	return err
}

// add replaces a file of the same last name, by which a program finds it. Jars may share theirs.
func (r *resources) add(kind string, added resource) {
	r.remove(kind, func(old resource) bool {
		return old.location == added.location || kind == "file" && vfs.Base(old.location) == vfs.Base(added.location)
	})
	r.added[kind] = append(r.added[kind], added)
}

func (r *resources) remove(kind string, unwanted func(resource) bool) {
	if r.added == nil {
		r.added = map[string][]resource{}
	}
	r.added[kind] = slices.DeleteFunc(r.added[kind], unwanted)
}

// localize returns the path of a local file, or of a private copy of a remote one.
func (s *Session) localize(ctx context.Context, files vfs.FS, location string) (string, error) {
	if _, err := files.Stat(ctx, location); err != nil || vfs.IsLocal(location) {
		return vfs.Path(location), err
	}
	dir, err := s.makeScratch()
	if err != nil {
		return "", err
	}
	local := filepath.Join(dir, vfs.Base(location))
	return local, vfs.Copy(ctx, files, location, vfs.FromPath(local))
}

// makeScratch returns a new local directory that lasts as long as the session.
func (s *Session) makeScratch() (string, error) {
	dir, err := filepath.Abs(filepath.Join(vfs.ScratchRoot(conf.ScratchDir.Get(s.settings)), "hq-files-"+rand.Text()))
	if err == nil {
		err = vfs.MakeScratch(dir)
	}
	if err != nil {
		return "", err
	}
	s.resources.scratch = append(s.resources.scratch, dir)
	return dir, nil
}
