package state_test

import (
	"testing"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestOfTwoJobsThatRaceOneKeepsItsRecord(t *testing.T) {
	fake := testkit.GitHub(t, fakehub.Options{})
	repo := testkit.Client(t, fake, fakehub.WorkflowToken)
	number := fake.SyntheticPull(fakehub.Pull{}, fakehub.Modified("a.go")...)
	thread := fake.Remark(number, "mia", fakehub.LineComment{Path: "a.go", Line: 1, Body: "Hm."})
	for _, place := range []state.Conversations{repo, state.InThread(repo, thread)} {
		write := func(topic string, known []github.Comment) (kept bool) {
			where := &state.Conversation{GitHub: place, Self: fakehub.ActionsBot, Number: number, Comments: known}
			notice := state.Notice{Topic: topic}
			posted, err := state.NoticeMarker.Once(t.Context(), where, notice, "Text", state.Equal(notice))
			if err != nil {
				t.Fatal(err)
			}
			return posted.ID != 0
		}
		first, rival, other := write("a", nil), write("a", []github.Comment{}), write("b", nil)
		fake.ResetRequests()
		repeat := write("a", nil)
		all, _ := place.Comments(t.Context(), number)
		found := state.NoticeMarker.Find(fakehub.ActionsBot, all)
		if !first || rival || !other || repeat || len(found) != 2 || len(fake.Writes()) > 0 {
			t.Errorf("kept: %t %t %t %t, of %+v; the repeat wrote %v", first, rival, other, repeat, found, fake.Writes())
		}
	}
}
