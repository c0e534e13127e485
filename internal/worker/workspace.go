package worker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/project"
	"github.com/org/autoducks-action/internal/proxy"
	"github.com/org/autoducks-action/internal/sandbox"
)

const maxConnections = 128 // to each proxy, from one worker

// workspace is a clone in a sandbox. It is an engine.Workspace for a worker, and a project.Sandbox for set-up.
type workspace struct {
	*Factory
	box       *sandbox.Box
	commit    string
	gitConfig string
	refused   *proxy.Blocked
	notes     []string // what went wrong in setting up this clone alone

	built     string // the folder of the build that it copies, if any
	isBuilder bool
	release   func() // gives its build back; may be nil
}

func (f *Factory) newWorkspace(checkout Checkout) (*workspace, error) {
	policy := f.options.Sandbox
	policy.Readable = []string{f.engines.folder, checkout.Objects, filepath.Join(checkout.Objects, "../lfs")}
	policy.AddUsers = f.options.InImage
	box, err := sandbox.New(policy)
	if err != nil {
		return nil, err
	}
	ws := &workspace{Factory: f, box: box, commit: checkout.Commit, refused: &f.blocked}
	if ws.gitConfig, err = box.Give("gitconfig", []byte(gitConfig)); err != nil {
		return nil, errors.Join(err, ws.Close())
	}
	return ws, nil
}

func (ws *workspace) Box() *sandbox.Box { return ws.box }

func (ws *workspace) Setup() engine.SetupReport {
	report := ws.setup.Report
	report.Notes, report.Stale = slices.Concat(report.Notes, ws.notes), len(ws.notes) > 0
	if hosts := ws.openRegistries(); len(hosts) > 0 {
		report.Tools = append(slices.Clone(report.Tools), "open for new dependencies: "+strings.Join(hosts, ", "))
	}
	return report
}

// Close does not wait for the files to be deleted. A failure to delete them is reported at the command's end.
func (ws *workspace) Close() error {
	if ws.release != nil {
		ws.release()
	}
	ws.trash.add(ws.box.Close)
	return nil
}

// network is what a command may reach through its egress proxy. The zero value is no host.
type network struct {
	hosts      proxy.Hosts
	registries *project.Registries // if it is set, records the hosts that are asked for
	keyring    *proxy.Keyring      // if it is set, signs in to registries
}

// Shell gives the script the hosts that a worker may reach.
func (ws *workspace) Shell(ctx context.Context, script string) (string, bool, error) {
	return ws.bash(ctx, network{hosts: ws.allowedHosts()}, sandbox.Command{}, script, nil)
}

// Online is only for set-up. It opens every public host, and the private ones that a maintainer named.
// Nothing else gets the registries' logins.
func (ws *workspace) Online(ctx context.Context, registries *project.Registries, script string, args ...string) (string, bool, error) {
	hosts := proxy.AnyHost()
	for _, private := range ws.config.Worker.PrivateHosts {
		name, _, _ := strings.Cut(private, ":")
		hosts = append(hosts, name)
	}
	reach := network{hosts: hosts, registries: registries}
	if len(ws.options.Logins) > 0 {
		return ws.withLogins(ctx, reach, script, args)
	}
	return ws.bash(ctx, reach, sandbox.Command{}, script, args)
}

func (ws *workspace) Offline(ctx context.Context, stdin io.Reader, stdout io.Writer, script string, args ...string) (string, bool, error) {
	return ws.bash(ctx, network{}, sandbox.Command{Stdin: stdin, Stdout: stdout}, script, args)
}

// bash returns the end of the script's standard error, and of its standard output unless the command takes that.
func (ws *workspace) bash(ctx context.Context, reach network, command sandbox.Command, script string, args []string) (string, bool, error) {
	var output tail
	if command.Stdout == nil {
		command.Stdout, script = &output, "exec 2>&1; "+script // One pipe for both streams keeps their lines in order.
	} else {
		command.Stderr = &output
	}
	command.Args = bashArgs(script, args...)
	exitCode, err := ws.run(ctx, reach, command)
	return output.text(ws.options.Redactor), exitCode == 0 && err == nil, err
}

func bashArgs(script string, args ...string) []string {
	return append([]string{"bash", "-e", "-o", "pipefail", "-c", script, "bash"}, args...)
}

// run gives the command the worker's environment, and an egress proxy that ends with it.
func (ws *workspace) run(ctx context.Context, reach network, command sandbox.Command) (int, error) {
	egressURL, closeEgress, err := ws.serve(ctx, ws.egress(reach))
	if err != nil {
		return 0, err
	}
	defer closeEgress()
	command.Env = append(ws.env(egressURL), command.Env...)
	if len(reach.hosts) > 0 { // With this, Node.js 22 warns at every start, which fails tests that read standard error.
		command.Env = append(command.Env, "NODE_USE_ENV_PROXY=1")
	}
	command.Env = (&exec.Cmd{Env: command.Env}).Environ() // This drops repeated names, which programs resolve in different ways.
	// A checks.setup in a worker's own clone has the whole network while other workers run, so it must not read their files in /tmp.
	setsUpBesideWorkers := reach.registries != nil && ws != ws.setupSandbox
	// Nor may a build, since what it makes goes to every later sandbox.
	command.OpenTmp = ws.options.InImage && !setsUpBesideWorkers && !ws.isBuilder
	command.ListsAll = ws.setup.Needs("bun") // Bun runs no script unless it can list each folder above the clone.
	command.Readable = slices.DeleteFunc([]string{ws.setup.Shared, ws.built}, func(folder string) bool { return folder == "" })
	command.OnFullDisk = func() { ws.options.Log.Warnf("The disk ran full in a sandbox, so its temporary files were deleted.") }
	exitCode, err := ws.box.Run(ctx, command)
	if err == nil {
		ws.probed.Do(func() {
			kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
			ws.options.Log.Infof("%sLinux %s; %s", sandbox.Probed, bytes.TrimSpace(kernel), strings.Join(ws.options.Sandbox.Protections(), "; "))
		})
	}
	return exitCode, err
}

// egress goes through the runner's own proxy if there is one. It admits a host of worker.private_hosts only if reach names it too.
func (ws *workspace) egress(reach network) http.Handler {
	egress := proxy.NewEgress(reach.hosts, ws.refused)
	egress.Private, egress.RunnerEnv, egress.Keyring = ws.config.Worker.PrivateHosts, NetworkEnv(ws.options.Env), reach.keyring
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if reach.registries != nil {
			reach.registries.Add(strings.ToLower(request.URL.Hostname()))
		}
		egress.ServeHTTP(w, request)
	})
}

// serve opens a port that only this worker can reach. stop returns when every request has ended, and so has been metered.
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
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = server.Shutdown(grace)
		_ = server.Close()
	}, nil
}

// maxPatchBytes is what engine.StageScript cuts a change down to, so only a forged patch passes it.
const maxPatchBytes = 16 << 20

var errPatchTooLarge = fmt.Errorf("the change is over the limit of %d MB", maxPatchBytes>>20)

// Patch runs git under the worker's uid and with the clone's config, so the worker can forge the result.
func (ws *workspace) Patch(ctx context.Context) ([]byte, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	patch := capped{limit: maxPatchBytes, overflow: func() { giveUp(errPatchTooLarge) }}
	var stderr tail
	exitCode, err := ws.run(ctx, network{}, sandbox.Command{
		Args: []string{"bash", "-c", engine.StageScript, "bash", ws.commit}, Stdout: &patch, Stderr: &stderr,
	})
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	if exitCode != 0 {
		return nil, errors.New("the worker left its clone unreadable:\n" + stderr.text(ws.options.Redactor))
	}
	return patch.kept, nil
}
