//go:build linux

package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/org/autoducks-action/internal/testbed"
)

// An npmRegistry serves one package, the pinned agent CLI, on loopback.
type npmRegistry struct {
	url       string
	downloads atomic.Int32
}

func startNPMRegistry(t *testing.T) *npmRegistry {
	t.Helper()
	tarball := testbed.AgentTarball(t)
	var manifest struct{ Name, Version string }
	must(t, json.Unmarshal([]byte(readFile(t, filepath.Join(filepath.Dir(testbed.AgentCLI(t)), "package.json"))), &manifest))

	registry := new(npmRegistry)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/" + manifest.Name:
			type object = map[string]any
			release := object{"name": manifest.Name, "version": manifest.Version, "dist": object{"tarball": "http://" + r.Host + "/package.tgz"}}
			_ = json.NewEncoder(w).Encode(object{"name": manifest.Name, "versions": object{manifest.Version: release}})
		case "/package.tgz":
			registry.downloads.Add(1)
			http.ServeFile(w, r, tarball)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	registry.url = server.URL
	return registry
}
