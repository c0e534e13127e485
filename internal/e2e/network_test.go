//go:build linux && !race

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/org/autoducks-action/internal/testkit"
)

// startedIsolated keeps its first answer, because the wire to the other host is a second interface.
var startedIsolated = sync.OnceValue(testkit.IsIsolated)

// needNetwork skips unless the network is as closed as the container engine allows.
func needNetwork(t testing.TB) {
	t.Helper()
	testkit.Need(t, usingDocker() || startedIsolated(), "needs a network namespace, which takes root")
}

// otherHostAddress is reserved for documentation. The product's proxy takes it for a public address.
const otherHostAddress = "203.0.113.2"

// otherHost is a network namespace with a wire to ours. All tests share it, and it ends with the process.
var otherHost = sync.OnceValues(func() (namespace *os.File, err error) {
	err = onOwnThread(func() error {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return err
		}
		namespace, err = os.Open("/proc/thread-self/ns/net")
		return err
	})
	if err != nil {
		return nil, err
	}
	wire := exec.Command("sh", "-ec", `ip link add autoducks-near type veth peer name far netns "$0"
		ip address add 203.0.113.1/30 dev autoducks-near; ip link set autoducks-near up
		nsenter --net="$0" sh -ec "ip address add $1/30 dev far; ip link set far up"`,
		fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), namespace.Fd()), otherHostAddress)
	if out, err := wire.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("connect the other host: %w: %s", err, out)
	}
	return namespace, nil
})

// onOwnThread runs do on a thread that no other goroutine uses afterwards, so do may move it to another namespace.
func onOwnThread(do func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- do()
	}()
	return <-done
}

func listenOnAnotherHost(t *testing.T) (listener net.Listener) {
	t.Helper()
	needNetwork(t)
	namespace, err := otherHost()
	testkit.Must(t, err)
	testkit.Must(t, onOwnThread(func() error {
		if err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err != nil {
			return err
		}
		listener, err = net.Listen("tcp", otherHostAddress+":0")
		return err
	}))
	return listener
}

// A mirror is a web server on the other host, which records its requests.
type mirror struct {
	url      string
	lock     sync.Mutex
	requests []string
}

func startMirror(t *testing.T, handler http.Handler) *mirror {
	m := new(mirror)
	server := &httptest.Server{Listener: listenOnAnotherHost(t), Config: &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			m.lock.Lock()
			m.requests = append(m.requests, r.URL.Path+" "+r.Header.Get("Authorization"))
			m.lock.Unlock()
			handler.ServeHTTP(w, r)
		}),
	}}
	server.Start()
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	m.url = server.URL
	return m
}

func (m *mirror) count(part string) int {
	m.lock.Lock()
	defer m.lock.Unlock()
	return strings.Count(strings.Join(m.requests, "\n"), part)
}

// host runs the binary on a runner whose settings name the mirror, with a password.
func (m *mirror) host(t *testing.T) host {
	path := "/usr/local/bin:/usr/bin:/bin"
	for _, program := range []string{"micromamba", "npm"} {
		found, err := exec.LookPath(program)
		testkit.Need(t, err == nil, "needs "+program)
		path += ":" + filepath.Dir(found)
	}
	address := strings.Replace(m.url, "://", "://olive:mirror-password@", 1)
	return withVariables(newMachine(t), "PATH="+path, "CONDA_CHANNEL_ALIAS="+address, "npm_config_registry="+address+"/npm/")
}
