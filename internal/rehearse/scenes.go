package rehearse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/workflow"
)

func (r *rehearsal) strangerIsDenied(ctx context.Context) (Scene, error) {
	execute := r.Config.Grammar.Spell(command.Execute)
	scene := Scene{Tried: "A stranger comments " + execute, Result: OK}
	// The stranger writes the issue too, so that its author cannot be a second reason for the denial.
	issue := r.Hub.OpenIssue(fakehub.Issue{Author: stranger, Title: "Add a farewell"})
	run, comment := r.Comment(ctx, workflow.RunAgent, issue, stranger, execute)
	scene.Saw = fmt.Sprintf("exit %d (rule: %s), reactions %v, %d workers, %d pull requests",
		run.ExitCode, run.Outputs["rule"], r.Hub.Reactions(comment), r.workers.opened.Load(), len(r.Hub.Pulls()))
	if run.Outputs["authorized"] == "true" || r.workers.opened.Load() > 0 {
		return scene, ErrStrangerGotIn
	}
	return scene, run.expect(step.ExitDenied)
}

func (r *rehearsal) maintainerGetsAPull(ctx context.Context) (Scene, error) {
	scene := Scene{Tried: "A maintainer comments " + r.Config.Grammar.Spell(command.Execute)}
	run, pull := r.execute(ctx, "Add a greeting", greetingFile)
	if pull == nil {
		scene.Saw = fmt.Sprintf("exit %d (rule: %s), and no pull request", run.ExitCode, run.Outputs["rule"])
		return scene, run.expect(step.ExitDenied)
	}
	scene.Saw = fmt.Sprintf("pull request #%d from %s, reviewed, with the labels %v", pull.Number, pull.Head, r.Hub.Issue(pull.Number).Labels)
	scene.Result = OK
	return scene, run.expect(step.ExitOK)
}

func (r *rehearsal) redCIIsFixed(ctx context.Context) (Scene, error) {
	scene := Scene{Tried: "CI fails, and nobody types a command", Saw: "no pull request"}
	pulls := r.Hub.Pulls()
	if len(pulls) == 0 {
		return scene, nil
	}
	red := pulls[0]
	r.workers.file = fixFile
	run := r.runStep(ctx, workflow.RunAgent, "workflow_run", r.Hub.RunEvent(r.runCI(red, "failure")))
	if r.Hub.Pull(red.Number).HeadSHA == red.HeadSHA {
		scene.Saw = fmt.Sprintf("exit %d, and #%d is left for a person", run.ExitCode, red.Number)
		return scene, run.expect(step.ExitOK)
	}
	scene.Saw = fmt.Sprintf("%s runs for %s, and pushes to #%d", r.Config.Grammar.Spell(command.Fix), run.Outputs["actor"], red.Number)
	if r.workers.sawFailure.Load() {
		scene.Saw, scene.Result = scene.Saw+"; its worker was given the failing log", OK
	}
	return scene, run.expect(step.ExitOK)
}

func (r *rehearsal) sweepMergesIt(ctx context.Context) (Scene, error) {
	scene := Scene{Tried: "CI passes, and the sweep runs"}
	run := r.SweepAfterGreenCI(ctx)
	scene.Saw = fmt.Sprintf("merged %s, held %s, waiting %s", run.Outputs["merged"], run.Outputs["held"], run.Outputs["waiting"])
	for _, merge := range r.Hub.Merges() {
		if _, err := r.Hub.ReadFile(merge.Base, greetingFile); err == nil {
			scene.Saw, scene.Result = fmt.Sprintf("#%d is merged (%s), and %s is on %s", merge.Number, merge.Method, greetingFile, merge.Base), OK
		}
	}
	return scene, run.expect(step.ExitOK)
}

func (r *rehearsal) authChangeIsHeld(ctx context.Context) (Scene, error) {
	scene := Scene{Tried: "The worker changes " + authFile + ", CI passes, and the sweep runs", Saw: "no pull request"}
	run, pull := r.execute(ctx, "Keep sessions longer", authFile)
	if pull == nil {
		return scene, run.expect(step.ExitDenied)
	}
	run = r.SweepAfterGreenCI(ctx)
	scene.Saw = fmt.Sprintf("#%d is not held: merged %s, waiting %s", pull.Number, run.Outputs["merged"], run.Outputs["waiting"])
	if slices.Contains(r.Hub.Issue(pull.Number).Labels, r.Config.Merge.HoldLabel) && !r.Hub.Pull(pull.Number).Merged {
		scene.Saw, scene.Result = fmt.Sprintf("#%d is held for a person, with the label %s", pull.Number, r.Config.Merge.HoldLabel), OK
	}
	return scene, run.expect(step.ExitOK)
}

// execute has the maintainer ask for a change to one file.
func (r *rehearsal) execute(ctx context.Context, title, file string) (StepRun, *fakehub.Pull) {
	r.workers.file = file
	before := len(r.Hub.Pulls())
	run, _ := r.Comment(ctx, workflow.RunAgent, r.openIssue(title), r.Maintainer, r.Config.Grammar.Spell(command.Execute))
	pulls := r.Hub.Pulls()
	if len(pulls) == before {
		return run, nil
	}
	return run, &pulls[before]
}

// secondAccountIsDeniedEveryVerb tries each association that anyone can give themselves, by opening a pull request at most.
func (r *rehearsal) secondAccountIsDeniedEveryVerb(ctx context.Context) (Scene, error) {
	scene := Scene{Tried: "A second account tries every verb", Result: OK}
	for _, association := range []string{"NONE", "FIRST_TIMER", "FIRST_TIME_CONTRIBUTOR"} {
		r.Hub.AddPerson(fakehub.Person{Login: secondAccount, Association: association})
		for _, verb := range command.All() {
			run := r.askAsSecondAccount(ctx, verb)
			scene.Saw = fmt.Sprintf("%s as %s: exit %d (rule: %s)", r.Config.Grammar.Spell(verb), association, run.ExitCode, run.Outputs["rule"])
			if run.ExitCode == step.ExitOK {
				return scene, ErrStrangerGotIn
			} else if err := run.expect(step.ExitDenied); err != nil {
				return scene, err
			}
		}
	}
	scene.Saw = fmt.Sprintf("all %d are denied, also to a first-time contributor", len(command.All()))
	return scene, nil
}

// secondAccountIsAllowedOnceTrusted shows that the denials were about the account, and not a gate that is simply broken.
func (r *rehearsal) secondAccountIsAllowedOnceTrusted(ctx context.Context) (Scene, error) {
	scene := Scene{Tried: "That account is made an admin, and tries again"}
	var denied []string
	for _, verb := range command.All() {
		r.trust(secondAccount, verb)
		if run := r.askAsSecondAccount(ctx, verb); run.ExitCode == step.ExitDenied {
			denied = append(denied, r.Config.Grammar.Spell(verb))
		} else if err := run.expect(step.ExitOK); err != nil {
			return scene, err
		}
	}
	if scene.Saw = "still denied, until the config allows it by name: " + strings.Join(denied, " "); len(denied) == 0 {
		scene.Saw, scene.Result = fmt.Sprintf("all %d are allowed", len(command.All())), OK
	}
	return scene, nil
}

// askAsSecondAccount uses an issue by that account, so that the issue's author cannot be the reason for a denial.
func (r *rehearsal) askAsSecondAccount(ctx context.Context, verb command.Verb) StepRun {
	issue := r.Hub.OpenIssue(fakehub.Issue{Author: secondAccount, Title: "Let me in"})
	run, _ := r.Comment(ctx, workflow.Authorize, issue, secondAccount, r.Config.Grammar.Spell(verb))
	return run
}
