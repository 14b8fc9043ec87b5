package mem

import "golang.org/x/sys/unix"

func physical() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only on a bad pointer
	return int64(info.Totalram) * int64(info.Unit)
}

// adviseHuge takes memory that starts on a page, as all of Go's large allocations do.
func adviseHuge(start, size uintptr) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, size, unix.MADV_HUGEPAGE) // only advice
}
