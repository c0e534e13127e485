package store

import (
	"context"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/org/autoducks-action/internal/engine"
)

const (
	submodulePatience = 2 * time.Minute // for all of them
	parallelFetches   = 8
)

var errNotHTTPS = errors.New("its address is neither https nor on this server")

// superproject is a commit that may have submodules. Their addresses come from the trusted commit alone.
type superproject struct {
	repository      *gitDir
	address, folder string
	trusted, commit string
}

func (l *AlternateFetcher) fetchSubmodules(ctx context.Context, super superproject) (all []engine.Submodule) {
	links := gitlinks(ctx, super.repository, super.commit)
	if len(links) == 0 {
		return nil
	}
	settings, trustedLinks := super.settingsByPath(ctx), gitlinks(ctx, super.repository, super.trusted)
	found := make([][]engine.Submodule, len(links))
	var fetches errgroup.Group
	fetches.SetLimit(parallelFetches)
	for i, link := range links {
		if settings[link.Path]["update"] == "none" {
			continue
		}
		fetches.Go(func() error {
			found[i] = l.fetchSubmodule(ctx, super, link, settings[link.Path]["url"], slices.Contains(trustedLinks, link))
			return nil
		})
	}
	_ = fetches.Wait()
	return slices.Concat(found...)
}

// fetchSubmodule goes on to the submodules inside only where the base records the same commit: any other could name any address.
func (l *AlternateFetcher) fetchSubmodule(
	ctx context.Context, super superproject, link engine.Submodule, written string, trusted bool,
) []engine.Submodule {
	link.Path = path.Join(super.folder, link.Path)
	address, err := l.addressOf(written, super.address)
	if err != nil {
		link.Missing = err.Error()
		return []engine.Submodule{link}
	}
	fetch, _ := l.fetched.LoadOrStore(address+" "+link.Commit, sync.OnceValues(func() (*gitDir, error) {
		return l.newRepository(ctx, func(into *gitDir) error { return l.fetchFrom(ctx, into, address, link.Commit) })
	}))
	repository, err := fetch.(func() (*gitDir, error))()
	if err != nil {
		l.options.Logf("Could not fetch the submodule %q: %v", link.Path, err)
		link.Missing = "its commit could not be fetched, and the log says why"
		return []engine.Submodule{link}
	}
	link.Repository = repository.dir
	inner := superproject{repository: repository, address: address, folder: link.Path, commit: link.Commit}
	if trusted {
		inner.trusted = link.Commit
	}
	return append([]engine.Submodule{link}, l.fetchSubmodules(ctx, inner)...)
}

// addressOf turns what .gitmodules says into an address on this server, or an https address with no credential.
func (l *AlternateFetcher) addressOf(written, superAddress string) (string, error) {
	if written == "" {
		return "", errors.New("the base branch's .gitmodules gives no address for it")
	}
	if host, rest, scpStyle := strings.Cut(written, ":"); scpStyle && !strings.Contains(host, "/") && !strings.HasPrefix(rest, "//") {
		written = "ssh://" + host + "/" + strings.TrimPrefix(rest, "/")
	}
	server, serverErr := url.Parse(l.options.URL)
	super, superErr := url.Parse(superAddress + "/")
	address, err := url.Parse(written)
	switch {
	case errors.Join(serverErr, superErr, err) != nil:
		return "", errNotHTTPS
	case strings.HasPrefix(written, "./"), strings.HasPrefix(written, "../"):
		address = super.ResolveReference(address)
	case strings.EqualFold(address.Hostname(), server.Hostname()) && (address.Scheme != "https" || address.Port() == server.Port()):
		address.Scheme, address.Host = server.Scheme, server.Host
	case address.Scheme != "https" || address.Host == "":
		return "", errNotHTTPS
	}
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String(), nil
}

// fetchFrom shows the token to this server alone, and so follows no redirect with it.
// Any other fetch, such as of a repository that has moved, goes without the token and to public addresses only.
func (l *AlternateFetcher) fetchFrom(ctx context.Context, into *gitDir, address, commit string) (err error) {
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--keep", "--depth=1", "--end-of-options", address, commit}
	if sameServer(address, l.options.URL) {
		into.options.URL, into.foreign = address, true
		if err = into.remote(ctx, append([]string{"-c", "http.followRedirects=false"}, args...)...); err == nil {
			return nil
		}
	}
	proxyURL, stop, proxyErr := servePublicProxy(ctx, l.options.Env)
	if proxyErr != nil {
		return errors.Join(err, proxyErr)
	}
	defer stop()
	env := []string{
		"GIT_ALLOW_PROTOCOL=https", "GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=30",
		"https_proxy=" + proxyURL, "HTTPS_PROXY=" + proxyURL, "GIT_HTTP_PROXY_AUTHMETHOD=basic", "no_proxy=", "NO_PROXY=",
	}
	if publicErr := into.run(ctx, call{args: args, env: env}); publicErr != nil {
		return errors.Join(err, publicErr)
	}
	return nil
}

func sameServer(address, other string) bool {
	a, errA := url.Parse(address)
	b, errB := url.Parse(other)
	return errA == nil && errB == nil && a.Scheme == b.Scheme && a.Host == b.Host
}

// gitlinks lists none where the commit cannot be read.
func gitlinks(ctx context.Context, repository *gitDir, commit string) (links []engine.Submodule) {
	listed, _ := repository.git(ctx, "ls-tree", "-r", "-d", "-z", "--end-of-options", commit)
	for entry := range strings.SplitSeq(listed, "\x00") {
		if link, isLink := strings.CutPrefix(entry, "160000 commit "); isLink {
			sha, folder, _ := strings.Cut(link, "\t")
			links = append(links, engine.Submodule{Path: folder, Commit: sha})
		}
	}
	return links
}

// settingsByPath reads the trusted .gitmodules. One that is missing or broken gives no address.
func (s superproject) settingsByPath(ctx context.Context) map[string]map[string]string {
	listed, _ := s.repository.git(ctx, "config", "-z", "--list", "--no-includes", "--blob="+s.trusted+":.gitmodules")
	byName, byPath := map[string]map[string]string{}, map[string]map[string]string{}
	for entry := range strings.SplitSeq(listed, "\x00") {
		key, value, _ := strings.Cut(entry, "\n")
		dot := strings.LastIndex(key, ".") + 1
		name, setting := key[:dot], key[dot:]
		if byName[name] == nil {
			byName[name] = map[string]string{}
		}
		byName[name][setting] = value
		if setting == "path" {
			byPath[path.Clean(value)] = byName[name]
		}
	}
	return byPath
}
