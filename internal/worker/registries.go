package worker

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/org/autoducks-action/internal/lazy"
)

const maxRegistries = 50

// plainHost keeps out what an allowlist would read as a pattern.
var plainHost = lazy.Regexp(`^[a-z0-9][a-z0-9.-]{0,252}$`)

// registries are the hosts that set-up asked the egress proxy for.
type registries struct {
	lock  sync.Mutex
	hosts []string
}

func (r *registries) learnFrom(egress http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.note(strings.ToLower(request.URL.Hostname()))
		egress.ServeHTTP(w, request)
	})
}

func (r *registries) note(host string) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if plainHost().MatchString(host) && !slices.Contains(r.hosts, host) && len(r.hosts) < maxRegistries {
		r.hosts = append(r.hosts, host)
	}
}

func (r *registries) list() []string {
	r.lock.Lock()
	defer r.lock.Unlock()
	return slices.Sorted(slices.Values(r.hosts))
}

// mirrorVariables say where package managers fetch from.
func mirrorVariables() []string {
	return []string{
		"CONDA_CHANNEL_ALIAS", "MAMBA_CHANNEL_ALIAS",
		"GOPROXY", "GOSUMDB", "GONOSUMDB", "GONOPROXY", "GOPRIVATE",
		"npm_config_registry", "NPM_CONFIG_REGISTRY", "pnpm_config_registry", "COREPACK_NPM_REGISTRY",
		"YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER",
		"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_CERT", "UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL",
		"BUNDLE_MIRROR__ALL", "MVNW_REPOURL",
	}
}

// Queries, and conda's /t/TOKEN, hold credentials too.
var urlToken = lazy.Regexp(`\?[^\s,|]*|/t/[^/\s,|]+`)

// withoutCredentials takes a list of URLs. A password may hold any character, so all up to each URL's last @ goes.
func withoutCredentials(setting string) string {
	parts := strings.Split(setting, "://")
	for i, part := range parts {
		parts[i] = part[strings.LastIndex(part, "@")+1:]
	}
	return urlToken().ReplaceAllString(strings.Join(parts, "://"), "")
}

// javaOptions stand in for the variables that Java ignores.
func javaOptions(home, temp, egressURL string) string {
	egress, _ := url.Parse(egressURL)
	return strings.NewReplacer("HOST", egress.Hostname(), "PORT", egress.Port()).Replace(
		"-Dhttp.proxyHost=HOST -Dhttp.proxyPort=PORT -Dhttps.proxyHost=HOST -Dhttps.proxyPort=PORT") +
		" -Daether.connector.http.useSystemProperties=true -Duser.home=" + home + " -Djava.io.tmpdir=" + temp
}
