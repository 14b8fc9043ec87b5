package dfs

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"hq/internal/vfs"
)

func (s *shell) list(paths []string) error {
	items, err := s.find(paths, false, false)
	for _, each := range items {
		if each.Dir && !s.flags["-d"] {
			err = s.listDirectory(each)
		} else {
			err = s.print(s.describe([]item{each}))
		}
		if err != nil {
			break
		}
	}
	return err
}

func (s *shell) listDirectory(dir item) error {
	items, err := s.children(dir)
	if err != nil || len(items) == 0 {
		return err
	}
	lines := s.describe(items)
	if !s.flags["-R"] {
		if !s.flags["-C"] {
			lines = append([]string{fmt.Sprintf("Found %d items", len(items))}, lines...)
		}
		return s.print(lines)
	}
	for i := 0; i < len(items) && err == nil; i++ {
		if err = s.print(lines[i : i+1]); err == nil && items[i].Dir {
			err = s.listDirectory(items[i])
		}
	}
	return err
}

// describe returns the lines of Hadoop's Ls.
func (s *shell) describe(items []item) (lines []string) {
	owners, groups, sizes := 0, 0, 10
	for i := range items {
		each := &items[i]
		if each.Access == nil {
			each.Entry = vfs.Describe(each.loc, each.Entry)
		}
		owners, groups, sizes = max(owners, len(each.Access.Owner)), max(groups, len(each.Access.Group)), max(sizes, len(s.size(each.Size)))
	}
	for _, each := range items {
		if s.flags["-C"] {
			lines = append(lines, each.shown)
			continue
		}
		access := each.Access
		mode, replicas := []byte(access.Mode.Perm().String()), strconv.Itoa(access.Replicas)
		if each.Dir {
			mode[0], replicas = 'd', "-"
		}
		if access.Mode&fs.ModeSticky != 0 {
			mode[9] = "Tt"[access.Mode&1]
		}
		lines = append(lines, fmt.Sprintf("%s %3s %-*s %-*s %*s %s %s", mode, replicas, owners, access.Owner, groups, access.Group,
			sizes, s.size(each.Size), each.ModTime.In(s.env.Call.Zone).Format("2006-01-02 15:04"), each.shown))
	}
	return lines
}

// size is in bytes, or with -h as Hadoop's TraditionalBinaryPrefix has it.
func (s *shell) size(n int64) string {
	if !s.flags["-h"] || n < 1024 {
		return strconv.FormatInt(n, 10)
	}
	power := 1
	for n>>(10*power) >= 1024 {
		power++
	}
	unit, format := int64(1)<<(10*power), "%.1f %c"
	if n%unit == 0 {
		format = "%.0f %c"
	}
	return fmt.Sprintf(format, float64(n)/float64(unit), " KMGTPE"[power])
}

// usage prints the bytes of each item, and those with its replicas.
func (s *shell) usage(paths []string) error {
	found, err := s.find(paths, false, false)
	if err != nil {
		return err
	}
	var rows [][3]string
	var widths [2]int
	for _, each := range found {
		items := []item{each}
		if each.Dir && !s.flags["-s"] {
			if items, err = s.children(each); err != nil {
				return err
			}
		}
		for _, each := range items {
			bytes, stored, err := s.measure(each)
			if err != nil {
				return err
			}
			row := [3]string{s.size(bytes), s.size(stored), each.shown}
			rows, widths = append(rows, row), [2]int{max(widths[0], len(row[0])), max(widths[1], len(row[1]))}
		}
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = fmt.Sprintf("%-*s  %-*s  %s", widths[0], row[0], widths[1], row[1], row[2])
	}
	return s.print(lines)
}

func (s *shell) measure(top item) (bytes, stored int64, err error) {
	if !top.Dir {
		return top.Size, top.Size * int64(max(cmp.Or(top.Access, new(vfs.Access)).Replicas, 1)), nil
	}
	items, err := s.children(top)
	for i := 0; i < len(items) && err == nil; i++ {
		var more, moreStored int64
		more, moreStored, err = s.measure(items[i])
		bytes, stored = bytes+more, stored+moreStored
	}
	return bytes, stored, err
}

func (s *shell) cat(paths []string) error {
	items, err := s.find(paths, false, false)
	for i := 0; i < len(items) && err == nil; i++ {
		err = s.catFile(items[i])
	}
	return err
}

func (s *shell) catFile(each item) error {
	const longestLine = 256 << 20
	if each.Dir {
		return s.errorf("%s is a directory", each.loc)
	}
	file, err := s.fs.Open(s.ctx, each.loc, each.Size)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	pieces := bufio.NewScanner(io.NewSectionReader(file, 0, file.Size()))
	pieces.Buffer(make([]byte, min(file.Size()+1, 4<<20)), longestLine)
	pieces.Split(wholeLines)
	for pieces.Scan() && pieces.Err() == nil {
		if err := cmp.Or(s.ctx.Err(), s.print(strings.Split(pieces.Text(), "\n"))); err != nil {
			return err
		}
	}
	if errors.Is(pieces.Err(), bufio.ErrTooLong) {
		return s.errorf("%s has a line of over %d MB", each.loc, longestLine>>20)
	}
	return pieces.Err()
}

// wholeLines is a bufio.SplitFunc that takes all the lines that are at hand.
func wholeLines(data []byte, atEnd bool) (int, []byte, error) {
	if end := bytes.LastIndexByte(data, '\n'); end >= 0 {
		return end + 1, data[:end], nil
	}
	if atEnd && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}
