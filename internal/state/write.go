package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/internal/github"
)

// Conversations is where records are stored.
type Conversations interface {
	Comments(ctx context.Context, number int) ([]github.Comment, error)
	CreateComment(ctx context.Context, number int, body string) (github.Comment, error)
	DeleteComment(ctx context.Context, id int64) error
}

// Comments is Conversations, for records that are also edited.
type Comments interface {
	Conversations
	EditComment(ctx context.Context, id int64, body string) error
}

// A Conversation is the comments on one issue or pull request.
type Conversation struct {
	GitHub   Conversations
	Self     Self
	Number   int
	Comments []github.Comment // as last read; Once reads them if there are none
}

// Once posts a record, unless one that is the same is there. It returns the comment that it posted, or a zero one.
// It reads again after writing: GitHub puts comments in one order, so two jobs that race both see whose came first.
// The loser deletes its own. With an error, the comment that is returned may be a double.
func (m Marker[Record]) Once(
	ctx context.Context, c *Conversation, record Record, text string, same func(earlier Found[Record]) bool,
) (posted github.Comment, err error) {
	if c.Comments == nil {
		c.Comments, err = c.GitHub.Comments(ctx, c.Number)
	}
	if err != nil || slices.ContainsFunc(m.Find(c.Self, c.Comments), same) {
		return github.Comment{}, err
	}
	if posted, err = c.GitHub.CreateComment(ctx, c.Number, m.Stamp(record, text)); err != nil {
		return github.Comment{}, err
	}
	if c.Comments, err = c.GitHub.Comments(ctx, c.Number); err != nil {
		return posted, err
	}
	if slices.ContainsFunc(m.Find(c.Self, c.Comments), func(rival Found[Record]) bool { return rival.ID < posted.ID && same(rival) }) {
		return github.Comment{}, c.GitHub.DeleteComment(ctx, posted.ID)
	}
	return posted, nil
}

// ErrAnotherLogin stops a run that could not know its own comments and pull requests again.
var ErrAnotherLogin = errors.New("github-token belongs to an App")

// Posted is ErrAnotherLogin if a comment that we have just posted came out as another bot's.
func (s Self) Posted(comment github.Comment) error {
	if comment.Author.Bot && !comment.Author.Is(string(s)) {
		return fmt.Errorf("%w: set the bot-login input to %s", ErrAnotherLogin, comment.Author.Login)
	}
	return nil
}

// Upsert edits the newest of our comments that the record replaces, or else posts a new one. It returns the comment's id.
func (m Marker[Record]) Upsert(
	ctx context.Context, api Comments, self Self, number int, record Record, text string, replaces func(earlier Record) bool,
) (int64, error) {
	comments, err := api.Comments(ctx, number)
	if err != nil {
		return 0, err
	}
	for _, earlier := range slices.Backward(m.Find(self, comments)) {
		if replaces(earlier.State) {
			return earlier.ID, api.EditComment(ctx, earlier.ID, m.Stamp(record, text))
		}
	}
	posted, err := api.CreateComment(ctx, number, m.Stamp(record, text))
	return posted.ID, cmp.Or(err, self.Posted(posted))
}

// Equal is Once's test for a record that is the same only if it is equal.
func Equal[Record comparable](record Record) func(Found[Record]) bool {
	return func(earlier Found[Record]) bool { return earlier.State == record }
}

// Replies is where inline comments are stored.
type Replies interface {
	ReviewComments(ctx context.Context, number int) ([]github.ReviewComment, error)
	Reply(ctx context.Context, number int, thread int64, body string) (github.ReviewComment, error)
	DeleteReviewComment(ctx context.Context, id int64) error
}

// InThread posts in one thread. It reads all of a pull request's threads as one, since a stranger can open any number of them.
func InThread(api Replies, thread int64) Conversations { return inThread{api, thread} }

type inThread struct {
	github Replies
	thread int64
}

func (t inThread) Comments(ctx context.Context, number int) (comments []github.Comment, err error) {
	inline, err := t.github.ReviewComments(ctx, number)
	for _, comment := range inline {
		comments = append(comments, comment.AsComment())
	}
	return comments, err
}

func (t inThread) CreateComment(ctx context.Context, number int, body string) (github.Comment, error) {
	reply, err := t.github.Reply(ctx, number, t.thread, body)
	return reply.AsComment(), err
}

func (t inThread) DeleteComment(ctx context.Context, id int64) error {
	return t.github.DeleteReviewComment(ctx, id)
}
