package gate

import (
	"context"
	"fmt"
	"html"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/gate/rules"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const (
	maxSummaryBytes = 2000
	// commitsTimeout is short because the pull request has been read for the last time, so an objection from now on goes unseen.
	commitsTimeout = 5 * time.Second
)

var (
	codeOrHTML = lazy.Regexp("(?is)```.*?```|`[^`\n]*`|<details.*?</details>|</?[a-z][a-z\\d]*(?:\\s[^<>]*)?/?>")
	// The tags mark the paragraphs on the checks, the evidence and the holds. Where a tag is lost, the first words do.
	statusParagraph = lazy.Regexp(`(?m)^(?:(?:` + state.ChecksTag + `|` + state.EvidenceTag + `|` + state.ApprovalTag + `)\n|` +
		`\*\*(?:Checks\*\* that the action ran|Evidence\*\* for [0-9a-f]{12}|Approval:\*\* the merge gates)).*\n?(?:- .*\n?)*`)
	// A checklist goes with the line that introduces it, and with what is indented under its items.
	checklist = lazy.Regexp(`(?m)(?:^.*:\**[ \t]*\n+)?^[ \t]*(?:[-+*]|\d+[.)]) \[[ xX]\].*\n?(?:[ \t]+\S.*\n?)*`)
	// Code is matched only to be passed over.
	codeOrHeadings = lazy.Regexp("(?ms)```.*?```|(?:^#{1,6} [^\n]*\\s*)+")
	laterPush      = lazy.Regexp(`(?m)^\*\*Changed in [0-9a-f]{12}:\*\*`)
	// To git, a rule of dashes ends the message, and would hide the trailers.
	referenceOrRule = lazy.Regexp(`(?im)^(?:(?:refs|closes):? #\d+\.?|-{3,})[ \t]*$`)
	blankLines      = lazy.Regexp(`\n\s*\n`)
	creditLine      = lazy.Regexp(`(?im)^(signed-off-by|co-authored-by):(.*)$`)
	nameAndEmail    = lazy.Regexp(`^[^<>\n]+ <[^\s<>]+@[^\s<>]+>$`)
)

// mergeOf always gives a title and a message. GitHub's own would quote the body or the branch's
// commits, where a model's words could close issues, skip CI or sign for a person.
func mergeOf(d decision, method string, commits []github.Commit) github.Merge {
	title := markdown.Plain(strings.Join(strings.Fields(d.Pull.Title), " "))
	trailers := []string{"Judged-commit: " + d.Pull.Head.SHA}
	if len(d.verdict.Released) > 0 {
		trailers = append(trailers, "Approved-by: "+markdown.Plain(d.verdict.Approval.By))
	}
	var summary, issue string
	if method == "squash" {
		summary = summaryOf(d.Pull.Body)
	}
	if d.ours.Issue != 0 {
		issue = fmt.Sprintf("Refs #%d", d.ours.Issue)
	}
	message := markdown.Paragraphs(summary, issue, strings.Join(append(trailers, creditsOf(commits, d.Pull.Author)...), "\n"))
	return github.Merge{Head: d.Pull.Head.SHA, Method: method, Title: fmt.Sprintf("%s (#%d)", title, d.Pull.Number), Message: message}
}

// summaryOf is the start of what a description says of the change, as a commit's body. Our marker goes with the other HTML comments.
func summaryOf(body string) string {
	text := statusParagraph().ReplaceAllString(strings.ReplaceAll(body, "\r\n", "\n"), "")
	text = codeOrHTML().ReplaceAllStringFunc(markdown.Visible(text), func(found string) string {
		if found[0] == '`' {
			return found
		}
		return ""
	})
	text = referenceOrRule().ReplaceAllString(html.UnescapeString(text), "")
	text = withoutTemplate(laterPush().ReplaceAllString(text, "# \n*")) // A later push ends the template's last section.
	return markdown.CommitBody(markdown.Cut(strings.TrimSpace(blankLines().ReplaceAllString(text, "\n\n")), maxSummaryBytes))
}

// withoutTemplate drops checklists, and the headings that have nothing under them. Other headings lose the # that git takes for a comment.
func withoutTemplate(text string) string {
	return codeOrHeadings().ReplaceAllStringFunc(checklist().ReplaceAllString(text, "")+"\n# ", func(found string) string {
		if found[0] == '`' {
			return found
		}
		headings := strings.Split(strings.TrimSpace(found), "\n") // The empty one that was added ends the last section.
		return strings.TrimLeft(headings[len(headings)-1], "# ") + "\n\n"
	})
}

// commitsToCredit spares the request when nothing is squashed, or when every commit is one that we pushed.
func (s *sweep) commitsToCredit(ctx context.Context, f facts) ([]github.Commit, error) {
	rewritten := slices.ContainsFunc(f.Events, func(event github.Event) bool { return event.Kind == github.ForcePushed })
	if s.Merge.Method != "squash" || (f.Pull.Commits == 1 || f.ours.OnlyOurs) && f.ours.ReadyHead == f.Pull.Head.SHA && !rewritten {
		return nil, nil
	}
	if f.commits != nil {
		return f.commits, nil
	}
	ctx, cancel := context.WithTimeout(ctx, commitsTimeout)
	defer cancel()
	return s.github.PullCommits(ctx, f.Pull.Number)
}

// creditsOf are the trailers that name people. GitHub makes the pull request's author the author of the squash commit.
func creditsOf(commits []github.Commit, pullAuthor github.User) []string {
	var trailers []string
	credit := func(key, person string) {
		person = markdown.Plain(strings.TrimSpace(person))
		trailer := strings.ToUpper(key[:1]) + strings.ToLower(key[1:]) + ": " + person
		if nameAndEmail().MatchString(person) && !slices.ContainsFunc(trailers, func(t string) bool { return strings.EqualFold(t, trailer) }) {
			trailers = append(trailers, trailer)
		}
	}
	for _, commit := range commits {
		ours := rules.IsOurCommit(commit)
		byAPerson := commit.Committer.Name != state.CommitName && !strings.HasPrefix(commit.Committer.Email, "noreply@") // as GitHub signs
		for _, line := range creditLine().FindAllStringSubmatch(commit.Message, -1) {
			// A model wrote our message. A line in it is a person's only if they committed it anew, as git rebase --signoff does.
			if !ours || byAPerson && strings.TrimSpace(line[2]) == commit.Committer.String() {
				credit(line[1], line[2])
			}
		}
		isBot := commit.Account.Bot || strings.HasSuffix(commit.Author.Name, "[bot]") || commit.Author.Name == state.CommitName
		if !isBot && !commit.IsMerge && !commit.Account.Is(pullAuthor.Login) {
			credit("Co-authored-by", commit.Author.String())
		}
	}
	return trailers
}
