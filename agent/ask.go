package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/org/autoducks-action/agent/worker"
	"github.com/org/autoducks-action/internal/markdown"
)

// maxAnswerBytes is the most of any one text in a worker's answer that is kept.
const maxAnswerBytes = 20_000

var errMalformed = errors.New("the worker's result does not have the form asked for")

// openBench gives a new worker a clone at the tip of the work.
func (r *run) openBench(w *work, role role) (worker.Bench, error) {
	shallow, err := r.clone.Shallow()
	if err != nil {
		return nil, err
	}
	return r.workshop.Open(r.working, worker.Checkout{
		Objects: r.clone.Objects(), Shallow: shallow, Branch: w.branch, Commit: w.tip, Trusted: w.trusted, ReadOnly: role.readOnly,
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
		return answer, fmt.Errorf("%w: %w", errMalformed, err)
	}
	return answer, nil
}

// consult asks a fresh worker, which gets a clone of its own and leaves no change.
// An answer that fails check is asked for once more, with the reason.
func consult[Answer any](ctx context.Context, r *run, w *work, b brief, check func(Answer) error) (Answer, error) {
	bench, err := r.openBench(w, b.role)
	if err != nil {
		return *new(Answer), err
	}
	defer bench.Close()
	for tries := 1; ; tries++ {
		answer, err := ask[Answer](ctx, r, bench, b)
		if err == nil {
			err = check(answer)
		} else if !errors.Is(err, errMalformed) {
			return answer, err
		}
		if err == nil {
			return answer, nil
		} else if tries == 2 {
			return answer, fmt.Errorf("the %s's result was invalid twice: %w", b.role.name, err)
		}
		rejected, _ := json.Marshal(answer)
		b = b.adding(" An earlier result, REJECTED, was refused for the REASON given. Correct it.", code("REJECTED", string(rejected)), code("REASON", err.Error()))
	}
}
