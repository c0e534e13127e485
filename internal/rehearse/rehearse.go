// Package rehearse plays the product's story offline: the real decisions and the real publishing,
// against a fake GitHub and a scripted worker. It needs no account, key, root or network.
package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/codeowners"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/workflow"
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
	r, err := prepare(options)
	if err != nil {
		return Story{}, err
	}
	defer r.close()
	story := Story{Config: r.source}
	for _, play := range []func(context.Context) (Scene, error){
		r.strangerIsDenied, r.maintainerGetsAPull, r.redCIIsFixed, r.sweepMergesIt, r.authChangeIsHeld,
		r.secondAccountIsDeniedEveryVerb, r.secondAccountIsAllowedOnceTrusted,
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

const (
	stranger      = "rehearsal-stranger"
	secondAccount = "rehearsal-second-account"
	greetingFile  = "greeting.txt"
	fixFile       = "farewell.txt"
	ciFailure     = "every greeting needs a farewell"
	authFile      = "auth/session.go"
)

// A rehearsal is played in a fake repository that has the real one's config, CODEOWNERS and agents.
type rehearsal struct {
	hub        *fakehub.Hub
	config     config.Config
	source     string // where the config came from
	maintainer string
	orgToken   string
	workers    *scriptedWorkers
	scratch    string
	path       string
}

func prepare(options Options) (*rehearsal, error) {
	checkout := git.At(options.Dir)
	files, err := policyFiles(checkout)
	if err != nil {
		return nil, err
	}
	file, err := config.Read(checkout.FS())
	if err != nil {
		return nil, fmt.Errorf("the config has mistakes, so every command would be denied:\n%w", err)
	}
	r := &rehearsal{config: file.Config, source: "the default config", workers: &scriptedWorkers{}, path: options.Path}
	if file.Content != nil {
		r.source = config.Path
	}
	if file.Extends != "" {
		alone, err := config.WithoutExtends(file.Content)
		if err != nil {
			return nil, err
		}
		files[config.Path], r.source = string(alone), r.source+", without the policy of "+file.Extends
	}
	teams := teamsIn(r.config.Security)
	org, _, _ := strings.Cut(cmp.Or(teams...), "/")
	if slices.ContainsFunc(teams, func(team string) bool { return !strings.HasPrefix(team, org+"/") }) {
		return nil, errors.New("the config names teams of several organizations, and the fake GitHub has one; use `explain` for this config")
	}
	if r.hub, err = fakehub.Start(fakehub.Options{Owner: org, Files: files}); err != nil {
		return nil, err
	}
	r.addPeople(teams)
	r.scratch, err = os.MkdirTemp("", "autoducks-rehearsal-")
	for _, branch := range r.config.Bases("").All() {
		if r.hub.Head(branch) == "" {
			_, failed := r.hub.Commit(branch, "Start "+branch)
			err = errors.Join(err, failed)
		}
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func policyFiles(dir git.Checkout) (map[string]string, error) {
	files := map[string]string{"README.md": "A repository to rehearse in.\n"}
	agents, _ := fs.Glob(dir.FS(), config.AgentPattern) // The pattern is a constant.
	for _, path := range slices.Concat(codeowners.Paths(), agents, []string{config.Path}) {
		if content, err := dir.Read(path); err == nil {
			files[path] = string(content)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

func teamsIn(security config.Security) []string {
	var names []string
	for _, verb := range security.Verbs() {
		access := security.For(verb)
		names = slices.Concat(names, access.Allow, access.Deny)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !strings.Contains(name, "/") })
}

// addPeople makes the maintainer the first person who is allowed to execute by name, or else a made-up admin.
func (r *rehearsal) addPeople(teams []string) {
	access := r.config.Security.For(command.Execute)
	r.maintainer = "rehearsal-maintainer"
	for _, name := range slices.Backward(access.Allow) {
		if !strings.ContainsAny(name, "/[") && !slices.Contains(access.Deny, name) {
			r.maintainer = name
		}
	}
	for _, team := range teams {
		_, slug, _ := strings.Cut(team, "/")
		r.hub.AddTeam(slug)
	}
	r.trust(r.maintainer, command.Execute)
	r.orgToken = r.hub.AddToken(fakehub.Token{Login: r.maintainer, ReadOrg: true})
}

// trust gives an account all that a repository can give without a change to its config.
func (r *rehearsal) trust(login string, verb command.Verb) {
	r.hub.AddPerson(fakehub.Person{Login: login, Role: fakehub.Admin, Member: true})
	for _, name := range r.config.Security.For(verb).Allow {
		if _, slug, isTeam := strings.Cut(name, "/"); isTeam {
			r.hub.AddTeam(slug, login)
		}
	}
}

func (r *rehearsal) close() {
	_ = r.hub.Close()
	_ = os.RemoveAll(r.scratch)
}

func (r *rehearsal) openIssue(title string) int {
	return r.hub.OpenIssue(fakehub.Issue{Author: r.maintainer, Title: title, Body: title + ", please."})
}

// stepRun is one run of the action.
type stepRun struct {
	actions.Result
	exitCode int
	log      string
}

// expect gives an error for any other exit code.
func (run stepRun) expect(exitCode int) error {
	if run.exitCode == exitCode {
		return nil
	}
	return fmt.Errorf("the step ended with exit code %d:\n%s", run.exitCode, run.log)
}

func (r *rehearsal) comment(ctx context.Context, mode workflow.Mode, issue int, login, text string) (run stepRun, comment int64) {
	comment = r.hub.Comment(issue, login, text)
	return r.runStep(ctx, mode, "issue_comment", r.hub.CommentEvent(comment)), comment
}

// runCI ends a run on the pull request's head, with a job for each required check too.
func (r *rehearsal) runCI(pull fakehub.Pull, conclusion string) int64 {
	run := fakehub.WorkflowRun{Name: "rehearsal", Branch: pull.Head, Conclusion: conclusion}
	for _, name := range append([]string{"rehearsal"}, r.config.Merge.RequiredChecks...) {
		run.Jobs = append(run.Jobs, fakehub.CheckRun{Name: name, Conclusion: conclusion, Log: "##[error]" + ciFailure})
	}
	return r.hub.AddWorkflowRun(pull.HeadSHA, run)
}

func (r *rehearsal) sweepAfterGreenCI(ctx context.Context) stepRun {
	for _, pull := range r.hub.Pulls() {
		r.runCI(pull, "success")
	}
	return r.runStep(ctx, workflow.GatedMerge, "schedule", []byte("{}"))
}

// runStep builds the step's environment from nothing, so no real token can find its way in.
func (r *rehearsal) runStep(ctx context.Context, mode workflow.Mode, eventName string, event []byte) stepRun {
	eventPath := filepath.Join(r.scratch, "event.json")
	if err := os.WriteFile(eventPath, event, 0o600); err != nil {
		return stepRun{exitCode: step.ExitFailed, log: err.Error()}
	}
	var log strings.Builder
	result, exitCode := step.Run(ctx, step.Runner{Log: &log, Workers: r.workers, Environ: []string{
		"PATH=" + r.path, "GITHUB_API_URL=" + r.hub.URL, "GITHUB_SERVER_URL=" + r.hub.URL, "GITHUB_REPOSITORY=" + r.hub.Repo,
		"GITHUB_EVENT_NAME=" + eventName, "GITHUB_EVENT_PATH=" + eventPath,
		"INPUT_MODE=" + string(mode), "INPUT_GITHUB-TOKEN=" + fakehub.WorkflowToken, "INPUT_ORG-TOKEN=" + r.orgToken,
	}})
	return stepRun{result, exitCode, log.String()}
}
