package actions

import (
	"context"
	"time"
)

// WithGrace returns a context that ends a while after ctx does. The runner gives a cancelled job a few seconds to clean up.
func WithGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() {
		stop()
		cancel()
	}
}
