package worker

import (
	"strings"

	"github.com/org/autoducks-action/internal/proxy"
)

// egress admits hosts, by way of the runner's own proxy where it has one.
// A host of worker.private_hosts is reached only if hosts names it too.
func (w *Workshop) egress(hosts proxy.Hosts, blocked *proxy.Blocked) *proxy.Egress {
	egress := proxy.NewEgress(hosts, blocked)
	egress.Private, egress.RunnerEnv = w.config.Worker.PrivateHosts, NetworkEnv(w.options.Env)
	return egress
}

// setUpHosts is what a set-up may reach: every public host, and the private ones that a maintainer named.
func (w *Workshop) setUpHosts() proxy.Hosts {
	hosts := proxy.AnyHost()
	for _, private := range w.config.Worker.PrivateHosts {
		name, _, _ := strings.Cut(private, ":")
		hosts = append(hosts, name)
	}
	return hosts
}
