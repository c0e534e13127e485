package testkit

import (
	"net"
	"slices"
	"testing"
)

// IsIsolated reports whether this process has no network but loopback.
func IsIsolated() bool {
	interfaces, err := net.Interfaces()
	return err == nil && !slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0
	})
}

// NeedIsolation is for tests that run someone else's program, which must reach nothing but our fakes.
func NeedIsolation(t testing.TB) {
	t.Helper()
	Need(t, IsIsolated(), "needs a network namespace, which takes root on Linux and testkit.Isolated in TestMain")
}
