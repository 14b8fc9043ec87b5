package vfs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sync"

	"golang.org/x/sys/unix"
)

var direntBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// readNames returns a directory's names, with Dir set where the kernel knows it without a stat.
func readNames(fd int) ([]Entry, error) {
	const lengthAt, typeAt, nameAt = 16, 18, 19 // in struct linux_dirent64
	buffer := direntBuffers.Get().(*[32 << 10]byte)
	defer direntBuffers.Put(buffer)
	var entries []Entry
	for {
		n, err := unix.Getdents(fd, buffer[:])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || n == 0 {
			return entries, err
		}
		for rest := buffer[:n]; len(rest) > 0; {
			length := binary.NativeEndian.Uint16(rest[lengthAt:])
			name := rest[nameAt:length]
			name = name[:bytes.IndexByte(name, 0)]
			if string(name) != "." && string(name) != ".." {
				entries = append(entries, Entry{Name: string(name), Dir: rest[typeAt] == unix.DT_DIR})
			}
			rest = rest[length:]
		}
	}
}

func renameExclusive(fromDir int, from string, toDir int, to string) error {
	err := unix.Renameat2(fromDir, from, toDir, to, unix.RENAME_NOREPLACE)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOSYS) {
		return checkThenRename(fromDir, from, toDir, to)
	}
	return err
}

func startWriteback(fd int, offset, length int64) {
	_ = unix.SyncFileRange(fd, offset, length, unix.SYNC_FILE_RANGE_WRITE) // a hint: Sync reports what fails
}

// syncDevices syncs whole file systems when that is cheaper than syncing each of locs, and returns
// the locations that are left to sync.
func syncDevices(locs []string) ([]string, error) {
	if len(locs) < 256 {
		return locs, nil
	}
	synced := map[uint64]bool{}
	for _, loc := range locs {
		var stat unix.Stat_t
		if err := unix.Stat(Path(loc), &stat); err != nil {
			return nil, localError("sync", loc, err)
		}
		if !synced[stat.Dev] {
			synced[stat.Dev] = true
			if err := syncWith(loc, unix.Syncfs); err != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}
