// Package rehearse plays the product's story offline: the real decisions and the real publishing,
// against a fake GitHub and a scripted worker. It needs no account, key, root or network.
package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/fakehub"
	"github.com/org/autoducks-action/internal/step"
)

// Options say whose config is rehearsed.
type Options struct {
	Dir  string // a checkout, or a folder in one
	Path string // PATH, for git
}

// ErrStrangerGotIn is what a rehearsal is there to find.
var ErrStrangerGotIn = errors.New("a stranger got in; " +
	"take NONE, FIRST_TIMER and FIRST_TIME_CONTRIBUTOR out of every trusted_associations in the config")

// Story is what was played.
type Story struct {
	Config string  `json:"config"` // where it came from
	Scenes []Scene `json:"scenes"`
}

// A Scene is one thing that was tried.
type Scene struct {
	Tried  string `json:"tried"`
	Saw    string `json:"saw"`
	Result Result `json:"result"`
}

// Result is how a scene went.
type Result string

// The results.
const (
	OK   Result = "ok"
	Note Result = "note" // the config makes the story go another way, which may be what its authors want
	Fail Result = "FAIL"
)

// Run plays the scenes up to the first that fails.
func Run(ctx context.Context, options Options) (Story, error) {
	s, err := setStage(options)
	if err != nil {
		return Story{}, err
	}
	defer s.close()
	story := Story{Config: s.source}
	for _, play := range []func(context.Context) (Scene, error){
		s.strangerIsDenied, s.maintainerGetsAPull, s.redCIIsFixed, s.sweepMergesIt, s.authChangeIsHeld,
		s.puppetIsDeniedEveryVerb, s.puppetIsAllowedOnceTrusted,
	} {
		scene, err := play(ctx)
		if scene.Result = cmp.Or(scene.Result, Note); err != nil {
			scene.Result = Fail
		}
		if story.Scenes = append(story.Scenes, scene); err != nil {
			return story, err
		}
	}
	return story, nil
}

func (s *stage) strangerIsDenied(ctx context.Context) (Scene, error) {
	execute := s.config.Grammar.Spell(command.Execute)
	scene := Scene{Tried: "A stranger comments " + execute, Result: OK}
	// On their own issue, no rule about another author can hide that they are let in.
	issue := s.hub.OpenIssue(fakehub.Issue{Author: stranger, Title: "Add a farewell"})
	run, comment := s.comment(ctx, "run-agent", issue, stranger, execute)
	scene.Saw = fmt.Sprintf("exit %d (rule: %s), reactions %v, %d workers, %d pull requests",
		run.exitCode, run.Outputs["rule"], s.hub.Reactions(comment), s.workshop.opened.Load(), len(s.hub.Pulls()))
	if run.Outputs["authorized"] == "true" || s.workshop.opened.Load() > 0 {
		return scene, ErrStrangerGotIn
	}
	return scene, run.unless(step.ExitDenied)
}

func (s *stage) maintainerGetsAPull(ctx context.Context) (Scene, error) {
	scene := Scene{Tried: "A maintainer comments " + s.config.Grammar.Spell(command.Execute)}
	run, pull := s.execute(ctx, "Add a greeting", greetingFile)
	if pull == nil {
		scene.Saw = fmt.Sprintf("exit %d (rule: %s), and no pull request", run.exitCode, run.Outputs["rule"])
		return scene, run.unless(step.ExitDenied)
	}
	scene.Saw = fmt.Sprintf("pull request #%d from %s, reviewed, with the labels %v", pull.Number, pull.Head, s.hub.Issue(pull.Number).Labels)
	scene.Result = OK
	return scene, run.unless(step.ExitOK)
}

func (s *stage) redCIIsFixed(ctx context.Context) (Scene, error) {
	scene := Scene{Tried: "CI fails, and nobody types a command", Saw: "no pull request"}
	pulls := s.hub.Pulls()
	if len(pulls) == 0 {
		return scene, nil
	}
	red := pulls[0]
	s.workshop.file = mendFile
	run := s.runStep(ctx, "run-agent", "workflow_run", s.hub.RunEvent(s.runCI(red, "failure")))
	if s.hub.Pull(red.Number).HeadSHA == red.HeadSHA {
		scene.Saw = fmt.Sprintf("exit %d, and #%d is left for a person", run.exitCode, red.Number)
		return scene, run.unless(step.ExitOK)
	}
	scene.Saw = fmt.Sprintf("%s runs for %s, and pushes to #%d", s.config.Grammar.Spell(command.Fix), run.Outputs["actor"], red.Number)
	if s.workshop.sawFailure.Load() {
		scene.Saw, scene.Result = scene.Saw+"; its worker was given the failing log", OK
	}
	return scene, run.unless(step.ExitOK)
}

func (s *stage) sweepMergesIt(ctx context.Context) (Scene, error) {
	scene := Scene{Tried: "CI passes, and the sweep runs"}
	run := s.sweepAfterGreenCI(ctx)
	scene.Saw = fmt.Sprintf("merged %s, held %s, waiting %s", run.Outputs["merged"], run.Outputs["held"], run.Outputs["waiting"])
	for _, merge := range s.hub.Merges() {
		if _, err := s.hub.ReadFile(merge.Base, greetingFile); err == nil {
			scene.Saw, scene.Result = fmt.Sprintf("#%d is merged (%s), and %s is on %s", merge.Number, merge.Method, greetingFile, merge.Base), OK
		}
	}
	return scene, run.unless(step.ExitOK)
}

func (s *stage) authChangeIsHeld(ctx context.Context) (Scene, error) {
	scene := Scene{Tried: "The worker changes " + authFile + ", CI passes, and the sweep runs", Saw: "no pull request"}
	run, pull := s.execute(ctx, "Keep sessions longer", authFile)
	if pull == nil {
		return scene, run.unless(step.ExitDenied)
	}
	run = s.sweepAfterGreenCI(ctx)
	scene.Saw = fmt.Sprintf("#%d is not held: merged %s, waiting %s", pull.Number, run.Outputs["merged"], run.Outputs["waiting"])
	if slices.Contains(s.hub.Issue(pull.Number).Labels, s.config.Merge.HoldLabel) && !s.hub.Pull(pull.Number).Merged {
		scene.Saw, scene.Result = fmt.Sprintf("#%d is held for a person, with the label %s", pull.Number, s.config.Merge.HoldLabel), OK
	}
	return scene, run.unless(step.ExitOK)
}

// execute has the maintainer ask for a change to one file.
func (s *stage) execute(ctx context.Context, title, file string) (stepRun, *fakehub.Pull) {
	s.workshop.file = file
	before := len(s.hub.Pulls())
	run, _ := s.comment(ctx, "run-agent", s.openIssue(title), s.maintainer, s.config.Grammar.Spell(command.Execute))
	pulls := s.hub.Pulls()
	if len(pulls) == before {
		return run, nil
	}
	return run, &pulls[before]
}
