package deliver

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/outcome"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// Foresight tells people early what the merge gates will hold. It decides nothing: the sweep judges for itself.
type Foresight struct {
	Branches branch.Reader
	Holds    func(context.Context, git.Change) (reasons []string, approval string) // may be nil
	Log      *actions.Log
}

func (f Foresight) holds(ctx context.Context, w *branch.Work) (reasons []string, approval string) {
	if f.Holds == nil {
		return nil, ""
	}
	change, err := f.Branches.Change(ctx, w)
	if f.Log.WarnOf(err); err != nil {
		return nil, ""
	}
	return f.Holds(ctx, change)
}

// describe keeps one paragraph of a description for the holds. It names its commit, so a person's push cannot make it false.
func (f Foresight) describe(ctx context.Context, w *branch.Work, text string) string {
	approvalParagraph := regexp.MustCompile(`(?m)^` + state.ApprovalTag + `\n.*\n?(?:- .*\n?)*\n*`)
	text = strings.TrimSpace(approvalParagraph.ReplaceAllString(text, ""))
	reasons, _ := f.holds(ctx, w)
	if len(reasons) == 0 {
		return text
	}
	heading := fmt.Sprintf("**Approval:** the merge gates hold %.12s for a person.", w.Tip)
	return markdown.Paragraphs(text, state.ApprovalTag+"\n"+heading+"\n- "+strings.Join(reasons, "\n- "))
}

// callForApproval corrects the outcome of work that is marked ready, and yet will not merge unattended.
func (f Foresight) callForApproval(ctx context.Context, w *branch.Work, ready outcome.Outcome) outcome.Outcome {
	reasons, approval := f.holds(ctx, w)
	if len(reasons) == 0 {
		return ready
	}
	next := outcome.Hint("Read what its description lists under **Approval**. Then merge it yourself")
	if approval != "" {
		next += outcome.Hint(", or comment " + markdown.Code(approval) + " on it for the merge gates")
	}
	if next += "."; ready.Next != MergeIt && ready.Next != "" {
		next = ready.Next + " " + next
	}
	ready.Headline += " It needs a person's approval."
	ready.Mention, ready.Next = true, next
	return ready
}
