package modeltest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/org/autoducks-action/agent"
	"github.com/org/autoducks-action/agent/internal/branch"
	"github.com/org/autoducks-action/agent/internal/deliver"
	"github.com/org/autoducks-action/agent/internal/report"
	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/ci"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/followup"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
	"github.com/org/autoducks-action/internal/state"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/testkit/fakeworker"
)

var redactor = redact.New()

// A job is one run of the action. Every request that it makes passes through its RoundTrip.
type job struct {
	*world
	event
	calm bool // nothing disturbs it, and its worker changes nothing

	mu            sync.Mutex // some of its reads overlap
	meanwhile     func()
	untilThen     int  // requests
	atTheClaim    bool // or else at its first write, where a race is closest
	killed, raced bool
	wrote         bool
	held          []licence
}

type jobKey struct{}

// byJob stands in for the network: a request goes to the job that made it.
type byJob struct{}

func (byJob) RoundTrip(request *http.Request) (*http.Response, error) {
	return request.Context().Value(jobKey{}).(http.RoundTripper).RoundTrip(request)
}

// deliver disturbs only follow-ups. Commands share a queue with them, and have fault tests of their own.
func (w *world) deliver(e event) {
	j := &job{world: w, event: e, untilThen: w.IntN(18), atTheClaim: w.oneIn(2)}
	if e.id == 0 {
		j.meanwhile = pick(w, nil, nil, j.crash, j.race, j.race, w.stop, w.push, w.veto)
	}
	j.run()
}

func (j *job) crash() {
	j.log("the job dies")
	j.killed, j.roundsMayHaveGotLost = true, true
	j.count["crashes"]++
}

func (j *job) race() {
	j.log("a rival starts")
	j.raced = true
	rival := &job{world: j.world, event: pick(j.world, j.event, event{name: "schedule", payload: fakehub.ScheduleEvent()})}
	rival.run()
}

func (j *job) RoundTrip(request *http.Request) (*http.Response, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	writes := request.Method != http.MethodGet && request.URL.Path != "/graphql" // No job begins with a mutation.
	if j.untilThen--; j.meanwhile != nil && (j.atTheClaim && writes || !j.atTheClaim && j.untilThen < 0) {
		act := j.meanwhile
		j.meanwhile = nil
		act()
		if j.held = append(j.held, j.licences()...); !j.wrote && j.stopped > j.commanded { // A stop before the claim always wins.
			j.held = nil
		}
		j.roundsMayHaveGotLost = j.roundsMayHaveGotLost || j.wrote && j.stopped > j.commanded
	}
	if j.killed {
		return nil, errors.New("the job was killed")
	}
	j.wrote = j.wrote || writes
	return j.fake.Client().Transport.RoundTrip(request)
}

// run is the real gate and the real dispatcher, up to where that asks for workers.
func (j *job) run() {
	time.Sleep(time.Until(j.fake.Now()))
	j.log("  %s %s arrives", j.name, j.text)
	j.held = j.licences()
	ctx, log := context.WithValue(j.t.Context(), jobKey{}, j), actions.NewLog(io.Discard, redactor)
	repo := testkit.Client(j.t, j.fake, fakehub.WorkflowToken)
	request, err := authorize.Read(ctx, repo, log, authorize.Job{Event: j.name, Payload: bytes.NewReader(j.payload)})
	var round *followup.Round
	if err == nil {
		round, err = followup.Find(ctx, repo, log, request, ci.Asker{})
	}
	if err == nil {
		err = request.Decide(ctx)
	}
	decision := request.Decision
	if j.wrote && j.by == "eve" && j.text[0] != '/' || j.wrote && j.by == "eve" && j.text == "/fxi" {
		j.fail("a stranger's talk drew a reply")
	}
	if err != nil || decision.Verdict != authorize.Authorized {
		return
	}
	spend := func(config.Config) agent.Workers {
		switch {
		case j.text == "/stop": // The verb comes after the clone.
			testkit.Must(j.t, followup.Stop(ctx, repo, fakehub.ActionsBot, decision.Issue.Number, state.CommandOf(decision.Trigger)))
		case j.id != 0 || j.killed:
		case !j.calm && j.count["rounds that no model saw"] < 3 && j.oneIn(8):
			j.log("  it fails before a model sees it")
			j.count["rounds that no model saw"]++
			j.meanwhile, j.roundsMayHaveGotLost = nil, j.roundsMayHaveGotLost || j.raced // The rival's claim has counted this one.
			return &fakeworker.Workers{}
		default:
			j.log("  %s runs for %s", decision.Command.Verb, decision.Actor.Login)
			j.roundRan(j.held, string(decision.Command.Verb), decision.Actor.Login, decision.Trigger.Key)
			j.work(ctx, repo, decision)
		}
		return &fakeworker.Workers{CostUSD: 1}
	}
	options := agent.Options{GitHub: repo, NewWorkers: spend, Log: log, Redactor: redactor, RunID: int64(len(j.story))}
	options.Round = round
	if agent.Run(ctx, options, decision).Outputs()["outcome"] == "ignored" {
		j.count["lost races"]++
	}
	if j.id != 0 {
		j.commandRan(j.event)
	}
}

// work stands in for the workers, and then offers the pull request to the gates as the pipeline does.
func (j *job) work(ctx context.Context, repo *github.Repo, decision authorize.Decision) {
	if j.meanwhile = nil; !j.calm && !j.oneIn(3) {
		j.push()
	}
	now, err := repo.Pull(ctx, pullNumber)
	rules := decision.Config.StateRules(fakehub.ActionsBot)
	editor := deliver.Editor{Rules: rules, GitHub: repo, People: decision.Trust, Record: &report.Record{}}
	wasDraft := now.Draft
	if err == nil {
		_, _ = editor.On(branch.Work{Issue: issueNumber, Pull: &now, Tip: j.head}, report.Changes{}).
			PutReadyLabel(ctx, func(state.Facts) error { return nil })
	}
	if after := j.fake.Pull(pullNumber); j.vetoed {
		if j.count["rounds under a veto"]++; slices.Contains(after.Labels, readyLabel) || wasDraft && !after.Draft {
			j.fail("a round undid a veto")
		}
	}
}
