// Package codeowners reads a CODEOWNERS file. As on GitHub, a bad line is skipped and voids no other.
package codeowners

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/org/autoducks-action/internal/github"
)

// MaxBytes is the size from which GitHub ignores the file.
const MaxBytes = 3 << 20

// Paths lists where the file may be. The first that exists counts.
func Paths() []string { return []string{".github/CODEOWNERS", "docs/CODEOWNERS", "CODEOWNERS"} }

// File is a parsed CODEOWNERS file. The zero value has no owners.
type File struct {
	Path     string // where Load found it
	BadLines []BadLine
	rules    []rule
}

// BadLine is a line that was skipped.
type BadLine struct {
	Number int
	Reason string
}

// Files reads the default branch.
type Files interface {
	File(ctx context.Context, path string) ([]byte, error)
}

// Load reads the repository's file. Having none is no error.
func Load(ctx context.Context, files Files) (File, error) {
	for _, path := range Paths() {
		content, err := files.File(ctx, path)
		if github.IsNotFound(err) {
			continue
		}
		if err != nil {
			return File{}, err
		}
		file, err := Parse(content)
		if err != nil {
			return File{}, fmt.Errorf("%s: %w", path, err)
		}
		file.Path = path
		return file, nil
	}
	return File{}, nil
}

// Parse reads a file's content.
func Parse(content []byte) (File, error) {
	if len(content) >= MaxBytes {
		return File{}, fmt.Errorf("the file is %d MB or more, so GitHub ignores it; shorten it with wildcards", MaxBytes>>20)
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(content))
	if err != nil {
		return File{}, fmt.Errorf("%w; save the file as UTF-8", err)
	}
	var file File
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if parsed, err := parseRule(line); err != nil {
			file.BadLines = append(file.BadLines, BadLine{i + 1, err.Error()})
		} else {
			file.rules = append(file.rules, parsed)
		}
	}
	return file, nil
}

// Owners lists everyone named for any path, once each, as login or org/slug.
func (f File) Owners() []string {
	var owners []string
	seen := map[string]bool{}
	for _, rule := range f.rules {
		for _, owner := range rule.owners {
			if name := strings.ToLower(owner); !seen[name] {
				seen[name] = true
				owners = append(owners, owner)
			}
		}
	}
	return owners
}

// OwnersOf lists the owners that the last matching line names, as login or org/slug.
func (f File) OwnersOf(path string) []string {
	for _, rule := range slices.Backward(f.rules) {
		if rule.matches(path) {
			return slices.Clone(rule.owners)
		}
	}
	return nil
}
