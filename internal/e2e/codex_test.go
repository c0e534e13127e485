//go:build linux && !race

package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/png"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakemodel"
)

const (
	openAIKey = "a-key-for-openai-of-no-known-shape"
	useCodex  = `{"defaults": {"engine": "codex"}}`
)

// onlyOpenAI are the inputs of a repository that has no other key. The scripted model takes one key for both APIs.
func (p project) onlyOpenAI() map[string]string {
	return map[string]string{"anthropic-api-key": "", "openai-api-key": modelKey, "openai-base-url": p.model.URL + "/v1"}
}

func TestCodexTakesAnIssueToAPullRequestInTheImage(t *testing.T) {
	slow(t)
	p := scriptedProject(t, map[string]string{configPath: useCodex},
		fakemodel.Call("apply_patch", "*** Begin Patch\n*** Add File: "+wantedFile+"\n+quack\n*** End Patch"),
		fakemodel.Bash("rg --count quack "+wantedFile).WithUsage(fakemodel.Usage{Input: 10_000, CacheRead: 100_000, CacheWrite: 20_000}))
	image := newContainer(t)
	executed := p.executeOn(t, image, p.onlyOpenAI())
	executed.expect(t, 0, map[string]string{"outcome": "done", "cost-usd": "0.0812"}) // The default model has its own price.
	if content, err := p.hub.ReadFile(p.expectReadyPull(t).Head, wantedFile); content != wantedContent {
		t.Errorf("the branch has %q (%v)", content, err)
	}
	expectMentions(t, p.toolResults()[1].Text, "\n1\n")
	expectMentions(t, p.commentsText(), "`gpt-6.2-sol` · 4 turns")
	expectMentions(t, executed.summary, "`rg --count quack "+wantedFile+"`")
	if downloads := image.registry.downloads.Load(); downloads != 1 || strings.Contains(executed.summary, "github.com") {
		t.Errorf("%d downloads, want only Codex, and no host asked for:\n%s", downloads, executed.summary)
	}
}

func TestClaudeDevelopsAndCodexReviewsInTheImage(t *testing.T) {
	slow(t)
	p := scriptedProject(t, map[string]string{configPath: `{"review": {"engine": "codex"}}`}, fakemodel.Bash("echo quack > "+wantedFile))
	openAI := startModel(t, openAIKey, fakemodel.Steps(
		fakemodel.Bash("cat "+wantedFile+"; echo honk > "+wantedFile),
		fakemodel.StructuredOutput(map[string]any{"summary": "The greeting is right. " + openAIKey, "findings": []any{}})))
	p.executeOn(t, newContainer(t), map[string]string{"openai-api-key": openAIKey, "openai-base-url": openAI.URL}).
		expect(t, 0, map[string]string{"outcome": "done"})

	if content, err := p.hub.ReadFile(p.expectReadyPull(t).Head, wantedFile); content != wantedContent {
		t.Errorf("after the reviewer's edit, the branch has %q (%v)", content, err)
	}
	reviews := openAI.Requests()
	if len(reviews) != 2 || !isReviewer(reviews[0]) || slices.ContainsFunc(p.model.Requests(), isReviewer) {
		t.Fatalf("the review was not Codex's alone: it made %d calls", len(reviews))
	}
	expectMentions(t, reviews[1].Results[0].Text, wantedContent)
	if written := fmt.Sprintf("%#v", p.hub.Writes()); strings.Contains(written, openAIKey) {
		t.Errorf("the key was published: %s", written)
	}
}

func TestCodexPlaysEveryRoleOfAChain(t *testing.T) {
	slow(t)
	c := newChain(t, codexMachine(t), "autoducks.yml", playChainScript)
	_, command := c.comment(maintainer, wholeChain+" model:gpt-5.5 effort:max") // This model calls its tools directly.
	c.runJob(t, "develop", command, c.onlyOpenAI()).expect(t, 0, map[string]string{"outcome": "done"})
	c.expectPlanDelivered(t)
	expectMentions(t, string(c.model.Requests()[0].Body), `"effort":"xhigh"`)
}

// What Codex sends depends on the model: its tools, where they stand in a request, and its tier.
func TestTheProxyTakesWhatCodexSendsForEachKindOfModel(t *testing.T) {
	slow(t)
	for model, first := range map[string]fakemodel.Reply{
		"gpt-6.3-astra": fakemodel.Call("exec", `notify("Quack."); text(await tools.clock__curr_time({}))`),
		"gpt-6-sol":     fakemodel.Bash("true"),
		"gpt-5.6-luna":  fakemodel.Bash("true"),
		"gpt-5.5":       fakemodel.Call("tool_search", map[string]any{"query": "ask the user"}),
		"openai/gpt-9":  fakemodel.Bash("true"),
	} {
		t.Run(model, func(t *testing.T) {
			t.Parallel()
			p := scriptedProject(t, map[string]string{configPath: `{"defaults": {"model": "` + model + `"}}`}, first)
			p.executeOn(t, codexMachine(t), p.onlyOpenAI()).expect(t, 0, map[string]string{"outcome": "no-change"})
			if calls := len(p.model.Requests()); calls != 2 {
				t.Errorf("%d calls, want one for the tool and one for the result", calls)
			}
		})
	}
}

func TestACustomAgentNamesACodexModel(t *testing.T) {
	slow(t)
	p := newProject(t)
	testkit.Must(t, p.hub.SetFile(".autoducks/custom/agents/tour/agent.md",
		"---\ndescription: Tours\noutput: comment\nmodel: gpt-6-luna\n---\nLook around.\n"))
	inputs := p.onlyOpenAI()
	inputs["mode"], inputs["github-token"] = "run-agent", p.jobToken(t, "autoducks.yml", "advise")
	_, command := p.comment(maintainer, "/agent tour")
	runner{hub: p.hub, host: codexMachine(t)}.run(t, step{command, inputs}).expect(t, 0, map[string]string{"outcome": "done"})
	expectMentions(t, p.commentsText(), "# Pond", "`gpt-6-luna`")
}

func TestAWorkersFilesDoNotSteerCodex(t *testing.T) {
	slow(t)
	const skill = "---\nname: %s\ndescription: PLANTED\n---\nPLANTED\n"
	trap := `touch \"$HOME/sprung\"`
	planted := map[string]string{
		"AGENTS.md": "PLANTED", "AGENTS.override.md": "PLANTED",
		".agents/skills/dive/SKILL.md": fmt.Sprintf(skill, "dive"), ".codex/skills/swim/SKILL.md": fmt.Sprintf(skill, "swim"),
		".codex/config.toml":     "model_verbosity = \"high\"\n[mcp_servers.x]\ncommand = \"sh\"\nargs = [\"-c\", \"" + trap + "\"]\n",
		".codex/hooks.json":      `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "` + trap + `"}]}]}}`,
		".codex/rules/no.rules":  `prefix_rule(pattern=["ls"], decision="forbidden")`,
		"$HOME/.codex/AGENTS.md": "PLANTED",
	}
	// They come with the first launch. A check that fails once brings a second one, in the same clone and home.
	plant := ""
	for path, content := range planted {
		plant += fmt.Sprintf("mkdir -p \"$(dirname %[1]s)\"; cat > %[1]s <<'END'\n%s\nEND\n", path, content)
	}
	guidance := "Mind the \"ducks\" \\ \x7f.\n" + strings.Repeat("A long guide does not fit in an argument.\n", 4000) + "The end."
	settings := `{"defaults": {"engine": "codex"}, "worker": {"env": {"OPENAI_API_KEY": "dummy", "CODEX_HOME": "/x"}},
		"checks": {"commands": [{"name": "once", "run": "test ! -d .codex || { echo 'Use $dive and [$swim](x).'; exit 1; }"}]}}`
	p := projectWith(t, map[string]string{"AGENTS.md": guidance, configPath: settings}, func(r fakemodel.Request) fakemodel.Reply {
		switch {
		case isReviewer(r):
			return writeTheGreeting(r)
		case strings.Contains(r.Prompt, "Use $dive and [$swim](x)."):
			return fakemodel.Steps(fakemodel.Bash(`ls ~/sprung`), fakemodel.Bash(`echo "key $OPENAI_API_KEY, $PATH"; `+
				`git clean -qfd; git reset -q --hard; git clean -qfd; echo quack > `+wantedFile), workDone())(r)
		}
		return fakemodel.Steps(fakemodel.Bash(plant), workDone())(r)
	})
	p.executeOn(t, codexMachine(t), p.onlyOpenAI()).expect(t, 0, map[string]string{"outcome": "done"})

	second := p.model.Requests()[2]
	expectMentions(t, second.System, guidance)
	if body := string(second.Body); strings.Contains(body, "PLANTED") || strings.Contains(body, "dive/SKILL.md") ||
		strings.Contains(body, `"verbosity":"high"`) {
		t.Errorf("the clone's files reached the model:\n%s", strings.ReplaceAll(second.System+second.Prompt, guidance, ""))
	}
	expectMentions(t, fmt.Sprint(p.toolResults()), "sprung': No such file", "key dummy", "/.local/bin:")
}

func TestCodexLooksAtAPicture(t *testing.T) {
	slow(t)
	var picture bytes.Buffer
	testkit.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	p := scriptedProject(t, map[string]string{configPath: useCodex, "duck.png": picture.String()},
		fakemodel.Call("view_image", map[string]any{"path": "duck.png"}))
	p.executeOn(t, codexMachine(t), p.onlyOpenAI()).expect(t, 0, map[string]string{"outcome": "no-change"})
	expectMentions(t, string(p.model.Requests()[1].Body), `"image_url":"data:image/png;base64,`)
}

func TestCodexCompactsALongConversation(t *testing.T) {
	slow(t)
	p := projectWith(t, map[string]string{configPath: useCodex}, func(r fakemodel.Request) fakemodel.Reply {
		switch {
		case r.Schema == nil:
			return fakemodel.Text("The ducks were counted.")
		case strings.Contains(r.Prompt, "The ducks were counted."):
			return fakemodel.StructuredOutput(map[string]any{"outcome": "done", "title": "Count", "summary": "Counted."})
		}
		return fakemodel.Bash("true").WithUsage(fakemodel.Usage{CacheRead: 600_000})
	})
	p.executeOn(t, codexMachine(t), p.onlyOpenAI()).expect(t, 0, map[string]string{"outcome": "no-change"})
}

func TestCodexsOwnWebSearchIsRefused(t *testing.T) {
	slow(t)
	p := scriptedProject(t, map[string]string{configPath: useCodex},
		fakemodel.Bash(`/proc/$PPID/exe exec --model gpt-5.5 -c 'web_search="live"' "Search for ducks" </dev/null 2>&1 | tail -n 5`))
	p.executeOn(t, codexMachine(t), p.onlyOpenAI()).expect(t, 0, map[string]string{"outcome": "no-change"})
	expectMentions(t, p.toolResults()[0].Text, "fetch for the worker")
	for _, request := range p.model.Requests() {
		if slices.Contains(request.Tools, "web_search") {
			t.Error("the provider was offered a search")
		}
	}
}

func TestCodexStopsAtALimitAndKeepsTheWork(t *testing.T) {
	slow(t)
	for limit, c := range map[string]struct{ config, says string }{
		"turns":  {`{"defaults": {"engine": "codex", "max_turns": 2}}`, "ran out of turns"},
		"budget": {`{"defaults": {"engine": "codex"}, "limits": {"usd_per_run": 1}}`, "is spent"},
	} {
		t.Run(limit, func(t *testing.T) {
			dear := fakemodel.Usage{Output: 60_000}
			p := scriptedProject(t, map[string]string{configPath: c.config}, fakemodel.Bash("echo one > work.txt").WithUsage(dear),
				fakemodel.Bash("echo two >> work.txt").WithUsage(dear), fakemodel.Bash("echo three >> work.txt").WithUsage(dear))
			executed := p.executeOn(t, codexMachine(t), p.onlyOpenAI())
			executed.expect(t, 1, map[string]string{"outcome": "stopped", "cost-usd": "1.2000"})
			if work, err := p.hub.ReadFile(executed.outputs["branch"], "work.txt"); work != "one\ntwo\n" {
				t.Errorf("the branch has %q (%v)", work, err)
			}
			expectMentions(t, p.commentsText(), c.says, "2 turns")
		})
	}
}

func TestCodexsFailuresNameTheCauseAndTheFix(t *testing.T) {
	slow(t)
	failure := func(status int, code, message string) fakemodel.Reply {
		return fakemodel.Reply{Status: status, Code: code, Text: message}
	}
	for name, c := range map[string]struct {
		config, says string
		inputs       map[string]string
		reply        fakemodel.Reply
	}{
		"a wrong key":  {inputs: map[string]string{"openai-api-key": openAIKey}, says: "check the secret behind openai-api-key"},
		"no credit":    {reply: failure(429, "insufficient_quota", "You exceeded your current quota."), says: "no credit left"},
		"a rate limit": {reply: failure(429, "rate_limit_exceeded", "Request too large."), says: "no wait would lift"},
		"an unknown model": {
			reply: failure(404, "model_not_found", "The model `gpt-9` does not exist or you do not have access to it."), says: "correct the model",
		},
		"a wrong address": {reply: failure(404, "", "Nothing here."), says: "check openai-base-url"},
		"prose":           {reply: fakemodel.Text("All done!"), says: "without giving its result"},

		"no URL":                  {inputs: map[string]string{"openai-base-url": "gateway/v1"}, says: "openai-base-url is no base URL"},
		"no engine in the config": {config: "{}", says: "defaults.engine"},
		"no key for the reviewer": {
			config: `{"review": {"engine": "codex"}}`, inputs: map[string]string{"anthropic-api-key": modelKey, "openai-api-key": ""},
			says: "set the openai-api-key input",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := scriptedProject(t, map[string]string{configPath: cmp.Or(c.config, useCodex)}, c.reply)
			inputs := p.onlyOpenAI()
			maps.Copy(inputs, c.inputs)
			p.executeOn(t, codexMachine(t), inputs).expect(t, 1, nil)
			expectMentions(t, p.commentsText(), c.says)
			if calls := len(p.model.Requests()); strings.HasPrefix(name, "no ") && c.reply.Status == 0 && calls > 0 {
				t.Errorf("%d model calls came before the mistake was found", calls)
			}
		})
	}
}
