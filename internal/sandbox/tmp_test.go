//go:build linux

package sandbox

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
)

func withTmp(script string, out io.Writer) Command {
	command := bash(script, out)
	command.OpenTmp = true
	return command
}

func TestWhatACommandPutsInTmpIsItsOwnAndGoesWithIt(t *testing.T) {
	atEachLandlock(t, func(t *testing.T, policy Policy) {
		one, other := newBox(t, policy), newBox(t, policy)
		dispatchers, err := os.MkdirTemp(systemTmp, "autoducks-test-")
		testkit.Must(t, err)
		defer os.RemoveAll(dispatchers)
		testkit.Must(t, touch(dispatchers+"/file"))
		name := filepath.Join(systemTmp, "autoducks-test-"+rand.Text())
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		printed, prints := io.Pipe()
		ended := make(chan error)
		go func() {
			script := fmt.Sprintf("echo mine > %[1]s && ln -s %[2]s %[1]s.link && cat %[1]s; exec sleep 60", name, dispatchers)
			_, err := one.Run(ctx, withTmp(script, prints))
			ended <- err
		}()
		if line, err := bufio.NewReader(printed).ReadString('\n'); line != "mine\n" {
			t.Fatalf("%q, %v", line, err)
		}
		var out strings.Builder
		_, err = other.Run(t.Context(), withTmp(fmt.Sprintf(`exec 2>/dev/null; for path in %s %s/file; do `+
			`for verb in cat touch unlink; do $verb $path && echo $verb $path; done; done`, name, dispatchers), &out))
		if _, gone := os.Stat(name); out.Len() > 0 || err != nil || gone != nil {
			t.Errorf("another box did %q: %v, %v", &out, err, gone)
		}
		stop()
		<-ended
		left, _ := filepath.Glob(name + "*")
		if _, err := os.Stat(dispatchers + "/file"); len(left) > 0 || err != nil {
			t.Errorf("left behind: %q; the link's target: %v", left, err)
		}
	})
}
