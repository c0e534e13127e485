package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/proxy"
	"github.com/org/autoducks-action/internal/sandbox"
)

const maxConnections = 128 // to each proxy, from one worker

// ErrOverBudget ends a command's work when its money is spent.
var ErrOverBudget = errors.New("the budget (limits.usd_per_run) is spent")

// workspace is a clone in a sandbox.
type workspace struct {
	*Workshop
	box       *sandbox.Box
	commit    string
	gitConfig string
	refused   *proxy.Blocked
	notes     []string // what went wrong in setting up this clone alone
	learning  bool     // The hosts that are asked for now are registries.
}

func (ws *workspace) Setup() engine.Setup {
	report := ws.setup.report
	report.Notes, report.Stale = slices.Concat(report.Notes, ws.notes), len(ws.notes) > 0
	if hosts := ws.openRegistries(); len(hosts) > 0 {
		report.Tools = append(slices.Clone(report.Tools), "open for new dependencies: "+strings.Join(hosts, ", "))
	}
	return report
}

// Close does not wait for the files to be deleted. Workshop.Close tells if that failed.
func (ws *workspace) Close() error {
	ws.trash.add(ws.box.Close)
	return nil
}

func (ws *workspace) Ask(ctx context.Context, job engine.Job) (engine.Answer, error) {
	if ws.budget.Exhausted() {
		return engine.Answer{}, ErrOverBudget
	}
	name := cmp.Or(job.Engine, command.Claude)
	account, err := ws.tools.take(ctx, name)
	if err != nil {
		return engine.Answer{}, err
	}
	witness := cmp.Or[engine.Witness](job.Witness, engine.Nobody{})
	ws.refused = ws.blocked.Part()
	throwawayKey := "autoducks-" + rand.Text()
	if account.model.Responses { // Claude Code calls other models of its own accord, and Codex does not.
		account.model.Only = job.Model
	}
	model := ws.metered(account.model, witness).Handler(throwawayKey)
	turns := &turnCounter{limit: job.MaxTurns, model: model}
	if account.countsNoTurns {
		model = turns
	}
	modelURL, closeModel, err := ws.serve(ctx, model)
	if err != nil {
		return engine.Answer{}, err
	}
	start, err := account.engine.Command(job, engine.Launch{
		Program: ws.tools.program(name), FilesDir: ws.box.Files(), ModelURL: modelURL, ThrowawayKey: throwawayKey, TempDir: ws.box.Temp(),
	})
	if err := errors.Join(err, ws.give(job.Files), ws.give(start.Files)); err != nil {
		closeModel()
		return engine.Answer{}, err
	}
	stream, complaints := account.engine.NewStream(ws.options.progress(job.Name), witness), tail{}
	exitCode, runErr := ws.run(ctx, ws.allowedHosts(), sandbox.Command{
		Args: start.Args, Env: start.Env, Stdin: []byte(start.Stdin), Stdout: stream, Stderr: &complaints,
	})
	closeModel()
	witness.Refused(ws.refused.Hosts())
	answer, err := stream.Answer()
	if account.countsNoTurns {
		answer, err = turns.amend(answer, err)
	}
	switch {
	case runErr != nil:
		return answer, runErr
	case err != nil && ws.budget.Exhausted():
		return answer, ErrOverBudget
	case errors.Is(err, engine.ErrNoAnswer) && exitCode != 0:
		return answer, fmt.Errorf("%w (exit code %d) %s", err, exitCode, complaints.text(ws.options.Redactor))
	}
	return answer, err
}

func (ws *workspace) give(files map[string]string) error {
	for name, content := range files {
		if _, err := ws.box.Give(name, []byte(content)); err != nil {
			return err
		}
	}
	return nil
}

// metered puts every vendor's models behind the same budget and the same rule on fetching.
func (ws *workspace) metered(model proxy.Model, witness engine.Witness) proxy.Model {
	model.Budget, model.Prices, model.Metered = ws.budget, ws.config.Limits.Prices, witness.Spent
	model.AllowFetching, model.Redactor = proxy.Hosts(ws.config.Worker.AllowedHosts).Open(), ws.options.Redactor
	return model
}

func (ws *workspace) Patch(ctx context.Context) ([]byte, error) { return takePatch(ctx, ws) }

func (ws *workspace) Shell(ctx context.Context, script string) (string, bool, error) {
	return ws.shell(ctx, ws.allowedHosts(), script)
}

func (ws *workspace) shell(ctx context.Context, hosts proxy.Hosts, script string, args ...string) (string, bool, error) {
	var output tail
	// One pipe for both streams keeps their lines in order.
	argv := append([]string{"bash", "-e", "-o", "pipefail", "-c", "exec 2>&1; " + script, "bash"}, args...)
	exitCode, err := ws.run(ctx, hosts, sandbox.Command{Args: argv, Stdout: &output})
	return output.text(ws.options.Redactor), exitCode == 0 && err == nil, err
}

// run gives the command the worker's environment and an egress proxy that lasts as long as it does.
func (ws *workspace) run(ctx context.Context, hosts proxy.Hosts, command sandbox.Command) (int, error) {
	var egress http.Handler = ws.egress(hosts, ws.refused)
	if ws.learning {
		egress = ws.registries.learnFrom(egress)
	}
	egressURL, closeEgress, err := ws.serve(ctx, egress)
	if err != nil {
		return 0, err
	}
	defer closeEgress()
	command.Env = append(ws.workerEnv(ws.box, ws.gitConfig, egressURL), command.Env...)
	if len(hosts) > 0 { // Node.js 22 then warns at every start, which fails tests that read standard error.
		command.Env = append(command.Env, "NODE_USE_ENV_PROXY=1")
	}
	command.Env = (&exec.Cmd{Env: command.Env}).Environ() // Of two values it keeps the last, where programs differ.
	// A set-up in a worker's own clone has the whole network while other workers run, so it must not meet their files.
	command.OpenTmp = ws.options.Disposable && (!ws.learning || ws == ws.setup.ws)
	if ws.setup.shared != "" {
		command.Readable = []string{ws.setup.shared}
	}
	return ws.box.Run(ctx, command)
}

// serve answers this worker alone. stop returns when every request has ended, and so has been metered.
func (ws *workspace) serve(ctx context.Context, handler http.Handler) (address string, stop func(), err error) {
	listener, err := ws.box.Listen(ctx)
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
