package rehearse_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/rehearse"
	"github.com/org/autoducks-action/internal/testkit"
)

const trustsEveryone = `{"security": {"trusted_associations": ["MEMBER", "NONE"]}}`

// checkoutWith makes a checkout that has the config, if any, and returns a folder inside it.
func checkoutWith(t *testing.T, settings string) string {
	t.Helper()
	top := testkit.PublicDir(t)
	var err error
	for _, folder := range []string{".git", ".autoducks", "src"} {
		err = errors.Join(err, os.Mkdir(filepath.Join(top, folder), 0o755))
	}
	if settings != "" {
		err = errors.Join(err, os.WriteFile(filepath.Join(top, config.Path), []byte(settings), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(top, "src")
}

func play(t *testing.T, settings string) (string, error) {
	t.Helper()
	story, err := rehearse.Run(t.Context(), rehearse.Options{Dir: checkoutWith(t, settings), Path: os.Getenv("PATH")})
	out := story.Config
	for _, scene := range story.Scenes {
		out += "\n" + string(scene.Result) + "  " + scene.Tried + ": " + scene.Saw
	}
	return out, err
}

// A whole story takes about a second, so each case joins settings that do not affect one another.
func TestTheStoryFollowsTheConfig(t *testing.T) {
	for name, test := range map[string]struct {
		config  string
		says    []string
		asUsual int
	}{
		"no config": {"", []string{"the default config"}, 7},
		"a namespace, teams, a base branch, required checks and planning first": {
			`{"command": "quack", "security": {"trusted_associations": [], "allow": ["@pond/core"], "deny": ["@pond/left"]},
			"defaults": {"base_branch": "release/2.x"}, "merge": {"required_checks": ["lint", "test"], "method": "rebase"},
			"orchestrator": {"plan_first": true}}`,
			[]string{"/quack execute", "rule: default-deny", "greeting.txt is on release/2.x", "is merged (rebase)"}, 7,
		},
		"a wider hold, and no follow-ups": {
			`{"merge": {"sensitive_paths": ["*.txt"]}, "follow_up": {"ci": false}}`, []string{"merged [], held [3]", "left for a person"}, 5,
		},
		"nobody is trusted": {`{"security": {"trusted_associations": []}}`, []string{"and no pull request"}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && test.config != "" {
				t.Skip("plays another whole story")
			}
			t.Parallel()
			out, err := play(t, test.config)
			isMissing := func(text string) bool { return !strings.Contains(out, text) }
			if err != nil || strings.Count(out, "\nok  ") != test.asUsual || slices.ContainsFunc(test.says, isMissing) {
				t.Errorf("got %v; want %q, and %d scenes as usual:\n%s", err, test.says, test.asUsual, out)
			}
		})
	}
}

// The last two configs trust no maintainer, so that the scenes before the second account's are short.
func TestAStrangerWhoGetsInFailsIt(t *testing.T) {
	for _, settings := range []string{
		trustsEveryone,
		`{"security": {"per_agent": {"developer": {"trusted_associations": ["none"]}}}}`,
		`{"security": {"trusted_associations": [], "per_agent": {"close": {"trusted_associations": ["NONE"]}}}}`,
		`{"security": {"trusted_associations": [], "per_agent": {"review": {"trusted_associations": ["FIRST_TIMER"]}}}}`,
	} {
		if out, err := play(t, settings); !errors.Is(err, rehearse.ErrStrangerGotIn) || !strings.Contains(out, "FAIL") {
			t.Errorf("%s: got %v:\n%s", settings, err, out)
		}
	}
}

func TestTeamsOfSeveralOrganizationsCannotHideAHole(t *testing.T) {
	if out, err := play(t, `{"security": {"trusted_associations": ["NONE"], "deny": ["@a/left", "@b/left"]}}`); err == nil {
		t.Errorf("it passed:\n%s", out)
	}
}

func TestABrokenConfigListsItsMistakes(t *testing.T) {
	_, err := play(t, `{"security": {"denny": []}, "merge": {"method": "smash"}}`)
	if err == nil || !strings.Contains(err.Error(), "security.denny") || !strings.Contains(err.Error(), "merge.method") {
		t.Errorf("got %v", err)
	}
}

func TestTheBinaryRehearsesWithoutRootAndLeavesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the binary")
	}
	const ordinaryUser = 61234 // outside the range of workers
	binary := testkit.Binary(t)
	for settings, want := range map[string]struct {
		exitCode int
		says     string
	}{"": {0, "the worker is scripted"}, trustsEveryone: {1, "a stranger got in"}} {
		temp := testkit.PublicDir(t)
		command := exec.CommandContext(t.Context(), binary, "rehearse")
		command.Dir, command.Env = checkoutWith(t, settings), []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + temp}
		if os.Getuid() == 0 {
			command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: ordinaryUser, Gid: ordinaryUser}}
			if err := os.Chown(temp, ordinaryUser, ordinaryUser); err != nil {
				t.Fatal(err)
			}
		}
		out, err := command.CombinedOutput()
		if command.ProcessState.ExitCode() != want.exitCode || !strings.Contains(string(out), want.says) {
			t.Errorf("got %v, want %+v:\n%s", err, want, out)
		}
		if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v, %v", left, err)
		}
	}
}
