package acid

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"hq/internal/fault"
	"hq/internal/vfs"
)

// A directory is a base or a delta: the rows, or the deletions, of some writes.
type directory struct {
	name        string
	kind        string // its name's prefix; empty for the files from before the table was transactional
	first, last int64  // the writes; zero for those files
	statement   int64  // within a write, or negative
	visibility  int64  // the transaction that compacted it, or zero
	files       []File
}

const (
	base        = "base_"
	delta       = "delta_"
	deleteDelta = "delete_delta_"

	noStatement = -1
	// deepest stops a loop of links.
	deepest = 100
)

// A File is a file of rows that is not empty.
type File struct {
	Location string
	Size     int64
}

// parseDirectory reads base_W, or [delete_]delta_W_W with perhaps _STATEMENT; any may end in _vTRANSACTION.
// The kind of another name is empty.
func parseDirectory(name string) (d directory, ok bool) {
	d = directory{name: name, statement: noStatement}
	for _, kind := range []string{base, delta, deleteDelta} {
		if strings.HasPrefix(name, kind) {
			d.kind = kind
		}
	}
	if d.kind == "" {
		return d, true
	}
	ok = true
	number := func(text string) int64 {
		n, err := strconv.ParseInt(text, 10, 64)
		ok = ok && err == nil
		return max(n, 0) // Hive 2 compacted original files into a base of the least BIGINT
	}
	writes, visibility, compacted := strings.Cut(name[len(d.kind):], "_v")
	if compacted {
		d.visibility = number(visibility)
	}
	switch parts := strings.Split(writes, "_"); {
	case d.kind == base && len(parts) == 1:
		d.last = number(parts[0])
	case d.kind != base && len(parts) == 3:
		d.statement = number(parts[2])
		fallthrough
	case d.kind != base && len(parts) == 2:
		d.first, d.last = number(parts[0]), number(parts[1])
	default:
		ok = false
	}
	return d, ok
}

// A chooser picks the directories of one table or partition, as AcidUtils.getAcidState does.
type chooser struct {
	ctx      context.Context
	fs       vfs.FS
	snapshot *Snapshot
	location string
}

// choose returns the directories that count, with their files.
func (c *chooser) choose() ([]directory, error) {
	entries, err := c.fs.List(c.ctx, c.location)
	if err != nil {
		return nil, err
	}
	var bases, deltas []directory
	var originals []vfs.Entry
	for _, entry := range entries {
		switch d, ok := parseDirectory(entry.Name); {
		case !entry.Dir || d.kind == "":
			originals = append(originals, entry)
		case !ok:
			return nil, fault.Corrupt(vfs.Join(c.location, entry.Name), -1, "this is not the name of a base or a delta")
		case d.visibility != 0 && !c.snapshot.Transactions.has(d.visibility):
		case d.kind == base:
			bases = append(bases, d)
		case c.snapshot.Writes.count(d.first, d.last) > 0:
			deltas = append(deltas, d)
		}
	}
	start, err := c.newestBase(bases)
	if err != nil {
		return nil, err
	}
	chosen := append([]directory{start}, c.coveringDeltas(deltas, start.last)...)
	for i := 0; i < len(chosen) && err == nil; i++ {
		if d := &chosen[i]; d.kind == "" {
			err = c.addFiles(d, c.location, originals, 0)
		} else {
			err = c.addDirectory(d, vfs.Join(c.location, d.name), 0)
		}
	}
	return chosen, err
}

// newestBase returns the newest base that the snapshot can use, or else the directory of the original files.
func (c *chooser) newestBase(bases []directory) (directory, error) {
	slices.SortFunc(bases, func(a, b directory) int {
		return cmp.Or(cmp.Compare(b.last, a.last), cmp.Compare(b.visibility, a.visibility))
	})
	writes, compacted := &c.snapshot.Writes, false
	for _, d := range bases {
		var err error
		if compacted, err = c.isCompacted(d); err != nil {
			return d, err
		}
		// A compaction merges all earlier writes, and drops the aborted. Any other base is one write's.
		if compacted && d.last <= writes.High && within(writes.Open, 0, d.last) == 0 || !compacted && writes.has(d.last) {
			return d, nil
		}
	}
	if compacted {
		return directory{}, fault.Errorf(fault.Environment, "%s was compacted after the statement began; run it again", c.location)
	}
	return directory{}, nil
}

// isCompacted also knows the bases of Hive 3, which are marked by a file, and not in their names.
func (c *chooser) isCompacted(d directory) (bool, error) {
	if d.visibility != 0 {
		return true, nil
	}
	mark, err := vfs.ReadFile(c.ctx, c.fs, vfs.Join(vfs.Join(c.location, d.name), "_metadata_acid"))
	if isMissing(err) {
		return false, nil
	}
	return bytes.Contains(mark, []byte(`"compacted"`)), err
}

// coveringDeltas returns the deltas after a write, without those that a compacted one has replaced.
func (c *chooser) coveringDeltas(deltas []directory, covered int64) (chosen []directory) {
	slices.SortFunc(deltas, func(a, b directory) int {
		return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(b.last, a.last), cmp.Compare(a.statement, b.statement),
			cmp.Compare(a.kind, b.kind), cmp.Compare(b.visibility, a.visibility))
	})
	for _, d := range deltas {
		if d.last > covered {
			if c.snapshot.Writes.count(covered+1, d.last) > 0 {
				chosen, covered = append(chosen, d), d.last
			}
			continue
		}
		if len(chosen) == 0 {
			continue
		}
		// The same writes may have a delta and a delete delta, and one of each for every statement.
		before := chosen[len(chosen)-1]
		sameWrites, repeated := d.first == before.first && d.last == before.last, d.kind == before.kind && d.statement == before.statement
		if sameWrites && !repeated && (before.statement != noStatement || d.statement == noStatement) {
			chosen = append(chosen, d)
		}
	}
	return chosen
}

func (c *chooser) addDirectory(d *directory, location string, depth int) error {
	if depth > deepest {
		return fault.Errorf(fault.Environment, "%s lies more than %d directories deep in its table", location, deepest)
	}
	entries, err := c.fs.List(c.ctx, location)
	if err != nil {
		return err
	}
	return c.addFiles(d, location, entries, depth)
}

func (c *chooser) addFiles(d *directory, location string, entries []vfs.Entry, depth int) error {
	for _, entry := range entries {
		switch path := vfs.Join(location, entry.Name); {
		case vfs.Hidden(entry.Name):
		case strings.HasSuffix(entry.Name, "_flush_length"):
			return fault.Errorf(fault.Semantic, "streaming ingest has not closed %s, and reading such a delta is not supported", location)
		case entry.Dir:
			if err := c.addDirectory(d, path, depth+1); err != nil {
				return err
			}
		case entry.Size > 0 && !strings.HasSuffix(entry.Name, "_$folder$"):
			d.files = append(d.files, File{path, entry.Size})
		}
	}
	return nil
}
