package report

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestTheGravestErrorWinsInAnyOrder(t *testing.T) {
	failure, limit, question := errors.New("broken"), AtLimit(errors.New("out of money")), Question("Which pond?")
	for _, c := range []struct {
		grave, mild error
		want        Kind
	}{{failure, limit, Failed}, {failure, question, Failed}, {limit, question, Stopped}, {question, nil, NeedsPerson}} {
		for _, err := range []error{Gravest(c.grave, c.mild), Gravest(c.mild, c.grave)} {
			if got := Of(err); got.Kind != c.want || got.Headline != c.grave.Error() {
				t.Errorf("%v with %v: %+v, want %s", c.grave, c.mild, got, c.want)
			}
		}
	}
	if err := Gravest(nil, nil); err != nil {
		t.Errorf("no error became %v", err)
	}
}

func TestAQuestionSurvivesAGraverErrorAndACancellation(t *testing.T) {
	question := fmt.Errorf("task #2: %w", Question("Which pond?"))
	for want, err := range map[Kind]error{Failed: Gravest(question, errors.New("broken")), Cancelled: Interrupted(question)} {
		if got := Of(err); got.Kind != want || !strings.Contains(got.Detail, "Which pond?") {
			t.Errorf("%+v, want %s with the question", got, want)
		}
	}
}

func TestAnErrorsTextStaysText(t *testing.T) {
	got := Of(errors.New("ask @everyone\n/close"))
	if strings.Contains(got.Headline, "@everyone") || !strings.HasPrefix(got.Detail, "```") {
		t.Errorf("%+v", got)
	}
}
