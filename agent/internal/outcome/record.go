package outcome

import (
	"slices"
	"sync"

	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/state"
)

const maxKeptPatchBytes = 900_000 // A step summary holds 1 MiB.

// Facts are what a command has done, however it ended.
type Facts struct {
	Branch     string
	Pull       int
	Files      []string
	Turns      int
	Notes      []string // Markdown for the status comment
	Withdrawn  int      // the pull request whose ready label was taken off, and not put back
	TookOver   bool     // the command has taken over the pull request, if there is one
	Checkpoint *state.Checkpoint
	KeptPatch  string // Markdown: work that could not be pushed, redacted
	Stories    []Story
	Stages     []string // what goes on now
}

// Record collects the facts as they happen. It is safe for concurrent use.
type Record struct {
	lock  sync.Mutex
	facts Facts
}

// Facts returns what has been recorded so far.
func (r *Record) Facts() Facts {
	r.lock.Lock()
	defer r.lock.Unlock()
	facts := r.facts
	facts.Stories, facts.Stages = slices.Clone(facts.Stories), slices.Clone(facts.Stages)
	return facts
}

// OnBranch records that the work is on a branch, with the files that were pushed to it.
func (r *Record) OnBranch(branch string, files ...string) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.facts.Branch = branch
	r.facts.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.facts.Files, files))))
}

// InPull records the pull request that holds the work.
func (r *Record) InPull(number int) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.facts.Pull = number
}

// Withdrew records the pull request that is left without its ready label, or with 0 that there is none.
func (r *Record) Withdrew(pull int) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.facts.Withdrawn = pull
}

// TookOver records that nothing is left to do about the label and the commander when the command ends.
func (r *Record) TookOver() {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.facts.TookOver = true
}

// Reached records how far the work has come, or with nil that a repeat has nothing to go on from.
func (r *Record) Reached(checkpoint *state.Checkpoint) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.facts.Checkpoint = checkpoint
}

// Took records a worker's turns.
func (r *Record) Took(turns int) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.facts.Turns += turns
}

// Note records something that people should know, however the command ends. A repeat is dropped.
func (r *Record) Note(text string) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if text != "" && !slices.Contains(r.facts.Notes, text) {
		r.facts.Notes = append(r.facts.Notes, text)
	}
}

// Keep records a patch that could not be pushed.
func (r *Record) Keep(patch string) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.facts.KeptPatch = markdown.Cut(markdown.Paragraphs(r.facts.KeptPatch, patch), maxKeptPatchBytes)
}
