package setup_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/setup"
	"github.com/org/autoducks-action/internal/testkit"
)

func TestTheFilterPassesEveryCommandAndNoProse(t *testing.T) {
	for name, settings := range map[string]string{"aliases": aliases, "namespace": spaced} {
		for _, perVerb := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " per-verb=", perVerb), func(t *testing.T) {
				t.Parallel()
				root := newCheckout(t, settings)
				run(t, root, setup.Options{Given: setup.Choices{"per-verb": strconv.FormatBool(perVerb)}})
				cfg, _, err := config.Parse([]byte(settings), nil)
				testkit.Must(t, err)
				commands := spellings(cfg.Grammar)
				comments := slices.Concat(commands, prose(cfg.Grammar, perVerb))
				bodies, err := json.Marshal(comments)
				testkit.Must(t, err)
				filter := filterOf(t, read(t, root, workflow), "authorize")
				for i, passed := range evaluate(t, filter, "github.event.comment.body", string(bodies), len(comments)) {
					_, err := cfg.Grammar.Parse(comments[i])
					_, slipped := cfg.Grammar.SlipIn(comments[i])
					if isCommand := slipped || !errors.Is(err, command.ErrNotACommand); passed != isCommand || isCommand != (i < len(commands)) {
						t.Errorf("%+q: the filter says %v, and the parser %v", comments[i], passed, err)
					}
				}
			})
		}
	}
}

// prose is what must start no runner.
func prose(grammar command.Grammar, perVerb bool) []string {
	execute := grammar.Spell(command.Execute)
	comments := []string{"Thanks!", "谢谢", "Try " + execute, "> " + execute, "`" + execute + "`", `"` + execute + `"`, "\r\nLooks good.",
		"It fails:\n/usr/lib/a.py:3\n/home/b.py:4", "@mia, what do you think?", "No.\n> " + execute, "<!-- autoducks:comment -->\nAsk @autoducks"}
	if perVerb { // Only its filter lists the blanks.
		comments = append(comments, "请 "+execute, "“"+execute)
	}
	if grammar.Namespace != "" {
		comments = append(comments, "/execute", "/ship", "/lgtm")
	}
	return comments
}

// spellings has every word, and every first character that the parser passes over.
func spellings(grammar command.Grammar) (comments []string) {
	words := slices.Collect(maps.Keys(grammar.Aliases))
	for _, verb := range command.All() {
		words = append(words, verb.Names()...)
	}
	for _, word := range words {
		typed := grammar.SpellWord(word)
		comments = append(comments, typed, "\r\n"+strings.ToUpper(typed)+"\r\n")
	}
	execute := grammar.Spell(command.Execute)
	comments = append(comments, execute+" model:opus turns:5 #auto:review", execute+" turns:0",
		"  "+execute+"\r\n\r\n> with care", strings.ReplaceAll(execute, " ", "\t\u00a0"))
	comments = append(comments, "Thanks. @Autoducks fix it", "CSV, please.\r\n\r\n"+execute,
		grammar.SpellWord("exectue"), grammar.SpellWord("help"))
	for first := range rune(0x10000) {
		if command.Possible(string(first) + "\n/x") {
			comments = append(comments, string(first)+"\n"+execute)
		}
	}
	return comments
}

func TestAPlainCommentOrReviewStartsARunnerOnlyWhereTheActionListens(t *testing.T) {
	const asked, ours = `{"labels": [{"name": "autoducks:question"}]}`, `{"body": "<!-- autoducks:comment -->", "head": {"repo": {}}}`
	const person, said = `"sender": {"type": "User"}`, `"comment": {"body": "CSV."}`
	events := map[string]bool{
		person + `, ` + said + `, "issue": ` + asked:                                true,
		person + `, ` + said + `, "issue": {"labels": [{"name": "bug"}]}`:           false,
		`"sender": {"type": "Bot"}, ` + said + `, "issue": ` + asked:                false,
		person + `, "label": {"name": "autoducks:question"}, "issue": ` + asked:     false,
		person + `, "review": {"state": "commented"}, "pull_request": ` + ours:      true,
		person + `, "review": {"state": "approved"}, "pull_request": ` + ours:       false,
		person + `, "review": {"state": "commented"}, "pull_request": {"body": ""}`: false,
	}
	keys := slices.Sorted(maps.Keys(events))
	filter := strings.NewReplacer("github.event.", "EVENT.", "github.repository", "null").Replace(filterOf(t, usualWorkflow(t), "authorize"))
	filter = strings.ReplaceAll(filter, "EVENT.workflow_run.head_repository.full_name == null", "false")
	for i, passed := range evaluate(t, filter, "EVENT", "[{"+strings.Join(keys, "}, {")+"}]", len(keys)) {
		testkit.Equal(t, keys[i], passed, events[keys[i]])
	}
}

func filterOf(t *testing.T, generated, job string) string {
	t.Helper()
	var parsed struct {
		Jobs map[string]struct{ If string }
	}
	testkit.Must(t, yaml.Unmarshal([]byte(generated), &parsed))
	return parsed.Jobs[job].If
}

// evaluate has nektos/act judge a filter in one dry run, with each value of a JSON list in place of the name.
func evaluate(t *testing.T, filter, name, values string, count int) (passed []bool) {
	t.Helper()
	_, err := exec.LookPath("act")
	testkit.Need(t, err == nil, "needs nektos/act on PATH: .ci/run installs it")
	testkit.NeedIsolation(t)
	var steps []map[string]string
	for i := range count {
		condition := strings.ReplaceAll(filter, name, fmt.Sprintf("github.event.values[%d]", i))
		steps = append(steps, map[string]string{"name": fmt.Sprintf("passed-%d.", i), "if": condition, "run": "true"})
	}
	job := map[string]any{"runs-on": "here", "steps": steps}
	probe, err := yaml.Marshal(map[string]any{"on": "issue_comment", "jobs": map[string]any{"probe": job}})
	testkit.Must(t, err)
	dir := newCheckout(t, "")
	write(t, dir, "probe.yml", string(probe))
	write(t, dir, "event.json", `{"comment": {}, "sender": {"type": "User"}, "values": `+values+"}")

	act := exec.CommandContext(t.Context(), "act", "issue_comment", "--dryrun", "--workflows", "probe.yml", "--eventpath", "event.json",
		"--platform", "here=-self-hosted", "--action-offline-mode", "--container-daemon-socket", "-",
		"--no-cache-server", "--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1")
	act.Dir = dir.Name()
	act.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir.Name(), "DOCKER_HOST=unix://" + dir.Name() + "/none", "ACT_DISABLE_VERSION_CHECK=1",
	}
	log, err := act.CombinedOutput()
	if err != nil {
		t.Fatalf("act: %v\n%s", err, log)
	}
	for _, step := range steps {
		passed = append(passed, strings.Contains(string(log), "Run Main "+step["name"]))
	}
	return passed
}
