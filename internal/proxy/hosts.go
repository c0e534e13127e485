package proxy

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

const (
	maxBlockedHosts = 20
	maxHostBytes    = 253
)

// Hosts is an allowlist, in lower case, of exact names, "*.suffix" and "*".
type Hosts []string

// AnyHost admits every public host.
func AnyHost() Hosts { return Hosts{"*"} }

// Open reports whether the list admits every public host.
func (h Hosts) Open() bool { return slices.Contains(h, "*") }

func (h Hosts) admit(host string) bool { return h.Open() || h.name(host) }

// name reports whether an entry other than "*" covers host.
func (h Hosts) name(host string) bool {
	return isHostName(host) && slices.ContainsFunc(h, func(allowed string) bool {
		suffix, wildcard := strings.CutPrefix(allowed, "*.")
		return host == allowed || wildcard && strings.HasSuffix(host, "."+suffix)
	})
}

// canonical lowers ASCII only: Unicode would turn "İ" into "i", while DNS takes it for another name.
func canonical(host string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, strings.TrimSuffix(host, "."))
}

// isHostName keeps out what only looks like a name, such as an IPv6 address with a zone that ends in an allowed suffix.
func isHostName(host string) bool {
	return host != "" && len(host) <= maxHostBytes && strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}

// couldBeAllowed keeps out of the suggested config line what the config would refuse, such as an IP address.
func couldBeAllowed(host string) bool {
	labels := strings.Split(host, ".")
	malformed := func(label string) bool {
		return label == "" || strings.Contains(label, "_") || strings.Trim(label, "-") != label
	}
	return isHostName(host) && !slices.ContainsFunc(labels, malformed) && labels[len(labels)-1][0] >= 'a'
}

// Blocked remembers the first hosts that were turned away. The zero value is ready for use.
type Blocked struct {
	lock  sync.Mutex
	hosts map[string]bool
	whole *Blocked
}

// Part returns an empty list. Each host that is added to it is added to this list too.
func (b *Blocked) Part() *Blocked { return &Blocked{whole: b} }

func (b *Blocked) note(host string) {
	if b.whole != nil {
		b.whole.note(host)
	}
	b.lock.Lock()
	defer b.lock.Unlock()
	if b.hosts == nil {
		b.hosts = map[string]bool{}
	}
	if couldBeAllowed(host) && len(b.hosts) < maxBlockedHosts {
		b.hosts[host] = true
	}
}

// Hosts lists them in order.
func (b *Blocked) Hosts() []string {
	b.lock.Lock()
	defer b.lock.Unlock()
	return slices.Sorted(maps.Keys(b.hosts))
}
