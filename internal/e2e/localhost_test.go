//go:build linux

package e2e

import (
	"os/exec"
	"slices"
	"testing"

	"github.com/org/autoducks-action/internal/testbed"
)

// Node.js listens on the first address that the resolver gives, and the sandbox has no ::1.
func TestAWorkerInTheImageCanListenOnLocalhost(t *testing.T) {
	const listen = `node -e 'const s = net.createServer().listen(0, "localhost", () => { console.log("on", s.address().address); s.close() })'`
	p, said := crewProject(t, map[string]string{"README.md": "# Pond\n"}, listen+" 2>&1; echo Quack. >> README.md", "true")
	mount := []string{"--volume", testbed.AgentCLI(t) + ":/opt/claude:ro"}
	image := adjusted{newContainer(t), func(run *exec.Cmd) { run.Args = slices.Insert(run.Args, 2, mount...) }}
	p.executeOn(t, image, map[string]string{"agent-path": "/opt/claude"}).expect(t, 0, nil)
	developer, _ := said()
	expectMentions(t, developer, "on 127.0.0.1")
}
