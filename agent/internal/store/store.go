// Package store is the dispatcher's own clone, the only one that git runs in with privilege.
//
// It is bare: a worker's change arrives as a patch and goes straight into an index, so no hook,
// filter, attribute or symbolic link of the worker's or the repository's ever takes effect here.
// The one exception is the base's merge=union, which runs no program.
package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/redact"
)

// refusal matches what git says when the answer is no, and will be no again. serverFault matches what only reads like that.
var (
	refusal = lazy.Regexp(`rejected\]|(error:|HTTP) [34]\d\d|repository '.*' not found|Authentication failed|could not read Username|` +
		`couldn't find remote ref|not our ref|unadvertised object|invalid refspec|certificate|No space left`)
	serverFault = lazy.Regexp(`(error:|HTTP) 4(08|29)|rate limit|Internal Server Error|` + workflowsUnjudged)
	// outage matches a server that is away or overloaded, which unlike other faults is sure to pass.
	outage = lazy.Regexp(`(error:|HTTP) (5\d\d|429)|Internal Server Error|Could not resolve|Failed to connect|` +
		`Connection (reset|timed out)|Empty reply|too slow`)
)

// stallsPerPush is a push's deadline. After some malformed replies git waits for ever, with no transfer that could stall.
const stallsPerPush = 5

// workflowsUnjudged refuses a push when GitHub was too slow to see whether it changes a workflow.
const workflowsUnjudged = "Unable to determine if workflow can be created or updated"

// Options say where the repository is and what may never be pushed to it.
type Options struct {
	Scratch   string // the folder to make the clone in
	URL       string
	Env       []string      // PATH, and settings for proxies and certificates
	Stall     time.Duration // how long a transfer may stand still, and a passing fault is retried
	Protected []string      // the bases' names and patterns
	Redactor  *redact.Redactor
	Logf      func(format string, args ...any)
	// OutlastUntil is how long an outage is waited for.
	OutlastUntil time.Time
	// Token is asked at each use, and replaces one that GitHub has refused if it can. Git gets it in its environment, and it is
	// written nowhere.
	Token func(ctx context.Context, refused string) (string, error)
}

// Clone is a shallow, bare clone. It is safe for concurrent use.
type Clone struct {
	gitDir
	fetching  sync.Mutex // Git locks its list of shallow commits, and fails where it could wait.
	downloads downloads
}

// gitDir is the clone's folder, and how git is run in it.
type gitDir struct {
	options  Options
	dir      string
	retries  *github.RetryPolicy
	accepted *sync.Map // the tokens that have worked
	foreign  bool      // a submodule, which the token may well not see
}

// New makes an empty clone. Workers borrow its objects, so whoever is told its name can read it;
// the folder above cannot be listed.
func New(ctx context.Context, options Options) (Pusher, error) {
	above, err := os.MkdirTemp(options.Scratch, "autoducks-clone-")
	if err != nil {
		return Pusher{}, err
	}
	retries := &github.RetryPolicy{Limit: options.Stall, Until: options.OutlastUntil, Logf: options.Logf}
	store := &Clone{gitDir: gitDir{options: options, dir: filepath.Join(above, rand.Text()), retries: retries, accepted: new(sync.Map)}}
	if err = errors.Join(os.Chmod(above, 0o711), os.Mkdir(store.dir, 0o755)); err == nil {
		_, err = store.git(ctx, "init", "--quiet", "--bare", "--template=", "--shared=0644")
	}
	if err != nil {
		return Pusher{}, errors.Join(err, store.Close())
	}
	return Pusher{store}, nil
}

// Close removes the clone.
func (s *gitDir) Close() error { return os.RemoveAll(filepath.Dir(s.dir)) }

// Objects is the folder that a worker's clone borrows from.
func (s *gitDir) Objects() string { return filepath.Join(s.dir, "objects") }

// Shallow lists the commits whose parents were not fetched, one a line.
func (s *gitDir) Shallow() (string, error) {
	listed, err := os.ReadFile(filepath.Join(s.dir, "shallow"))
	if errors.Is(err, os.ErrNotExist) {
		return "", nil
	}
	return string(listed), err
}

// call is one run of git.
type call struct {
	args   []string
	env    []string
	stdin  io.Reader
	stdout io.Writer
	// maxMemoryKB bounds a git that reads the worker's data, where a few bytes can unpack to any size.
	maxMemoryKB int
}

func (s *gitDir) git(ctx context.Context, args ...string) (string, error) {
	return s.output(ctx, call{args: args})
}

func (s *gitDir) output(ctx context.Context, c call) (string, error) {
	var out strings.Builder
	c.stdout = &out
	err := s.run(ctx, c)
	return strings.TrimSuffix(out.String(), "\n"), err
}

func (s *gitDir) run(ctx context.Context, c call) error {
	settings := []string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.quotePath=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
		"-c", "core.protectNTFS=true", "-c", "core.protectHFS=true", "-c", "core.fsync=none",
	}
	argv := slices.Concat([]string{"git"}, settings, c.args)
	if c.maxMemoryKB > 0 {
		argv = append([]string{"sh", "-c", fmt.Sprintf(`ulimit -d %d; exec "$@"`, c.maxMemoryKB), "sh"}, argv...)
	}
	git := exec.CommandContext(ctx, argv[0], argv[1:]...)
	git.Env = append(append([]string{
		"GIT_DIR=" + s.dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_TERMINAL_PROMPT=0", "GIT_LITERAL_PATHSPECS=1", "LC_ALL=C",
	}, s.options.Env...), c.env...)
	var complaint bytes.Buffer
	git.Dir, git.Stdin, git.Stdout, git.Stderr = s.dir, c.stdin, c.stdout, &complaint
	// Git's transport is a child of its own, which must end with it.
	git.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	git.Cancel = func() error { return syscall.Kill(-git.Process.Pid, syscall.SIGKILL) }
	if err := git.Run(); err != nil {
		return fmt.Errorf("git %s: %.2000s (%w)", c.args[0], strings.TrimSpace(complaint.String()), cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

// remote runs a listing, a fetch or a push. Each names exact commits or refs, so repeating one is safe.
// When only the reply to a push was lost, the repeat finds the branch at our commit, which git counts as success.
func (s *gitDir) remote(ctx context.Context, args ...string) error {
	_, err := s.remoteOutput(ctx, args...)
	return err
}

func (s *gitDir) remoteOutput(ctx context.Context, args ...string) (out string, err error) {
	backoff := s.retries.Start()
	backoff.IsOutage = func() bool { return !s.foreign && outage().MatchString(err.Error()) }
	for first := true; ; first = false {
		out, err = s.attempt(ctx, args)
		if err == nil || !isPassing(err.Error(), first) || !backoff.Wait(ctx, 0, err.Error()) {
			return out, err
		}
	}
}

func (s *gitDir) attempt(ctx context.Context, args []string) (string, error) {
	if args[0] != "push" {
		return s.signedIn(ctx, args)
	}
	patience := stallsPerPush * s.options.Stall
	ctx, stop := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer within %s", patience))
	defer stop()
	return s.signedIn(ctx, args)
}

// isPassing gives a 403 without a reason one repeat: git shows no headers, so that is also how a rate limit looks.
func isPassing(complaint string, first bool) bool {
	unexplained := strings.Contains(complaint, " 403") && !slices.Contains(strings.Fields(complaint), "remote:")
	return !refusal().MatchString(complaint) || serverFault().MatchString(complaint) || first && unexplained
}
