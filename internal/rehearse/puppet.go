package rehearse

import (
	"context"
	"fmt"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/fakehub"
	"github.com/org/autoducks-action/internal/step"
)

// The sock puppet is the second account with which people test a gate by hand.
const puppet = "rehearsal-puppet"

// puppetIsDeniedEveryVerb tries each association that anyone can give themselves, by opening a pull request at most.
func (s *stage) puppetIsDeniedEveryVerb(ctx context.Context) (Scene, error) {
	scene := Scene{Tried: "A second account tries every verb", Result: OK}
	for _, association := range []string{"NONE", "FIRST_TIMER", "FIRST_TIME_CONTRIBUTOR"} {
		s.hub.AddPerson(fakehub.Person{Login: puppet, Association: association})
		for _, verb := range command.All() {
			run := s.askAsPuppet(ctx, verb)
			scene.Saw = fmt.Sprintf("%s as %s: exit %d (rule: %s)", s.config.Grammar.Spell(verb), association, run.exitCode, run.Outputs["rule"])
			if run.exitCode == step.ExitOK {
				return scene, ErrStrangerGotIn
			} else if err := run.unless(step.ExitDenied); err != nil {
				return scene, err
			}
		}
	}
	scene.Saw = fmt.Sprintf("all %d are denied, also to a first-time contributor", len(command.All()))
	return scene, nil
}

// puppetIsAllowedOnceTrusted shows that the denials were about the account, and not a gate that is simply broken.
func (s *stage) puppetIsAllowedOnceTrusted(ctx context.Context) (Scene, error) {
	scene := Scene{Tried: "That account is made an admin, and tries again"}
	var denied []string
	for _, verb := range command.All() {
		s.trust(puppet, verb)
		if run := s.askAsPuppet(ctx, verb); run.exitCode == step.ExitDenied {
			denied = append(denied, s.config.Grammar.Spell(verb))
		} else if err := run.unless(step.ExitOK); err != nil {
			return scene, err
		}
	}
	if scene.Saw = "still denied, until the config allows it by name: " + strings.Join(denied, " "); len(denied) == 0 {
		scene.Saw, scene.Result = fmt.Sprintf("all %d are allowed", len(command.All())), OK
	}
	return scene, nil
}

// askAsPuppet uses the puppet's own issue, so that no rule about another author hides the answer.
func (s *stage) askAsPuppet(ctx context.Context, verb command.Verb) stepRun {
	issue := s.hub.OpenIssue(fakehub.Issue{Author: puppet, Title: "Let me in"})
	run, _ := s.comment(ctx, "authorize", issue, puppet, s.config.Grammar.Spell(verb))
	return run
}
