package worker

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/sandbox"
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

// mirrors are the runner's own, less their credentials.
func (o Options) mirrors() (env []string) {
	for _, pair := range o.Env.Only(mirrorVariables()...) {
		name, value, _ := strings.Cut(pair, "=")
		if pair = name + "=" + withoutCredentials(value); o.Redactor.String(pair) == pair {
			env = append(env, strings.Replace(pair, "CONDA_CHANNEL_ALIAS=", "MAMBA_CHANNEL_ALIAS=", 1)) // micromamba reads only its own.
		}
	}
	return env
}

// workerEnv is the whole environment of a command in the box. A later value replaces an earlier one.
func (w *Workshop) workerEnv(box *sandbox.Box, gitConfig, egressURL string) []string {
	env := slices.Concat(w.options.inherit(inheritedVariables()...), w.options.mirrors(), w.setup.env)
	for name, value := range w.config.Worker.Env {
		env = append(env, name+"="+value)
	}
	if w.setup.needsJava || slices.ContainsFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "JAVA_HOME=") }) {
		env = append(env, "JAVA_TOOL_OPTIONS="+javaOptions(box.Home(), box.Temp(), egressURL)+" "+w.config.Worker.Env["JAVA_TOOL_OPTIONS"])
	}
	path := cmp.Or(strings.TrimPrefix(strings.Join(w.options.inherit("PATH"), ""), "PATH="), "/usr/local/bin:/usr/bin:/bin")
	if w.setup.bin != "" {
		path = w.setup.bin + ":" + path
	}
	env = append(env,
		"PATH="+box.Home()+"/.local/bin:"+path, // A set-up cannot export anything, so it gets a folder to put programs in.
		"HOME="+box.Home(), "TMPDIR="+box.Temp(), "AUTODUCKS_FILES="+box.Files(),
		"USER=worker", "SHELL=/bin/bash", "LANG=C.UTF-8", "CI=true", "GIT_CONFIG_SYSTEM="+gitConfig,
		"NO_PROXY="+ownServers, "no_proxy="+ownServers)
	for _, name := range append(proxyVariables(), "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY") {
		env = append(env, name+"="+egressURL)
	}
	return env
}
