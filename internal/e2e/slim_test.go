//go:build linux && !race

package e2e

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func TestTheSlimImageAuthorizesAndMergesAndRunsNoAgent(t *testing.T) {
	slow(t)
	p := newProject(t)
	action := runner{hub: p.hub, host: newSlimContainer(t)}
	authorize := map[string]string{"mode": "authorize", "github-token": p.jobToken(t, "autoducks.yml", "authorize")}

	id, command := p.comment(stranger, "/execute")
	action.run(t, step{command, authorize}).expect(t, 77, map[string]string{"authorized": "false"})
	p.expectOnlyRefusal(t, id)

	_, command = p.comment(maintainer, "/execute")
	action.run(t, step{command, authorize}).expect(t, 0, map[string]string{"authorized": "true", "job": "develop"})
	refused := action.run(t, step{command, map[string]string{"mode": "run-agent", "github-token": fakehub.WorkflowToken}})
	refused.expect(t, 1, nil)
	expectMentions(t, refused.log, "cannot run an agent", "use the root action")

	runner{hub: p.hub, host: newMachine(t)}.run(t, step{command, p.agentInputs(fakehub.WorkflowToken)}).expect(t, 0, nil)
	pull := p.expectReadyPull(t)
	p.passCI(pull)
	sweep := map[string]string{"mode": "gated-merge", "github-token": p.jobToken(t, "autoducks-merge.yml", "sweep")}
	action.run(t, step{schedule(), sweep}).expect(t, 0, map[string]string{"merged": fmt.Sprintf("[%d]", pull.Number)})
	p.expectMerged(t, pull)
}

// No public authority signs for a fake, so the test adds the fake's certificate to the image's own file.
func TestTheSlimImageTrustsTheAuthoritiesInItsBundle(t *testing.T) {
	slow(t)
	const bundle = "/etc/ssl/certs/ca-certificates.crt"
	p, e, extended := newProject(t), newEngine(t).slim(), filepath.Join(t.TempDir(), "bundle")
	created, err := e.command(t, "create", e.image).Output()
	testkit.Must(t, err)
	id := strings.TrimSpace(string(created))
	defer mustRun(t, e.command(t, "rm", id))
	mustRun(t, e.command(t, "cp", id+":"+bundle, extended))
	authorities := readFile(t, extended)
	if count := strings.Count(authorities, "BEGIN CERTIFICATE"); count < 100 {
		t.Fatalf("the image has %d certificates", count)
	}

	plain, err := url.Parse(p.hub.URL)
	testkit.Must(t, err)
	secure := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(plain))
	defer secure.Close()
	ours := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	testkit.Must(t, os.WriteFile(extended, append([]byte(authorities), ours...), 0o644))

	_, command := p.comment(maintainer, "/execute")
	overTLS := func(flags ...string) result {
		image := adjusted{newSlimContainer(t).with(flags...), func(run *exec.Cmd) {
			run.Args[slices.Index(run.Args, "GITHUB_API_URL="+p.hub.URL)] = "GITHUB_API_URL=" + secure.URL
		}}
		inputs := map[string]string{"mode": "authorize", "github-token": fakehub.WorkflowToken}
		return runner{hub: p.hub, host: image}.run(t, step{command, inputs})
	}
	overTLS("--volume", extended+":"+bundle+":ro").expect(t, 0, map[string]string{"authorized": "true"})
	untrusted := overTLS()
	untrusted.expect(t, 1, nil)
	expectMentions(t, untrusted.log, "unknown authority")
}
