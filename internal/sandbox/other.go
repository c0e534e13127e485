//go:build !linux

package sandbox

import (
	"context"
	"errors"
	"net"
)

// The command line builds elsewhere too, but a box runs on Linux alone.

// TakeOver does nothing here.
func TakeOver() {}

// Listen fails here.
func (b *Box) Listen(context.Context) (net.Listener, error) {
	return nil, errors.New("the sandbox needs Linux")
}

func reserveDisk() func() bool { return func() bool { return false } }

func kernelLandlockABI() int { return 0 }

func ownerOfProcess(int) int { return -1 }

func exchange(string, string) error { return errors.ErrUnsupported }
