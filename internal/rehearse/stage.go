package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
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

// Settings are the files of a checkout that steer the action.
type Settings struct {
	Config config.Config
	Source string            // where the config came from
	Files  map[string]string // by path
}

// ReadSettings takes the config from another file if one is named. It leaves out a policy, which only GitHub could give.
func ReadSettings(checkout git.Checkout, configFile string) (s Settings, err error) {
	file, err := config.Read(checkout.FS())
	if configFile != "" {
		if file.Content, err = os.ReadFile(configFile); err != nil {
			return s, err
		}
		file, err = config.FileIn(checkout.FS(), file.Content)
	}
	if err != nil {
		return s, fmt.Errorf("the config has mistakes, so every command would be denied:\n%w", err)
	}
	s = Settings{Config: file.Config, Source: "the default config", Files: map[string]string{}}
	agents, _ := fs.Glob(checkout.FS(), config.AgentPattern) // The pattern is a constant.
	for _, path := range slices.Concat(codeowners.Paths(), agents, []string{file.Review.SecurityGuidelines}) {
		if content, err := fs.ReadFile(checkout.FS(), path); err == nil {
			s.Files[path] = string(content)
		} else if !errors.Is(err, fs.ErrNotExist) && path != "" {
			return s, err
		}
	}
	if file.Extends != "" {
		file.Content, err = config.WithoutExtends(file.Content)
	}
	if file.Content != nil {
		s.Files[config.Path], s.Source = string(file.Content), cmp.Or(configFile, config.Path)
	}
	if file.Extends != "" {
		s.Source += ", without the policy of " + file.Extends
	}
	return s, err
}

// A Stage is a fake GitHub with those settings and a maintainer, against which the real action runs.
type Stage struct {
	Settings
	Hub        *fakehub.Hub
	Maintainer string
	// Runner is what each step starts from. The stage adds what points it at the fake.
	Runner step.Runner

	orgToken string
	scratch  string
}

// Open starts the stage. Close it when done.
func (s Settings) Open(repository fakehub.Options, runner step.Runner) (_ *Stage, err error) {
	teams := teamsIn(s.Config.Security)
	repository.Owner, _, _ = strings.Cut(cmp.Or(teams...), "/")
	if slices.ContainsFunc(teams, func(team string) bool { return !strings.HasPrefix(team, repository.Owner+"/") }) {
		return nil, errors.New("the config names teams of several organizations, and the fake GitHub has one; use `explain` for this config")
	}
	stage := &Stage{Settings: s, Runner: runner}
	if stage.Hub, err = fakehub.Start(repository); err != nil {
		return nil, err
	}
	stage.addPeople(teams)
	stage.scratch, err = os.MkdirTemp("", "autoducks-rehearsal-")
	if err = errors.Join(err, stage.commitSettings()); err != nil {
		stage.Close()
		return nil, err
	}
	return stage, nil
}

// commitSettings replaces those that the repository has, on every base.
func (s *Stage) commitSettings() error {
	changes := []fakehub.Change{fakehub.Delete(config.Path)}
	for _, path := range slices.Sorted(maps.Keys(s.Files)) {
		changes = append(changes, fakehub.Put(path, s.Files[path]))
	}
	_, err := s.Hub.Commit(s.Hub.DefaultBranch, "Use the current settings", changes...)
	for _, branch := range s.Config.Bases(s.Hub.DefaultBranch).All() {
		if err == nil && s.Hub.Head(branch) == "" {
			_, err = s.Hub.Commit(branch, "Start "+branch)
		}
	}
	return err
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
func (s *Stage) addPeople(teams []string) {
	access := s.Config.Security.For(command.Execute)
	s.Maintainer = "rehearsal-maintainer"
	for _, name := range slices.Backward(access.Allow) {
		if !strings.ContainsAny(name, "/[") && !slices.Contains(access.Deny, name) {
			s.Maintainer = name
		}
	}
	for _, team := range teams {
		_, slug, _ := strings.Cut(team, "/")
		s.Hub.AddTeam(slug)
	}
	s.trust(s.Maintainer, command.Execute)
	s.orgToken = s.Hub.AddToken(fakehub.Token{Login: s.Maintainer, ReadOrg: true})
}

// trust gives an account all that a repository can give without a change to its config.
func (s *Stage) trust(login string, verb command.Verb) {
	s.Hub.AddPerson(fakehub.Person{Login: login, Role: fakehub.Admin, Member: true})
	for _, name := range s.Config.Security.For(verb).Allow {
		if _, slug, isTeam := strings.Cut(name, "/"); isTeam {
			s.Hub.AddTeam(slug, login)
		}
	}
}

// Close deletes the fake GitHub.
func (s *Stage) Close() {
	_ = s.Hub.Close()
	_ = os.RemoveAll(s.scratch)
}

// StepRun is one run of the action.
type StepRun struct {
	actions.Result
	ExitCode int
	Log      string
}

// expect gives an error for any other exit code.
func (run StepRun) expect(exitCode int) error {
	if run.ExitCode == exitCode {
		return nil
	}
	return fmt.Errorf("the step ended with exit code %d:\n%s", run.ExitCode, run.Log)
}

// Comment posts on an issue, and runs the step that this starts.
func (s *Stage) Comment(ctx context.Context, mode workflow.Mode, issue int, login, text string) (run StepRun, comment int64) {
	comment = s.Hub.Comment(issue, login, text)
	return s.runStep(ctx, mode, "issue_comment", s.Hub.CommentEvent(comment)), comment
}

// runCI ends a run on the pull request's head, with a job for each required check too.
func (s *Stage) runCI(pull fakehub.Pull, conclusion string) int64 {
	run := fakehub.WorkflowRun{Name: "rehearsal", Branch: pull.Head, Conclusion: conclusion}
	for _, name := range append([]string{"rehearsal"}, s.Config.Merge.RequiredChecks...) {
		run.Jobs = append(run.Jobs, fakehub.CheckRun{Name: name, Conclusion: conclusion, Log: "##[error]" + ciFailure})
	}
	return s.Hub.AddWorkflowRun(pull.HeadSHA, run)
}

// SweepAfterGreenCI lets CI pass on every pull request, and runs the sweep.
func (s *Stage) SweepAfterGreenCI(ctx context.Context) StepRun {
	for _, pull := range s.Hub.Pulls() {
		s.runCI(pull, "success")
	}
	return s.runStep(ctx, workflow.GatedMerge, "schedule", []byte("{}"))
}

// RunnerFor points a step at the fake GitHub, whatever the stage's runner says.
func (s *Stage) RunnerFor(mode workflow.Mode) step.Runner {
	runner := s.Runner
	runner.Environ = append(slices.Clone(runner.Environ),
		"GITHUB_API_URL="+s.Hub.URL, "GITHUB_SERVER_URL="+s.Hub.URL, "GITHUB_REPOSITORY="+s.Hub.Repo,
		"INPUT_MODE="+string(mode), "INPUT_GITHUB-TOKEN="+fakehub.WorkflowToken, "INPUT_ORG-TOKEN="+s.orgToken)
	return runner
}

func (s *Stage) runStep(ctx context.Context, mode workflow.Mode, eventName string, event []byte) StepRun {
	eventPath := filepath.Join(s.scratch, "event.json")
	if err := os.WriteFile(eventPath, event, 0o600); err != nil {
		return StepRun{ExitCode: step.ExitFailed, Log: err.Error()}
	}
	var log strings.Builder
	runner := s.RunnerFor(mode)
	runner.Log, runner.Environ = &log, append(runner.Environ, "GITHUB_EVENT_NAME="+eventName, "GITHUB_EVENT_PATH="+eventPath)
	result, exitCode := step.Run(ctx, runner)
	return StepRun{result, exitCode, log.String()}
}
