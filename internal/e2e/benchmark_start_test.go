//go:build linux && !race

package e2e

import (
	"errors"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/fakemodel"
)

var megabits = flag.Float64("mbit", 100, "the bandwidth of each link in BenchmarkStart, in Mbit/s")

// A link has one bandwidth for all of its connections together.
type link struct {
	lock  sync.Mutex
	free  time.Time
	bytes int
}

func (l *link) carry(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.ServeHTTP(throttled{w, l}, r) })
}

type throttled struct {
	http.ResponseWriter
	link *link
}

func (t throttled) Write(p []byte) (int, error) {
	const slack = 50 * time.Millisecond // A sleep that overruns must not slow the link.
	t.link.lock.Lock()
	if earliest := time.Now().Add(-slack); t.link.free.Before(earliest) {
		t.link.free = earliest
	}
	t.link.free, t.link.bytes = t.link.free.Add(time.Duration(float64(len(p))*8000 / *megabits)), t.link.bytes+len(p)
	until := t.link.free
	t.link.lock.Unlock()
	time.Sleep(time.Until(until))
	return t.ResponseWriter.Write(p)
}

// BenchmarkStart times /execute on testdata/projects/python, with the real agent CLI, from the process's start to the first model call.
// The CLI's registry and the conda channel have a link each, but for cold-shared, where they have one between them.
func BenchmarkStart(b *testing.B) {
	testkit.Root(b)
	s := newStopwatch(b)
	micromamba, err := exec.LookPath("micromamba")
	testkit.Need(b, err == nil, "needs micromamba")
	for path, content := range sampleProject(b, "python") {
		testkit.Must(b, s.hub.SetFile(path, content))
	}
	calls := make(chan time.Time, 100)
	model := startModel(b, modelKey, func(r fakemodel.Request) fakemodel.Reply {
		calls <- time.Now()
		return fakemodel.Steps(workDone())(r)
	})
	tarball, channel := testkit.AgentTarball(b), http.FileServer(http.Dir(testkit.Channel(b)))
	registry := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, tarball) })
	serve := func(over *link, handler http.Handler) string {
		server := httptest.NewServer(over.carry(handler))
		b.Cleanup(server.Close)
		return server.URL
	}
	start := func(cache, registryURL, channelURL string) float64 {
		action := s.step("run-agent")
		// Set-up may not reach loopback, so the channel's server poses as the runner's proxy.
		action.Env = append(action.Env, "PATH=/usr/bin:/bin:"+filepath.Dir(micromamba), "INPUT_AGENT-PATH=", "INPUT_CACHE-DIR="+cache,
			"INPUT_ANTHROPIC-BASE-URL="+model.URL, "npm_config_registry="+registryURL,
			"CONDA_CHANNEL_ALIAS=http://channel.test", "HTTP_PROXY="+channelURL, "NO_PROXY=127.0.0.1")
		began := time.Now()
		log, err := action.CombinedOutput()
		if err != nil || len(calls) == 0 || strings.Contains(string(log), "No toolchain") || strings.Contains(string(log), "failed") {
			b.Fatalf("%v\n%s", err, log)
		}
		first := <-calls
		for len(calls) > 0 {
			<-calls
		}
		return first.Sub(began).Seconds()
	}
	figures := map[string][]float64{}
	note := func(unit string, figure float64) float64 {
		figures[unit] = append(figures[unit], figure)
		return figure
	}
	for b.Loop() {
		toChannel, shared := new(link), new(link)
		registryURL, channelURL := serve(new(link), registry), serve(toChannel, channel)
		began := time.Now()
		response, err := http.Get(registryURL)
		testkit.Must(b, err)
		size, err := io.Copy(io.Discard, response.Body)
		testkit.Must(b, errors.Join(err, response.Body.Close()))
		download := note("download-s", time.Since(began).Seconds())

		cache := b.TempDir()
		cold := note("cold-s", start(cache, registryURL, channelURL))
		if note("toolchain-MB", float64(toChannel.bytes)/1e6) > note("cli-MB", float64(size)/1e6) {
			b.Fatal("the CLI is not the slowest download")
		}
		note("cold/download", cold/download)
		note("warm/cold", note("warm-s", start(cache, registryURL, channelURL))/cold)
		_, err = s.hub.Commit(s.hub.DefaultBranch, "Go on", fakehub.Put("news.txt", began.String()))
		testkit.Must(b, err)
		note("warm-new-commit-s", start(cache, registryURL, channelURL))
		note("cold-shared-s", start("", serve(shared, registry), serve(shared, channel)))
	}
	for unit, all := range figures {
		b.ReportMetric(slices.Sorted(slices.Values(all))[len(all)/2], unit)
	}
	b.ReportMetric(0, "ns/op")
}
