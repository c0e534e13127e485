package faults

import (
	"slices"

	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const (
	workBranch = "feature/1-greet-the-ducks"
	notesFile  = "notes.txt" // what the person commits
)

// An act is what a person, or the sweep, does while a command runs.
type act struct {
	name     string
	possible func(*world) bool
	do       func(*scene)
	veto     bool   // after it, only a person may merge
	holds    bool   // nothing may merge after it, until a later command
	shownBy  string // a pattern for the requests whose reply shows it
}

func acts() []act {
	const pull, tip = "GET .*/pulls(/2)?$", "GET .*/git/ref/"
	always := func(*world) bool { return true }
	pushed := func(w *world) bool { return w.Head(workBranch) != "" }
	opened := func(w *world) bool { return len(w.Pulls()) > 0 }
	undrafted := func(w *world) bool { return opened(w) && !w.Pull(2).Draft }
	labelled := func(w *world) bool { return opened(w) && slices.Contains(w.Pull(2).Labels, readyLabel) }
	return []act{
		{name: "push", possible: pushed, do: (*scene).push, shownBy: tip},
		{name: "force push", possible: pushed, do: (*scene).rewind, shownBy: tip},
		{name: "force push another commit", possible: pushed, do: func(s *scene) { s.rewind(); s.push() }, shownBy: tip},
		{name: "merge", possible: undrafted, do: (*scene).merge, shownBy: pull},
		{name: "a /stop whose job never runs", possible: always, do: func(s *scene) { s.Comment(1, maintainer, "/stop") }, holds: true},
		{name: "a /fix whose job never runs", possible: opened, do: func(s *scene) { s.Comment(2, maintainer, "/fix No.") }, holds: true},
		{name: "sweep", possible: opened, do: (*scene).sweep},
		{
			name: "close the issue", possible: always, do: func(s *scene) { s.CloseAsNotPlanned(1, maintainer) },
			veto: true, shownBy: "GET .*/issues/1$",
		},
		{name: "close the pull request", possible: opened, do: (*scene).deleteBranch, veto: true, shownBy: pull},
		{name: "draft", possible: undrafted, do: func(s *scene) { s.SetDraft(2, maintainer, true) }, veto: true, shownBy: pull},
		{
			name: "unlabel", possible: labelled, do: func(s *scene) { s.Unlabel(2, maintainer, readyLabel) },
			veto: true, shownBy: "GET .*/2/events$",
		},
	}
}

func (s *scene) check(err error) {
	if err != nil {
		s.T.Error(err)
	}
}

func (s *scene) push() {
	var err error
	s.personsCommit, err = s.Commit(workBranch, "Add notes", fakehub.Put(notesFile, "mine\n"))
	s.check(err)
}

// rewind takes the branch's last commit away, whoever made it.
func (s *scene) rewind() {
	commits, err := s.Log(workBranch)
	if s.check(err); err != nil {
		return
	}
	s.withdrawn = commits[0].SHA
	for _, file := range s.crew.everMade {
		if s.has(s.withdrawn, file) && !s.has(commits[1].SHA, file) {
			s.withdrawnFiles = append(s.withdrawnFiles, file)
		}
	}
	s.check(s.ForcePush(workBranch, maintainer, commits[1].SHA))
}

func (s *scene) merge() {
	s.check(s.MergeByHand(2, maintainer))
	s.deleteBranch()
}

func (s *scene) deleteBranch() {
	s.check(s.DeleteBranch(workBranch, maintainer))
	s.branchDeleted = true
}

// sweep runs the merge gates, with CI that has passed on whatever the head is.
func (s *scene) sweep() {
	for _, pull := range s.Pulls() {
		s.AddWorkflowRun(pull.HeadSHA,
			fakehub.WorkflowRun{Conclusion: "success", Jobs: []fakehub.CheckRun{{Name: "test", Conclusion: "success"}}})
	}
	before := len(s.Merges())
	if ran := s.step("INPUT_MODE=gated-merge", "GITHUB_EVENT_NAME=schedule", "GITHUB_RUN_ID=78"); ran.Exit != 0 {
		s.T.Errorf("the sweep failed:\n%s", ran.Log)
	}
	for _, merge := range s.Merges()[before:] {
		s.swept, s.branchDeleted = merge.SHA, s.Head(workBranch) == ""
	}
}

func (w *world) has(ref, file string) bool {
	_, err := w.ReadFile(ref, file)
	return err == nil
}
