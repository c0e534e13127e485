package agent

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/org/autoducks-action/agent/claude"
	"github.com/org/autoducks-action/agent/worker"
	"github.com/org/autoducks-action/internal/markdown"
)

// maxAnswerBytes is the most of any one text in a worker's answer that is kept.
const maxAnswerBytes = 20_000

// openBench gives a new worker a clone at the tip of the work.
func (r *run) openBench(w *work, role role) (worker.Bench, error) {
	shallow, err := r.clone.Shallow()
	if err != nil {
		return nil, err
	}
	return r.Workshop.Open(r.working, worker.Checkout{
		Objects: r.clone.Objects(), Shallow: shallow, Branch: w.branch, Commit: w.tip, Trusted: w.base, ReadOnly: role.readOnly,
	})
}

// ask launches a worker and reads its answer. Every text in the answer is redacted on arrival,
// before any cutting or escaping could change a secret past recognition.
func ask[Answer any](ctx context.Context, r *run, bench worker.Bench, b brief) (Answer, error) {
	var answer Answer
	job, err := r.job(ctx, b)
	if err != nil {
		return answer, err
	}
	r.Log.Infof("Starting the %s (%s)", job.Name, job.Model)
	reply, err := bench.Ask(r.working, job)
	r.lock.Lock()
	r.report.turns += reply.Turns
	r.lock.Unlock()
	if err != nil {
		return answer, err
	}
	redacting := json.WithUnmarshalers(json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, text *string) error {
		said, err := decoder.ReadToken()
		if err == nil && said.Kind() == '"' {
			*text = markdown.Cut(r.Redactor.String(said.String()), maxAnswerBytes)
		}
		return err
	}))
	if err := json.Unmarshal(reply.Output, &answer, redacting, jsontext.AllowInvalidUTF8(true)); err != nil {
		return answer, fmt.Errorf("%w in the form asked for: %w", claude.ErrNoAnswer, err)
	}
	return answer, nil
}

// consult asks a fresh worker, which gets a clone of its own and leaves no change.
func consult[Answer any](ctx context.Context, r *run, w *work, b brief) (Answer, error) {
	bench, err := r.openBench(w, b.role)
	if err != nil {
		return *new(Answer), err
	}
	defer bench.Close()
	return ask[Answer](ctx, r, bench, b)
}
