package content

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/org/autoducks-action/internal/content/manifest"
)

// Judge returns what a person must look at. An error is the Source's, and is no verdict.
func Judge(ctx context.Context, change Change, options Options) ([]Finding, error) {
	var findings []Finding
	for _, file := range change.Files {
		known, read := manifest.Knows(file.Path)
		if !known {
			continue
		}
		texts := [2][]byte{}
		for side, missing := range []bool{file.Added || file.OldPath != "", file.Removed} {
			if missing {
				continue
			}
			texts[side] = []byte{}
			if read {
				text, err := change.Source.Read(ctx, Side(side), file.Path)
				if err != nil && !errors.Is(err, fs.ErrNotExist) {
					return nil, err
				}
				texts[side] = text
			}
		}
		for _, found := range manifest.Compare(file.Path, texts[Before], texts[After]) {
			findings = append(findings, Finding{Rule(found.Rule), file.Path, found.Line, found.Reason})
		}
	}
	return slices.DeleteFunc(findings, func(f Finding) bool { return slices.Contains(options.Off, f.Rule) }), nil
}
