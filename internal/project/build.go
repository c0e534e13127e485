package project

import (
	"context"
	"io"
	"io/fs"
	"os"
)

// buildEntry holds Go's build cache. That goes by the content of files, so it suits any commit; what goes by their times does not.
const buildEntry = "build.zip"

// HasBuild reports whether there is code for Build to compile.
func (s *Setup) HasBuild() bool { return len(s.plan.Build) > 0 }

// CachesBuild reports whether Build uses the cache. Install must have run.
func (s *Setup) CachesBuild() bool {
	return s.buildKey != "" && s.Needs("go")
}

// Build compiles the base commit in a sandbox that has its clone and dependencies, and that no worker will ever run in.
// It returns a folder for CopyBuild, which holds the dependencies too.
func (s *Setup) Build(ctx context.Context, in Sandbox, commit string) (built string, err error) {
	s.compile(ctx, in, commit)
	if built, err = in.Box().NewSecretFolder(); err != nil {
		return "", err
	}
	if err := runInBox(ctx, in, nil, nil, "share_build", built, commit); err != nil {
		return "", err
	}
	return built, os.Chmod(in.Box().Files(), 0o711)
}

// compile only logs a step that fails or runs out of time, since the workers can use what it has compiled so far.
func (s *Setup) compile(ctx context.Context, in Sandbox, commit string) {
	ctx, done := s.withTimeLimit(ctx)
	defer done()
	cachedCommit := s.restoreBuild(ctx, in, commit)
	for _, step := range s.plan.Build {
		s.options.Log.Infof("Building the base commit: %s", step.Name)
		if output, passed, err := in.Offline(ctx, nil, nil, step.fromRoot().Run); err != nil {
			s.options.Log.Infof("The workers will build the rest: %v", err)
			return
		} else if !passed {
			s.options.Log.Infof("The workers will build the rest: %s", Summarize(output))
		}
	}
	if s.CachesBuild() && cachedCommit != commit && s.mayCacheBuild.Swap(false) {
		s.options.Cache.save("the build", func(folder *cacheFolder) error {
			return folder.writeEntry(buildEntry, label{Key: s.buildKey, Commit: commit}, func(content io.Writer) error {
				return runInBox(ctx, in, nil, content, "pack_build")
			})
		})
	}
}

// restoreBuild returns the commit whose build it took from the cache, if any.
func (s *Setup) restoreBuild(ctx context.Context, in Sandbox, wanted string) (commit string) {
	var found label
	if s.CachesBuild() && s.options.Cache.restore("the build", func(folder *cacheFolder) error {
		entry, err := folder.readEntry(buildEntry, &found)
		if err != nil {
			return err
		}
		defer entry.Close()
		if found.Key != s.buildKey || found.Commit != wanted && s.options.Cache.NoOtherCommit {
			return fs.ErrNotExist
		}
		content, err := entry.content()
		if err != nil {
			return err
		}
		return runInBox(ctx, in, content, nil, "unpack_build")
	}) {
		return found.Commit
	}
	return ""
}

// CopyBuild takes the place of CopyTo for a sandbox that runs at the path where the build was made.
func CopyBuild(ctx context.Context, built string, worker Sandbox) error {
	return moveFiles(ctx, worker, "copying the build", "copy_unchanged", built)
}
