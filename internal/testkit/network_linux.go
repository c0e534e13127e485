package testkit

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// Isolated is for TestMain: os.Exit(testkit.Isolated(m)). It runs the tests in a network namespace
// of their own, with only loopback up. Without the privilege for that, it runs them as they are.
func Isolated(m *testing.M) int {
	if os.Geteuid() != 0 {
		return m.Run()
	}
	var err error
	if IsIsolated() {
		err = raiseLoopback()
	} else if err = rerunInNewNamespace(); err == nil {
		return 0
	}
	if err == nil || errors.Is(err, unix.EPERM) {
		return m.Run()
	}
	if _, testsFailed := errors.AsType[*exec.ExitError](err); !testsFailed {
		fmt.Fprintln(os.Stderr, "isolate the tests:", err)
	}
	return 1
}

func rerunInNewNamespace() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	runtime.LockOSThread() // Pdeathsig follows the thread that forked.
	defer runtime.UnlockOSThread()
	tests := exec.Command(self, os.Args[1:]...)
	tests.Stdin, tests.Stdout, tests.Stderr = os.Stdin, os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET, Pdeathsig: unix.SIGKILL}
	return tests.Run()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
