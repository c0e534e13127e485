package gate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/internal/github"
)

// What the content rules may read of one change, beyond its patches.
const (
	maxReads     = 100
	maxReadBytes = 64 << 20
)

var errTooMuchToRead = fmt.Errorf("it takes over %d reads of files, or over %d MB, which is the limit", maxReads, maxReadBytes>>20)

// boundedSource keeps one change from using up the token's allowance, or the memory.
type boundedSource struct {
	from         content.Source
	reads, bytes int
}

func (b *boundedSource) Read(ctx context.Context, side content.Side, path string) ([]byte, error) {
	if b.reads++; b.reads > maxReads {
		return nil, errTooMuchToRead
	}
	data, err := b.from.Read(ctx, side, path)
	if b.bytes += len(data); b.bytes > maxReadBytes {
		return nil, errTooMuchToRead
	}
	return data, err
}

func (b *boundedSource) IsLink(ctx context.Context, path string) (bool, error) {
	if b.reads++; b.reads > maxReads {
		return false, errTooMuchToRead
	}
	return b.from.IsLink(ctx, path)
}

// pullSource reads a pull request's files from GitHub, by commit.
type pullSource struct {
	github    GitHub
	pull      github.Pull
	files     changes
	mergeBase string // asked for when first needed: the base's tip has other people's changes too
}

func (p *pullSource) Read(ctx context.Context, side content.Side, path string) (data []byte, err error) {
	commit := p.pull.Head.SHA
	if side == content.Before {
		if p.mergeBase == "" {
			if p.mergeBase, err = p.github.MergeBase(ctx, p.pull.Base.Branch, commit); err != nil {
				return nil, err
			}
		}
		commit = p.mergeBase
	}
	switch data, err = p.github.FileAt(ctx, commit, path); {
	case p.isAbsent(path, err):
		return nil, fs.ErrNotExist
	case errors.Is(err, github.ErrTooLarge):
		return nil, content.ErrTooLarge
	}
	return data, err
}

func (p *pullSource) IsLink(ctx context.Context, path string) (bool, error) {
	isLink, err := p.github.IsLink(ctx, p.pull.Head.SHA, path)
	if p.isAbsent(path, err) {
		return false, nil
	}
	return isLink, err
}

// isAbsent takes a 404 for a file of the change as a fault, which may pass: GitHub has just listed that file.
func (p *pullSource) isAbsent(path string, err error) bool {
	return github.IsNotFound(err) && !slices.Contains(p.files.paths(), path)
}
