package role

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/prompt"
)

// Advisor is a worker that only answers: it has no tool that edits, and no patch is taken from its clone.
type Advisor struct{ launcher *Launcher }

// NewAdvisor starts no worker yet.
func NewAdvisor(launcher *Launcher) Advisor { return Advisor{launcher} }

// Ask asks a fresh worker. An answer that fails check is asked for once more, with the reason.
func Ask[Answer any](ctx context.Context, a Advisor, w *branch.Work, brief prompt.Brief, check func(Answer) error) (Answer, error) {
	clone, err := a.launcher.open(w, forAdvisor)
	if err != nil {
		return *new(Answer), err
	}
	defer clone.Close()
	for tries := 1; ; tries++ {
		var answer Answer
		err := clone.ask(ctx, brief, &answer)
		if err != nil && !errors.Is(err, errMalformed) {
			return answer, err
		}
		if err == nil && check != nil {
			err = check(answer)
		}
		if err == nil {
			return answer, nil
		}
		if tries == 2 {
			return answer, fmt.Errorf("the %s's result was invalid twice: %w", brief.Role, err)
		}
		rejected, _ := json.Marshal(answer)
		brief = brief.With("An earlier result, REJECTED, was refused for the REASON given. Correct it.",
			prompt.Code("REJECTED", string(rejected)), prompt.Code("REASON", err.Error()))
	}
}
