package report

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
)

// timeToShowProgress is less than a request's timeout, so an edit that hangs is not sent again behind our back.
const timeToShowProgress = 10 * time.Second

// ShowProgress edits the comment after each pause in which the record has changed. stop waits for an edit that is under way.
func (s *Status) ShowProgress(ctx context.Context, pause time.Duration, record *Record) (stop func()) {
	stopped, done := make(chan struct{}), make(chan struct{})
	laterJob := s.handoff != nil
	go func() {
		defer close(done)
		for shown := ""; ; {
			select {
			case <-stopped:
				return
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			if text := progressText(record.Entries(), laterJob); text != shown && s.show(ctx, text) {
				shown = text
			}
		}
	}()
	return func() {
		close(stopped)
		<-done
	}
}

// show repeats the stored state as it is. It never makes a comment of its own, so one that a person deleted stays away.
func (s *Status) show(ctx context.Context, text string) (shown bool) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.id == 0 || s.stored.Outcome != "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, timeToShowProgress)
	defer cancel()
	err := s.edit(ctx, markdown.Paragraphs(s.runningText(), text), "")
	if github.IsNotFound(err) {
		s.id = 0
	} else if err != nil {
		s.Log.Warnf("The status comment does not show the progress: %v", err)
		s.editInDoubt = s.editInDoubt || github.Status(err) == 0 || github.Status(err) >= http.StatusInternalServerError
	}
	return err == nil
}

func progressText(entries Entries, laterJob bool) string {
	var stages []string
	for _, stage := range slices.Compact(slices.Sorted(slices.Values(entries.Stages))) {
		if at := len(slices.DeleteFunc(slices.Clone(entries.Stages), func(other string) bool { return other != stage })); at > 1 {
			stage = fmt.Sprintf("%s (%d at once)", stage, at)
		}
		stages = append(stages, stage)
	}
	spent := 0.0
	for _, launch := range entries.Launches {
		spent += launch.CostUSD
	}
	text := fmt.Sprintf("Stage: %s · $%.2f so far", cmp.Or(strings.Join(stages, ", "), "between workers"), spent)
	if laterJob {
		text += " in this job"
	}
	return text
}
