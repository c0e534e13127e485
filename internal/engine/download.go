package engine

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/org/autoducks-action/internal/actions"
)

const attempts = 3

// stall is how long a download may stand still. Only tests change it.
var stall = 30 * time.Second

// errUnserved says that the registry did not begin to send the package.
var errUnserved = errors.New("the registry does not serve the package at the usual address")

// download streams the package to use, and starts again if that fails.
// npm cannot stream, so it is only the fallback for a registry that needs a login or serves packages at another address.
func (p Package) download(ctx context.Context, env []string, use func(packed io.Reader) error) error {
	if p.Integrity == "" {
		return fmt.Errorf("there is no pinned agent CLI for %s; set agent-path", runtime.GOARCH)
	}
	scratch, err := os.MkdirTemp("", "autoducks-npm-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	client := npm{scratch, env}
	address := fmt.Sprintf("%s/%s/-/%s-%s.tgz", strings.TrimRight(client.registry(ctx), "/"), p.Name, path.Base(p.Name), p.Version)
	for range attempts {
		if err = stream(ctx, address, actions.ParseEnv(env), use); err == nil || errors.Is(err, errTooLarge) || errors.Is(err, errWrongHash) {
			return err
		} else if errors.Is(err, errUnserved) {
			break
		}
	}
	packed, err := client.pack(ctx, p.Name+"@"+p.Version)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer packed.Close()
	return use(packed)
}

// stream keeps the address out of its errors, since that may hold a credential.
func stream(ctx context.Context, address string, env actions.Env, use func(io.Reader) error) error {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	watchdog := time.AfterFunc(stall, giveUp)
	defer watchdog.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errUnserved
	}
	response, err := (&http.Client{Transport: transportFor(env)}).Do(request)
	if err != nil {
		return errUnserved
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errUnserved
	}
	return use(watched{response.Body, watchdog})
}

// transportFor takes the runner's proxy and certificates. SSL_CERT_FILE is among the system's already.
func transportFor(env actions.Env) *http.Transport {
	either := func(name string) string { return cmp.Or(env[name], env[strings.ToLower(name)]) }
	runner := httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")}
	runner.HTTPSProxy = cmp.Or(runner.HTTPSProxy, runner.HTTPProxy) // as npm has it
	transport := &http.Transport{
		Proxy:              func(request *http.Request) (*url.URL, error) { return runner.ProxyFunc()(request.URL) },
		DisableCompression: true, DisableKeepAlives: true,
	}
	if extra, err := os.ReadFile(env["NODE_EXTRA_CA_CERTS"]); err == nil {
		if roots, err := x509.SystemCertPool(); err == nil && roots.AppendCertsFromPEM(extra) {
			transport.TLSClientConfig = &tls.Config{RootCAs: roots}
		}
	}
	return transport
}

// watched resets its watchdog at each read.
type watched struct {
	from     io.Reader
	watchdog *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.watchdog.Reset(stall)
	return w.from.Read(p)
}

// npm runs as root, while a sandbox may be writing /tmp. Without --global it would take the settings of a project above its folder.
type npm struct {
	folder string
	env    []string
}

func (n npm) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "npm", append(args, "--global", "--loglevel=error", "--no-update-notifier")...)
	command.Dir, command.Env, command.WaitDelay = n.folder, append([]string{"HOME=" + n.folder}, n.env...), 100*time.Millisecond
	return command
}

// registry is empty if npm refuses to print it, as it does when the address holds a password.
func (n npm) registry(ctx context.Context) string {
	env := actions.ParseEnv(n.env)
	if mirror := cmp.Or(env["npm_config_registry"], env["NPM_CONFIG_REGISTRY"]); mirror != "" {
		return strings.TrimSpace(mirror)
	}
	said, _ := n.command(ctx, "config", "get", "registry").Output()
	return strings.TrimSpace(string(said))
}

func (n npm) pack(ctx context.Context, spec string) (*os.File, error) {
	if said, err := n.command(ctx, "pack", "--ignore-scripts", spec).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("npm could not fetch the agent CLI (set npm_config_registry for a mirror, or agent-path): %w: %s", err, said)
	}
	tarballs, _ := filepath.Glob(filepath.Join(n.folder, "*.tgz"))
	if len(tarballs) != 1 {
		return nil, errors.New("npm fetched no agent CLI; set agent-path")
	}
	return os.Open(tarballs[0])
}
