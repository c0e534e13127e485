package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing/iotest"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// lookUpTimeout is short, since a network with a proxy often has no DNS for public names.
const lookUpTimeout = 2 * time.Second

// upstreamFor returns the runner's proxy if the target may be reached through it, or nil for a direct connection.
func (e *Egress) upstreamFor(ctx context.Context, target *url.URL) (*url.URL, error) {
	settings := map[string]string{}
	for _, pair := range e.RunnerEnv {
		if name, value, _ := strings.Cut(pair, "="); value != "" {
			settings[strings.ToUpper(name)] = value
		}
	}
	runner := httpproxy.Config{HTTPProxy: settings["HTTP_PROXY"], HTTPSProxy: settings["HTTPS_PROXY"], NoProxy: settings["NO_PROXY"]}
	upstream, err := runner.ProxyFunc()(target)
	switch {
	case err != nil || upstream != nil && upstream.Scheme != "http" && upstream.Scheme != "https":
		return nil, errors.New("the runner's HTTPS_PROXY or HTTP_PROXY is no http:// or https:// address") // err may quote a password.
	case upstream != nil && !e.seemsReachable(ctx, target):
		return nil, errNotPublic
	}
	return upstream, nil
}

// seemsReachable judges a host as far as can be known here: the runner's proxy looks it up again, and may get another answer.
func (e *Egress) seemsReachable(ctx context.Context, target *url.URL) bool {
	host, private := canonical(target.Hostname()), e.isNamedPrivate(target)
	if address, err := netip.ParseAddr(host); err == nil {
		return isReachable(address, private)
	}
	// couldBeAllowed refuses the other ways to write an address, such as 0x7f.1.
	if !couldBeAllowed(host) || isMachinesOwnName(host) || isLocalName(host) && !private {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	addresses, _ := e.resolver.LookupNetIP(ctx, "ip", host)
	return !slices.ContainsFunc(addresses, func(address netip.Addr) bool { return !isReachable(address, private) })
}

// isMachinesOwnName knows the names of loopback and of the clouds' metadata services.
func isMachinesOwnName(host string) bool {
	return Hosts{
		"localhost", "*.localhost", "localhost.localdomain", "ip6-localhost", "ip6-loopback",
		"metadata", "metadata.goog", "metadata.google.internal", "instance-data", "instance-data.ec2.internal",
	}.name(host)
}

func isLocalName(host string) bool {
	return !strings.Contains(host, ".") || Hosts{"*.internal", "*.local", "*.localdomain", "*.home.arpa"}.name(host)
}

// connectThrough asks the runner's proxy for a tunnel. Of a refusal, only the status is passed on.
func connectThrough(ctx context.Context, upstream *url.URL, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	dial := new(net.Dialer).DialContext
	if upstream.Scheme == "https" {
		dial = new(tls.Dialer).DialContext
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), usualPort(upstream))))
	if err != nil {
		return nil, fmt.Errorf("the runner's proxy: %w", err)
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := askForTunnel(conn, upstream.User, address); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func askForTunnel(conn net.Conn, user *url.Userinfo, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return fmt.Errorf("the runner's proxy: %w", err)
	}
	// The reply is read byte by byte, so that no buffer swallows the first bytes of the tunnel.
	reply, err := http.ReadResponse(bufio.NewReader(iotest.OneByteReader(conn)), request) //nolint:bodyclose // The body is the tunnel.
	switch {
	case err != nil:
		return errors.New("the runner's proxy gave no answer")
	case reply.StatusCode != http.StatusOK:
		return fmt.Errorf("the runner's proxy answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	return nil
}

// dropErrorPage leaves only the status, since a proxy's error page may quote the request with its credentials.
func dropErrorPage(reply *http.Response) {
	reply.Body.Close()
	reply.Body, reply.ContentLength, reply.Header, reply.Trailer = http.NoBody, 0, http.Header{}, nil
}
