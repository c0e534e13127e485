package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"

	"github.com/org/autoducks-action/agent/claude"
	"github.com/org/autoducks-action/agent/proxy"
	"github.com/org/autoducks-action/agent/sandbox"
)

const maxConnections = 128 // to each proxy, from one worker

// ErrOverBudget ends a command's work when its money is spent.
var ErrOverBudget = errors.New("the budget (limits.usd_per_run) is spent")

// Bench is one worker's clone and the things that can be done in it, one at a time.
type Bench interface {
	// Ask launches the agent CLI.
	Ask(ctx context.Context, job claude.Job) (claude.Answer, error)
	// Shell runs a script and returns the end of its output.
	Shell(ctx context.Context, script string) (output string, passed bool, err error)
	// Patch is everything that has changed since the checkout.
	Patch(ctx context.Context) ([]byte, error)
	Close() error
}

type bench struct {
	*Workshop
	box       *sandbox.Box
	commit    string
	gitConfig string
}

// Open makes a sandbox with a clone in it.
func (w *Workshop) Open(ctx context.Context, checkout Checkout) (Bench, error) {
	if w.preparing.Do(func() { w.unusable = w.prepare(ctx) }); w.unusable != nil {
		return nil, errors.Join(context.Cause(ctx), w.unusable)
	}
	policy := w.options.Sandbox
	policy.Readable, policy.AddUsers = []string{w.tools, checkout.Objects}, w.options.Disposable
	box, err := sandbox.New(policy)
	if err != nil {
		return nil, err
	}
	b := &bench{Workshop: w, box: box, commit: checkout.Commit}
	if err := b.clone(ctx, checkout); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func (b *bench) Close() error { return b.box.Close() }

func (b *bench) Ask(ctx context.Context, job claude.Job) (claude.Answer, error) {
	if b.budget.Exhausted() {
		return claude.Answer{}, ErrOverBudget
	}
	instructions, err := b.box.Give("instructions.md", []byte(job.Instructions))
	for name, content := range job.Files {
		_, failed := b.box.Give(name, []byte(content))
		err = errors.Join(err, failed)
	}
	if err != nil {
		return claude.Answer{}, err
	}
	throwawayKey := "autoducks-" + rand.Text()
	modelURL, closeModel, err := b.serve(ctx, b.model().Handler(throwawayKey))
	if err != nil {
		return claude.Answer{}, err
	}
	stream, complaints := claude.Stream{Progress: b.progress(job.Name)}, tail{}
	exitCode, runErr := b.run(ctx, b.config.Worker.AllowedHosts, sandbox.Command{
		Args:  append([]string{b.cli()}, job.Args(instructions)...),
		Env:   claude.Env(modelURL, b.options.KeyKind, throwawayKey, b.box.Temp()),
		Stdin: []byte(job.Prompt), Stdout: &stream, Stderr: &complaints,
	})
	closeModel()
	answer, err := stream.Answer()
	switch {
	case runErr != nil:
		return answer, runErr
	case err != nil && b.budget.Exhausted():
		return answer, ErrOverBudget
	case errors.Is(err, claude.ErrNoAnswer) && exitCode != 0:
		return answer, fmt.Errorf("%w (exit code %d) %s", err, exitCode, complaints.text(b.options.Redactor))
	}
	return answer, err
}

func (b *bench) model() proxy.Model {
	return proxy.Model{
		BaseURL:    b.options.BaseURL,
		Credential: proxy.Credential{Secret: b.options.Key, Bearer: b.options.KeyKind != claude.APIKey},
		Budget:     b.budget, AllowFetching: proxy.Hosts(b.config.Worker.AllowedHosts).Open(), Redactor: b.options.Redactor,
	}
}

func (b *bench) Shell(ctx context.Context, script string) (string, bool, error) {
	return b.shell(ctx, b.config.Worker.AllowedHosts, script)
}

func (b *bench) shell(ctx context.Context, hosts proxy.Hosts, script string, args ...string) (string, bool, error) {
	var output tail
	// One pipe for both streams keeps their lines in order.
	argv := append([]string{"bash", "-e", "-o", "pipefail", "-c", "exec 2>&1; " + script, "bash"}, args...)
	exitCode, err := b.run(ctx, hosts, sandbox.Command{Args: argv, Stdout: &output})
	return output.text(b.options.Redactor), exitCode == 0 && err == nil, err
}

// run gives the command the worker's environment and an egress proxy that lasts as long as it does.
func (b *bench) run(ctx context.Context, hosts proxy.Hosts, command sandbox.Command) (int, error) {
	egressURL, closeEgress, err := b.serve(ctx, proxy.NewEgress(hosts, &b.blocked))
	if err != nil {
		return 0, err
	}
	defer closeEgress()
	command.Env = append(b.workerEnv(b.box, b.gitConfig, egressURL), command.Env...)
	return b.box.Run(ctx, command)
}

// serve answers this worker alone. stop returns when every request has ended, and so has been metered.
func (b *bench) serve(ctx context.Context, handler http.Handler) (address string, stop func(), err error) {
	listener, err := b.box.Listen(ctx)
	if err != nil {
		return "", nil, fmt.Errorf("open a port for the worker: %w", err)
	}
	requests, endRequests := context.WithCancel(ctx)
	server := &http.Server{
		Handler: handler, BaseContext: func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: time.Minute, MaxHeaderBytes: 64 << 10, ErrorLog: log.New(io.Discard, "", 0),
	}
	go server.Serve(netutil.LimitListener(listener, maxConnections)) //nolint:errcheck // It ends with stop.
	return "http://" + listener.Addr().String(), func() {
		endRequests()
		patience, giveUp := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer giveUp()
		_ = server.Shutdown(patience)
		_ = server.Close()
	}, nil
}
