package store

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

func commitTo(t *testing.T, hub *fakehub.Hub, branch string, changes ...fakehub.Change) string {
	t.Helper()
	sha, err := hub.Commit(branch, "Change", changes...)
	testkit.Must(t, err)
	return sha
}

func gitmodules(addresses map[string]string) fakehub.Change {
	var text strings.Builder
	for path, address := range addresses {
		fmt.Fprintf(&text, "[submodule \"name.of.%s\"]\n\turl = %s\n\tpath = %[1]s\n", path, address)
	}
	return fakehub.Put(".gitmodules", text.String())
}

func TestASlowHistoryIsCutShortAndLeavesNothingBehind(t *testing.T) {
	testkit.Slow(t)
	hub, store := open(t)
	for i := range shortHistory + 5 {
		commitTo(t, hub, "main", fakehub.Put("a.txt", fmt.Sprint(i)))
	}
	tip := fetchMain(t, store)
	alternates := NewAlternateFetcher(store.Clone)
	released := make(chan struct{})
	defer close(released)
	var hung atomic.Bool
	hub.Before(func(fakehub.Request) {
		if !hung.Swap(true) {
			<-released
		}
	})
	history := *alternates.gitDir
	history.dir = alternates.Fetch(t.Context(), tip, tip, tip).History
	count, err := history.git(t.Context(), "rev-list", "--count", tip)
	if alternate, _ := filepath.Glob(store.Objects() + "/alternate-*"); count != fmt.Sprint(shortHistory) || len(alternate) != 1 {
		t.Errorf("%s commits (%v) in %q", count, err, alternate)
	}
	if shallow, _ := store.Shallow(); strings.TrimSpace(shallow) != tip {
		t.Errorf("the store's own clone now ends at %q", shallow)
	}
}

func TestSubmoduleAddresses(t *testing.T) {
	alternates := &AlternateFetcher{gitDir: &gitDir{options: Options{URL: "https://hub.test/pond/duck.git"}}}
	for written, want := range map[string]string{
		"../reed.git":                          "https://hub.test/pond/reed.git",
		"../../lake/reed":                      "https://hub.test/lake/reed",
		"./reed":                               "https://hub.test/pond/duck.git/reed",
		"git@hub.test:lake/reed.git":           "https://hub.test/lake/reed.git",
		"ssh://git@HUB.test:22/lake/reed.git":  "https://hub.test/lake/reed.git",
		"git://hub.test/lake/reed.git":         "https://hub.test/lake/reed.git",
		"https://hub.test:8443/reed":           "https://hub.test:8443/reed",
		"https://hub.test:word@far.test/r?a#b": "https://far.test/r",

		"": "", "git@far.test:reed.git": "", "ssh://far.test/reed": "", "http://far.test/reed": "", "file:///srv/reed": "", "/srv/reed": "",
		"ext::sh -c true": "", "--upload-pack=true": "", "reed": "", "https:///reed": "",
	} {
		if got, err := alternates.addressOf(written, alternates.options.URL); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v, want %q", written, got, err, want)
		}
	}
}

func TestOnlyTheBaseSaysWhereSubmodulesAre(t *testing.T) {
	t.Parallel()
	hub, store := open(t)
	self := "../" + filepath.Base(hub.CloneURL())
	leaf := commitTo(t, hub, "leaf", fakehub.Put("leaf.txt", "green"))
	twig := commitTo(t, hub, "twig", gitmodules(map[string]string{"leaf": self}), fakehub.Submodule("leaf", leaf))
	bumped := commitTo(t, hub, "twig", fakehub.Put("new.txt", "new"))
	base := commitTo(t, hub, "main", gitmodules(map[string]string{"lib/twig": self, "lost": self}),
		fakehub.Submodule("lib/twig", twig), fakehub.Submodule("lost", strings.Repeat("1", 40)))
	tip := commitTo(t, hub, "work", gitmodules(map[string]string{"lib/twig": "file:///nowhere", "added": self}),
		fakehub.Submodule("lib/twig", bumped), fakehub.Submodule("added", leaf), fakehub.Delete("lost"))
	_, err := store.Fetch(t.Context(), "main", "work")
	testkit.Must(t, err)
	alternates := NewAlternateFetcher(store.Clone)
	for commit, want := range map[string]string{
		base: "lib/twig:true lib/twig/leaf:true lost:false ", tip: "added:false lib/twig:true lib/twig/leaf:false ",
	} {
		got := ""
		for _, submodule := range alternates.Fetch(t.Context(), base, tip, commit).Submodules {
			got += fmt.Sprintf("%s:%t ", submodule.Path, submodule.Repository != "" && submodule.Missing == "")
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// The runner's proxy is the stand-in for the public network: it leads to a site that serves the hub's repository.
func TestAnotherServerGetsNoTokenAndAPrivateOneNoConnection(t *testing.T) {
	t.Parallel()
	hub, store := open(t)
	var connections, credentials atomic.Int32
	private := httptest.NewUnstartedServer(http.NotFoundHandler())
	private.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	private.StartTLS()
	defer private.Close()
	clone, err := url.Parse(hub.CloneURL())
	testkit.Must(t, err)
	site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		credentials.Add(int32(len(r.Header.Values("Authorization"))))
		if strings.HasPrefix(r.URL.Path, "/moved") {
			http.Redirect(w, r, private.URL+r.RequestURI, http.StatusFound)
			return
		}
		r.SetBasicAuth("x-access-token", fakehub.WorkflowToken)
		httputil.NewSingleHostReverseProxy(&url.URL{Scheme: clone.Scheme, Host: clone.Host}).ServeHTTP(w, r)
	}))
	defer site.Close()
	runnersProxy := httptest.NewServer(tunnelTo(site.Listener.Addr().String()))
	defer runnersProxy.Close()
	store.options.Env = append(store.options.Env, "GIT_SSL_NO_VERIFY=1", "HTTPS_PROXY="+runnersProxy.URL)

	leaf := commitTo(t, hub, "leaf", fakehub.Put("leaf.txt", "green"))
	addresses := map[string]string{"far": "https://203.0.113.7" + clone.Path, "moved": "https://203.0.113.7/moved", "private": private.URL}
	commitTo(t, hub, "main", gitmodules(addresses),
		fakehub.Submodule("far", leaf), fakehub.Submodule("moved", leaf), fakehub.Submodule("private", leaf))
	base := fetchMain(t, store)
	submodules := NewAlternateFetcher(store.Clone).Fetch(t.Context(), base, base, base).Submodules
	if len(submodules) != 3 || submodules[0].Missing != "" || submodules[1].Missing == "" || submodules[2].Missing == "" {
		t.Errorf("got %+v", submodules)
	}
	if connections.Load() > 0 || credentials.Load() > 0 {
		t.Errorf("%d events on the private server, %d credentials shown", connections.Load(), credentials.Load())
	}
}

func tunnelTo(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		server, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(client, server) //nolint:errcheck // It ends with the connection.
		_, _ = io.Copy(server, client)
	}
}

func TestTheDispatchersProxyServesNobodyElse(t *testing.T) {
	address, stop, err := servePublicProxy(t.Context(), nil)
	testkit.Must(t, err)
	defer stop()
	proxy, err := url.Parse(address)
	testkit.Must(t, err)
	for user, want := range map[*url.Userinfo]int{nil: 407, url.UserPassword("git", "guess"): 407, proxy.User: 403} {
		client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: proxy.Host, User: user})}}
		reply, err := client.Get("http://" + proxy.Host)
		testkit.Must(t, err)
		reply.Body.Close()
		if reply.StatusCode != want {
			t.Errorf("%v: %s", user, reply.Status)
		}
	}
}
