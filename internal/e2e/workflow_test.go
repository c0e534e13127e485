//go:build linux

package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/fakehub"
	"github.com/org/autoducks-action/internal/testbed"
)

func TestShippedWorkflowsFromCommentToMerge(t *testing.T) {
	act := newAct(t)

	id, command := act.comment(stranger, "/execute")
	if log, ok := act.run(t, "autoducks.yml", command); ok || strings.Contains(log, "[Autoducks/execute") {
		t.Fatalf("a stranger's run must fail before the execute job starts:\n%s", log)
	}
	act.expectOnlyRefusal(t, id)

	_, command = act.comment(maintainer, "\r\n/Work")
	if log, ok := act.run(t, "autoducks.yml", command); !ok || !strings.Contains(log, "[Autoducks/execute") {
		t.Fatalf("the maintainer's run failed:\n%s", log)
	}
	pull := act.expectReadyPull(t)

	act.passCI(pull)
	if log, ok := act.run(t, "autoducks-merge.yml", schedule()); !ok {
		t.Fatalf("the sweep failed:\n%s", log)
	}
	act.expectMerged(t, pull)
}

func TestOnlyLikelyCommandsStartARunner(t *testing.T) {
	act := newAct(t)
	for comment, want := range map[string]bool{
		"/execute":               true,
		"/RUN model:opus":        true,
		"  /work\r\nwith care":   true,
		"\n/execute":             true,
		"\r\n/execute":           true,
		"\u00a0/execute":         true,
		"\t\n/execute":           true,
		"Thanks!":                false,
		"Try /execute":           false,
		"> /execute":             false,
		"/lgtm":                  false,
		"\r\nLooks good to me.":  false,
		"See the /actions/runs.": false,
	} {
		t.Run(strconv.Quote(comment), func(t *testing.T) {
			t.Parallel()
			_, posted := act.comment(maintainer, comment)
			log, ok := act.run(t, "autoducks.yml", posted, "--dryrun")
			if started := strings.Contains(log, "Set up job"); !ok || started != want {
				t.Errorf("started a runner = %v, want %v\n%s", started, want, log)
			}
		})
	}
}

func TestEachCommandStartsItsOwnJobAndNoOther(t *testing.T) {
	act := newAct(t)
	_, posted := act.comment(maintainer, "/execute")
	for chain, want := range map[string]string{
		"architect+engineer": "architect", "engineer": "engineer", "review": "review", "revert": "revert", "close": "close",
		"execute": "execute", "architect+engineer+execute": "execute", "review+execute": "execute", "fix+execute": "fix",
	} {
		t.Run(chain, func(t *testing.T) {
			t.Parallel()
			verb, _, _ := strings.Cut(chain, "+")
			gateSays := strings.NewReplacer( // A dry run has no outputs.
				"${{ steps.gate.outputs.authorized }}", "'true'", "${{ steps.gate.outputs.agent }}", verb, "${{ steps.gate.outputs.chain }}", chain)
			log, ok := act.runText(t, gateSays.Replace(readTemplate(t, "autoducks.yml")), posted, "--dryrun")
			for name := range jobsOf(t, "autoducks.yml") {
				if started := strings.Contains(log, "[Autoducks/"+name); !ok || started != (name == want || name == "authorize") {
					t.Fatalf("%s started = %v, want %s alone after the gate\n%s", name, started, want, log)
				}
			}
		})
	}
}

func TestEveryVerbPassesTheFilterAndHasNoMoreThanItNeeds(t *testing.T) {
	jobs := jobsOf(t, "autoducks.yml")
	for _, alias := range []string{"design", "tactics", "run", "work"} {
		expectMentions(t, jobs["authorize"].If, "'/"+alias+"'")
	}
	for _, verb := range command.All() {
		expectMentions(t, jobs["authorize"].If, "'/"+string(verb)+"'")
		job := jobs[string(verb)]
		expectMentions(t, job.If, "needs.authorize.outputs.authorized == 'true' &&")
		with := job.Steps[0].With
		if hasKey := with["anthropic-api-key"]+with["claude-code-oauth-token"] != ""; hasKey != verb.CallsModel() {
			t.Errorf("%s has a model key: %t", verb, hasKey)
		}
		if pushes := verb == command.Execute || verb == command.Fix || verb == command.Close; pushes != (job.Permissions["contents"] == "write") {
			t.Errorf("%s has the permissions %v", verb, job.Permissions)
		}
	}
}

func TestTheMatrixWorkflowHasAllOfThePlainOne(t *testing.T) {
	matrix := jobsOf(t, matrixTemplate)
	for name, plain := range jobsOf(t, "autoducks.yml") {
		same := matrix[name]
		same.Env = nil
		delete(same.Steps[0].With, "task")
		if diff := cmp.Diff(plain, same); diff != "" {
			t.Errorf("%s (-plain +matrix):\n%s", name, diff)
		}
	}
}

type workflowJob struct {
	If               string
	Permissions, Env map[string]string
	Steps            []struct{ With map[string]string }
}

func jobsOf(t *testing.T, template string) map[string]workflowJob {
	t.Helper()
	var workflow struct{ Jobs map[string]workflowJob }
	must(t, yaml.Unmarshal([]byte(readTemplate(t, template)), &workflow))
	return workflow.Jobs
}

// actRunner runs the shipped workflows in a project with nektos/act.
type actRunner struct {
	project
	engine               engine
	registry             *npmRegistry
	checkout, dockerHost string
}

func newAct(t *testing.T) actRunner {
	t.Helper()
	e := newEngine(t)
	_, err := exec.LookPath("act")
	testbed.Need(t, err == nil, "needs nektos/act on PATH: .ci/run installs it")
	a := actRunner{project: newProject(t), engine: e, registry: startNPMRegistry(t), checkout: t.TempDir(), dockerHost: serveDockerAPI(t, e)}

	// Under this name act finds the image of `uses: ./` already built.
	mustRun(t, e.command(t, "tag", e.image, "docker.io/library/act-dockeraction:latest"))
	must(t, os.WriteFile(filepath.Join(a.checkout, "action.yml"), []byte(readFile(t, filepath.Join(testbed.Checkout(t), "action.yml"))), 0o600))
	// Without a commit to look at, act fills its log with warnings.
	mustRun(t, exec.Command("git", "init", a.checkout))
	mustRun(t, exec.Command("git", "-C", a.checkout, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "--message=Start"))
	return a
}

// run reports the workflow's log and whether it succeeded.
func (a actRunner) run(t *testing.T, template string, e event, flags ...string) (log string, ok bool) {
	t.Helper()
	return a.runText(t, readTemplate(t, template), e, flags...)
}

func (a actRunner) runText(t *testing.T, text string, e event, flags ...string) (log string, ok bool) {
	t.Helper()
	home := t.TempDir()
	workflow, payload := filepath.Join(home, "workflow.yml"), filepath.Join(home, "event.json")
	must(t, os.WriteFile(workflow, []byte(strings.ReplaceAll(text, "org/autoducks-action@v1", "./")), 0o600))
	must(t, os.WriteFile(payload, e.payload, 0o600))

	act := exec.CommandContext(t.Context(), "act", append([]string{
		e.name, "--workflows", workflow, "--eventpath", payload, "--actor", e.actor, "--bind", "--rm",
		"--platform", "ubuntu-latest=" + a.engine.image, // Any image will do for the job itself.
		"--pull=false", "--rebuild=false", "--action-offline-mode",
		"--no-cache-server", "--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1",
		"--container-daemon-socket", "-", "--network", "host",
		"--secret", "GITHUB_TOKEN=" + fakehub.WorkflowToken,
		"--secret", "ANTHROPIC_API_KEY=" + modelKey,
		"--env", "ANTHROPIC_BASE_URL=" + a.model.URL,
		"--env", "GITHUB_API_URL=" + a.hub.URL,
		"--env", "GITHUB_GRAPHQL_URL=" + a.hub.URL + "/graphql",
		"--env", "GITHUB_SERVER_URL=" + a.hub.URL,
		"--env", "GITHUB_REPOSITORY=" + a.hub.Repo,
		"--env", "npm_config_registry=" + a.registry.url,
	}, flags...)...)
	act.Dir = a.checkout
	act.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "DOCKER_HOST=" + a.dockerHost, "ACT_DISABLE_VERSION_CHECK=1"}
	out, err := act.CombinedOutput()
	return string(out), err == nil
}

// serveDockerAPI returns a DOCKER_HOST for the engine. Podman has no daemon, so the test starts one.
func serveDockerAPI(t *testing.T, e engine) string {
	t.Helper()
	if usingDocker() {
		return os.Getenv("DOCKER_HOST")
	}
	socket := filepath.Join(t.TempDir(), "api")
	service := e.command(t, "system", "service", "--time=0", "unix://"+socket)
	must(t, service.Start())
	t.Cleanup(func() { _ = service.Wait() }) // The end of the test's context has killed it.
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if connection, err := net.Dial("unix", socket); err == nil {
			connection.Close()
			return "unix://" + socket
		}
	}
	t.Fatal("podman's service did not start")
	return ""
}

func mustRun(t *testing.T, command *exec.Cmd) {
	t.Helper()
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
}
