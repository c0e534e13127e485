package testkit_test

import (
	"net"
	"os"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Isolated(m)) }

// ending records how a test would have ended.
type ending struct {
	testing.TB
	how string
}

func (e *ending) Skip(...any)           { e.how = "skipped" }
func (e *ending) Fatalf(string, ...any) { e.how = "failed" }

func TestAMissingNeedSkipsExceptInCI(t *testing.T) {
	for _, c := range []struct {
		ci   string
		met  bool
		want string
	}{{"", true, ""}, {"true", true, ""}, {"", false, "skipped"}, {"true", false, "failed"}} {
		t.Setenv("CI", c.ci)
		got := &ending{TB: t}
		testkit.Need(got, c.met, "a reason")
		if got.how != c.want {
			t.Errorf("CI=%q, met=%v: the test %q, want %q", c.ci, c.met, got.how, c.want)
		}
	}
}

func TestIsolatedTestsKeepLoopback(t *testing.T) {
	testkit.NeedIsolation(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	connection, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	connection.Close()
}
