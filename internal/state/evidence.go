package state

// Evidence is what the dispatcher saw the tests show of one commit. It is part of a pull request's record.
type Evidence struct {
	Head   string `json:"head"`
	Target string `json:"target"` // the branch that the pull request went to
	// Gaps is empty if the tests show what the change needs them to.
	Gaps []Gap `json:"gaps,omitempty"`
	// Meant is the developer's word on why the behaviour changes. It is for the approver, and closes no gap.
	Meant string `json:"meant,omitempty"`
}

// A Gap is one reason why the tests cannot speak for a change.
type Gap struct {
	Kind  GapKind  `json:"kind"`
	About []string `json:"about,omitempty"` // the first of the tests, checks or files; a worker's text
	More  int      `json:"more,omitempty"`  // how many others there are
}

// A GapKind is stored, so its values never change.
type GapKind string

// The kinds of gap.
const (
	Failing      GapKind = "failing"      // Tests fail on the commit itself, as they can after a merge of the base.
	Broken       GapKind = "broken"       // Old tests fail on the new code.
	NotShown     GapKind = "not-shown"    // No test fails on the old code.
	NoTests      GapKind = "no-tests"     // Source changes, and there is no test to run.
	EditsTests   GapKind = "edits-tests"  // Existing tests change, and no source does.
	Empty        GapKind = "empty"        // The branch has the files of its base.
	Incomparable GapKind = "incomparable" // A check fails on both sides, and its output does not say in which tests.
	Flaky        GapKind = "flaky"        // Two runs on the same files disagree.
	Unfinished   GapKind = "unfinished"   // A run hung, flooded its output or could not start.
)
