package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/org/autoducks-action/agent/claude"
	"github.com/org/autoducks-action/internal/hub"
)

const maxGuidanceBytes = 256 << 10

//go:embed prompts
var prompts embed.FS

// A role is a kind of worker. prompts/ has its instructions as NAME.md and the form of its answer as NAME.json.
type role struct {
	name     string
	readOnly bool
	// customs name the folders under .autoducks/custom/agents/ whose instructions it gets.
	customs []string
}

// A brief is what one launch is asked. Only task is in our own words; all else is fenced.
type brief struct {
	role     role
	task     string
	passages []passage
	files    map[string]string
	rules    string // further instructions from the default branch
}

// adding returns a brief with more to it.
func (b brief) adding(task string, passages ...passage) brief {
	b.task, b.passages = b.task+task, slices.Concat(b.passages, passages)
	return b
}

func embedded(name string) string {
	text, err := prompts.ReadFile("prompts/" + name)
	if err != nil {
		panic(err) // The name is a constant of this package.
	}
	return string(text)
}

// job turns a brief into a launch, with a nonce of its own.
func (r *run) job(ctx context.Context, b brief) (claude.Job, error) {
	guidance, err := r.guidance(ctx, b.role)
	if err != nil {
		return claude.Job{}, err
	}
	fenced, nonce, err := fence(rand.Reader, b.passages)
	if err != nil {
		return claude.Job{}, err
	}
	options, defaults := r.decision.Command, r.config.Defaults
	return claude.Job{
		Name:         b.role.name,
		Instructions: paragraphs(embedded(b.role.name+".md"), embedded("workplace.md"), r.reach(), guidance, b.rules),
		Prompt:       strings.NewReplacer("{task}", b.task, "{nonce}", nonce, "{passages}", fenced).Replace(embedded("fence.md")),
		Schema:       []byte(embedded(b.role.name + ".json")),
		Files:        b.files,
		Model:        r.model(),
		Effort:       cmp.Or(options.Effort, defaults.Effort),
		MaxTurns:     cmp.Or(options.Turns, defaults.MaxTurns),
		ReadOnly:     b.role.readOnly,
		Protected:    r.protectedBranches(),
	}, nil
}

func (r *run) reach() string {
	hosts := cmp.Or(strings.Join(r.config.Worker.AllowedHosts, ", "), "none")
	turns := cmp.Or(r.decision.Command.Turns, r.config.Defaults.MaxTurns)
	return fmt.Sprintf("Hosts that you can reach through the proxy in HTTPS_PROXY: %s.\nYou have %d turns; give your result before they run out.", hosts, turns)
}

// guidance is what the maintainers have written for agents. It comes from the default branch,
// since the copy in a worker's clone may have been written by a worker or a stranger.
func (r *run) guidance(ctx context.Context, role role) (string, error) {
	paths := []string{"AGENTS.md", "CLAUDE.md", ".autoducks/custom/instructions.md"}
	for _, name := range role.customs {
		paths = append(paths, ".autoducks/custom/agents/"+name+"/instructions.md")
	}
	var parts []string
	seen := map[string]bool{"": true} // CLAUDE.md is often a link to AGENTS.md.
	for _, path := range paths {
		text, err := r.maintainersFile(ctx, path)
		if err != nil {
			return "", err
		}
		if !seen[text] {
			seen[text] = true
			parts = append(parts, "# From the maintainers: "+path, text)
		}
	}
	return paragraphs(parts...), nil
}

// maintainersFile is a file of the default branch, or "" if there is none.
func (r *run) maintainersFile(ctx context.Context, path string) (string, error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if text, known := r.files[path]; known {
		return text, nil
	}
	content, err := r.GitHub.File(ctx, path)
	switch {
	case err != nil && !hub.IsNotFound(err):
		return "", err
	case len(content) > maxGuidanceBytes:
		return "", fmt.Errorf("%s is over the limit of %d KB for instructions; shorten it", path, maxGuidanceBytes>>10)
	}
	r.files[path] = strings.TrimPrefix(string(content), "\ufeff")
	return r.files[path], nil
}
