package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	exitRefused = 125
	exitSignal  = 128 // plus the signal's number, as shells have it
)

// TakeOver plays the supervisor or the launcher when the process was started as one, and then never returns.
// Call it first in main, and in the TestMain of tests that run a box.
func TakeOver() {
	role := os.Args[0]
	if role != supervisorName && role != launcherName {
		return
	}
	orders, refusals := os.NewFile(ordersFD, "orders"), os.NewFile(refusalsFD, "refusals")
	syscall.CloseOnExec(ordersFD)
	syscall.CloseOnExec(refusalsFD)
	var plan launch
	code, err := 0, json.NewDecoder(orders).Decode(&plan)
	if err == nil && role == supervisorName {
		code, err = supervise(plan, orders)
	} else if err == nil {
		err = probeAndExec(plan)
	}
	if err != nil {
		code = exitRefused
		fmt.Fprint(refusals, err)
	}
	runtime.KeepAlive(refusals)
	syscall.Exit(code)
}

// supervise starts the worker, waits for its end or the dispatcher's, and leaves nothing running.
func supervise(plan launch, orders io.Reader) (int, error) {
	// Every orphan of the worker becomes our child, so "no children" means "nothing left".
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, fmt.Errorf("adopt the worker's orphans: %w", err)
	}
	for stream := range 3 { // Shells reopen these pipes as /dev/stdout and the like.
		if err := unix.Fchown(stream, plan.UID, plan.UID); err != nil {
			return 0, fmt.Errorf("hand over the worker's pipes: %w", err)
		}
	}
	pid, socketCalls, err := startConfined(plan)
	if err != nil {
		return 0, err
	}
	go makeSockets(socketCalls, plan)
	go func() {
		_, _ = io.Copy(io.Discard, orders) // It ends when the dispatcher gives up or dies.
		killAll(plan.UID)
	}()
	code := reapUntil(pid)
	leaveNothingRunning(plan.UID)
	return code, nil
}

// startConfined forks the launcher from a thread that is confined and then thrown away.
// Confinement belongs to a thread and passes to its children; the supervisor's other threads stay free.
func startConfined(plan launch) (pid, socketCalls int, err error) {
	ordersOut, orders, err := os.Pipe()
	if err != nil {
		return 0, 0, err
	}
	defer orders.Close()
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // Never unlocked, so that the thread ends with the goroutine.
		var err error
		if socketCalls, err = confineThisThread(plan); err == nil {
			pid, err = syscall.ForkExec(self, []string{launcherName}, &syscall.ProcAttr{
				Dir:   plan.Dir,
				Files: []uintptr{0, 1, 2, ordersOut.Fd(), refusalsFD},
				Sys: &syscall.SysProcAttr{
					Setsid:     true,
					Credential: &syscall.Credential{Uid: uint32(plan.UID), Gid: uint32(plan.UID)}, // and no groups
				},
			})
		}
		started <- errors.Join(err, ordersOut.Close())
	}()
	if err := <-started; err != nil {
		return 0, 0, fmt.Errorf("start a confined process as uid %d: %w", plan.UID, err)
	}
	return pid, socketCalls, json.NewEncoder(orders).Encode(plan)
}

func confineThisThread(plan launch) (socketCalls int, err error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, fmt.Errorf("set no_new_privs: %w", err)
	}
	if err := restrictFiles(plan); err != nil {
		return 0, fmt.Errorf("apply Landlock: %w", err)
	}
	if socketCalls, err = interceptSockets(); err != nil {
		return 0, fmt.Errorf("lock the network, which takes seccomp user notification and Linux 5.14 or later: %w", err)
	}
	return socketCalls, nil
}

// reapUntil collects orphans as they end, until the worker's first process does.
func reapUntil(pid int) (exitCode int) {
	for {
		var status unix.WaitStatus
		ended, err := unix.Wait4(-1, &status, unix.WALL, nil)
		switch {
		case errors.Is(err, unix.ECHILD):
			return exitRefused
		case ended == pid && status.Signaled():
			return exitSignal + int(status.Signal())
		case ended == pid:
			return status.ExitStatus()
		}
	}
}

// leaveNothingRunning kills until the kernel says that we have no descendant. Killing before reaping
// stops a process that keeps forking: zombies count against its process limit.
func leaveNothingRunning(uid int) {
	for {
		if noneLeft := reapEnded(); noneLeft {
			return
		}
		killAll(uid)
		killAll(uid) // for what forked during the first pass
		time.Sleep(time.Millisecond)
	}
}

func reapEnded() (noneLeft bool) {
	for {
		if ended, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil); ended <= 0 {
			return errors.Is(err, unix.ECHILD)
		}
	}
}

func ownerOfProcess(pid int) int {
	var info unix.Stat_t
	if unix.Stat("/proc/"+strconv.Itoa(pid), &info) != nil {
		return -1
	}
	return int(info.Uid)
}

// exchange swaps two names in one step, so that neither is ever free for another user to take.
func exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}
