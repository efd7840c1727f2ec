package audit

import (
	"errors"
	"os"
	"syscall"
)

// syncData skips the file's times, which File.Sync would write as well.
func syncData(f *os.File) error {
	for {
		if err := syscall.Fdatasync(int(f.Fd())); !errors.Is(err, syscall.EINTR) {
			return os.NewSyscallError("fdatasync", err)
		}
	}
}
