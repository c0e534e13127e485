package config

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/redact"
)

// configs has each repository's config, and this one's under "".
type configs map[string]string

func (c configs) File(ctx context.Context, path string) ([]byte, error) {
	return c.FileOf(ctx, "", path)
}

func (c configs) FileOf(_ context.Context, repository, path string) ([]byte, error) {
	if content, found := c[repository]; found && path == Path {
		return []byte(content), nil
	}
	return nil, &github.Error{Status: http.StatusNotFound}
}

func extending(t *testing.T, policy, own string) (_ Config, warnings string) {
	t.Helper()
	var log strings.Builder
	all := configs{"": `{"extends": "acme/policy", ` + own + `}`, "acme/policy": "{" + policy + "}"}
	got, err := Load(t.Context(), all, actions.NewLog(&log, redact.New()))
	if err != nil {
		t.Fatal(err)
	}
	return got, log.String()
}

func expectConfig(t *testing.T, got Config, keys string) {
	t.Helper()
	want, _, err := Parse([]byte("{"+keys+"}"), nil)
	ignored := cmp.Options{cmpopts.EquateEmpty(), cmpopts.IgnoreFields(Config{}, "Extends", "Security.Policy")}
	if diff := cmp.Diff(want, got, ignored); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

// Each key with a direction is at one end in strictKeys, and at the other in looseKeys.
const (
	strictKeys = `"security": {"untrusted_authors": "deny", "deny": ["sam"]},
		"limits": {"usd_per_run": 1, "minutes_per_run": 1, "usd_per_day": 1, "usd_per_month": 1, "usd_per_person_per_day": 1},
		"follow_up": {"ci": false, "reviews": false, "conflicts": false, "max_rounds": 1}, "review": {"withhold_at": "low"},
		"merge": {"blocking_labels": ["no"], "sensitive_paths": ["a/**"], "cross_repo_paths": ["b/**"], "required_checks": ["test"],
			"ci_workflows": ["ci.yml"], "ignored_checks": [], "allow_no_checks": false, "content_scope": "all", "up_to_date": true,
			"content_rules": {"tests": true, "dependencies": true, "build": true, "opaque": true, "data": true}},
		"discord": {"replyAuthors": []}, "worker": {"allowed_hosts": [], "private_hosts": [], "registries": false,
			"trusted_workflows": []},
		"checks": {"enabled": true, "commands": [{"run": "make"}]}, "commits": {"sign": true}`
	looseKeys = `"security": {"untrusted_authors": "vouch", "codeowners": true, "deny": []},
		"limits": {"usd_per_run": 9, "minutes_per_run": 9, "usd_per_day": 9, "usd_per_month": 9, "usd_per_person_per_day": 9},
		"follow_up": {"ci": true, "reviews": true, "conflicts": true, "max_rounds": 9}, "review": {"withhold_at": "critical"},
		"merge": {"blocking_labels": [], "sensitive_paths": [], "cross_repo_paths": [], "required_checks": [],
			"ci_workflows": [], "ignored_checks": ["test"], "allow_no_checks": true, "content_scope": "action", "up_to_date": false,
			"content_rules": {"tests": false, "dependencies": false, "build": false, "opaque": false, "data": false}},
		"discord": {"replyAuthors": [1]}, "worker": {"allowed_hosts": ["*"], "private_hosts": ["a.test"], "registries": true,
			"trusted_workflows": ["ci.yml"]},
		"checks": {"enabled": false, "commands": []}, "commits": {"sign": false}`
)

func TestARepositoryInheritsAndNarrowsAPolicyAndCannotUndoIt(t *testing.T) {
	inherited, warnings := extending(t, strictKeys, "")
	if expectConfig(t, inherited, strictKeys); warnings != "" {
		t.Error(warnings)
	}
	narrowed, warnings := extending(t, looseKeys, strings.Replace(strictKeys, `"deny": [`, `"codeowners": false, "deny": [`, 1))
	if expectConfig(t, narrowed, strictKeys); warnings != "" {
		t.Error(warnings)
	}
	held, warnings := extending(t, strictKeys, looseKeys)
	if expectConfig(t, held, strictKeys); !strings.Contains(warnings, "extends: limits.usd_per_run goes past what acme/policy allows") {
		t.Error(warnings)
	}
}

func TestHowAKeyMeetsItsPolicy(t *testing.T) {
	for _, test := range []struct{ policy, own, want string }{
		{`"worker": {"toolchains": {"go": "1.25"}}`, `"worker": {"toolchains": "auto"}`, `"worker": {"toolchains": "auto"}`},
		{strictKeys, `"review": {"withhold_at": null}, "checks": {"enabled": "", "commands": null}`, strictKeys},
		{strictKeys, `"review": null, "checks": "", "usd_per_run": 9, "defaults": {"limits": {"usd_per_run": 9}}`, strictKeys},
		{``, `"limits": {"usd_per_day": 70, "usd_per_run": 70}`, `"limits": {"usd_per_day": 70}`},
		{
			`"merge": {"sensitive_paths": ["a/**", "!a/b/**"]}`, `"merge": {"sensitive_paths": ["a/b/c", "!a/**", " !auth/**"]}`,
			`"merge": {"sensitive_paths": ["a/**", "!a/b/**", "a/b/c"]}`,
		},
		{
			`"worker": {"allowed_hosts": ["*.a.test", "b.test"]}`,
			`"worker": {"allowed_hosts": ["x.a.test", "*.x.a.test", "a.test", "xa.test", "*.b.test", "b.test", "*.test", "*"]}`,
			`"worker": {"allowed_hosts": ["x.a.test", "*.x.a.test", "b.test"]}`,
		},
		{
			``, `"merge": {"ready_label": "bug", "hold_label": "x", "test_paths": ["**"]}, "review": {"security_guidelines": "x"},
			"discord": {"channelId": 1}`, ``,
		},
		{
			`"triggers": {"execute": ["ship"]}, "defaults": {"model": "opus", "effort": "low"}`,
			`"triggers": {"execute": ["go"]}, "defaults": {"model": "haiku"}`,
			`"triggers": {"execute": ["ship", "go"]}, "defaults": {"model": "haiku", "effort": "low"}`,
		},
	} {
		got, _ := extending(t, test.policy, test.own)
		expectConfig(t, got, test.want)
	}
}

func TestAPolicyThatCannotBeHadMakesTheConfigInvalid(t *testing.T) {
	const own = `{"extends": "acme/policy"}`
	for want, all := range map[string]configs{
		"give the org-token input":      {"": own},
		"acme/policy has mistakes":      {"": own, "acme/policy": `{"security": {"denny": []}}`},
		"has extends too":               {"": own, "acme/policy": `{"extends": "acme/other"}`},
		"acme/policy extends itself":    {"": own, "acme/policy": `{"extends": "Acme/Policy"}`},
		"with no address":               {"": `{"extends": "https://github.com/acme/policy"}`},
		"write only owner/name":         {"": `{"extends": "github.com/acme"}`},
		`did you mean "extends"`:        {"": `{"extend": "acme/policy"}`},
		"must be text":                  {"": `{"extends": null}`},
		`"" is not valid`:               {"": `{"extends": ""}`},
		`"acme/.." is not valid`:        {"": `{"extends": "acme/.."}`},
		`"acme/policy@v1" is not valid`: {"": `{"extends": "acme/policy@v1"}`},
	} {
		got, err := Load(t.Context(), all, actions.NewLog(io.Discard, redact.New()))
		if _, invalid := errors.AsType[*InvalidError](err); !invalid || !strings.Contains(fmt.Sprint(err), want) || !cmp.Equal(got, Config{}) {
			t.Errorf("got %v, want %q and no config", err, want)
		}
	}
}

func TestAPolicyIsFoundAsPeopleNameIt(t *testing.T) {
	for _, name := range []string{" acme/policy ", "acme/policy/", "/acme/policy", "acme/policy.git", "acme/policy.git/"} {
		all := configs{"": `{"extends": "` + name + `"}`, "acme/policy": `{"start_label": "go"}`}
		if got, err := Load(t.Context(), all, actions.NewLog(io.Discard, redact.New())); err != nil || got.StartLabel != "go" {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestNoValueTurnsAPolicysLimitOff(t *testing.T) {
	for _, value := range []string{"0", "-1", "null", `""`, "false", "1e999"} {
		for _, own := range []string{`"limits": %s`, `"limits": {"usd_per_day": %s}`, `"follow_up": {"max_rounds": %s}`} {
			all := configs{"": `{"extends": "acme/policy", ` + fmt.Sprintf(own, value) + "}", "acme/policy": "{" + strictKeys + "}"}
			if _, err := Load(t.Context(), all, actions.NewLog(io.Discard, redact.New())); err == nil || errors.Is(err, ErrNoPolicy) {
				t.Errorf("%s: %v", all[""], err)
			}
		}
	}
}

func TestASlipInAPolicyIsShownWhereItIsUsed(t *testing.T) {
	_, warnings := extending(t, `"review": {"withhold_as": "low"}`, "")
	if !strings.Contains(warnings, `in acme/policy, autoducks.json:1:13: review.withhold_as: unknown key, ignored; did you mean`) {
		t.Error(warnings)
	}
}

func TestOfflineThePolicyIsLeftOutWithAWarning(t *testing.T) {
	content := []byte("\ufeff{\"extends\": \"acme/.github\", // ours\n\"start_label\": \"go\"}")
	if _, warnings, err := Parse(content, nil); err != nil || !strings.Contains(fmt.Sprint(warnings), "leaves it out") {
		t.Error(warnings, err)
	}
	alone, err := WithoutExtends(content)
	if got, warnings, _ := Parse(alone, nil); err != nil || warnings != nil || got.StartLabel != "go" {
		t.Errorf("%s: %v", alone, err)
	}
}

// A new key must not slip past a policy because nobody thought of it.
func TestEveryKeyHasABoundOrIsCalledFree(t *testing.T) {
	judgedTwice := []string{"security.trusted_associations", "security.allow", "security.deny", "security.per_agent"}
	manual, bounds := read(t, "../../docs/policy.md"), new(Config).bounds(Config{})
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+?)`").FindAllStringSubmatch(keyRows("", newDraft(nil).keys().keys), -1)[1:] {
		name := row[1]
		documented := regexp.MustCompile("(?m)^\\| .*`" + name + "`.* \\| (.*)$").FindStringSubmatch(manual)
		held := slices.Contains(judgedTwice, name) || slices.ContainsFunc(bounds, func(b bound) bool { return b.key == name })
		if documented == nil || held == strings.Contains(documented[1], "freely") {
			t.Errorf("give %s a row in bounds.go or call it free, and say which in docs/policy.md", name)
		}
	}
}
