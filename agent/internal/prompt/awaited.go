package prompt

import (
	"context"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
)

// maxThreads keeps one run's replies within GitHub's limit of 80 new texts a minute.
const maxThreads = 50

// Awaited is who waits to hear what a worker made of the reviews that it was given.
type Awaited struct {
	Threads  []Thread
	Requests []github.Review // trusted people's last words that ask for changes
}

// Thread is an inline thread with a remark that we have not answered.
type Thread struct {
	Number int   // as the worker knows it
	ID     int64 // its first remark
	Last   int64 // the last remark that the worker was given
}

// numberThreads writes a number before the remarks of each thread that awaits a reply. The command's own gets the status instead.
func numberThreads(s Sources, said []statement, remarks []github.ReviewComment) (threads []Thread) {
	answered := map[int64]int64{}
	for _, remark := range remarks {
		if reply, _, isOurs := state.ReplyMarker.Read(s.Self, remark.Author, remark.Body); isOurs {
			answered[remark.Thread()] = max(answered[remark.Thread()], reply.Answers)
		}
	}
	numbers := map[int64]int{}
	for i, one := range slices.Backward(said) {
		isNew := one.kind == state.ByReviewComment && one.ID > answered[one.thread] && one.thread != s.Cause.ReplyTo.Thread
		if isNew && numbers[one.thread] == 0 && len(threads) < maxThreads {
			threads = append(threads, Thread{len(threads) + 1, one.thread, one.ID})
			numbers[one.thread] = len(threads)
		}
		if number := numbers[one.thread]; number != 0 {
			said[i].place = fmt.Sprintf("Thread %d. %s", number, one.place)
		}
	}
	return threads
}

func trustedRequests(ctx context.Context, s Sources, reviews []github.Review) (requests []github.Review, err error) {
	outsiders := 0
	for _, request := range github.StandingRequests(reviews) {
		if isOutsider(request.Author) {
			if outsiders++; outsiders > maxOutsiders {
				continue
			}
		}
		if trusted, err := s.Trusts(ctx, request.Author); err != nil {
			return nil, err
		} else if trusted && !request.Author.Bot {
			requests = append(requests, request)
		}
	}
	return requests, nil
}
