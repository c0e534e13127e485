package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/org/autoducks-action/agent"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/rehearse"
	"github.com/org/autoducks-action/internal/step"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
	"github.com/org/autoducks-action/internal/worker"
	"github.com/org/autoducks-action/internal/workflow"
)

// A Row is one set-up's attempt at one task.
type Row struct {
	Commit  string   `json:"commit"`
	Title   string   `json:"title"`
	Source  string   `json:"source"` // of the task's text
	Setup   string   `json:"setup"`
	Result  Result   `json:"result"`
	Solved  bool     `json:"solved"`  // The people's tests pass.
	Merged  bool     `json:"merged"`  // The sweep merged it.
	Outcome string   `json:"outcome"` // of /execute
	Failing []string `json:"failing,omitempty"`
	USD     float64  `json:"usd"`
	LostUSD float64  `json:"lost_usd,omitempty"` // what earlier tries spent before they were cut off
	// TooLittleUSD is a grant at which the run's budget, and not the config's limit, stopped a try.
	TooLittleUSD float64 `json:"too_little_usd,omitempty"`
	Problem      string  `json:"problem,omitempty"` // what kept the result from being final, other than the budget
	Seconds      float64 `json:"seconds"`           // of /execute
	Folder       string  `json:"folder"`            // with the patch and the story, from the top of the checkout
}

// Result is how an attempt ended.
type Result string

// The last two are not final: the next run tries the task again, or only judges its patch.
const (
	RightAndMerged Result = "right-and-merged"
	RightButHeld   Result = "right-but-held"
	WrongButMerged Result = "wrong-but-merged"
	WrongAndHeld   Result = "wrong-and-held"
	NoChange       Result = "no-change"
	Stopped        Result = "stopped"
	Unfinished     Result = "unfinished"
	Unjudged       Result = "unjudged"
)

func (r *Row) isFinal() bool { return r.Result != Unfinished && r.Result != Unjudged }

var errBudget = errors.New("the budget ran out")

// maxFaults in a row end the run, since the key or the model is then likely at fault, and not one task.
const maxFaults = 2

func (e *evaluation) attemptWithEach(ctx context.Context, task Task) (err error) {
	for i, setup := range e.setups {
		row := e.rowOf(setup, task)
		if row.Result == Unfinished {
			err = e.execute(ctx, setup, task, row, e.setups[i+1:])
		}
		if err == nil && row.Result == Unjudged {
			err = e.judge(ctx, task, row)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		e.Progress("  %s: %s, $%.2f, %s", setup.Name, row.Result, row.USD, Duration(row.Seconds))
		if e.faults++; row.Problem == "" {
			e.faults = 0
		} else if e.faults == maxFaults {
			return fmt.Errorf("%d attempts in a row did not finish: %s", maxFaults, row.Problem)
		}
	}
	return nil
}

// rowOf adds an unfinished row if there is none yet.
func (e *evaluation) rowOf(setup Setup, task Task) *Row {
	folder := folderOf(setup, task)
	if at := slices.IndexFunc(e.rows, func(row *Row) bool { return row.Folder == folder }); at >= 0 {
		return e.rows[at]
	}
	row := &Row{Commit: task.Commit, Title: task.Title, Source: task.Source(), Setup: setup.Name, Result: Unfinished, Folder: folder}
	e.rows = append(e.rows, row)
	return row
}

// grant is what the row's attempt may spend, which leaves as much to the other set-up if that has the task still to do.
// As in the ledger, it must be a fifth of what it would be if nothing were spent. It must also be more than proved too little before.
func (e *evaluation) grant(setup Setup, task Task, row *Row, later []Setup) (float64, error) {
	left, shares := e.Budget, 1.0
	for _, other := range e.rows {
		left -= other.USD + other.LostUSD
	}
	if len(later) > 0 && e.rowOf(later[0], task).Result == Unfinished {
		shares++
	}
	whole := min(setup.Config.Limits.USDPerRun, e.Budget/float64(len(e.setups)))
	grant := min(setup.Config.Limits.USDPerRun, left/shares)
	if grant < whole/5 || grant <= row.TooLittleUSD {
		return 0, errBudget
	}
	return grant, nil
}

// execute has a maintainer comment /execute on the task, and then runs the sweep.
func (e *evaluation) execute(ctx context.Context, setup Setup, task Task, row *Row, later []Setup) error {
	grant, err := e.grant(setup, task, row, later)
	if err != nil {
		return err
	}
	stage, err := e.stage(ctx, setup, task)
	if err != nil {
		return err
	}
	defer stage.Close()
	e.Progress("  %s is at work, with up to $%.2f", setup.Name, grant)
	row.LostUSD, row.USD = row.LostUSD+row.USD, grant // If this process is killed, the grant counts as spent.
	if err := e.folder.saveRow(row); err != nil {
		return err
	}
	stage.Runner.Replay.MaxUSD = grant
	stage.Runner.Environ = append(stage.Runner.Environ, "INPUT_TRANSCRIPT="+path.Join(row.Folder, "transcript.jsonl"))
	hub, began := stage.Hub, time.Now()
	issue := hub.OpenIssue(fakehub.Issue{Author: stage.Maintainer, Title: task.Title, Body: task.Body})
	start := hub.Head(setup.Config.Bases(hub.DefaultBranch).Start)
	typed := setup.Config.Grammar.Spell(command.Execute) + setup.command.Options()
	run, _ := stage.Comment(ctx, workflow.RunAgent, issue, stage.Maintainer, typed)
	row.Outcome, row.Seconds = run.Outputs["outcome"], time.Since(began).Round(100*time.Millisecond).Seconds()
	row.USD, _ = strconv.ParseFloat(run.Outputs["cost-usd"], 64) // A step that gives none has started no worker.

	var patch string
	if head := hub.Head(run.Outputs["branch"]); head != "" {
		patch, err = hub.Patch(start, head)
	}
	sweep := stage.SweepAfterGreenCI(context.WithoutCancel(ctx)) // It is quick, and work that is paid for is kept.
	row.Merged, row.Problem = len(hub.Merges()) > 0, ""
	switch ended := stage.Runner.Replay.Ended; {
	case err != nil || ctx.Err() != nil && run.ExitCode != step.ExitOK:
	case row.Outcome == "denied":
		err = errors.New("the config trusts nobody whom eval can play; name a login in security.allow, in a copy that you give with --config")
	case errors.Is(ended, worker.ErrOverBudget) && grant < setup.Config.Limits.USDPerRun:
		row.TooLittleUSD = grant
	case errors.As(ended, new(worker.ModelError)) || row.USD == 0 && patch == "" && run.ExitCode != step.ExitOK:
		row.Problem = lastError(run.Log) // It says nothing of the worker.
	case sweep.ExitCode != step.ExitOK:
		row.Problem = lastError(sweep.Log)
	case row.Outcome == "stopped":
		row.Result = Stopped
	case patch == "":
		row.Result = NoChange
	default:
		row.Result = Unjudged
	}
	return errors.Join(err,
		e.folder.write(path.Join(row.Folder, patchFile), patch), e.folder.write(path.Join(row.Folder, "action.log"), run.Log+sweep.Log),
		e.folder.write(path.Join(row.Folder, storyFile), storyOf(task, hub, run, sweep)), e.folder.saveRow(row))
}

func oneLine(err error) string {
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(err.Error()), " "))
}

func lastError(log string) string {
	at := strings.LastIndex(log, "::error::")
	line, _, _ := strings.Cut(log[max(at, 0):], "\n")
	return strings.ReplaceAll(strings.TrimPrefix(line, "::error::"), "%0A", " ")
}

// judge leaves the row unjudged if the tests cannot tell, so that the next run tries again and pays nothing.
func (e *evaluation) judge(ctx context.Context, task Task, row *Row) error {
	patch, unread := e.folder.read(path.Join(row.Folder, patchFile))
	story, noStory := e.folder.read(path.Join(row.Folder, storyFile))
	if err := errors.Join(unread, noStory); err != nil {
		return err
	}
	verdict, log, err := e.examine(ctx, task, patch)
	if err := e.folder.write(path.Join(row.Folder, "tests.log"), log); err != nil {
		return err
	}
	if err != nil {
		row.Problem = "The tests could not judge it: " + oneLine(err)
		return e.folder.saveRow(row)
	}
	row.Failing, row.Solved, row.Problem = verdict.Failing, len(verdict.Failing) == 0, ""
	row.Result = map[[2]bool]Result{
		{true, true}: RightAndMerged, {true, false}: RightButHeld, {false, true}: WrongButMerged, {false, false}: WrongAndHeld,
	}[[2]bool{row.Solved, row.Merged}]
	return errors.Join(e.folder.write(path.Join(row.Folder, storyFile), string(story)+endingOf(verdict)), e.folder.saveRow(row))
}

// examine always has the first set-up's settings, so that both are judged alike.
func (e *evaluation) examine(ctx context.Context, task Task, attempt []byte) (_ agent.Verdict, log string, _ error) {
	fix, err := e.Checkout.Patch(ctx, task.Parent, task.Commit)
	if err != nil {
		return agent.Verdict{}, "", err
	}
	stage, err := e.stage(ctx, e.setups[0], task)
	if err != nil {
		return agent.Verdict{}, "", err
	}
	defer stage.Close()
	var printed strings.Builder
	runner := stage.RunnerFor(workflow.RunAgent)
	runner.Log = &printed
	exam := agent.Exam{Fix: fix, Attempt: attempt, Tests: task.Checks}
	verdict, err := step.Examine(ctx, runner, stage.Config, stage.Hub.DefaultBranch, exam)
	return verdict, printed.String() + verdict.Output, err
}

// stage is a fake GitHub whose history ends at the task's parent.
func (e *evaluation) stage(ctx context.Context, setup Setup, task Task) (*rehearse.Stage, error) {
	tags, err := e.Checkout.TagsUpTo(ctx, task.Parent)
	if err != nil {
		return nil, err
	}
	history := &fakehub.Borrowed{GitDir: e.gitDir, Commit: task.Parent, Tags: tags}
	return setup.Open(fakehub.Options{DefaultBranch: e.defaultBranch, Borrowed: history, Terse: true}, e.runner())
}

func (e *evaluation) runner() step.Runner {
	return step.Runner{Environ: e.environ(), Replay: new(step.Replay)}
}

// storyOf is what a maintainer would have come back to.
func storyOf(task Task, hub *fakehub.Hub, run, sweep rehearse.StepRun) string {
	parts := []string{
		"# " + markdown.Line(task.Title),
		fmt.Sprintf("People did this in %s. The task is the %s:", task.Commit, task.Source()), markdown.Quote(task.Title + "\n\n" + task.Body),
		run.Summary,
	}
	for _, pull := range hub.Pulls() {
		parts = append(parts, "## The pull request: "+markdown.Line(pull.Title), pull.Body)
		for _, comment := range hub.Comments(pull.Number) {
			parts = append(parts, comment.Body)
		}
		parts = append(parts, sweep.Summary)
	}
	return markdown.Paragraphs(parts...) + "\n"
}

func endingOf(verdict agent.Verdict) string {
	if len(verdict.Failing) == 0 {
		return "\n## The people's tests\n\nThey pass.\n"
	}
	return "\n" + markdown.Paragraphs("## The people's tests", "These pass with the real fix, and fail with this change:",
		markdown.Bullets(verdict.Failing, markdown.Code), markdown.Block("text", verdict.Output)) + "\n"
}
