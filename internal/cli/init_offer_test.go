//go:build linux

package cli_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/org/autoducks-action/internal/testkit"
)

// fakeGH answers a read from the file that is named after the route's end, and fails if there is a file NAME.fails.
const fakeGH = `#!/bin/sh
cd "$(dirname "$0")"
echo "$*" >>calls
case "$*" in
"secret set"*) name=set; cat >"$3" ;;
*--jq\ .owner.type) name=owner ;;
*--jq*) name=${2##*/} ;;
*) name=write ;;
esac
if [ -e "$name.fails" ]; then echo "gh: HTTP 403" >&2; exit 1; fi
case $name in set | write) echo "$*" >>writes ;; *) cat "$name" 2>/dev/null || true ;; esac
`

const typedKey = "a-key-that-must-stay-unseen"

// offered is a checkout of acme/pond, and the folder of a fake gh.
type offered struct {
	*testing.T
	binary, project, gh string
}

func newOffered(t *testing.T, binary, arrange string) offered {
	o := offered{t, binary, t.TempDir(), t.TempDir()}
	shell(t, o.project, "git init -q; git remote add origin https://github.com/acme/pond")
	shell(t, o.gh, "cat >gh <<'END'\n"+fakeGH+"END\nchmod +x gh; touch calls writes; echo Organization >owner; echo true >pond\n"+arrange)
	return o
}

func (o offered) init(args string, environ ...string) *exec.Cmd {
	command := exec.CommandContext(o.Context(), o.binary, strings.Fields("init --action acme/ducks@v1 "+args)...)
	command.Dir, command.Env = o.project, append([]string{"PATH=" + o.gh + ":/usr/bin:/bin", "HOME=" + o.gh}, environ...)
	return command
}

func (o offered) read(name string) string { return shell(o.T, o.gh, "cat "+name) }

func TestInitWithYesAddsOnlyWhatIsMissing(t *testing.T) {
	testkit.Slow(t)
	const (
		key   = "secret set ANTHROPIC_API_KEY --repo github.com/acme/pond"
		pulls = "api repos/acme/pond/actions/permissions/workflow --hostname github.com --method PUT " +
			"--field can_approve_pull_request_reviews=true"
		issues = "api repos/acme/pond --hostname github.com --method PATCH --field has_issues=true"
		addKey = "1. Add the repository secret"
	)
	binary := testkit.Binary(t)
	for name, c := range map[string]struct {
		args, arrange, writes, says string
		exitCode                    int
	}{
		"nobody to ask":       {says: "on a terminal or with --yes"},
		"everything":          {args: "--yes", arrange: "echo false >pond", writes: issues + "\n" + key + "\n" + pulls, says: "1. Check"},
		"as JSON":             {args: "--yes --json", writes: key + "\n" + pulls, says: `"stored the secret ANTHROPIC_API_KEY"`},
		"all done":            {args: "--yes", arrange: "echo ANTHROPIC_API_KEY >secrets; echo true >workflow", says: "1. Check the set-up"},
		"the other key":       {args: "--yes", arrange: "echo CLAUDE_CODE_OAUTH_TOKEN >secrets", writes: pulls},
		"a shared key":        {args: "--yes", arrange: "echo ANTHROPIC_API_KEY >organization-secrets", writes: pulls},
		"a person's":          {args: "--yes", arrange: "echo User >owner; touch organization-secrets.fails", writes: key + "\n" + pulls},
		"no value":            {args: "--yes --app --codex", says: addKey + " OPENAI_API_KEY"},
		"secrets not visible": {args: "--yes", arrange: "touch secrets.fails", writes: pulls, says: addKey, exitCode: 1},
		"a refused secret":    {args: "--yes", arrange: "touch set.fails", writes: pulls, says: addKey, exitCode: 1},
		"signed out":          {args: "--yes", arrange: "touch owner.fails", says: "gh cannot read acme/pond", exitCode: 1},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOffered(t, binary, c.arrange)
			command := o.init(c.args, "ANTHROPIC_API_KEY="+typedKey)
			out, _ := command.CombinedOutput()
			testkit.Equal(t, "exit code", command.ProcessState.ExitCode(), c.exitCode)
			testkit.Equal(t, "writes", o.read("writes"), c.writes)
			testkit.Says(t, string(out), c.says)
			testkit.NeverSays(t, string(out)+o.read("calls"), typedKey)
			if strings.Contains(c.writes, key) {
				testkit.Equal(t, "the secret", o.read("ANTHROPIC_API_KEY"), typedKey)
			}
		})
	}
	t.Run("another server", func(t *testing.T) {
		o := newOffered(t, binary, "")
		shell(t, o.project, "git remote set-url origin https://lab.example.com/acme/pond")
		if o.init("--yes").Run() == nil || o.read("calls") != "" {
			t.Error("gh was started")
		}
		testkit.Must(t, o.init("--yes", "GH_HOST=lab.example.com").Run())
	})
}

// converse runs the command on a terminal. It waits for each text, and types the one after it.
func converse(t *testing.T, command *exec.Cmd, turns ...string) (screen string) {
	t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	testkit.Need(t, err == nil, "needs a pseudo-terminal")
	defer keyboard.Close()
	testkit.Must(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	testkit.Must(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	testkit.Must(t, err)
	command.Stdin, command.Stdout, command.Stderr = terminal, terminal, terminal
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	testkit.Must(t, command.Start())
	terminal.Close()
	defer time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }).Stop()
	echoes := func() bool {
		state, err := unix.IoctlGetTermios(int(keyboard.Fd()), unix.TCGETS)
		return err == nil && state.Lflag&unix.ECHO != 0
	}
	for shown := bufio.NewReader(keyboard); ; {
		next, _, err := shown.ReadRune()
		if err != nil {
			break
		}
		if screen += string(next); len(turns) > 0 && strings.HasSuffix(screen, turns[0]) {
			for start := time.Now(); turns[0] == hiddenPrompt && echoes() && time.Since(start) < 10*time.Second; {
				time.Sleep(time.Millisecond)
			}
			fmt.Fprint(keyboard, turns[1])
			turns = turns[2:]
		}
	}
	if _ = command.Wait(); len(turns) > 0 || !echoes() || !command.ProcessState.Exited() {
		t.Errorf("%v, echo %v, still waiting for %q:\n%s", command.ProcessState, echoes(), turns, screen)
	}
	return screen
}

const hiddenPrompt = "Value (not shown): "

func TestInitAsksBeforeEachStep(t *testing.T) {
	testkit.Slow(t)
	binary := testkit.Binary(t)
	t.Run("an App", func(t *testing.T) {
		o := newOffered(t, binary, "echo the-pem >app.pem")
		screen := converse(t, o.init("--app"), hiddenPrompt, "\n", hiddenPrompt, typedKey+"\n",
			"Value: ", "123\n", "file: ", "~/app.pem\n", "Value: ", "\n")
		testkit.Says(t, screen, "1. On the App's page, choose Install App")
		testkit.NeverSays(t, screen+o.read("calls"), typedKey, "the-pem")
		testkit.Says(t, o.read("writes"), "name=AUTODUCKS_APP_ID --raw-field value=123")
		testkit.Equal(t, "the secrets", o.read("CLAUDE_CODE_OAUTH_TOKEN AUTODUCKS_APP_PRIVATE_KEY"), typedKey+"the-pem")
	})
	for name, c := range map[string]struct {
		env   string
		turns []string
	}{
		"declined": {"ANTHROPIC_API_KEY=" + typedKey, []string{"[y/N] ", "\n", hiddenPrompt, "\n", hiddenPrompt, "\n", "[y/N] ", "no\n"}},
		"Ctrl-C":   {"CI=", []string{hiddenPrompt, "\x03"}},
		"in CI":    {"CI=true", nil},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOffered(t, binary, "")
			testkit.Says(t, converse(t, o.init("", c.env), c.turns...), "Add the repository secret")
			testkit.Equal(t, "writes", o.read("writes"), "")
			_, err := os.Stat(filepath.Join(o.project, ".github/workflows/autoducks.yml"))
			testkit.Must(t, err)
		})
	}
}
