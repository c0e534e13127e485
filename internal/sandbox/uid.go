package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync/atomic"
)

// Workers' uids lie above people's and below 65,536, so that they exist under a remapped Docker too.
const (
	firstUID = 40_000
	uidCount = 20_000
)

// claimUID finds a uid, and the gid of the same number, that nothing else uses.
// Making the box's folder is the claim: mkdir is atomic, also between processes.
func claimUID() (uid int, dir string, err error) {
	for range 100 {
		uid = firstUID + rand.IntN(uidCount)
		name := strconv.Itoa(uid)
		_, noUser := user.LookupId(name)
		_, noGroup := user.LookupGroupId(name)
		if noUser == nil || noGroup == nil || len(processesOf(uid)) > 0 {
			continue
		}
		dir = folderOf(uid)
		if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
			return uid, dir, err
		}
	}
	return 0, "", errors.New("no free uid was found")
}

// folderOf gives paths that are all equally long, so that one can replace another even in a binary file.
func folderOf(number int) string {
	return filepath.Join(SharedTemp, fmt.Sprintf("autoducks-worker-%05d", number))
}

func addUser(uid int, home string) error {
	return errors.Join(
		appendLine("/etc/passwd", fmt.Sprintf("worker%[1]d:x:%[1]d:%[1]d::%[2]s:/bin/bash", uid, home)),
		appendLine("/etc/group", fmt.Sprintf("worker%[1]d:x:%[1]d:", uid)))
}

func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Close())
}

// SharedTemp is where boxes live. It is neither TMPDIR nor /tmp, which some runners make their own.
const SharedTemp = "/var/tmp"

// usualTTL is what the kernel itself sends with, as when it refuses a connection.
const usualTTL = 64

// tagsInUse keeps the boxes of this process from sharing a network tag.
var tagsInUse [usualTTL]atomic.Bool

// claimTag picks the TTL that marks a box's packets.
func claimTag() (uint8, error) {
	for _, tag := range rand.Perm(usualTTL) {
		if tag > 0 && tagsInUse[tag].CompareAndSwap(false, true) {
			return uint8(tag), nil
		}
	}
	return 0, errors.New("too many workers are running at once")
}

// processesOf lists the processes that run as uid, zombies included.
func processesOf(uid int) []int {
	entries, _ := os.ReadDir("/proc") // Without /proc no launch gets as far as its probe.
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && ownerOfProcess(pid) == uid {
			pids = append(pids, pid)
		}
	}
	return pids
}

func killAll(uid int) {
	for _, pid := range processesOf(uid) {
		// The handle pins the process, so that a pid reused since the listing is never hit.
		if process, err := os.FindProcess(pid); err == nil {
			if ownerOfProcess(pid) == uid {
				_ = process.Kill() // It may have ended by itself.
			}
			_ = process.Release()
		}
	}
}
