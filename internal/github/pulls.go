package github

import (
	"context"
	"slices"
	"strings"
	"time"

	rest "github.com/google/go-github/v62/github"
)

// Pull is a pull request. The last group of fields is filled by Pull and not by Pulls.
type Pull struct {
	Number      int
	NodeID      string
	Title       string
	Body        string
	Author      User
	Labels      Labels
	Open        bool
	Draft       bool
	Merged      bool
	Fork        bool // the head is in another repository, or in one that is gone
	Head, Base  Ref
	CreatedAt   time.Time
	UpdatedAt   time.Time
	MergedAt    time.Time
	MergeCommit string // where the merge left the base; empty until then

	ChangedFiles   int
	Commits        int
	ReviewComments int   // inline comments
	Mergeable      *bool // nil while GitHub works it out
	MergeableState string
}

// Ref is a branch and the commit at its tip.
type Ref struct{ Branch, SHA string }

func pullFrom(pull *rest.PullRequest) Pull {
	if pull == nil {
		return Pull{}
	}
	head, base := pull.GetHead(), pull.GetBase()
	var mergeCommit string
	if pull.MergedAt != nil { // Before the merge, GitHub names a trial merge here.
		mergeCommit = pull.GetMergeCommitSHA()
	}
	return Pull{
		Number: pull.GetNumber(), NodeID: pull.GetNodeID(), Title: pull.GetTitle(), Body: pull.GetBody(),
		Author: UserFrom(pull.GetUser(), pull.GetAuthorAssociation()), Labels: labelsFrom(pull.Labels),
		Open: pull.GetState() == "open", Draft: pull.GetDraft(), Merged: pull.MergedAt != nil,
		Fork: head.GetRepo() == nil || !strings.EqualFold(head.GetRepo().GetFullName(), base.GetRepo().GetFullName()),
		Head: Ref{head.GetRef(), head.GetSHA()}, Base: Ref{base.GetRef(), base.GetSHA()}, UpdatedAt: pull.GetUpdatedAt().Time,
		ChangedFiles: pull.GetChangedFiles(), Mergeable: pull.Mergeable, MergeableState: pull.GetMergeableState(),
		Commits: pull.GetCommits(), ReviewComments: pull.GetReviewComments(), CreatedAt: pull.GetCreatedAt().Time,
		MergedAt: pull.GetMergedAt().Time, MergeCommit: mergeCommit,
	}
}

// Pull reads one pull request as it is now.
func (r *Repo) Pull(ctx context.Context, number int) (Pull, error) {
	pull, _, err := r.api.PullRequests.Get(ctx, r.owner, r.name, number)
	return pullFrom(pull), explain(requireField("head", pull.GetHead() != nil, err), "pull-requests: read", "read #%d", number)
}

// OpenPulls lists the open pull requests, oldest first.
func (r *Repo) OpenPulls(ctx context.Context) ([]Pull, error) {
	return r.pulls(ctx, rest.PullRequestListOptions{State: "open"})
}

// PullsFrom lists the pull requests, open or not, from one branch of this repository or from a fork's "owner:branch", oldest first.
func (r *Repo) PullsFrom(ctx context.Context, branch string) ([]Pull, error) {
	if !strings.Contains(branch, ":") { // No branch has a colon in its name.
		branch = r.owner + ":" + branch
	}
	return r.pulls(ctx, rest.PullRequestListOptions{State: "all", Head: branch})
}

func (r *Repo) pulls(ctx context.Context, options rest.PullRequestListOptions) ([]Pull, error) {
	options.Sort, options.Direction = "created", "asc"
	pulls, err := list(pullFrom, func(page rest.ListOptions) ([]*rest.PullRequest, *rest.Response, error) {
		options.ListOptions = page
		return r.api.PullRequests.List(ctx, r.owner, r.name, &options)
	})
	return pulls, explain(err, "pull-requests: read", "list pull requests")
}

// NewPull describes a pull request to open.
type NewPull struct {
	Title, Body string
	Head, Base  string
	Draft       bool
}

// CreatePull opens a pull request.
func (r *Repo) CreatePull(ctx context.Context, draft NewPull) (Pull, error) {
	create := func() (Pull, error) {
		pull, _, err := r.api.PullRequests.Create(ctx, r.owner, r.name, &rest.NewPullRequest{
			Title: &draft.Title, Body: &draft.Body, Head: &draft.Head, Base: &draft.Base, Draft: &draft.Draft,
		})
		err = requireField("head", pull.GetHead() != nil, err)
		return pullFrom(pull), explain(err, "pull-requests: write", "open a pull request from %s", draft.Head)
	}
	existing := func() ([]Pull, error) { return r.PullsFrom(ctx, draft.Head) }
	return createOnce(ctx, r, create, existing, func(found Pull) bool {
		return found.Open && r.wrote(ctx, found.Author, found.Body, draft.Body)
	})
}

// EditPull replaces a pull request's body.
func (r *Repo) EditPull(ctx context.Context, number int, body string) error {
	_, _, err := r.api.PullRequests.Edit(ctx, r.owner, r.name, number, &rest.PullRequest{Body: &body})
	return explain(err, "pull-requests: write", "edit #%d", number)
}

// RetitlePull replaces a pull request's title.
func (r *Repo) RetitlePull(ctx context.Context, number int, title string) error {
	_, _, err := r.api.PullRequests.Edit(ctx, r.owner, r.name, number, &rest.PullRequest{Title: &title})
	return explain(err, "pull-requests: write", "edit #%d", number)
}

// RequestReviewers asks people (by login) and teams (by slug) for a review.
func (r *Repo) RequestReviewers(ctx context.Context, number int, logins, teams []string) error {
	request := rest.ReviewersRequest{Reviewers: logins, TeamReviewers: teams}
	_, _, err := r.api.PullRequests.RequestReviewers(idempotent(ctx), r.owner, r.name, number, request)
	return explain(err, "pull-requests: write", "request reviewers for #%d", number)
}

// ClosePull closes a pull request without merging it.
func (r *Repo) ClosePull(ctx context.Context, number int) error {
	_, _, err := r.api.PullRequests.Edit(ctx, r.owner, r.name, number, &rest.PullRequest{State: new("closed")})
	return explain(err, "pull-requests: write", "close #%d", number)
}

// SetDraft turns a pull request into a draft, or out of one.
func (r *Repo) SetDraft(ctx context.Context, pull Pull, draft bool) error {
	mutation := "markPullRequestReadyForReview"
	if draft {
		mutation = "convertPullRequestToDraft"
	}
	query := "mutation($id: ID!) { " + mutation + "(input: {pullRequestId: $id}) { clientMutationId } }"
	err := r.graphQL(ctx, query, map[string]any{"id": pull.NodeID}, new(any))
	return explain(err, "contents: write` and `pull-requests: write", "change whether #%d is a draft", pull.Number)
}

// PullFromEvent converts go-github's pull request, and gives its conversation's side too.
func PullFromEvent(theirs *rest.PullRequest) (Pull, Issue) {
	pull := pullFrom(theirs)
	return pull, pull.AsIssue()
}

// AsIssue is the conversation's side of the pull request.
func (p Pull) AsIssue() Issue {
	return Issue{
		Number: p.Number, Title: p.Title, Body: p.Body, Author: p.Author, Labels: p.Labels, Open: p.Open, IsPull: true, UpdatedAt: p.UpdatedAt,
	}
}

// Conflicts is false until GitHub has worked it out.
func (p Pull) Conflicts() bool { return p.Mergeable != nil && !*p.Mergeable }

// maxClosedPages bounds the search in a busy repository.
const maxClosedPages = 10

// ClosedPulls lists closed pull requests, the last changed first, until it has passed the time or read 1000.
func (r *Repo) ClosedPulls(ctx context.Context, backTo time.Time) ([]Pull, error) {
	pulls, err := list(pullFrom, func(page rest.ListOptions) ([]*rest.PullRequest, *rest.Response, error) {
		options := rest.PullRequestListOptions{State: "closed", Sort: "updated", Direction: "desc", ListOptions: page}
		found, response, err := r.api.PullRequests.List(ctx, r.owner, r.name, &options)
		if err == nil && len(found) > 0 && (page.Page == maxClosedPages || found[len(found)-1].GetUpdatedAt().Before(backTo)) {
			response.NextPage = 0
		}
		return found, response, err
	})
	return pulls, explain(err, "pull-requests: read", "list closed pull requests")
}

// RecentPulls is the most that RecentlyClosed lists.
const RecentPulls = 30

// RecentlyClosed lists the closed pull requests that changed last: newest merge first, and those never merged last.
func (r *Repo) RecentlyClosed(ctx context.Context) ([]Pull, error) {
	options := rest.PullRequestListOptions{State: "closed", Sort: "updated", Direction: "desc"}
	options.PerPage = RecentPulls
	closed, _, err := r.api.PullRequests.List(ctx, r.owner, r.name, &options)
	slices.SortFunc(closed, func(a, b *rest.PullRequest) int { return b.GetMergedAt().Compare(a.GetMergedAt().Time) })
	var pulls []Pull
	for _, pull := range closed {
		pulls = append(pulls, pullFrom(pull))
	}
	return pulls, explain(err, "pull-requests: read", "list closed pull requests")
}

// ChangedFile is one file of a pull request.
type ChangedFile struct {
	Path                 string
	OldPath              string // set for a rename
	Added, Removed       bool
	Additions, Deletions int    // lines
	Blob                 string // the id of its content
	Submodule            bool
	Patch                string // the hunks; GitHub gives none for a binary file or a large diff
}

func changedFileFrom(file *rest.CommitFile) ChangedFile {
	status, patch := file.GetStatus(), file.GetPatch()
	changed := ChangedFile{
		Path: file.GetFilename(), Added: status == "added" || status == "copied", Removed: status == "removed",
		Additions: file.GetAdditions(), Deletions: file.GetDeletions(), Patch: patch, Blob: file.GetSHA(),
	}
	if status == "copied" { // Its patch is against the original, though all of it is new.
		changed.Patch = ""
	} else {
		changed.OldPath = file.GetPreviousFilename()
	}
	// The list gives no file modes, so a submodule shows only in its patch.
	changed.Submodule = strings.Contains(patch, "\n+Subproject commit ") || strings.Contains(patch, "\n-Subproject commit ")
	return changed
}

// ChangedFiles lists a pull request's files. GitHub stops at 3,000 without saying so:
// compare the length with Pull.ChangedFiles.
func (r *Repo) ChangedFiles(ctx context.Context, number int) ([]ChangedFile, error) {
	files, err := list(changedFileFrom, func(page rest.ListOptions) ([]*rest.CommitFile, *rest.Response, error) {
		return r.api.PullRequests.ListFiles(ctx, r.owner, r.name, number, &page)
	})
	return files, explain(err, "pull-requests: read", "list the files of #%d", number)
}

// Commit is one commit of a pull request. Its names and addresses are whatever its maker typed.
type Commit struct {
	Message           string
	Author, Committer Identity
	Account           User // the one that has the author's address, if any
	IsMerge           bool
}

// Identity is a person as git knows them.
type Identity struct{ Name, Email string }

func (i Identity) String() string { return i.Name + " <" + i.Email + ">" }

func commitFrom(theirs *rest.RepositoryCommit) Commit {
	commit := theirs.GetCommit()
	identity := func(person *rest.CommitAuthor) Identity { return Identity{person.GetName(), person.GetEmail()} }
	return Commit{
		Message: commit.GetMessage(), Author: identity(commit.GetAuthor()), Committer: identity(commit.GetCommitter()),
		Account: UserFrom(theirs.GetAuthor(), ""), IsMerge: theirs != nil && len(theirs.Parents) > 1,
	}
}

// PullCommits lists a pull request's commits, oldest first. GitHub's list ends at 250.
func (r *Repo) PullCommits(ctx context.Context, number int) ([]Commit, error) {
	commits, err := list(commitFrom, func(page rest.ListOptions) ([]*rest.RepositoryCommit, *rest.Response, error) {
		return r.api.PullRequests.ListCommits(ctx, r.owner, r.name, number, &page)
	})
	return commits, explain(err, "pull-requests: read", "list the commits of #%d", number)
}
