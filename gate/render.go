package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/markdown"
)

// These keep a comment readable, and within GitHub's limit, whatever a pull request holds.
const (
	maxItems     = 10
	maxItemRunes = 200
)

func noticeText(d decision) string {
	commit := markdown.Code(fmt.Sprintf("%.12s", d.pull.Head.SHA))
	switch d.outcome() {
	case skipped:
		return "**The merge gates are not judging this pull request.** " + d.verdict.skip + "."
	case merged:
		return "**Merged.** Commit " + commit + " passed the merge gates."
	case held:
		return "**Held.** The merge gates do not let commit " + commit + " through.\n\n" + d.verdict.explanation()
	}
	return "**Waiting.** The merge gates cannot pass commit " + commit + " yet.\n\n" + d.verdict.explanation()
}

// explanation is a table of the gates, and what to do next.
func (v verdict) explanation() string {
	var rows [][]string
	for g := crossRepoGate; g <= pullGate; g++ {
		if part := v.at(g); g != pullGate || len(part.causes) > 0 {
			rows = append(rows, []string{g.String(), part.mark(), part.reasons()})
		}
	}
	text := markdown.Table([]string{"Gate", "Result", "Why"}, rows)
	if steps := v.nextSteps(); len(steps) > 0 {
		text += "\nWhat to do:\n\n- " + strings.Join(steps, "\n- ")
	}
	return text
}

func (v verdict) mark() string {
	return map[outcome]string{passed: "✅ pass", waiting: "⏳ wait", held: "🛑 hold"}[v.outcome()]
}

func (v verdict) reasons() string {
	var all []string
	for _, c := range v.causes {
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
	if slices.ContainsFunc(v.causes, func(c cause) bool { return c.release == byApproval || c.release == byUntestedApproval }) {
		steps = append(steps, "If the change is right as it is, a maintainer can merge it by hand.")
	}
	return steps
}

func (c cause) String() string {
	if len(c.items) == 0 {
		return c.reason + "."
	}
	var shown []string
	for _, item := range c.items[:min(len(c.items), maxItems)] {
		shown = append(shown, markdown.Code(shortened(item)))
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
