package config

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/org/autoducks-action/internal/github"
)

var isRepository = whole(`\w[\w-]*/\.?[\w-][\w.-]*`)

// extends is strict, since a slip in its name or its value would drop the whole policy.
func (d *draft) extends() shape {
	named := text(&d.Extends, repositoryName).then(func(n node) { d.extendsAt = n })
	named.strict = true
	return named
}

// repositoryName refuses a URL. It could be another server's, and the same owner/name on this server may be a stranger's.
func repositoryName(typed string) (string, error) {
	name := strings.TrimSuffix(strings.Trim(typed, "/"), ".git")
	return require(name, isRepository(name), "write only owner/name, with no address, branch or path: "+
		"the policy is "+Path+" on that repository's default branch")
}

// aboutExtends is a problem at the place of the key.
func (d *draft) aboutExtends(format string, args ...any) []Problem {
	var problems []Problem
	d.extendsAt.findings.add(&problems, d.extendsAt.value.StartOffset, d.extendsAt.key, fmt.Sprintf(format, args...))
	return problems
}

// ErrNoPolicy comes with the *InvalidError of a config whose only fault is that its policy cannot be read or is invalid.
var ErrNoPolicy = errors.New("the policy cannot be used")

// extend reads the repository's config again, this time over its policy. Without a valid policy the config is invalid.
func (d *draft) extend(ctx context.Context, files Repositories, content []byte) (Config, []Problem, error) {
	policy, policyWarnings, err := readPolicy(ctx, files, d.Extends)
	if err != nil {
		return Config{}, nil, fmt.Errorf("%w: %w", ErrNoPolicy, &InvalidError{d.aboutExtends("%v", err)})
	}
	own := &draft{Config: policy, checksEnabled: !policy.Checks.Off, hasFile: d.hasFile}
	own.Grammar.Aliases = maps.Clone(policy.Grammar.Aliases)
	own.Security = Security{Codeowners: policy.Security.Codeowners, UntrustedAuthors: policy.Security.UntrustedAuthors}
	warnings, err := own.parse(content)
	if err != nil {
		return Config{}, warnings, err
	}
	own.Security.inherit(policy.Security)
	for _, warning := range policyWarnings { // The action may never run in the policy's own repository.
		warnings = append(warnings, d.aboutExtends("in %s, %v", d.Extends, warning)...)
	}
	for _, bound := range own.bounds(policy) {
		if bound.overruled {
			warnings = append(warnings, d.aboutExtends("%s goes past what %s allows, and that part is ignored", bound.key, d.Extends)...)
		}
	}
	return own.Config, warnings, nil
}

func readPolicy(ctx context.Context, files Repositories, repository string) (Config, []Problem, error) {
	read := func(path string) ([]byte, error) { return files.FileOf(ctx, repository, path) }
	content, err := read(Path)
	if github.IsTemporary(err) {
		return Config{}, nil, fmt.Errorf("%w; try again later", err)
	} else if err != nil {
		return Config{}, nil, fmt.Errorf("%w; check the name and the file, and if the repository is not public, "+
			"give the org-token input a token that reads its contents, or install your App on it", err)
	}
	var unread error
	policy, warnings, err := Parse(content, exists(&unread, read))
	switch {
	case unread != nil:
		err = unread
	case err != nil:
		first, _, _ := strings.Cut(err.Error(), "\n")
		err = fmt.Errorf("the config of %s has mistakes, the first of them %s", repository, first)
	case strings.EqualFold(policy.Extends, repository):
		err = fmt.Errorf("%s extends itself; remove extends from its config", repository)
	case policy.Extends != "":
		err = fmt.Errorf("the config of %s has extends too; name one that has none", repository)
	}
	return policy, warnings, err
}

// WithoutExtends removes that key from a valid config that has it.
func WithoutExtends(content []byte) ([]byte, error) {
	_, root, problem := parseJSON(content)
	if problem != nil {
		return nil, problem
	}
	err := root.Patch([]byte(`[{"op": "remove", "path": "/extends"}]`))
	return root.Pack(), err
}
