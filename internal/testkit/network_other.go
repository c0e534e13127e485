//go:build !linux

package testkit

import "testing"

// Isolated runs the tests as they are: only Linux has network namespaces.
func Isolated(m *testing.M) int { return m.Run() }
