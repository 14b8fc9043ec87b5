//go:build !linux

package vfs

import "golang.org/x/sys/unix"

func readNames(fd int) ([]Entry, error) {
	buffer := make([]byte, 8<<10)
	var entries []Entry
	for {
		n, err := unix.ReadDirent(fd, buffer)
		if err != nil || n == 0 {
			return entries, err
		}
		_, _, names := unix.ParseDirent(buffer[:n], -1, nil)
		for _, name := range names {
			entries = append(entries, Entry{Name: name})
		}
	}
}

func renameExclusive(fromDir int, from string, toDir int, to string) error {
	return checkThenRename(fromDir, from, toDir, to)
}

func startWriteback(int, int64, int64) {}

func syncDevices(locs []string) ([]string, error) { return locs, nil }
