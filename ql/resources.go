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
	// A jar is only noted: scripts add them for SerDes that hq has built in, so it need not exist.
	r := resource{location: path}
	if command.Kind == "file" {
		defaultFS := conf.DefaultFS.Get(s.settings)
		if scheme, _, _ := vfs.Split(path); scheme == "" {
			defaultFS = vfs.LocalFS
		}
		if r.location, err = vfs.Qualify(path, defaultFS); err == nil && command.Verb == "add" {
			r.local, err = s.localize(ctx, r.location)
		}
		if err != nil {
			return err
		}
	}
	// A program finds a file by its last name, so a later file of that name replaces an earlier one.
	kept := slices.DeleteFunc(s.resources.added[command.Kind], func(old resource) bool {
		return vfs.Base(old.location) == vfs.Base(r.location)
	})
	if command.Verb == "add" {
		kept = append(kept, r)
	}
	if s.resources.added == nil {
		s.resources.added = map[string][]resource{}
	}
	s.resources.added[command.Kind] = kept
	return nil
}

// localize returns the path of a local file, or of a private copy of a remote one.
func (s *Session) localize(ctx context.Context, location string) (string, error) {
	if _, err := s.files().Stat(ctx, location); err != nil || vfs.IsLocal(location) {
		return vfs.Path(location), err
	}
	dir, err := filepath.Abs(filepath.Join(vfs.ScratchRoot(conf.ScratchDir.Get(s.settings)), "hq-files-"+rand.Text()))
	if err == nil {
		err = vfs.MakeScratch(dir)
	}
	if err != nil {
		return "", err
	}
	s.resources.scratch = append(s.resources.scratch, dir)
	local := filepath.Join(dir, vfs.Base(location))
	return local, vfs.Copy(ctx, s.files(), location, vfs.FromPath(local))
}
