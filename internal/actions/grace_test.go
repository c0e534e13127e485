package actions

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestGraceIsCountedFromTheCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		parent, cancel := context.WithCancel(t.Context())
		later, stop := WithGrace(parent, time.Second)
		defer stop()
		start := time.Now()
		time.AfterFunc(time.Hour, cancel)
		<-later.Done()
		if got := time.Since(start); got != time.Hour+time.Second {
			t.Errorf("it ended after %s", got)
		}
	})
}
