//go:build linux && !race

package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// runnerUID owns the job's folders, as on GitHub's machines.
const runnerUID = 1001

// jobFolders are what the runner mounts below /github.
var jobFolders = []string{"workspace", "home", "workflow", "file_commands", "runner_temp"}

// An event starts a workflow.
type event struct {
	name, actor string
	payload     []byte
}

// A step is one use of the action.
type step struct {
	event  event
	inputs map[string]string
}

// A result is what a step left for the runner.
type result struct {
	exit         int
	log, summary string
	outputs      map[string]string
}

// A host is a place where the action runs.
type host interface {
	// view is the path at which the action sees the folder that holds jobFolders.
	view(job string) string
	command(t *testing.T, job string, env []string) *exec.Cmd
}

// machine runs the binary directly, with the agent CLI already installed.
type machine struct{ binary, agentCLI string }

func newMachine(t *testing.T) host {
	testkit.Root(t)
	return machine{agentCLI: testkit.AgentCLI(t), binary: testkit.Binary(t)}
}

// codexMachine has the real Codex installed.
func codexMachine(t *testing.T) host {
	testkit.Root(t)
	return machine{agentCLI: testkit.CodexPrograms(t), binary: testkit.Binary(t)}
}

func (machine) view(job string) string { return job }

func (m machine) command(t *testing.T, job string, env []string) *exec.Cmd {
	action := exec.CommandContext(t.Context(), m.binary)
	action.Dir = filepath.Join(job, "workspace")
	action.Env = append([]string{"PATH=/usr/local/bin:/usr/bin:/bin", "INPUT_AGENT-PATH=" + m.agentCLI}, env...)
	return action
}

// A runner starts steps as GitHub's runner does.
type runner struct {
	hub  *fakehub.Hub
	host host
	runs int // how many workflow runs came before this one
}

// run runs one step in a job of its own.
func (r runner) run(t *testing.T, s step) result {
	t.Helper()
	job := newJob(t, s.event)
	action := r.host.command(t, job, r.environment(r.host.view(job), s))
	log, err := action.CombinedOutput()
	if action.ProcessState == nil {
		t.Fatalf("start the action: %v", err)
	}
	return resultOf(t, job, action, string(log))
}

// resultOf reads what a step that has ended left in its job's folders.
func resultOf(t *testing.T, job string, action *exec.Cmd, log string) result {
	t.Helper()
	requireRunnerOwnsEverything(t, job)
	return result{
		exit:    action.ProcessState.ExitCode(),
		log:     log,
		summary: readFile(t, filepath.Join(job, "file_commands/summary")),
		outputs: parseOutputs(t, readFile(t, filepath.Join(job, "file_commands/output"))),
	}
}

func (r runner) environment(job string, s step) []string {
	env := []string{
		"CI=true",
		"GITHUB_ACTIONS=true",
		"GITHUB_API_URL=" + r.hub.URL,
		"GITHUB_GRAPHQL_URL=" + r.hub.URL + "/graphql",
		"GITHUB_SERVER_URL=" + r.hub.URL,
		"GITHUB_REPOSITORY=" + r.hub.Repo,
		"GITHUB_REPOSITORY_OWNER=" + r.hub.Owner,
		"GITHUB_REF=refs/heads/" + r.hub.DefaultBranch,
		"GITHUB_RUN_ID=" + strconv.Itoa(4242+r.runs),
		"GITHUB_RUN_ATTEMPT=1",
		"GITHUB_ACTOR=" + s.event.actor,
		"GITHUB_TRIGGERING_ACTOR=" + s.event.actor,
		"GITHUB_EVENT_NAME=" + s.event.name,
		"GITHUB_EVENT_PATH=" + job + "/workflow/event.json",
		"GITHUB_OUTPUT=" + job + "/file_commands/output",
		"GITHUB_STEP_SUMMARY=" + job + "/file_commands/summary",
		"GITHUB_WORKSPACE=" + job + "/workspace",
		"HOME=" + job + "/home",
		"RUNNER_TEMP=" + job + "/runner_temp",
	}
	for name, value := range s.inputs {
		env = append(env, "INPUT_"+strings.ToUpper(name)+"="+value)
	}
	return env
}

// newJob lays out a job's folders and returns the one that holds them.
func newJob(t testing.TB, e event) string {
	t.Helper()
	job := t.TempDir()
	for _, folder := range jobFolders {
		testkit.Must(t, os.Mkdir(filepath.Join(job, folder), 0o755))
		testkit.Must(t, os.Chown(filepath.Join(job, folder), runnerUID, runnerUID))
	}
	files := map[string][]byte{"workflow/event.json": e.payload, "file_commands/output": nil, "file_commands/summary": nil}
	for name, content := range files {
		testkit.Must(t, os.WriteFile(filepath.Join(job, name), content, 0o644))
		testkit.Must(t, os.Chown(filepath.Join(job, name), runnerUID, runnerUID))
	}
	return job
}

// The runner is not root, so it cannot clean up after a step that leaves root's files behind.
func requireRunnerOwnsEverything(t *testing.T, job string) {
	t.Helper()
	testkit.Must(t, filepath.Walk(job, func(path string, info fs.FileInfo, err error) error {
		if err == nil && path != job && info.Sys().(*syscall.Stat_t).Uid != runnerUID {
			t.Errorf("the step left %s, which the runner does not own", strings.TrimPrefix(path, job))
		}
		return err
	}))
}

// parseOutputs reads name=value lines and name<<END blocks.
func parseOutputs(t *testing.T, text string) map[string]string {
	t.Helper()
	outputs := map[string]string{}
	for text != "" {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		name, value, ok := strings.Cut(line, "=")
		if blockName, end, isBlock := strings.Cut(name, "<<"); isBlock {
			name = blockName
			value, text, ok = strings.Cut(text, "\n"+end+"\n")
		}
		if !ok {
			t.Fatalf("the runner would refuse this output: %q", line)
		}
		outputs[name] = value
	}
	return outputs
}

// expect stops the test unless the step ended with that code and, among others, those outputs.
func (r result) expect(t *testing.T, exit int, outputs map[string]string) {
	t.Helper()
	if r.exit != exit {
		t.Fatalf("exit code %d, want %d\n%s\n%s", r.exit, exit, r.log, r.summary)
	}
	for name, want := range outputs {
		if got := r.outputs[name]; got != want {
			t.Fatalf("output %s = %q, want %q\n%s\n%s", name, got, want, r.log, r.summary)
		}
	}
}

// adjusted is a host whose command is changed before it starts.
type adjusted struct {
	host
	adjust func(*exec.Cmd)
}

func (a adjusted) command(t *testing.T, job string, env []string) *exec.Cmd {
	command := a.host.command(t, job, env)
	a.adjust(command)
	return command
}

func withVariables(where host, variables ...string) host {
	return adjusted{where, func(command *exec.Cmd) { command.Env = append(command.Env, variables...) }}
}
