package mem

import "golang.org/x/sys/unix"

func physical() int64 {
	size, _ := unix.SysctlUint64("hw.memsize") // every macOS has it
	return int64(size)
}

func adviseHuge(_, _ uintptr) {}
