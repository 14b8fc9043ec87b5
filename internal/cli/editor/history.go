package editor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// maxEntries is how many entries a history keeps. Its file is cut back when it holds twice as many.
const maxEntries = 1000

// A History is what has been entered. Its file, which only its owner can read, has a quoted entry on
// each line, and several shells may add to it at once. The zero History has no file.
type History struct {
	path    string
	entries []string
}

// LoadHistory reads the history in a file, which need not exist. After an error the history has no file.
func LoadHistory(path string) (*History, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return &History{}, err
	}
	lines := slices.Collect(strings.Lines(string(data)))
	kept := lines[max(len(lines)-maxEntries, 0):]
	h := &History{path: path}
	for _, line := range kept {
		if entry, err := strconv.Unquote(strings.TrimSuffix(line, "\n")); err == nil {
			h.entries = append(h.entries, entry)
		}
	}
	if len(lines) > 2*maxEntries {
		return h, h.save(strings.Join(kept, ""), os.O_TRUNC)
	}
	return h, nil
}

// Entries returns a copy of the entries, the oldest first.
func (h *History) Entries() []string { return slices.Clone(h.entries) }

// Add adds an entry unless it repeats the last one. A secret one is kept out of the file.
// After an error the history has no file.
func (h *History) Add(entry string, secret bool) error {
	if n := len(h.entries); n > 0 && h.entries[n-1] == entry {
		return nil
	}
	if h.entries = append(h.entries, entry); secret || h.path == "" {
		return nil
	}
	return h.save(strconv.Quote(entry)+"\n", os.O_APPEND)
}

func (h *History) save(lines string, mode int) error {
	err := writePrivate(h.path, lines, mode)
	if err != nil {
		h.path = ""
	}
	return err
}

func writePrivate(path, text string, mode int) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() { // it may be a link to /dev/null
		err = file.Chmod(0o600)
	}
	if err == nil {
		_, err = file.WriteString(text)
	}
	return errors.Join(err, file.Close())
}
