package gate

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/hub"
)

// blockingLabelsHold whoever approves: only taking the label off says that its reason is gone.
func blockingLabelsHold(labels hub.Labels, merge config.Merge) []cause {
	ours := hub.Labels{merge.ReadyLabel, merge.HoldLabel} // Our own hold label may well be named "on hold".
	blocking := where(labels, func(label string) bool {
		return !ours.Has(label) && slices.ContainsFunc(merge.BlockingLabels, func(name string) bool { return labelSays(label, name) })
	})
	return cause{
		watch: fromComments, reason: "It has a blocking label", remedy: "Take the blocking label off when it may be merged.",
	}.about(blocking)
}

// labelSays also looks at each part of a scoped label, such as do-not-merge/hold or "status: blocked".
func labelSays(label, name string) bool {
	parts := strings.FieldsFunc(label, func(r rune) bool { return strings.ContainsRune("/:(", r) })
	return slices.ContainsFunc(append(parts, label), func(part string) bool { return bareLabel(part) == bareLabel(name) })
}

// bareLabel leaves out case, separators and emoji, unless there is nothing else.
func bareLabel(label string) string {
	if runs := strings.FieldsFunc(label, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }); len(runs) > 0 {
		return fold(strings.Join(runs, ""))
	}
	return label
}

// droppedIssuesHold our pull request, since a person has said that the work is not wanted.
func droppedIssuesHold(f facts) []cause {
	return cause{
		watch: fromIssue, reason: fmt.Sprintf("Its issue #%d was closed as not planned, or was not found", f.ours.Issue),
		remedy: "Close this pull request. If the work is still wanted, reopen the issue or merge by hand.",
	}.when(f.issueDropped)
}

func (s *sweep) readIssue(ctx context.Context, f *facts) error {
	if f.ours.Issue == 0 {
		return nil
	}
	issue, err := s.github.Issue(ctx, f.ours.Issue)
	gone := hub.Status(err) == http.StatusGone || hub.IsNotFound(err)
	if f.issueDropped = issue.Dropped || gone; gone {
		return nil
	}
	return err
}
