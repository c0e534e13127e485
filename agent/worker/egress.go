package worker

import (
	"cmp"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/org/autoducks-action/agent/proxy"
)

// egress admits hosts, by way of the runner's own proxy where it has one.
// A host of worker.private_hosts is reached only if hosts names it too.
func (w *Workshop) egress(hosts proxy.Hosts) *proxy.Egress {
	env := w.options.Env
	runner := httpproxy.Config{
		HTTPProxy:  cmp.Or(env["HTTP_PROXY"], env["http_proxy"]),
		HTTPSProxy: cmp.Or(env["HTTPS_PROXY"], env["https_proxy"]),
		NoProxy:    cmp.Or(env["NO_PROXY"], env["no_proxy"]),
	}
	egress := proxy.NewEgress(hosts, &w.blocked)
	egress.Private, egress.Upstream = w.config.Worker.PrivateHosts, runner.ProxyFunc()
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
