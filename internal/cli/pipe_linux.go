package cli

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// widenPipe lets a pipe hold several batches, so that hq and its reader do not wake each other for
// every 64 KB. It does nothing to any other kind of output.
func widenPipe(out io.Writer) {
	if file, ok := out.(*os.File); ok {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETPIPE_SZ, 1<<20)
	}
}
