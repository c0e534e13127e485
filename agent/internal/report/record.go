package report

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/org/autoducks-action/internal/markdown"
)

const (
	maxKeptPatchBytes = 900_000 // A step summary holds 1 MiB.
	maxSampled        = 40
)

// Record is the log that a command keeps for people: notes, and what its workers do. Nothing is decided by it.
// It is safe for concurrent use.
type Record struct {
	lock    sync.Mutex
	entries Entries
}

// Entries are what a Record holds.
type Entries struct {
	Notes     []string // Markdown for the status comment
	KeptPatch string   // work that could not be pushed, as redacted Markdown
	Launches  []Launch
	Stages    []string // what is going on now
}

// Launch is what one launch of a worker did. Its texts are redacted and short.
type Launch struct {
	Role, Model string
	Took        time.Duration

	// The proxies measured these.
	InputTokens, OutputTokens int
	CostUSD                   float64
	Refused                   []string
	AnsweredBy, Unpriced      []string      // models
	Waited                    time.Duration // for the model
	Outage                    string        // the last one

	// Only the worker says so.
	Turns           int
	Commands, Files Sample
}

// Models is the one that was asked for, unless another has answered in its place.
func (l Launch) Models() []string {
	asked := strings.TrimSuffix(l.Model, "[1m]")
	isAnother := func(model string) bool { return !strings.Contains(model, asked) && !strings.Contains(asked, model) }
	if len(l.AnsweredBy) > 1 || slices.ContainsFunc(l.AnsweredBy, isAnother) {
		return l.AnsweredBy
	}
	return []string{l.Model}
}

// Sample is the start of a list, and the length of all of it.
type Sample struct {
	First []string
	Count int
}

// Add counts an entry, and keeps it as tidy makes it if there is room.
func (s *Sample) Add(entry string, tidy func(string) string) {
	if s.Count++; s.Count <= maxSampled {
		s.First = append(s.First, tidy(entry))
	}
}

// Turns is the sum over all launches.
func (e Entries) Turns() (turns int) {
	for _, launch := range e.Launches {
		turns += launch.Turns
	}
	return turns
}

// Entries returns what has been recorded so far.
func (r *Record) Entries() Entries {
	r.lock.Lock()
	defer r.lock.Unlock()
	entries := r.entries
	entries.Launches, entries.Stages = slices.Clone(entries.Launches), slices.Clone(entries.Stages)
	return entries
}

// Note records something that people should know, however the command ends. A repeat is dropped.
func (r *Record) Note(text string) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if text != "" && !slices.Contains(r.entries.Notes, text) {
		r.entries.Notes = append(r.entries.Notes, text)
	}
}

// KeepPatch records a patch that could not be pushed.
func (r *Record) KeepPatch(patch string) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.entries.KeptPatch = markdown.Cut(markdown.Paragraphs(r.entries.KeptPatch, patch), maxKeptPatchBytes)
}

// Launched records a new launch, and returns its number, from 1.
func (r *Record) Launched(role, model string) int {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.entries.Launches = append(r.entries.Launches, Launch{Role: role, Model: model})
	return len(r.entries.Launches)
}

// Update changes a launch, and returns it.
func (r *Record) Update(number int, change func(*Launch)) Launch {
	r.lock.Lock()
	defer r.lock.Unlock()
	change(&r.entries.Launches[number-1])
	return r.entries.Launches[number-1]
}

// During records a stage of the work until it is left. Several can go on at once.
func (r *Record) During(stage string) (leave func()) {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.entries.Stages = append(r.entries.Stages, stage)
	return func() {
		r.lock.Lock()
		defer r.lock.Unlock()
		at := slices.Index(r.entries.Stages, stage)
		r.entries.Stages = slices.Delete(r.entries.Stages, at, at+1)
	}
}
