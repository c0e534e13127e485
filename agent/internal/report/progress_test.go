package report

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// slowEditor takes five seconds for an edit, and notes when each began.
type slowEditor struct {
	GitHub
	record Record
	began  time.Time
	edits  []time.Duration
}

func (e *slowEditor) EditComment(context.Context, int64, string) error {
	e.edits = append(e.edits, time.Since(e.began))
	e.record.During(fmt.Sprint("stage ", len(e.edits))) // The next look finds news.
	time.Sleep(5 * time.Second)
	return nil
}

func TestAWholePauseFollowsEachEditOfTheProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		editor := &slowEditor{began: time.Now()}
		stop := (&Status{GitHub: editor, id: 1}).ShowProgress(t.Context(), 30*time.Second, &editor.record)
		time.Sleep(2 * time.Minute)
		stop()
		if want := []time.Duration{30 * time.Second, 65 * time.Second, 100 * time.Second}; !slices.Equal(editor.edits, want) {
			t.Errorf("edits at %v, want %v", editor.edits, want)
		}
	})
}
