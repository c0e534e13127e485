package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/markdown"
)

// These keep a comment readable, and within GitHub's limit, whatever a pull request holds.
const (
	maxItems      = 10
	maxItemRunes  = 200
	maxVoidClaims = 3
)

func noticeText(d decision) string {
	commit := markdown.Code(fmt.Sprintf("%.12s", d.Pull.Head.SHA))
	switch d.outcome() {
	case skipped:
		return "**The merge gates are not judging this pull request.** " + d.verdict.skip + "."
	case merged:
		return "**Merged.** Commit " + commit + " passed the merge gates." + d.verdict.approvedBy()
	case held:
		return "**Held.** The merge gates do not let commit " + commit + " through.\n\n" + d.verdict.explanation() + howToApprove(d)
	}
	return "**Waiting.** The merge gates cannot pass commit " + commit + " yet.\n\n" + d.verdict.explanation()
}

// explanation is a table of the gates, and what to do next.
func (v verdict) explanation() string {
	var rows [][]string
	for _, g := range v.rows() {
		if part := v.at(g.name); g.name != pullGate || len(part.causes)+len(part.released) > 0 {
			rows = append(rows, []string{string(g.name), part.mark(), sentences(slices.Concat(part.causes, part.released)) + part.approvedBy()})
		}
	}
	text := markdown.Table([]string{"Gate", "Result", "Why"}, rows)
	if steps := v.nextSteps(); len(steps) > 0 {
		text += "\nWhat to do:\n\n- " + strings.Join(steps, "\n- ") + "\n"
	}
	return text
}

// howToApprove gives the whole commit id: whoever makes two commits can make their first digits agree.
func howToApprove(d decision) string {
	if d.verdict.needs() == byRemedy {
		return ""
	}
	line, review := d.verdict.approvingComment(d.Pull.Head.SHA), "An approving review of this commit does the same."
	if d.verdict.needs() == byUntestedApproval {
		review = "An approving review of this commit with the line `approve untested` does the same."
	}
	text := "\nIf the change is right as it is, an approver can say so in a new comment:\n\n" + markdown.Block("", line) + "\n\n" + review
	if slices.ContainsFunc(d.verdict.causes, func(c cause) bool { return !c.needsApproval() }) {
		text += " It lifts no hold or wait other than those for cross-repo changes, sensitive paths, tests, content, review threads and forks."
	}
	void := where(claimsOf(d.facts), func(c claim) bool { return whyVoid(c, d.facts) != "" })
	for _, c := range void[max(0, len(void)-maxVoidClaims):] {
		text += "\n\nAn approval by " + markdown.Code(c.author.Login) + " does not count: " + whyVoid(c, d.facts) + "."
	}
	return text
}

func (v verdict) approvingComment(head string) string {
	return map[release]string{
		byApproval: approveCommand + " " + head, byUntestedApproval: approveCommand + " " + head + " untested",
	}[v.needs()]
}

func (v verdict) approvedBy() string {
	if len(v.released) == 0 {
		return ""
	}
	return " Approved by " + markdown.Code(v.approval.by) + "."
}

func (v verdict) mark() string {
	return map[outcome]string{passed: "✅ ", waiting: "⏳ ", held: "🛑 "}[v.outcome()] + v.word()
}

func (v verdict) word() string {
	if v.outcome() == passed && len(v.released) > 0 {
		return "approved"
	}
	return map[outcome]string{passed: "pass", waiting: "wait", held: "hold"}[v.outcome()]
}

func sentences(causes []cause) string {
	var all []string
	for _, c := range causes {
		all = append(all, c.String())
	}
	return strings.Join(all, " ")
}

func (v verdict) nextSteps() []string {
	var steps []string
	for _, c := range v.causes {
		if c.remedy != "" {
			steps = append(steps, c.remedy)
		}
	}
	return steps
}

func (c cause) String() string { return c.sentence(maxItems, markdown.Code) }

func (c cause) sentence(limit int, quote func(string) string) string {
	if len(c.items) == 0 {
		return c.reason + "."
	}
	var shown []string
	for _, item := range c.items[:min(len(c.items), limit)] {
		shown = append(shown, quote(shortened(item)))
	}
	if more := len(c.items) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return c.reason + ": " + strings.Join(shown, ", ") + "."
}

// shortened drops an overlong item whole or from a separator on, never from the middle of a word:
// the redactor would not know half of a secret.
func shortened(item string) string {
	if letters := []rune(item); len(letters) > maxItemRunes {
		start := string(letters[:maxItemRunes])
		return start[:strings.LastIndexAny(start, "/ ")+1] + "…"
	}
	return item
}
