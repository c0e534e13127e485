package workflow

import (
	"slices"

	"github.com/org/autoducks-action/internal/lazy"
)

var statusFunction = lazy.Regexp(`(?i)\b(always|success|failure|cancelled)\s*\(`)

// markJobsBehindTheGate repeats until nothing changes, as a job may need one that is written below it.
func (w *File) markJobsBehindTheGate() {
	for changed := true; changed; {
		changed = false
		for _, j := range w.Jobs {
			if !j.BehindGate && j.isSkippedAfterARefusal() {
				j.BehindGate, changed = true, true
			}
		}
	}
}

// isSkippedAfterARefusal tries each way for the gate not to pass: it refuses, it breaks, its filter skips it,
// or it has nothing to do.
func (j *Job) isSkippedAfterARefusal() bool {
	return j.isSkippedWhenTheGate("failure", "false") && j.isSkippedWhenTheGate("failure", "") && j.isSkippedWhenTheGate("skipped", "") &&
		(slices.ContainsFunc(j.Needs, (*Job).stopsWhenIdle) || j.gateFacts("success", "false").RuleOut(j.Condition))
}

func (j *Job) stopsWhenIdle() bool {
	return j.BehindGate || slices.ContainsFunc(j.StepsIn(Authorize), func(s Step) bool { return !s.MayPassIdle() })
}

func (j *Job) isSkippedWhenTheGate(result, authorized string) bool {
	known := j.gateFacts(result, authorized)
	return len(known) > 0 && known.ruleOutAfterAFailure(j.Condition)
}

func (j *Job) gateFacts(result, authorized string) Facts {
	known := Facts{}
	for _, needed := range j.Needs {
		if needed.BehindGate {
			known.Set("skipped", "needs", needed.ID, "result")
			for _, output := range needed.Get("outputs").Names() {
				known.Set("", "needs", needed.ID, "outputs", output)
			}
		} else if needed.Has(Authorize) {
			known.Set(result, "needs", needed.ID, "result")
			known.Set(authorized, "needs", needed.ID, "outputs.authorized")
			known.Set("", "needs", needed.ID, "outputs.job")
		}
	}
	return known
}

// FollowsTheGate holds when an authorize step earlier in the job keeps this one from running.
func (s Step) FollowsTheGate() bool {
	known, idle, stopsWhenIdle := Facts{}, Facts{}, false
	for _, earlier := range s.Job.Steps[:slices.Index(s.Job.Steps, s)] {
		if id := earlier.Get("id").Text(); earlier.Mode() == Authorize {
			known.Set("failure", "steps", id, "outcome")
			known.Set("false", "steps", id, "outputs.authorized")
			idle.Set("false", "steps", id, "outputs.authorized")
			idle.Set("", "steps", id, "outputs.job")
			stopsWhenIdle = stopsWhenIdle || !earlier.MayPassIdle()
		}
	}
	own := s.Condition()
	return len(known) > 0 && known.ruleOutAfterAFailure(own) && (stopsWhenIdle || idle.RuleOut(own))
}

// ruleOutAfterAFailure knows that GitHub implies success() only in a condition that has no status function.
func (f Facts) ruleOutAfterAFailure(c Condition) bool {
	f.Set(false, "success()")
	return !statusFunction().MatchString(c.text) || f.RuleOut(c)
}
