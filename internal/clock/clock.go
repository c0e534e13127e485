// Package clock waits for as long as a context allows.
package clock

import (
	"context"
	"time"
)

// Sleep reports whether the time passed before the context ended.
func Sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
