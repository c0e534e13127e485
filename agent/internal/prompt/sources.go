package prompt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/org/autoducks-action/agent/internal/issue"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

// Conversations is what Sources reads.
type Conversations interface {
	authorize.Texts
	Issue(ctx context.Context, number int) (github.Issue, error)
	Reviews(ctx context.Context, number int) ([]github.Review, error)
	ReviewComments(ctx context.Context, number int) ([]github.ReviewComment, error)
	Hidden(ctx context.Context, nodeIDs []string) (map[string]bool, error)
	Resolved(ctx context.Context, number int) (map[int64]bool, error)
	ClosedPulls(ctx context.Context, backTo time.Time) ([]github.Pull, error)
}

// Sources is the text that one verb may give its workers. A stranger's gets through only if it is vouched for.
type Sources struct {
	GitHub   Conversations
	Self     state.Self
	Issue    *issue.Snapshot
	Trigger  state.Trigger // the command, whose text is given as Steering
	Steering string
	Trust    *authorize.Trust
	// Verbs are the running verb, and those that it runs on behalf of. A text must be fit for each.
	Verbs  []command.Verb
	Record *report.Record // is told what was left out
	Log    *actions.Log

	Heard         *state.Heard // is told what was given
	Commits       Commits
	RepositoryURL string
}

// Trusts reports whether a person's words may reach the prompt without a vouch.
func (s Sources) Trusts(ctx context.Context, person github.User) (bool, error) {
	for _, verb := range s.Verbs {
		if trusted, err := s.Trust.TrustsAuthor(ctx, person, verb); err != nil || !trusted {
			return false, err
		}
	}
	return len(s.Verbs) > 0, nil
}

// Command is the authorized text, and what it points to.
func (s Sources) Command(ctx context.Context) ([]Passage, error) {
	return s.CommandOn(ctx, s.Issue.Number)
}

// CommandOn is Command, and for a command on our pull request also the issue behind it.
func (s Sources) CommandOn(ctx context.Context, workIssue int) ([]Passage, error) {
	passages, err := s.authorized(ctx)
	if err != nil {
		return nil, err
	}
	linked, err := s.linked(ctx, workIssue)
	if err != nil {
		return nil, err
	}
	passages = append(passages, linked...)
	referenced, err := s.referencedBy(ctx, passages, workIssue)
	return append(passages, referenced...), err
}

// authorized is the issue, its trusted comments, what we said there and the steering.
func (s Sources) authorized(ctx context.Context) ([]Passage, error) {
	talk, err := s.conversationOn(ctx, s.Issue.Issue)
	if err != nil {
		return nil, err
	}
	thread, noThread := s.thread(ctx, talk)
	lastRun, noLastRun := s.lastRun(ctx, talk.comments)
	answers, noAnswers := s.earlierAnswers(ctx, talk.comments)
	place, noPlace := s.placeOfCommand(ctx)
	var rejected Passage
	if !s.Issue.IsPull {
		rejected, err = s.rejected(ctx, talk.comments)
	}
	return []Passage{
		Code("ISSUE_TITLE", s.Issue.Title), // A title is no Markdown: GitHub shows all of it.
		Prose("ISSUE_BODY", s.Issue.Body),
		{"COMMENTS", thread},
		rejected,
		answers,
		Code("LAST_RUN", lastRun), // The comments may answer it.
		place,
		Prose("STEERING", s.Steering),
	}, errors.Join(noThread, noLastRun, noAnswers, noPlace, err)
}

func (s Sources) linked(ctx context.Context, workIssue int) ([]Passage, error) {
	if !s.Issue.IsPull || workIssue == s.Issue.Number {
		return nil, nil
	}
	linked, err := s.GitHub.Issue(ctx, workIssue)
	if err != nil {
		return nil, err
	}
	return s.OnlyIfTrusted(ctx, "LINKED_ISSUE", linked)
}

// OnlyIfTrusted is for any issue that the command did not name itself, with its comments.
func (s Sources) OnlyIfTrusted(ctx context.Context, name string, other github.Issue) ([]Passage, error) {
	talk, err := s.conversationOn(ctx, other)
	if err != nil {
		return nil, err
	}
	if !talk.Allowed {
		why := "its author is not trusted"
		if talk.Vouches.Edited {
			why = "it was edited after it was vouched for"
		}
		s.Record.Note(fmt.Sprintf("#%d was not given to the worker, since %s%s.", other.Number, why,
			talk.ifVouchable("; a command with `--vouch` on that issue hands it over")))
		return nil, nil
	}
	thread, err := s.thread(ctx, talk)
	return []Passage{Prose(name, other.Title+"\n\n"+other.Body), {name + "_COMMENTS", thread}}, err
}

// A conversation is an issue with its comments, and whether its text may reach the prompt.
type conversation struct {
	github.Issue
	authorize.Reading
	comments []github.Comment
}

func (c conversation) ifVouchable(advice string) string {
	if !c.Vouchable {
		return ""
	}
	return advice
}

func (s Sources) conversationOn(ctx context.Context, on github.Issue) (c conversation, err error) {
	c.Issue = on
	c.comments, err = s.GitHub.Comments(ctx, on.Number)
	if err != nil {
		return c, err
	}
	for _, verb := range s.Verbs {
		reading := s.Trust.MayRead(ctx, s.GitHub, authorize.Text{Issue: on, Comments: c.comments}, verb)
		if !reading.Allowed {
			c.Reading = reading
			break
		} else if !c.Vouchable { // Once a verb has needed a vouch, the comments need one too.
			c.Reading = reading
		}
	}
	return c, c.Err
}

// thread renders the comments that may be given, and notes those that may not.
func (s Sources) thread(ctx context.Context, c conversation) (string, error) {
	said := statements(c.comments)
	for i := range said {
		said[i].vouched = c.Vouches.HasComment(said[i].Comment)
	}
	given, strangers, err := s.filterTrusted(ctx, said)
	others := slices.DeleteFunc(slices.Clone(strangers), func(one statement) bool { return state.IsBy(c.Author, one.Comment) })
	if n := len(strangers) - len(others); n > 0 && (c.Vouchable || !c.Allowed) {
		where := ""
		if c.Number != s.Issue.Number {
			where = fmt.Sprintf(" on #%d", c.Number)
		}
		verb, them := agreeing(n)
		s.Record.Note(fmt.Sprintf("%s by the author%s %s not given to the worker%s.", markdown.Count(n, "comment"), where, verb,
			c.ifVouchable(fmt.Sprintf("; `--vouch=thread`%s hands %s over", where, them))))
	}
	s.noteBystanders(c.Number, others)
	return s.render(c.Number, given), err
}

// noteBystanders does not count bots or refused commands, which nobody expects a worker to have read.
func (s Sources) noteBystanders(on int, strangers []statement) {
	isNoise := func(one statement) bool { return one.Author.Bot || command.IsSlashed(one.Body) }
	if n := len(slices.DeleteFunc(strangers, isNoise)); n > 0 {
		verb, _ := agreeing(n)
		s.Record.Note(fmt.Sprintf("%s on #%d by people who are not trusted %s not given to the worker.", markdown.Count(n, "comment"), on, verb))
	}
}

func agreeing(count int) (verb, pronoun string) {
	if count == 1 {
		return "was", "it"
	}
	return "were", "them"
}

// lastRun is what the previous command left unfinished, unless a person has hidden that.
func (s Sources) lastRun(ctx context.Context, comments []github.Comment) (string, error) {
	said := report.LastUnfinished(s.Self, comments)
	if said == "" {
		return "", nil
	}
	for _, comment := range slices.Backward(comments) {
		if report.LastUnfinished(s.Self, []github.Comment{comment}) == said {
			if shown, err := s.withoutHidden(ctx, []statement{{Comment: comment}}); len(shown) == 0 || err != nil {
				return "", err
			}
			break
		}
	}
	return said, nil
}
