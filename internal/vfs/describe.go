package vfs

import (
	"os"
	"os/user"
	"strconv"
	"syscall"
	"time"
)

// Describe gives an entry that has no Access the one that Hadoop would show, and a time if it has none.
func Describe(loc string, entry Entry) Entry {
	entry.Access = &Access{Mode: 0o666, Owner: User(), Group: User(), Replicas: 1}
	if entry.Dir {
		entry.Access.Mode = 0o777
	}
	if entry.ModTime.IsZero() {
		entry.ModTime = time.Unix(0, 0)
	}
	if !IsLocal(loc) {
		return entry
	}
	info, err := os.Stat(Path(loc))
	if err != nil {
		return entry
	}
	entry.ModTime, entry.Access.Mode = info.ModTime(), info.Mode()
	if status, ok := info.Sys().(*syscall.Stat_t); ok {
		access := entry.Access
		access.Owner, access.Group = strconv.Itoa(int(status.Uid)), strconv.Itoa(int(status.Gid))
		if owner, err := user.LookupId(access.Owner); err == nil {
			access.Owner = owner.Username
		}
		if group, err := user.LookupGroupId(access.Group); err == nil {
			access.Group = group.Name
		}
	}
	return entry
}
