package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"syscall"
	"time"
)

var errNotPublic = errors.New("it is a private, link-local or loopback address, which is never allowed")

// Egress is an HTTP and HTTPS proxy that admits the hosts on a list.
type Egress struct {
	hosts   Hosts
	blocked *Blocked
	// resolver is the system's when nil.
	resolver *net.Resolver
}

// NewEgress admits hosts and notes the others in blocked.
func NewEgress(hosts Hosts, blocked *Blocked) *Egress {
	return &Egress{hosts: hosts, blocked: blocked}
}

// ServeHTTP judges a name before it is looked up, since a look-up carries data out too.
func (e *Egress) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host := canonical(r.URL.Hostname())
	switch {
	case !e.hosts.admit(host):
		e.blocked.note(host)
		http.Error(w, fmt.Sprintf("autoducks: %q is not in worker.allowed_hosts", host), http.StatusForbidden)
	case r.Method == http.MethodConnect:
		e.tunnel(w, r)
	default:
		e.forward(w, r)
	}
}

func (e *Egress) forward(w http.ResponseWriter, r *http.Request) {
	plain := httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.Host = "" }, // The Host header is the name that was admitted.
		Transport:    &http.Transport{DialContext: e.dialPublic, DisableKeepAlives: true, DisableCompression: true},
		ErrorHandler: unreachable,
		ErrorLog:     log.New(io.Discard, "", 0), // The default one would print past the redactor.
	}
	plain.ServeHTTP(w, r)
}

func (e *Egress) tunnel(w http.ResponseWriter, r *http.Request) {
	remote, err := e.dialPublic(r.Context(), "tcp", r.URL.Host)
	if err != nil {
		unreachable(w, r, err)
		return
	}
	defer remote.Close()
	defer context.AfterFunc(r.Context(), func() { remote.Close() })() // No server closes a hijacked connection.
	worker, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer worker.Close()
	if _, err := io.WriteString(worker, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(remote, buffered.Reader)
		_ = remote.(*net.TCPConn).CloseWrite()
		_ = remote.SetReadDeadline(time.Now().Add(time.Minute)) // The worker may be gone for good.
	}()
	_, _ = io.Copy(worker, remote)
}

func unreachable(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusBadGateway
	if errors.Is(err, errNotPublic) {
		status, err = http.StatusForbidden, errNotPublic
	}
	http.Error(w, fmt.Sprintf("autoducks: cannot reach %q: %v", r.URL.Host, err), status)
}

// dialPublic judges the very address that is about to be connected to, so no DNS answer can change it afterwards.
func (e *Egress) dialPublic(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Resolver: e.resolver, Timeout: 30 * time.Second, Control: func(_, resolved string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(resolved); err != nil || !isPublic(target.Addr()) {
			return errNotPublic
		}
		return nil
	}}
	return dialer.DialContext(ctx, network, address)
}

func isPublic(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if address.Is6() && !netip.MustParsePrefix("2000::/3").Contains(address) {
		return false
	}
	for _, reserved := range []string{
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
		"168.63.129.16/32",       // the platform service of Azure, where GitHub's runners live
		"2001::/32", "2002::/16", // These wrap an IPv4 address.
	} {
		if netip.MustParsePrefix(reserved).Contains(address) {
			return false
		}
	}
	return address.IsGlobalUnicast() && !address.IsPrivate()
}
