package issue

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/autoducks-action/internal/state"
)

const handWritten = "Intro\r\n<!-- autoducks:design:constraints:begin -->\r\nFast.\r\n<!-- autoducks:design:constraints:end -->\r\n" +
	"<!-- autoducks:tactical:begin -->\r\n## Plan\r\n\r\n```YAML \r\n" +
	"waves:\r\n  - name: Base\r\n    tasks:\r\n      - 43\r\n      - 44 # later\r\n  - {name: Top, tasks: [45]}\r\n```\r\n\r\n" +
	"## Progress\r\n- [ ] #43 a\r\n- [X] #44 b\r\n- [ ] #430 c\r\n<!-- autoducks:tactical:end -->\r\n- [ ] #43 mine"

func TestABodyAsABrowserSavesIt(t *testing.T) {
	body, err := ParseBody(handWritten)
	if err != nil {
		t.Fatal(err)
	}
	waves, err := body.Waves()
	if diff := cmp.Diff([]Wave{{"Base", []int{43, 44}}, {"Top", []int{45}}}, waves); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if body.Design["constraints"] != "Fast." || !strings.HasPrefix(body.Request, "Intro") || !strings.HasSuffix(body.Request, "mine") {
		t.Errorf("%+v", body)
	}
	want := strings.NewReplacer("[ ] #43 a", "[x] #43 a", "[X] #44", "[ ] #44").Replace(handWritten)
	if got := Tick(handWritten, func(task int) bool { return task == 43 }); got != want {
		t.Errorf("ticked: %q", got)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	begin, end := state.BlockTags(state.PlanBlock)
	yaml := func(text string) string { return begin + "\n## Plan\n```yaml\n" + text + "\n```\n" + end }
	for text, want := range map[string]string{
		begin:                                      "tactical:end",
		end + begin:                                "tactical:end",
		begin + end + begin + end:                  "one tactical:begin",
		begin + "## Plan\n## Progress\n" + end:     "no fenced YAML",
		yaml("waves: [{tasks: [a]}]"):              "must read like",
		yaml("waves:\n- tasks:\n  - #43"):          "without #",
		yaml("waves: [{tasks: [1]},{tasks: [1]}]"): "twice",
		yaml("waves: [{tasks: [" + strings.Repeat("1,", 31) + "]}]"): "limit is 30",
	} {
		body, err := ParseBody(text)
		if err == nil {
			_, err = body.Waves()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAnInlinePlanMayQuoteYAML(t *testing.T) {
	if waves, err := (Body{Plan: "## Plan\n\n## Summary\n```yaml\nkey: value\n```"}).Waves(); waves != nil || err != nil {
		t.Error(waves, err)
	}
}

func TestAnEditBreaksTheSeal(t *testing.T) {
	sealed := Body{Request: "Quack"}.String()
	if !state.Sealed(sealed) || state.Sealed(sealed+"!") || state.Sealed("Quack") || state.Seal(sealed) != sealed {
		t.Errorf("%q", sealed)
	}
}

func TestOrderRefuses(t *testing.T) {
	for want, steps := range map[string][]Step{
		"has 0":           nil,
		"id of its own":   {{ID: "a"}, {ID: "a"}},
		"not in the plan": {{"a", []string{"b"}}},
		"cycle":           {{"a", []string{"b"}}, {"b", []string{"a"}}, {ID: "c"}},
	} {
		if _, err := InWaves(steps); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEachStepComesRightAfterItsLastDependency(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		steps := make([]Step, 1+random.IntN(12))
		for i := range steps {
			steps[i].ID = fmt.Sprint(i)
			for range random.IntN(min(i, 3) + 1) {
				steps[i].After = append(steps[i].After, fmt.Sprint(random.IntN(i)))
			}
		}
		random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
		waves, err := InWaves(steps)
		waveOf := func(id string) int {
			return slices.IndexFunc(waves, func(wave []string) bool { return slices.Contains(wave, id) })
		}
		for _, step := range steps {
			want := 0
			for _, earlier := range step.After {
				want = max(want, waveOf(earlier)+1)
			}
			if err != nil || waveOf(step.ID) != want {
				t.Fatalf("%v gave %v, %v", steps, waves, err)
			}
		}
	}
}

func FuzzBody(f *testing.F) {
	f.Add(handWritten)
	f.Add(Body{Plan: PlanText([]Wave{{"One", []int{2, 3}}}, nil), Request: "```\nunclosed"}.String())
	f.Fuzz(func(t *testing.T, text string) {
		if ticked := Tick(text, func(int) bool { return true }); len(ticked) != len(text) {
			t.Fatalf("ticking changed the length: %q", ticked)
		}
		body, err := ParseBody(text)
		if err != nil {
			return
		}
		if waves, err := body.Waves(); err == nil && len(TaskNumbers(waves)) > MaxTasks {
			t.Fatalf("%d tasks", len(TaskNumbers(waves)))
		}
		if state.HasTag(body.Request + body.Plan + body.DesignText()) {
			return // Markers inside blocks are the author's own doing.
		}
		if again, err := ParseBody(body.String()); err != nil || again.Request != body.Request {
			t.Fatalf("the request %q became %q, %v", body.Request, again.Request, err)
		}
	})
}
