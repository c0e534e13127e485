package worker

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/project"
)

const (
	// snapshotVersion is part of every key. Raise it when an entry's form or the scripts that make it change.
	snapshotVersion = 1

	toolchainsEntry   = "toolchains.zip"
	dependenciesEntry = "dependencies.zip"
)

// snapshots keeps a set-up in the cache in two parts: the toolchains, before any of the repository's code has run, and then
// what the install steps add. Those can read any file, so that part stands in for them only on the same commit.
// On another commit they run again, with the earlier downloads at hand.
type snapshots struct {
	*Workshop
	cache    *keeper
	checkout Checkout
	plan     project.Plan
	mayWrite bool

	toolchainsID string // names the very files that are installed; empty unless the cache has them
	restored     bool   // Something came from the cache.
	suspect      bool   // Something failed, and the cache may be why.
	distrusted   bool   // So it is not read.
}

// A label says what an entry is good for, and what its set-up reported.
type label struct {
	Key, Commit  string
	Shared       string // where it was made
	Tools, Notes []string
	Hosts        []string
}

func newSnapshots(ctx context.Context, w *Workshop, checkout Checkout, plan project.Plan) *snapshots {
	k := &snapshots{Workshop: w, cache: w.tools.cache, checkout: checkout, plan: plan}
	k.mayWrite = k.cache.Dir != "" && isTipOf(ctx, k.cache.Branch, checkout)
	return k
}

// isTipOf lets one branch alone write the cache. Any that defaults.allowed_bases lists is set up too, but must not reach into the others.
func isTipOf(ctx context.Context, branch string, checkout Checkout) bool {
	tip, err := readStore(ctx, checkout, 1<<10, "rev-parse", "--verify", "--end-of-options", "refs/heads/"+branch)
	return err == nil && strings.TrimSpace(string(tip)) == checkout.Trusted
}

// isPublic holds if set-up can get at nothing that a fork's pull request, which may read the cache, could not get itself.
func (k *snapshots) isPublic() bool {
	return len(k.config.Worker.PrivateHosts) == 0 && (k.checkout.Loan == nil || len(k.checkout.Loan(k.checkout.Trusted).Submodules) == 0)
}

// toolchainsKey changes each week, so that versions that are not pinned move on and old downloads are dropped.
func toolchainsKey(tools []project.Tool, options Options, now time.Time) string {
	system, _ := os.ReadFile("/etc/os-release")
	year, week := now.UTC().ISOWeek()
	channel := slices.DeleteFunc(options.mirrors(), func(pair string) bool { return !strings.HasPrefix(pair, "MAMBA_") })
	return keyOf(year, week, system, tools, channel)
}

func (k *snapshots) dependenciesKey() string {
	worker := k.config.Worker
	return keyOf(k.toolchainsID, k.plan.Install, worker.Env, worker.Packages, worker.Registries, k.options.mirrors(),
		k.options.inherit(append(inheritedVariables(), "PATH")...))
}

func keyOf(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %#v", snapshotVersion, parts)))
}

// toolchains takes them from the cache, or has them installed and keeps them.
func (k *snapshots) toolchains(ctx context.Context, install func() error) error {
	s, key := &k.setup, toolchainsKey(k.plan.Tools, k.options, time.Now())
	if found, ok := k.restore(ctx, "the toolchains", toolchainsEntry, func(found label) (string, bool) { return "", found.Key == key }); ok {
		k.toolchainsID = found.Shared
		s.activate(s.prefix())
		return nil
	}
	if k.suspect {
		return nil
	}
	made, before := label{Key: key}, s.report
	if err := install(); err != nil || s.bin == "" {
		return err
	}
	made.Tools, made.Notes = s.report.Tools[len(before.Tools):], s.report.Notes[len(before.Notes):]
	if k.keep(ctx, "the toolchains", toolchainsEntry, made, listToolchainsScript) {
		k.toolchainsID = s.shared
	}
	return nil
}

// dependencies does the same for the install steps, which are kept only if all of them pass.
func (k *snapshots) dependencies(ctx context.Context, install func() (passed bool)) {
	if k.suspect || len(k.plan.Install) == 0 {
		return
	}
	if k.toolchainsID == "" || !k.isPublic() {
		k.suspect = !install() && k.restored
		return
	}
	s, made := &k.setup, label{Key: k.dependenciesKey(), Commit: k.checkout.Trusted}
	found, restored := k.restore(ctx, "the dependencies", dependenciesEntry, func(found label) (string, bool) {
		if found.Commit == made.Commit {
			return "", found.Key == made.Key
		}
		// worker.registries opens the hosts that the steps ask for, and with their downloads at hand they ask for none.
		return downloadFolders, found.Key == made.Key && !k.config.Worker.Registries
	})
	if k.suspect || restored && found.Commit == made.Commit {
		return
	}
	before := len(s.report.Tools)
	if !install() {
		k.suspect = k.restored
		return
	}
	made.Tools, made.Hosts = s.report.Tools[before:], k.registries.list()
	k.keep(ctx, "the dependencies", dependenciesEntry, made, listDependenciesScript)
}

func (k *snapshots) distrust() {
	k.toolchainsID, k.restored, k.suspect, k.distrusted = "", false, false, true
}

// restore unpacks an entry that fits: all of it, or only the folders of HOME that fits names.
func (k *snapshots) restore(ctx context.Context, what, name string, fits func(label) (only string, ok bool)) (found label, ok bool) {
	s := &k.setup
	ok = !k.distrusted && k.cache.restore(what, func(folder *CacheFolder) error {
		entry, err := folder.ReadEntry(name, &found)
		if err != nil {
			return err
		}
		defer entry.Close()
		only, ok := fits(found)
		if !ok || len(found.Shared) != len(s.shared) {
			return fs.ErrNotExist
		}
		content, err := entry.Content()
		if err != nil {
			return err
		}
		if err := unpack(ctx, s, content, found.Shared, only); err != nil {
			k.suspect = true
			return err
		}
		if k.restored = true; only == "" {
			s.report.Tools, s.report.Notes = slices.Concat(s.report.Tools, found.Tools), slices.Concat(s.report.Notes, found.Notes)
			for _, host := range found.Hosts {
				k.registries.note(host)
			}
		}
		return nil
	})
	return found, ok
}

func (k *snapshots) keep(ctx context.Context, what, name string, made label, list string) bool {
	made.Shared = k.setup.shared
	return k.mayWrite && k.cache.keep(what, func(folder *CacheFolder) error {
		return folder.WriteEntry(name, made, func(content io.Writer) error { return pack(ctx, &k.setup, content, list, k.checkout.Trusted) })
	})
}
