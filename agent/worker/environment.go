package worker

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/sandbox"
	"github.com/org/autoducks-action/internal/actions"
)

// ownServers are the names by which a worker reaches its test servers, with no proxy between.
const ownServers = "localhost,127.0.0.1,0.0.0.0"

// inheritedVariables, with PATH, is all that a worker gets of the dispatcher's environment: where toolchains
// and certificates are. It is a list of what is allowed, since new secrets keep getting new names.
func inheritedVariables() []string {
	return append(certificateVariables(), "TZ", "GOROOT", "JAVA_HOME", "RUSTUP_HOME", "DOTNET_ROOT")
}

func certificateVariables() []string {
	return []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}
}

func proxyVariables() []string {
	return []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"}
}

// NetworkEnv is what the dispatcher's own tools, such as git, need to reach the network.
func NetworkEnv(env actions.Env) []string {
	return env.Only(slices.Concat(certificateVariables(), proxyVariables(), []string{"PATH", "NO_PROXY", "no_proxy"})...)
}

func installerEnv(env actions.Env) []string {
	return append(NetworkEnv(env), env.Only("npm_config_registry", "NPM_CONFIG_REGISTRY")...)
}

// inherit leaves out a variable that holds a secret.
func (o Options) inherit(names ...string) []string {
	return slices.DeleteFunc(o.Env.Only(names...), func(pair string) bool { return o.Redactor.String(pair) != pair })
}

// workerEnv is the whole environment of a command in the box.
func (o Options) workerEnv(box *sandbox.Box, gitConfig, egressURL string) []string {
	// checks.setup cannot export anything, so it gets a folder on the PATH to put programs in.
	path := strings.TrimPrefix(strings.Join(o.inherit("PATH"), ""), "PATH=")
	env := append(o.inherit(inheritedVariables()...),
		"PATH="+box.Home()+"/.local/bin:"+cmp.Or(path, "/usr/local/bin:/usr/bin:/bin"),
		"HOME="+box.Home(), "TMPDIR="+box.Temp(), "AUTODUCKS_FILES="+box.Files(),
		"USER=worker", "SHELL=/bin/bash", "LANG=C.UTF-8", "CI=true", "GIT_CONFIG_SYSTEM="+gitConfig,
		"NO_PROXY="+ownServers, "no_proxy="+ownServers, "NODE_USE_ENV_PROXY=1")
	for _, name := range proxyVariables() {
		env = append(env, name+"="+egressURL)
	}
	return env
}
