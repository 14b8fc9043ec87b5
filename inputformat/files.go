package inputformat

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"hq/internal/fault"
	"hq/internal/vfs"
)

// A fileFinder gathers the files that count in the directories of some parts.
type fileFinder struct {
	ctx      context.Context
	fs       vfs.FS
	files    []listedFile
	warnings []string

	shallow     bool // subdirectories are not entered, but added to directories
	directories []string
}

const (
	// deepestDirectory stops a loop of links.
	deepestDirectory = 100
	// largestManifest is the most bytes in a file of a symlink table.
	largestManifest = 256 << 20
)

func (f *fileFinder) addPart(part int, location string, l *layout) (err error) {
	first := len(f.files)
	var found bool
	if l.table != nil {
		found, err = f.addSnapshot(part, location, l.table)
	} else {
		found, err = f.addLocation(part, location)
	}
	if err == nil && !found {
		f.warnings = append(f.warnings, location+" does not exist, and is read as having no rows")
	}
	if err != nil || !l.Symlinks {
		return err
	}
	manifests := append([]listedFile(nil), f.files[first:]...)
	f.files = f.files[:first]
	for _, manifest := range manifests {
		if err := f.addTargets(manifest); err != nil {
			return err
		}
	}
	return nil
}

func (f *fileFinder) list(dir string) ([]vfs.Entry, error) {
	if err := f.ctx.Err(); err != nil {
		return nil, err
	}
	return f.fs.List(f.ctx, dir)
}

// addLocation adds a directory or a single file, and reports whether there is one.
func (f *fileFinder) addLocation(part int, location string) (bool, error) {
	entries, err := f.list(location)
	if errors.Is(err, vfs.ErrNotDir) {
		var entry vfs.Entry
		if entry, err = f.fs.Stat(f.ctx, location); err == nil {
			f.addFile(listedFile{part: part, location: location, size: entry.Size, modified: entry.ModTime.UnixNano()})
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	}
	return true, f.addEntries(part, location, entries, 0)
}

func (f *fileFinder) addEntries(part int, dir string, entries []vfs.Entry, depth int) error {
	for _, entry := range entries {
		location := vfs.Join(dir, entry.Name)
		switch {
		case entry.Dir && (entry.Name == "_delta_log" || entry.Name == ".hoodie"):
			return fault.Errorf(fault.Semantic, "%s holds %s, and reading Delta Lake and Hudi tables is not supported", dir, entry.Name)
		case vfs.Hidden(entry.Name):
		case !entry.Dir:
			f.addFile(listedFile{part: part, location: location, size: entry.Size, modified: entry.ModTime.UnixNano()})
		case f.shallow:
			f.directories = append(f.directories, location)
		case depth == deepestDirectory:
			return fault.Errorf(fault.Environment, "%s lies more than %d directories deep in its table", location, deepestDirectory)
		default:
			inner, err := f.list(location)
			if err == nil {
				err = f.addEntries(part, location, inner, depth+1)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *fileFinder) addFile(file listedFile) {
	switch location := file.location; {
	case strings.HasSuffix(location, "._COPYING_"):
		f.warnings = append(f.warnings, location+" is still being uploaded, and is skipped")
	case file.size > 0 && !strings.HasSuffix(location, "_$folder$"): // the mark of a directory in an object store
		f.files = append(f.files, file)
	}
}

// addTargets adds the files that the lines of a manifest name (SymlinkTextInputFormat).
func (f *fileFinder) addTargets(manifest listedFile) error {
	if manifest.size > largestManifest {
		return fault.Corrupt(manifest.location, -1, "a list of paths is over the limit of %d MB", largestManifest>>20)
	}
	text, err := vfs.ReadFile(f.ctx, f.fs, manifest.location)
	if err != nil {
		return err
	}
	scheme, authority, _ := vfs.Split(manifest.location)
	for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		pattern, err := vfs.Qualify(line, vfs.Compose(scheme, authority, "/"))
		if err != nil {
			return fault.Corrupt(manifest.location, -1, "%w", err)
		}
		targets, err := vfs.Glob(f.ctx, f.fs, pattern)
		found := len(targets) > 0
		for i := 0; i < len(targets) && found && err == nil; i++ {
			found, err = f.addLocation(manifest.part, targets[i])
		}
		if err != nil {
			return err
		}
		if !found {
			return fault.Corrupt(manifest.location, -1, "it lists %s, which does not exist", pattern)
		}
	}
	return nil
}
