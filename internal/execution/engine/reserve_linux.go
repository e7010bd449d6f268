package engine

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// reserve sets room aside for what will be appended to a file. A file system that cannot do so is no error.
func reserve(file *os.File, size int64) error {
	err := unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, size)
	if errors.Is(err, unix.EINTR) {
		return reserve(file, size)
	}
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return err
	}
	return nil
}
