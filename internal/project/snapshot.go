package project

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
)

// The cache holds a set-up as two snapshots. The toolchains are packed before any of the repository's code has run.
// The dependencies are what the install steps add. Those steps can read any file, so that snapshot replaces them only on the same
// commit. On another commit they run again, and start with the earlier downloads.
const (
	toolchainsEntry   = "toolchains.zip"
	dependenciesEntry = "dependencies.zip"
	// snapshotVersion is part of every key. Raise it when the form of an entry, or of the archive that files.sh packs, changes.
	snapshotVersion = 1
)

// A label says when a snapshot can be used, and what its set-up reported.
type label struct {
	Key          string
	Commit       string // empty for the toolchains, which suit any commit
	Shared       string // the shared folder of the sandbox that packed it
	Tools, Notes []string
	Hosts        []string
}

// toolchains restores the toolchains from the cache, or else installs and caches them.
func (a *attempt) toolchains(ctx context.Context) error {
	key := toolchainsKey(a.plan.Tools, a.options.Mirrors, time.Now())
	found, restored := a.restore(ctx, "the toolchains", toolchainsEntry, label{Key: key})
	if restored {
		a.toolchainsID = found.Shared
		a.activate()
	}
	if restored || a.cacheFailed {
		return nil
	}
	before := a.Report
	if err := a.installToolchains(ctx, a.base.Programs); err != nil || a.Bin == "" {
		return err
	}
	made := label{Key: key, Tools: a.Report.Tools[len(before.Tools):], Notes: a.Report.Notes[len(before.Notes):]}
	if a.save(ctx, "the toolchains", toolchainsEntry, made, "pack_toolchains") {
		a.toolchainsID = a.Shared
	}
	return nil
}

// dependencies does the same for the install steps, whose result is cached only if they pass.
func (a *attempt) dependencies(ctx context.Context) {
	if a.cacheFailed || len(a.plan.Install) == 0 {
		return
	}
	made, cacheable := label{Key: a.dependenciesKey(), Commit: a.base.Commit}, a.mayCache()
	if cacheable {
		found, restored := a.restore(ctx, "the dependencies", dependenciesEntry, made)
		if a.cacheFailed || restored && found.Commit == made.Commit {
			return
		}
	}
	before := a.Report
	if !a.installDependencies(ctx) {
		a.cacheFailed = a.usedCache
	} else if cacheable {
		made.Tools, made.Notes, made.Hosts = a.Report.Tools[len(before.Tools):], a.Report.Notes[len(before.Notes):], a.Registries.List()
		a.save(ctx, "the dependencies", dependenciesEntry, made, "pack_dependencies")
	}
}

func (a *attempt) mayCache() bool { return a.toolchainsID != "" && a.isPublic() }

// isPublic holds if set-up can fetch nothing private. A fork's pull request can read the cache.
func (a *attempt) isPublic() bool {
	return !a.Registries.HaveLogins && len(a.options.Config.Worker.PrivateHosts) == 0 && !a.base.HasSubmodules()
}

// toolchainsKey changes each week, so that versions that are not pinned get updated and old downloads are dropped.
func toolchainsKey(tools []Tool, mirrors []string, now time.Time) string {
	system, _ := os.ReadFile("/etc/os-release")
	year, week := now.UTC().ISOWeek()
	channel := slices.DeleteFunc(slices.Clone(mirrors), func(pair string) bool { return !strings.HasPrefix(pair, "MAMBA_") })
	return keyOf(year, week, system, tools, channel)
}

func (a *attempt) dependenciesKey() string {
	worker := a.options.Config.Worker
	return keyOf(a.toolchainsID, a.plan.Install, a.plan.Env, worker.Env, worker.Packages, worker.Registries,
		a.options.Mirrors, a.options.Inherited)
}

func keyOf(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %#v", snapshotVersion, parts)))
}

// restore unpacks the snapshot if it has the wanted key: all of it for the wanted commit, and only its downloads for another.
func (a *attempt) restore(ctx context.Context, what, name string, wanted label) (found label, ok bool) {
	ok = a.readsCache && a.options.Cache.restore(what, func(folder *cacheFolder) error {
		entry, err := folder.readEntry(name, &found)
		if err != nil {
			return err
		}
		defer entry.Close()
		if found.Key != wanted.Key || len(found.Shared) != len(a.Shared) { // A path in a binary file must keep its length.
			return fs.ErrNotExist
		}
		unpack := "unpack"
		if found.Commit != wanted.Commit {
			// worker.registries opens the hosts that the steps ask for, and steps that find their downloads ask for none.
			if a.options.Config.Worker.Registries || a.options.Cache.NoOtherCommit {
				return fs.ErrNotExist
			}
			unpack = "unpack_downloads"
		}
		content, err := entry.content()
		if err != nil {
			return err
		}
		if err := runInBox(ctx, a.sandbox, content, nil, unpack, a.Shared, found.Shared); err != nil {
			a.cacheFailed = true
			return err
		}
		a.usedCache = true
		if found.Commit == wanted.Commit {
			a.Report.Tools, a.Report.Notes = slices.Concat(a.Report.Tools, found.Tools), slices.Concat(a.Report.Notes, found.Notes)
			for _, host := range found.Hosts {
				a.Registries.Add(host)
			}
		}
		return nil
	})
	return found, ok
}

// save caches the archive that the function pack of files.sh prints.
func (a *attempt) save(ctx context.Context, what, name string, made label, pack string) bool {
	made.Shared = a.Shared
	return a.base.MayWriteCache && a.options.Cache.save(what, func(folder *cacheFolder) error {
		return folder.writeEntry(name, made, func(content io.Writer) error {
			return runInBox(ctx, a.sandbox, nil, content, pack, a.Shared, a.base.Commit)
		})
	})
}

// runInBox packs or unpacks under the set-up's own uid, with no network. Root only passes the archive along,
// so it follows no link that an install script made, and the sandbox never touches the cache's folder.
func runInBox(ctx context.Context, in Sandbox, stdin io.Reader, stdout io.Writer, args ...string) error {
	output, passed, err := in.Offline(ctx, stdin, stdout, filesScript, args...)
	if err == nil && !passed {
		return errors.New(Summarize(output))
	}
	return err
}
