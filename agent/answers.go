package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/crew"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/internal/markdown"
)

const answerThreadsTask = "For each numbered thread in REVIEWS, give a reply in `replies`; it is posted there."

// maxQuotedSummary is how much of a summary stands in for a reply, in each thread that lacks one.
const maxQuotedSummary = 1000

// answerThreads posts only in threads that the worker was given, whatever numbers it names.
// Where changes were requested, a thread that it passed over is told so.
func (v fixVerb) answerThreads(ctx context.Context, work *branch.Work, awaited prompt.Awaited, said crew.Account, pushed bool) {
	fact := "<sub>A model's reply. Nothing was changed.</sub>"
	if pushed {
		fact = fmt.Sprintf("<sub>A model's reply, after the push of %.12s.</sub>", work.Tip)
	}
	for _, thread := range slices.Backward(awaited.Threads) {
		var text string
		given := slices.IndexFunc(said.Replies, func(r crew.Reply) bool { return r.Thread == thread.Number && strings.TrimSpace(r.Text) != "" })
		switch {
		case given >= 0:
			text = markdown.Inert(said.Replies[given].Text)
		case len(awaited.Requests) > 0:
			text = markdown.Paragraphs("The worker wrote no reply to this thread. Of its work as a whole it says:",
				markdown.Quote(markdown.Cut(said.Summary, maxQuotedSummary)))
		default:
			continue
		}
		v.pipeline.Log.WarnOf(v.pipeline.Commenter.Answer(ctx, work, thread, markdown.Paragraphs(text, fact)))
	}
}
