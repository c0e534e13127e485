package engine

import (
	"path/filepath"

	"github.com/org/autoducks-action/internal/command"
)

// Claude is Claude Code, for one kind of key.
func Claude(kind KeyKind) Engine { return claude{kind} }

type claude struct{ keyKind KeyKind }

func (claude) Package() Package { return pinnedClaude(command.Claude) }

func (c claude) Command(job Job, launch Launch) (Command, error) {
	const instructions = "instructions.md"
	return Command{
		Args:  append([]string{launch.Program}, job.Args(filepath.Join(launch.FilesDir, instructions))...),
		Env:   claudeEnv(launch.ModelURL, c.keyKind, launch.ThrowawayKey, launch.TempDir),
		Stdin: job.Prompt, Files: map[string]string{instructions: job.Instructions},
	}, nil
}

func (claude) NewStream(progress func(text string), witness Witness) Stream {
	return &claudeStream{Progress: progress, Witness: witness}
}
