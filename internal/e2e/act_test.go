//go:build linux && !race

package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// actRunner runs the shipped workflows in a project with nektos/act.
type actRunner struct {
	project
	engine                engine
	registry              *npmRegistry
	workspace, dockerHost string
}

func newAct(t *testing.T) actRunner {
	t.Helper()
	e := newEngine(t)
	_, err := exec.LookPath("act")
	testkit.Need(t, err == nil, "needs nektos/act on PATH: .ci/run installs it")
	a := actRunner{project: newProject(t), engine: e, registry: startNPMRegistry(t), workspace: t.TempDir(), dockerHost: serveDockerAPI(t, e)}

	// Under these names act finds the images of `uses: ./FOLDER` already built.
	for _, action := range []struct{ folder, name, image string }{
		{".", "act", e.image}, {"authorize", "act-authorize", e.slim().image}, {"gate", "act-gate", e.slim().image},
	} {
		mustRun(t, e.command(t, "tag", action.image, "docker.io/library/"+action.name+"-dockeraction:latest"))
		definition := readFile(t, filepath.Join(checkout, action.folder, "action.yml"))
		testkit.Must(t, os.MkdirAll(filepath.Join(a.workspace, action.folder), 0o700))
		testkit.Must(t, os.WriteFile(filepath.Join(a.workspace, action.folder, "action.yml"), []byte(definition), 0o600))
	}
	// Without a commit to look at, act fills its log with warnings.
	mustRun(t, exec.Command("git", "init", a.workspace))
	mustRun(t, exec.Command("git", "-C", a.workspace, "-c", "user.name=test", "-c", "user.email=test@example.com",
		"commit", "--allow-empty", "--message=Start"))
	return a
}

// run reports the workflow's log and whether it succeeded.
func (a actRunner) run(t *testing.T, template string, e event, flags ...string) (log string, ok bool) {
	t.Helper()
	return a.runText(t, readTemplate(t, template), e, flags...)
}

// actContainers keeps two real runs apart, since act names a container after its workflow and job alone.
var actContainers sync.Mutex

func (a actRunner) runText(t *testing.T, text string, e event, flags ...string) (log string, ok bool) {
	t.Helper()
	if !slices.Contains(flags, "--dryrun") {
		actContainers.Lock()
		defer actContainers.Unlock()
	}
	home := t.TempDir()
	local := strings.NewReplacer("org/autoducks-action@v1", "./", "org/autoducks-action/authorize@v1", "./authorize",
		"org/autoducks-action/gate@v1", "./gate")
	workflow, payload := filepath.Join(home, "workflow.yml"), filepath.Join(home, "event.json")
	testkit.Must(t, os.WriteFile(workflow, []byte(local.Replace(text)), 0o600))
	testkit.Must(t, os.WriteFile(payload, e.payload, 0o600))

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
	act.Dir = a.workspace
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
	// At each start of act, podman asks dpkg which packages own its programs. That takes seconds unless dpkg's database is empty.
	service.Env = append(service.Env, "DPKG_ADMINDIR="+t.TempDir())
	testkit.Must(t, service.Start())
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
