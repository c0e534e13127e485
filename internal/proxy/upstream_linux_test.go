package proxy

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
)

// behindProxy gives the world a company's proxy, which answers for every host itself, and whose error pages quote the request.
func (w *world) behindProxy(t *testing.T, user, noProxy string) (asked *atomic.Int32) {
	asked = new(atomic.Int32)
	company := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		switch credentials := r.Header.Get("Proxy-Authorization"); {
		case credentials != "Basic ZHVjazpxdWFjaw==" || r.Method == http.MethodTrace:
			w.Header().Set("X-Request", credentials)
			http.Error(w, credentials, http.StatusProxyAuthRequired)
		case r.Method == http.MethodConnect:
			conn, buffered, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\nproxied to ", r.Host)
			_, _ = http.ReadRequest(buffered.Reader)
		default:
			fmt.Fprint(w, "proxied to ", r.Host)
		}
	}))
	t.Cleanup(company.Close)
	address := "http://" + user + "@" + company.Listener.Addr().String()
	w.egress.RunnerEnv = []string{"http_proxy=" + address, "HTTPS_PROXY=" + address, "NO_PROXY=" + noProxy}
	return asked
}

func TestTheRunnersProxyIsTheWayOut(t *testing.T) {
	w := newWorld(t, Hosts{"pond.test", "*.lake.test"})
	asked := w.behindProxy(t, "duck:quack", "deep.lake.test")
	w.expect(t, "other.test", http.StatusForbidden, "worker.allowed_hosts")
	w.expect(t, "deep.lake.test", http.StatusOK, "welcome to deep.lake.test")
	if asked.Load() != 0 {
		t.Errorf("the runner's proxy was asked %d times", asked.Load())
	}
	w.expect(t, "pond.test", http.StatusOK, "proxied to pond.test")
	w.expect(t, "unknown-here.lake.test", http.StatusOK, "proxied to unknown-here.lake.test")
}

func TestTheRunnersProxyIsNoWayToClosedAddresses(t *testing.T) {
	w := newWorld(t, Hosts{"*", "link.lake.test", "loop.lake.test", "a.localhost"})
	w.egress.Private = Hosts{"*.lake.test", "a.localhost"}
	asked := w.behindProxy(t, "duck:quack", "")
	for _, host := range []string{
		"private.lake.test", "link.lake.test", "loop.lake.test", "10.9.8.7", "169.254.7.7", "::ffff:169.254.7.7", "127.0.0.7",
		"0x7f.7", "2130706439", "0177.0.0.7", "a.localhost", "intranet", "wiki.internal",
	} {
		w.expect(t, host, http.StatusForbidden, "never allowed")
	}
	if asked.Load() != 0 || w.connections.Load() != 0 {
		t.Errorf("the runner's proxy was asked %d times, and there were %d connections", asked.Load(), w.connections.Load())
	}
}

func TestTheProxysCredentialsNeverReachTheWorker(t *testing.T) {
	w := newWorld(t, AnyHost())
	w.behindProxy(t, "duck:stale", "")
	for request, want := range map[string]string{
		"GET http://pond.test/": "407", "TRACE http://pond.test/": "502", "CONNECT pond.test:443": "407",
	} {
		conn, err := net.Dial("tcp", w.proxy)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(conn, request, " HTTP/1.1\r\nHost: pond.test\r\nConnection: close\r\n\r\n")
		reply, _ := io.ReadAll(conn)
		conn.Close()
		if text := string(reply); !strings.Contains(text, want) || strings.Contains(text, "Basic") || strings.Contains(text, "stale") {
			t.Errorf("%s: %q", request, reply)
		}
	}
}

func TestAPrivateHostIsReachedOnlyWhereBothListsNameIt(t *testing.T) {
	w := newWorld(t, Hosts{"*.lake.test"})
	w.expect(t, "private.lake.test", http.StatusForbidden, "worker.private_hosts")
	w.egress.Private = Hosts{"private.lake.test:1"}
	w.expect(t, "private.lake.test", http.StatusForbidden, "worker.private_hosts")
	w.egress.Private = Hosts{"private.lake.test:" + w.port, "link.lake.test", "loop.lake.test"}
	w.expect(t, "private.lake.test", http.StatusOK, "welcome")
	w.expect(t, "link.lake.test", http.StatusForbidden, "never allowed")
	w.expect(t, "loop.lake.test", http.StatusForbidden, "never allowed")
	w.behindProxy(t, "duck:quack", "")
	w.expect(t, "private.lake.test", http.StatusOK, "proxied")
	w.egress.hosts = AnyHost()
	w.expect(t, "private.lake.test", http.StatusForbidden, "worker.private_hosts")
}

// Nothing is sent: only the verdict is asked for.
func TestMetadataAddressesAreNoCompanyAddresses(t *testing.T) {
	for address, want := range map[string]bool{
		"10.1.2.3": true, "::ffff:192.168.0.1": true, "100.64.0.9": true, "fd12::1": true,
		"100.100.100.200": false, "fd00:ec2::254": false, "fd20:ce::254": false, "169.254.7.7": false, "fe80::1": false, "::1": false,
	} {
		if isCompanyAddress(netip.MustParseAddr(address)) != want {
			t.Errorf("%s: want %t", address, want)
		}
	}
}
