package content

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules/manifest"
	"github.com/org/autoducks-action/internal/lazy"
)

// Judge returns what a person must look at, by path and line. An error is the Source's, and is no verdict.
func Judge(ctx context.Context, change Change, options Options) ([]Finding, error) {
	source := newReader(ctx, change.Source)
	files := make([]*file, len(change.Files))
	for i, changed := range change.Files {
		files[i] = newFile(changed, source)
	}
	on := func(rule Rule) bool { return !slices.Contains(options.Off, rule) }
	var findings []Finding
	if on(Tests) {
		findings = append(findings, judgeTests(files, options)...)
	}
	if on(Data) {
		findings = append(findings, judgeData(files, options.isTest)...)
	}
	for _, f := range files {
		if on(Opaque) {
			findings = append(findings, judgeOpaque(f)...)
		}
		if on(Dependencies) {
			findings = append(findings, judgeManifest(f, Dependencies)...)
		} else if on(Build) {
			findings = append(findings, judgeManifest(f, Build)...)
		}
	}
	if source.err != nil {
		return nil, source.err
	}
	findings = slices.DeleteFunc(findings, func(f Finding) bool { return !on(f.Rule) })
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line)) })
	return slices.Compact(findings), nil
}

// judgeManifest applies both rules of package manifest. A file that cannot be read is a finding of the given one.
func judgeManifest(f *file, unreadable Rule) []Finding {
	var findings []Finding
	compare := func(path string, sides ...Side) {
		known, read := manifest.Knows(path)
		if !known {
			return
		}
		var texts [2][]byte
		for _, side := range sides {
			if !f.exists(side) {
				continue
			}
			texts[side] = []byte{}
			if read {
				text, ok := f.read(side)
				if !ok {
					findings = append(findings, f.unreadable(unreadable))
					return
				}
				texts[side] = append(texts[side], text...)
			}
		}
		for _, found := range manifest.Compare(path, texts[Before], texts[After]) {
			findings = append(findings, Finding{Rule(found.Rule), path, found.Line, found.Reason})
		}
	}
	if f.OldPath == "" {
		compare(f.Path, Before, After)
	} else {
		compare(f.OldPath, Before)
		compare(f.Path, After)
	}
	return findings
}

// A pattern is compiled when it is first used, since most runs of the program judge nothing.
// In its source ^ and $ are the ends of a line.
type pattern func() *regexp.Regexp

func anyOf(sources ...string) pattern {
	return lazy.Regexp(`(?m)(?:` + strings.Join(sources, `)|(?:`) + `)`)
}

func (p pattern) matches(text string) bool { return p != nil && p().MatchString(text) }

func (p pattern) all(text string) [][]int {
	if p == nil {
		return nil
	}
	return p().FindAllStringSubmatchIndex(text, -1)
}

// oneOf reports whether the word is in a list that spaces separate.
func oneOf(list, word string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == word {
			return true
		}
	}
	return false
}

// quote gives the start of a piece of the change, on one line.
func quote(text string) string {
	letters := []rune(strings.Join(strings.Fields(text[:min(len(text), reach)]), " "))
	if len(letters) > 70 {
		return string(letters[:70]) + "…"
	}
	return string(letters)
}
