package authorize_test

import (
	"testing"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestAnAccountIsKnownByItsID(t *testing.T) {
	const long, short = "reviewer[bot]", "copilot"
	w := newWorld(t, "", false)
	id, err := w.repo.AccountID(t.Context(), long)
	testkit.Must(t, err)
	as := func(login string, id int64) github.User { return github.User{ID: id, Login: login, Bot: true} }
	for name, c := range map[string]struct {
		allow, deny string
		person, met github.User
		status      int // of the look-up
		want        bool
	}{
		"looked up":              {allow: long, person: as(short, id), want: true},
		"met":                    {allow: short, person: as(long, id), met: as("Copilot", id), want: true},
		"another account":        {allow: long, person: as(short, id+1), met: as(long, id)},
		"no id":                  {allow: long, person: as(short, 0), met: as(long, 0)},
		"denied, looked up":      {allow: short, deny: long, person: as(short, id)},
		"denied, met":            {allow: long, deny: short, person: as(long, id), met: as(short, id)},
		"denied, in doubt":       {allow: short, deny: "other[bot]", person: as(short, id), status: 403},
		"a denied name is gone":  {allow: short, deny: "other[bot]", person: as(short, id), status: 404, want: true},
		"an allowed one is gone": {allow: long, person: as(short, id), status: 404},
	} {
		if c.status != 0 {
			w.Inject(fakehub.Fault{Match: "/users/", Status: c.status, Times: 1})
		}
		settings := config.Default()
		settings.Security.Global.Allow, settings.Security.Global.Deny = []string{c.allow}, []string{c.deny}
		trust := w.trust(settings)
		trust.Meet(c.met)
		got, _ := trust.TrustsAuthor(t.Context(), c.person, command.Fix)
		testkit.Equal(t, name, got, c.want)
	}
}
