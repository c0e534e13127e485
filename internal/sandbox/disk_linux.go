package sandbox

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	// maxReserveBytes is room to stage, apply and push the largest change.
	maxReserveBytes = 256 << 20
	minFreeInodes   = 1000
)

// reserveDisk holds back some of the disk while a command runs, so that its work can be saved even if it fills the rest.
// The reserve is a file without a name, which no worker can reach and which goes with this process. Where it cannot be made,
// the command runs without it. release reports whether the rest of the disk was nearly full.
func reserveDisk() (release func() (wasFull bool)) {
	free, _ := freeDisk()
	size := min(free/4, maxReserveBytes)
	reserve, err := os.CreateTemp(SharedTemp, "autoducks-reserve-") // A container's overlay may lack O_TMPFILE.
	if err == nil && os.Remove(reserve.Name()) == nil {
		_ = unix.Fallocate(int(reserve.Fd()), 0, 0, size)
	}
	return func() bool {
		defer reserve.Close()
		free, hasInodes := freeDisk()
		return free < size/4 || !hasInodes
	}
}

func freeDisk() (bytes int64, hasInodes bool) {
	var disk unix.Statfs_t
	_ = unix.Statfs(SharedTemp, &disk)
	return int64(disk.Bavail) * int64(disk.Bsize), disk.Files == 0 || disk.Ffree >= minFreeInodes //nolint:unconvert // It differs by platform.
}
