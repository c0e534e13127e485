package proxy

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"
)

const dialTimeout = 30 * time.Second

var errNotPublic = errors.New("it is no public address; a private one takes worker.private_hosts, " +
	"and a link-local, metadata or loopback address is never allowed")

// dialPublic judges the very address that is about to be connected to, so no DNS answer can change it afterwards.
func (e *Egress) dialPublic(ctx context.Context, network, address string) (net.Conn, error) {
	private := e.isNamedPrivate(&url.URL{Host: address})
	dialer := net.Dialer{Resolver: e.resolver, Timeout: dialTimeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(resolved); err != nil || !isReachable(target.Addr(), private) {
			return errNotPublic
		}
		return nil
	}}
	return dialer.DialContext(ctx, network, address)
}

func (e *Egress) isNamedPrivate(target *url.URL) bool {
	host, port := canonical(target.Hostname()), cmp.Or(target.Port(), usualPort(target))
	return e.hosts.name(host) && (e.Private.name(host) || slices.Contains(e.Private, host+":"+port))
}

func usualPort(target *url.URL) string {
	if target.Scheme == "https" {
		return "443"
	}
	return "80"
}

func isReachable(address netip.Addr, private bool) bool {
	return isPublic(address) || private && isCompanyAddress(address)
}

func isPublic(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if address.Is6() && !isWithin(address, "2000::/3") {
		return false
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && !isWithin(address,
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
		"168.63.129.16/32",       // the platform service of Azure, where GitHub's runners live
		"2001::/32", "2002::/16", // These wrap an IPv4 address.
	)
}

// isCompanyAddress covers the private ranges, less the metadata services that clouds keep there.
func isCompanyAddress(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	return (address.IsPrivate() || isWithin(address, "100.64.0.0/10")) && !isWithin(address,
		"100.100.100.200/32", // Alibaba
		"fd00:ec2::/32",      // Amazon
		"fd20:ce::/32",       // Google
		"fd00:c1::/32",       // Oracle
	)
}

func isWithin(address netip.Addr, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) })
}
