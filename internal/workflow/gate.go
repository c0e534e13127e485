package workflow

import (
	"slices"
)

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
		(slices.ContainsFunc(j.Needs, (*Job).stopsWhenIdle) || j.afterTheGate("success", "false").RuleOut(j.Condition))
}

func (j *Job) stopsWhenIdle() bool {
	return j.BehindGate || slices.ContainsFunc(j.StepsIn(Authorize), func(s Step) bool { return !s.MayPassIdle() })
}

func (j *Job) isSkippedWhenTheGate(result, authorized string) bool {
	known := j.afterTheGate(result, authorized)
	return len(known) > 0 && known.ruleOutAfterAFailure(j.Condition)
}

// afterTheGate is the job's `needs` context when the gate has ended that way.
func (j *Job) afterTheGate(result, authorized string) Contexts {
	known := Contexts{}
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
	known, idle, stopsWhenIdle := Contexts{}, Contexts{}, false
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

// ruleOutAfterAFailure reports whether the condition is false once an earlier step or job has failed.
func (f Contexts) ruleOutAfterAFailure(c Condition) bool {
	f.Set(false, "success()")
	return !c.hasStatusFunction() || f.RuleOut(c)
}

// EndsOnARefusal holds when the job has an authorize step, no agent runs before that step, and no step can run after it has failed.
func (j *Job) EndsOnARefusal() bool {
	gate := slices.IndexFunc(j.Steps, func(s Step) bool { return s.Mode() == Authorize })
	return gate >= 0 && !j.Steps[gate].Get("continue-on-error").MayBeTrue() &&
		!slices.ContainsFunc(j.Steps[:gate], func(s Step) bool { return s.Mode() == RunAgent }) &&
		!slices.ContainsFunc(j.Steps[gate+1:], func(s Step) bool { return s.Condition().hasStatusFunction() })
}
