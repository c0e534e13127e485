package deliver

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/agent/internal/role"
	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const lineAndList = `\n.*\n?(?:- .*\n?)*\n*`

// Each of these matches a part of our description that is rewritten after a push.
var (
	checksParagraph   = lazy.Regexp(`(?m)^` + state.ChecksTag + `\n.*\n*`)
	evidenceParagraph = lazy.Regexp(`(?m)^` + state.EvidenceTag + lineAndList)
	approvalParagraph = lazy.Regexp(`(?m)^` + state.ApprovalTag + lineAndList)
)

// open opens the pull request if there is none, unless the issue has been closed meanwhile.
func (d *delivery) open(ctx context.Context, title, text string, draft bool) error {
	if d.work.Pull == nil {
		if err := d.pull.stillWanted(ctx); err != nil {
			return report.WithDetail(err, "The work is on "+d.work.Link()+".")
		}
		if err := d.pull.create(ctx, title, d.withVerdicts(ctx, text), draft); err != nil {
			return err
		}
	}
	d.pull.Changes.Branch, d.pull.Changes.Pull = d.work.Branch, d.work.Pull.Number
	return nil
}

// describe edits the description of a pull request that is ours, and keeps its list of holds true. A failure only warns.
func (d *delivery) describe(ctx context.Context, edit func(text string) string) {
	if d.pull.isOurs() {
		d.Log.WarnOf(d.pull.edit(ctx, func(_ *state.Pull, text string) string { return d.withVerdicts(ctx, edit(text)) }))
	}
}

// describeHolds is for a push that changes nothing else in the description.
func (d *delivery) describeHolds(ctx context.Context) {
	d.describe(ctx, func(text string) string { return text })
}

// describeChange adds what a later push has changed.
func (d *delivery) describeChange(ctx context.Context, made role.Attempt) {
	heading := fmt.Sprintf("**Changed in %.12s:** %s", d.work.Tip, markdown.Line(made.Subject(d.issue.Title)))
	d.describe(ctx, func(text string) string {
		if strings.Contains(text, heading) { // A repeat goes on from that push.
			return text
		}
		return markdown.Paragraphs(text, heading, markdown.Inert(made.Summary))
	})
}

// describeChecks says what the dispatcher itself saw the checks do, and what was left out, if anything.
func (d *delivery) describeChecks(ctx context.Context, checked string, left *role.LeftOut) {
	verdict := fmt.Sprintf("**Checks** that the action ran for %.12s: %s.", d.work.Tip, cmp.Or(checked, "none"))
	missing := cmp.Or(left, &role.LeftOut{})
	d.describe(ctx, func(text string) string {
		text = checksParagraph().ReplaceAllString(text, "")
		for _, part := range []string{missing.Why, missing.Patch} {
			if !strings.Contains(text, part) {
				text = markdown.Paragraphs(text, part)
			}
		}
		return markdown.Paragraphs(text, state.ChecksTag+"\n"+verdict)
	})
}

// mendTitle renames the pull request if the developer says so. The title of a commit stands for that only if there is no commit,
// and the steering or CI speaks of the title. A person's title is theirs unless the steering does.
func (d *delivery) mendTitle(ctx context.Context, made role.Attempt, pushed bool) (mended bool, err error) {
	fault, title := d.job.Awaited.Title, markdown.Title(made.PullTitle)
	if fault != nil && title == "" && !pushed && (fault.BySteering || fault.ByCI) {
		title = markdown.Title(made.Title)
	}
	if fault == nil || title == "" || title == markdown.Title(d.work.Pull.Title) {
		return false, nil
	}
	theirs, err := d.pull.titleIsAPersons(ctx)
	if err != nil {
		return false, err
	}
	if renamedMeanwhile := d.work.Pull.Title != d.job.Work.Pull.Title; renamedMeanwhile || theirs && !fault.BySteering {
		d.Record.Note("The title stays, since a person set it. The worker suggests " + markdown.Code(title) + ".")
		return false, nil
	}
	if err := d.GitHub.RetitlePull(ctx, d.work.Pull.Number, title); err != nil {
		return false, err
	}
	d.work.Pull.Title = title
	d.Record.Note("The title was mended, and is now " + markdown.Code(title) + ".")
	return true, nil
}

// withVerdicts gives the evidence, and what the merge gates will hold. Each names its commit, so a person's push cannot make it false.
func (d *delivery) withVerdicts(ctx context.Context, text string) string {
	text = strings.TrimSpace(approvalParagraph().ReplaceAllString(text, ""))
	if d.hasEvidence() {
		text = markdown.Paragraphs(evidenceParagraph().ReplaceAllString(text, ""), state.EvidenceTag+"\n"+d.shown)
	}
	reasons, _ := d.holds(ctx)
	if len(reasons) == 0 {
		return text
	}
	heading := fmt.Sprintf("**Approval:** the merge gates hold %.12s for a person.", d.work.Tip)
	return markdown.Paragraphs(text, state.ApprovalTag+"\n"+heading+"\n- "+strings.Join(reasons, "\n- "))
}

// holds asks the gates' rules about the branch, only to tell people early. The sweep judges for itself.
func (d *delivery) holds(ctx context.Context) (reasons []string, approval string) {
	change, err := d.Branches.Change(ctx, d.work)
	if d.Log.WarnOf(err); err != nil {
		return nil, ""
	}
	verdict := rules.JudgeChange(ctx, d.Config, change.Files, change)
	if d.hasEvidence() {
		verdict.AddEvidence(*d.pull.evidence)
	}
	return verdict.Reasons(), verdict.ApprovingComment(change.After)
}
