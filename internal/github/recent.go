package github

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"time"

	rest "github.com/google/go-github/v62/github"
)

// overlap is how far a bookmark stays behind the newest comment, since an older one can show up after it.
const overlap = time.Minute

// IssueComment is a comment with the number of its issue or pull request.
type IssueComment struct {
	Comment
	Issue int
}

// Bookmark is how far the repository's comments have been read.
type Bookmark struct {
	Since time.Time
	etag  string
}

// RecentComments lists the comments of all conversations that were written or edited since the bookmark, oldest first.
// Some may come twice. While nothing changes GitHub answers 304, which its rate limit does not count.
func (r *Repo) RecentComments(ctx context.Context, after Bookmark) ([]IssueComment, Bookmark, error) {
	next := after
	convert := func(comment *rest.IssueComment) IssueComment {
		if since := comment.GetUpdatedAt().Add(-overlap); since.After(next.Since) {
			next = Bookmark{Since: since}
		}
		number, _ := strconv.Atoi(path.Base(comment.GetIssueURL())) // No issue has the number 0.
		return IssueComment{CommentFrom(comment), number}
	}
	comments, err := list(convert, func(page rest.ListOptions) (found []*rest.IssueComment, _ *rest.Response, _ error) {
		query := url.Values{
			"since": {after.Since.UTC().Format(time.RFC3339)}, "per_page": {strconv.Itoa(page.PerPage)}, "page": {strconv.Itoa(max(page.Page, 1))},
		}
		request, err := r.api.NewRequest(http.MethodGet, "repos/"+r.FullName()+"/issues/comments?"+query.Encode(), nil)
		if err != nil {
			return nil, nil, err
		}
		if after.etag != "" {
			request.Header.Set("If-None-Match", after.etag)
		}
		response, err := r.api.Do(ctx, request, &found)
		if next.etag = ""; err == nil && page.Page == 0 && len(found) < page.PerPage { // A full page stays the same when another is added.
			next.etag = response.Header.Get("ETag")
		}
		return found, response, err
	})
	if err = explain(err, readConversation, "read the repository's recent comments"); Status(err) == http.StatusNotModified {
		return nil, after, nil
	} else if err != nil {
		return nil, next, err
	}
	return comments, next, settleEdits(ctx, r, comments, func(c *IssueComment) *Comment { return &c.Comment })
}
