package status

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// timeToShowProgress is less than a request's timeout, so an edit that hangs is not sent again behind our back.
const timeToShowProgress = 10 * time.Second

// ShowProgress edits the comment after each pause in which the facts have changed. stop waits for an edit that is under way.
func (c *Comment) ShowProgress(ctx context.Context, pause time.Duration, facts func() outcome.Facts) (stop func()) {
	stopped, done := make(chan struct{}), make(chan struct{})
	laterJob := c.handoff != nil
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
			if text := progressText(facts(), laterJob); text != shown && c.show(ctx, text) {
				shown = text
			}
		}
	}()
	return func() {
		close(stopped)
		<-done
	}
}

// show repeats the stored state as it is. It never makes a comment, so one that a person deleted stays away.
func (c *Comment) show(ctx context.Context, text string) (shown bool) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.id == 0 || c.stored.Outcome != "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, timeToShowProgress)
	defer cancel()
	err := c.Editor.EditComment(ctx, c.id, state.StatusMarker.Stamp(c.stored, markdown.Paragraphs(c.runningText(), text)))
	if github.IsNotFound(err) {
		c.id = 0
	} else if err != nil {
		c.Log.Warnf("The status comment does not show the progress: %v", err)
		c.editInDoubt = c.editInDoubt || github.Status(err) == 0 || github.Status(err) >= http.StatusInternalServerError
	}
	return err == nil
}

func progressText(facts outcome.Facts, laterJob bool) string {
	var stages []string
	for _, stage := range slices.Compact(slices.Sorted(slices.Values(facts.Stages))) {
		if at := len(slices.DeleteFunc(slices.Clone(facts.Stages), func(other string) bool { return other != stage })); at > 1 {
			stage = fmt.Sprintf("%s (%d at once)", stage, at)
		}
		stages = append(stages, stage)
	}
	spent := 0.0
	for _, story := range facts.Stories {
		spent += story.CostUSD
	}
	text := fmt.Sprintf("Stage: %s · $%.2f so far", cmp.Or(strings.Join(stages, ", "), "between workers"), spent)
	if laterJob {
		text += " in this job"
	}
	return text
}
