package followup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const maxChecksNamed = 5

// A Notice tells people, once, why no round follows.
type Notice struct {
	where state.Conversation
	topic state.Notice
	text  string
}

func (n Notice) repeats(other Notice) bool { return n.topic == other.topic }

func (f Facts) wasPosted(n Notice) bool {
	return slices.ContainsFunc(state.NoticeMarker.Find(f.Self, f.Comments), state.Equal(n.topic))
}

// Post says it once.
func (n Notice) Post(ctx context.Context, api state.Conversations) error {
	n.where.GitHub = api
	_, err := state.NoticeMarker.Once(ctx, &n.where, n.topic, n.text, state.Equal(n.topic))
	return err
}

func (f Facts) notice(about state.Notice, paragraphs ...string) *Notice {
	return &Notice{state.Conversation{Self: f.Self, Number: f.Pull.Number, Comments: f.Comments}, about, markdown.Paragraphs(paragraphs...)}
}

func (f Facts) maxRoundsNotice(p problem) *Notice {
	return f.notice(state.Notice{Topic: "bound", Since: f.Command},
		fmt.Sprintf("%s 🙋 **This needs a person:** %s, and `follow_up.max_rounds` allows no more than %s. These were tried:",
			f.Command.Person().Mention(), p.what, markdown.Count(f.Config.FollowUp.MaxRounds, "round")),
		markdown.Bullets(f.roundsSinceCommand(), textOf),
		"**Next:** Comment "+f.spell(p.verb)+", with a hint if you have one. That starts the count anew.")
}

func (f Facts) baseNotice() *Notice {
	return f.notice(state.Notice{Topic: "base", Of: f.Pull.Head.SHA},
		fmt.Sprintf("%s 🙋 **The base fails too.** What failed on %.12s (%s) also failed on %s, so no round is spent on it.",
			f.Command.Person().Mention(), f.Pull.Head.SHA, listed(f.Head.Failed), markdown.Code(f.Pull.Base.Branch)),
		"**Next:** Mend the base, and "+f.spell(command.Resolve)+" brings it in. If this change is at fault, comment "+f.spell(command.Fix)+".")
}

func (f Facts) rivalNotice() *Notice {
	return f.notice(state.Notice{Topic: "rival", Of: f.Pull.Head.SHA},
		fmt.Sprintf("%s 🙋 **This needs a person:** CI failed on %.12s, but perhaps for #%d, which a stranger opened from this branch.",
			f.Command.Person().Mention(), f.Pull.Head.SHA, f.Rival),
		"**Next:** Close and lock that one. If this change is at fault, comment "+f.spell(command.Fix)+".")
}

func (f Facts) overtakenNotice(review github.Review) *Notice {
	return f.notice(state.Notice{Topic: "overtaken", Of: problemOf(review).key},
		fmt.Sprintf("%s 🙋 **Your review has not been worked on.** The branch has moved past what you reviewed, to %.12s.",
			review.Author.Mention(), f.Pull.Head.SHA),
		"**Next:** If it still applies, comment "+f.spell(command.Fix)+" or request changes again.")
}

func (f Facts) unansweredNotice(round state.Found[state.Round]) *Notice {
	return f.notice(state.Notice{Topic: "unanswered", Of: round.State.Cause},
		f.Command.Person().Mention()+" 🙋 **This needs a person:** a round ended without a report, and may have left its work unfinished.",
		"> "+textOf(round),
		"**Next:** Look at its workflow run, and give that command yourself.")
}

// commanderNotice mentions nobody: it is for the maintainers, and the commander may have left.
func (f Facts) commanderNotice(verb command.Verb) *Notice {
	return f.notice(state.Notice{Topic: "commander", Since: f.Command},
		fmt.Sprintf("🚫 **Follow-ups have stopped.** They spend for %s, who gave the last command and may not run %s here now.",
			named(f.Command.By), f.spell(verb)),
		"**Next:** Someone who may run "+f.spell(verb)+" can comment it, and takes over.")
}

func (f Facts) textNotice(verb command.Verb) *Notice {
	return f.notice(state.Notice{Topic: "text", Since: f.Command},
		fmt.Sprintf("%s 🚫 **Follow-ups have stopped.** The author of #%d is not trusted for %s, and no vouch covers its present text.",
			f.Command.Person().Mention(), f.Issue.Number, f.spell(verb)),
		fmt.Sprintf("**Next:** Read it, and if it is safe to hand over, comment `%s --vouch` there.", f.Config.Grammar.Spell(command.Fix)))
}

func (f Facts) spell(verb command.Verb) string { return "`" + f.Config.Grammar.Spell(verb) + "`" }

// named shows a login without mentioning it.
func named(login string) string { return markdown.Code(login) }

func listed(checks []string) string {
	var names []string
	for _, check := range checks[:min(len(checks), maxChecksNamed)] {
		names = append(names, markdown.Code(check))
	}
	if more := len(checks) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return strings.Join(names, ", ")
}

func textOf(round state.Found[state.Round]) string {
	_, text := state.Split(round.Body)
	return strings.TrimSpace(text)
}
