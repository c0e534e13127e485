package proxy

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

func TestWhichNamesAreAdmitted(t *testing.T) {
	hosts := Hosts{"git.test", "*.pond.test"}
	for _, name := range []string{"git.test", "GIT.Test", "git.test.", "a.pond.test", "a.b.POND.test."} {
		if !hosts.admit(canonical(name)) || Hosts(nil).admit(canonical(name)) {
			t.Errorf("%q must be admitted by the list, and by no empty one", name)
		}
	}
	for _, name := range []string{
		"", "a.git.test", "git.test.other.test", "git.test..", "pond.test", "millpond.test", "*.pond.test",
		"g\u0130t.test", "fe80::1%.pond.test", "a/b.pond.test", "203.0.113.7", strings.Repeat("a.", 130) + "pond.test",
	} {
		if hosts.admit(canonical(name)) || !AnyHost().admit(canonical(name)) {
			t.Errorf("%q must be admitted by * alone", name)
		}
	}
}

func TestOnlyPublicAddressesAreReached(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "203.0.113.7 ::ffff:203.0.113.7 172.32.0.1 100.128.0.1 2001:db8::1",
		false: `127.0.0.1 127.0.0.11 0.0.0.0 0.1.2.3 10.0.0.1 172.17.0.1 192.168.1.1 169.254.169.254 168.63.129.16
			100.100.100.200 192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:127.0.0.1 ::127.0.0.1
			fe80::1%eth0 fd00:ec2::254 fec0::1 ff02::1 64:ff9b::a00:1 2002:a00:1:: 2002:a00:1::%eth0 2001::a00:1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if isPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("isPublic(%s) is not %v", address, want)
			}
		}
	}
}

func TestTheBlockedListHoldsAFewNamesThatTheConfigWouldTake(t *testing.T) {
	var blocked Blocked
	for _, host := range []string{"b.test", "a.test", "b.test", "", "`x`", "::1", "203.0.113.7", "a..test", ".test", "a_b.test", "-a.test"} {
		blocked.note(host)
	}
	if got := blocked.Hosts(); !slices.Equal(got, []string{"a.test", "b.test"}) {
		t.Errorf("listed %q", got)
	}
	for i := range 2 * maxBlockedHosts {
		blocked.note(fmt.Sprintf("host%d.test", i))
	}
	if got := len(blocked.Hosts()); got != maxBlockedHosts {
		t.Errorf("listed %d hosts", got)
	}
}
