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
	"github.com/org/autoducks-action/internal/fakehub"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/step"
)

const (
	stranger     = "rehearsal-stranger"
	greetingFile = "greeting.txt"
	mendFile     = "farewell.txt"
	ciFailure    = "every greeting needs a farewell"
	authFile     = "auth/session.go"
)

// stage is a fake repository that has the real one's policy.
type stage struct {
	hub        *fakehub.Hub
	config     config.Config
	source     string // where the config came from
	maintainer string
	orgToken   string
	workshop   *scriptedWorkshop
	scratch    string
	path       string
}

func setStage(options Options) (*stage, error) {
	files, err := policyFiles(git.At(options.Dir))
	if err != nil {
		return nil, err
	}
	s := &stage{config: config.Default(), source: "the default config", workshop: &scriptedWorkshop{}, path: options.Path}
	if text, exists := files[config.Path]; exists {
		s.source = config.Path
		if s.config, _, err = config.ParseBeside([]byte(text), func(path string) bool { return files[path] != "" }); err != nil {
			return nil, fmt.Errorf("the config has mistakes, so every command would be denied:\n%w", err)
		}
		if s.config.Extends != "" {
			alone, err := config.WithoutExtends([]byte(text))
			if err != nil {
				return nil, err
			}
			files[config.Path], s.source = string(alone), s.source+", without the policy of "+s.config.Extends
		}
	}
	teams := teamsIn(s.config.Security)
	org, _, _ := strings.Cut(cmp.Or(teams...), "/")
	if slices.ContainsFunc(teams, func(team string) bool { return !strings.HasPrefix(team, org+"/") }) {
		return nil, errors.New("the config names teams of several organizations, and the fake GitHub has one; use `explain` for this config")
	}
	if s.hub, err = fakehub.Start(fakehub.Options{Owner: org, Files: files}); err != nil {
		return nil, err
	}
	s.castPeople(teams)
	s.scratch, err = os.MkdirTemp("", "autoducks-rehearsal-")
	for _, branch := range s.config.Bases("").All() {
		if s.hub.Head(branch) == "" {
			_, failed := s.hub.Commit(branch, "Start "+branch)
			err = errors.Join(err, failed)
		}
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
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

// castPeople makes the maintainer the first person who is allowed to execute by name, or else a made-up admin.
func (s *stage) castPeople(teams []string) {
	access := s.config.Security.For(command.Execute)
	s.maintainer = "rehearsal-maintainer"
	for _, name := range slices.Backward(access.Allow) {
		if !strings.ContainsAny(name, "/[") && !slices.Contains(access.Deny, name) {
			s.maintainer = name
		}
	}
	for _, team := range teams {
		_, slug, _ := strings.Cut(team, "/")
		s.hub.AddTeam(slug)
	}
	s.trust(s.maintainer, command.Execute)
	s.orgToken = s.hub.AddToken(fakehub.Token{Login: s.maintainer, ReadOrg: true})
}

// trust gives an account all that a repository can give without a change to its config.
func (s *stage) trust(login string, verb command.Verb) {
	s.hub.AddPerson(fakehub.Person{Login: login, Role: fakehub.Admin, Member: true})
	for _, name := range s.config.Security.For(verb).Allow {
		if _, slug, isTeam := strings.Cut(name, "/"); isTeam {
			s.hub.AddTeam(slug, login)
		}
	}
}

func (s *stage) close() {
	_ = s.hub.Close()
	_ = os.RemoveAll(s.scratch)
}

func (s *stage) openIssue(title string) int {
	return s.hub.OpenIssue(fakehub.Issue{Author: s.maintainer, Title: title, Body: title + ", please."})
}

// stepRun is one run of the action.
type stepRun struct {
	actions.Result
	exitCode int
	log      string
}

func (r stepRun) unless(exitCode int) error {
	if r.exitCode == exitCode {
		return nil
	}
	return fmt.Errorf("the step ended with exit code %d:\n%s", r.exitCode, r.log)
}

func (s *stage) comment(ctx context.Context, mode string, issue int, login, text string) (run stepRun, comment int64) {
	comment = s.hub.Comment(issue, login, text)
	return s.runStep(ctx, mode, "issue_comment", s.hub.CommentEvent(comment)), comment
}

// runCI ends a run on the pull request's head, with a job for each required check too.
func (s *stage) runCI(pull fakehub.Pull, conclusion string) int64 {
	run := fakehub.WorkflowRun{Name: "rehearsal", Branch: pull.Head, Conclusion: conclusion}
	for _, name := range append([]string{"rehearsal"}, s.config.Merge.RequiredChecks...) {
		run.Jobs = append(run.Jobs, fakehub.CheckRun{Name: name, Conclusion: conclusion, Log: "##[error]" + ciFailure})
	}
	return s.hub.AddWorkflowRun(pull.HeadSHA, run)
}

func (s *stage) sweepAfterGreenCI(ctx context.Context) stepRun {
	for _, pull := range s.hub.Pulls() {
		s.runCI(pull, "success")
	}
	return s.runStep(ctx, "gated-merge", "schedule", []byte("{}"))
}

// runStep builds the step's environment from nothing, so no real token can find its way in.
func (s *stage) runStep(ctx context.Context, mode, eventName string, event []byte) stepRun {
	eventPath := filepath.Join(s.scratch, "event.json")
	if err := os.WriteFile(eventPath, event, 0o600); err != nil {
		return stepRun{exitCode: step.ExitFailed, log: err.Error()}
	}
	var log strings.Builder
	result, exitCode := step.Run(ctx, step.Runner{Log: &log, Workshop: s.workshop, Environ: []string{
		"PATH=" + s.path, "GITHUB_API_URL=" + s.hub.URL, "GITHUB_SERVER_URL=" + s.hub.URL, "GITHUB_REPOSITORY=" + s.hub.Repo,
		"GITHUB_EVENT_NAME=" + eventName, "GITHUB_EVENT_PATH=" + eventPath,
		"INPUT_MODE=" + mode, "INPUT_GITHUB-TOKEN=" + fakehub.WorkflowToken, "INPUT_ORG-TOKEN=" + s.orgToken,
	}})
	return stepRun{result, exitCode, log.String()}
}
