package agent_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

const editsOfAComment = `^PATCH .*/issues/comments/`

// showingProgress makes the pause between two edits next to nothing, and returns a wait for the next edit that holds text.
func (w *world) showingProgress() (await func(text string)) {
	w.Env = append(w.Env, "AUTODUCKS_PROGRESS_MS=1")
	return func(text string) {
		for patience := time.Now().Add(time.Minute); time.Now().Before(patience); time.Sleep(time.Millisecond) {
			if strings.Contains(fmt.Sprint(w.progressEdits()), text) {
				return
			}
		}
		w.T.Errorf("no edit said %q: %v", text, w.progressEdits())
	}
}

func (w *world) progressEdits() (bodies []string) {
	for _, write := range w.Writes() {
		var edit struct{ Body string }
		if json.Unmarshal([]byte(write.Body), &edit) == nil && strings.Contains(edit.Body, "Stage: ") {
			bodies = append(bodies, edit.Body)
		}
	}
	return bodies
}

func TestTheSummaryTellsEachWorkersStory(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["developer"] = func(l *launch) any {
		l.Observer.Spent(1000, 20, 0.125)
		l.Observer.Spent(2000, 30, 0.125)
		l.Observer.Ran("echo `x`\n\n</details><img src=x> @olive")
		l.Observer.Ran(strings.Repeat("x", 145) + modelKey)
		l.Observer.Ran("true" + strings.Repeat(" ", 200) + "; rm a")
		l.Observer.Refused([]string{"pond.test"})
		return edits("echo quack > 'é b.txt'; mv README.md 'read me.md'")(l)
	}
	ran := w.expect(w.say("/execute"), "done")
	testkit.Says(t, ran.Summary, "| 3000 | 50 | $0.25 | 1 | 3 | 3 | 2 |", "- `true ; rm a`", "| 2. reviewer |", "† The worker's own word",
		"- ``echo `x` </details><img src=x> @olive``\n", "x***`", "Files changed†\n\n- `read me.md`\n- `é b.txt`", "- `pond.test`")
	testkit.NeverSays(t, ran.Summary, modelKey[:12])
	testkit.Equal(t, "edits of a short run's progress", len(w.progressEdits()), 0)
}

func TestTheStatusShowsTheStageAndTheSpend(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	await := w.showingProgress()
	w.script["developer"] = func(l *launch) any {
		l.Observer.Spent(1, 1, 0.4)
		await("Stage: developer · $0.40 so far")
		return edits("echo quack > greeting.txt")(l)
	}
	w.script["reviewer"] = func(l *launch) any {
		l.Observer.Spent(1, 1, 0.1)
		await("Stage: reviewer · $0.50 so far")
		return finds()(l)
	}
	w.expect(w.say("/execute"), "done")
	testkit.Equal(t, "comments", len(w.ourComments(w.issue)), 1)
	testkit.NeverSays(t, w.status(), "so far", "is running")
	all := w.progressEdits()
	for i := range all[1:] {
		if all[i] == all[i+1] {
			t.Errorf("an edit changed nothing: %s", all[i])
		}
	}
}

func TestAnEditOfTheProgressKeepsTheCheckpoint(t *testing.T) {
	testkit.Slow(t)
	w := newWorld(t)
	w.script["reviewer"] = func(*launch) any { return engine.ErrNoAnswer }
	w.say("/execute")
	testkit.Says(t, fmt.Sprint(w.ourComments(w.issue)), `"checkpoint"`)
	await := w.showingProgress()
	w.script["reviewer"] = func(l *launch) any {
		await("Stage: reviewer")
		return finds()(l)
	}
	w.expect(w.say("/execute"), "done")
	for _, edit := range w.progressEdits() {
		testkit.Says(t, edit, `"checkpoint"`)
	}
}

func TestAFailedEditOfTheProgressOnlyWarnsAndCannotLandLate(t *testing.T) {
	testkit.Slow(t)
	for status, mayStillArrive := range map[int]bool{http.StatusUnprocessableEntity: false, http.StatusGatewayTimeout: true} {
		w := unattended(t)
		w.Env = []string{"AUTODUCKS_REQUEST_TIMEOUT_MS=2000"}
		await := w.showingProgress()
		var running int64
		w.script["developer"] = func(l *launch) any {
			running = w.Comments(w.issue)[1].ID
			w.Inject(fakehub.Fault{Match: editsOfAComment, Status: status})
			l.Observer.Spent(1, 1, 0.4)
			await("$0.40")
			l.Observer.Spent(1, 1, 0.1)
			await("$0.50") // So the edit before it was given up.
			w.ClearFaults()
			return edits("echo quack > greeting.txt")(l)
		}
		testkit.Says(t, w.expect(w.say("/execute"), "done").Log, "::warning::The status comment does not show the progress")
		testkit.Equal(t, "comments", len(w.ourComments(w.issue)), 1)
		testkit.Says(t, w.status(), "✅")
		testkit.Equal(t, "the status left the comment that the edit names", w.Comments(w.issue)[1].ID != running, mayStillArrive)
	}
}

func TestTheTranscriptHasEachLaunch(t *testing.T) {
	testkit.Slow(t)
	w, workspace := configured(t, `{"checks": {"commands": [{"run": "echo fine"}]}}`), t.TempDir()
	w.Env = []string{"GITHUB_WORKSPACE=" + workspace, "INPUT_TRANSCRIPT=logs/run.jsonl"}
	w.script["developer"] = func(l *launch) any {
		l.Observer.Printed([]byte(`{"said": "` + modelKey + `"}`))
		return edits("echo quack > greeting.txt")(l)
	}
	w.expect(w.say("/execute"), "done")
	content, err := os.ReadFile(filepath.Join(workspace, "logs/run.jsonl"))
	testkit.Must(t, err)
	var kinds []string
	for line := range strings.Lines(string(content)) {
		var entry struct{ Type string }
		testkit.Must(t, json.Unmarshal([]byte(line), &entry))
		kinds = append(kinds, entry.Type)
	}
	testkit.Equal(t, "entries", strings.Join(kinds, " "), "transcript launch prompt output exit files check launch prompt exit result end")
	testkit.Says(t, string(content), "Say quack.", `{"said":"***"}`, `["greeting.txt"]`, `"outcome":"done"`)
}

func TestABadTranscriptPathIsRefusedBeforeAnySpend(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Env = []string{"GITHUB_WORKSPACE=" + t.TempDir(), "INPUT_TRANSCRIPT=../run.jsonl"}
	testkit.Says(t, w.expect(w.say("/execute"), "failed").Summary, "the transcript input", "runner.temp")
	testkit.Says(t, w.status(), "the transcript input", "runner.temp")
	testkit.Equal(t, "launches", len(w.launches), 0)
}
