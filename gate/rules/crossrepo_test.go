package rules

import (
	"slices"
	"testing"

	"github.com/org/autoducks-action/internal/config"
)

func TestCrossRepoPaths(t *testing.T) {
	merge := config.Merge{CrossRepoPaths: []string{"proto/**"}}
	for _, files := range []Files{edited(".gitmodules"), edited("proto/a.proto"), {{Path: "a.proto", OldPath: "proto/a.proto"}}} {
		if !trips(CrossRepoGate, files, merge) {
			t.Errorf("%v passes", files)
		}
	}
	if trips(CrossRepoGate, edited("cart/total.go"), merge) {
		t.Error("a harmless file is held")
	}
}

func TestDependsOnAsPeopleTypeIt(t *testing.T) {
	for body, want := range map[string][]string{
		"Tidy.\r\n\r\nDepends-On: acme/api#4\r\n": {"acme/api#4"},
		"- [ ] **depends on:** acme/api#4":        {"acme/api#4"},
		"DEPENDS-ON :https://example.com/1":       {"https://example.com/1"},
		"Depends-On:\n\n- acme/api#4":             {"acme/api#4"},
		"Depends-On:\n\n## Notes":                 nil,
		"Depends-On: acme/api#4\n- Tidy.":         {"acme/api#4"},
		"Depends-On:":                             nil,
		"Depends-On: None.":                       nil,
		"The total depends on: the tax":           nil,
	} {
		if got := dependencies(body); !slices.Equal(got, want) {
			t.Errorf("dependencies(%q) = %q, want %q", body, got, want)
		}
	}
}

func TestDependenciesInAnyWording(t *testing.T) {
	const link = "https://github.example/acme/api/pull/4"
	for want, bodies := range map[bool][]string{
		true: {
			"Depends on acme/api#4", "depends on #4", "**Depends on** acme/api#4", "DEPENDS UPON GH-4", "Tidy. This depends on api#4.",
			"Depends-On:\r\n" + link, "Depends-On:\n\n" + link, "Depends on:\nthe next API release", "`Depends-On:` the API",
			"## Depends on\n\n- the API change", "### Dependencies\n\n1. [ ] acme/api#4", "> ⚠️ Blocked by [the API change](" + link + ")",
			"- [x] Blocked-by: the API", "Requires " + link, "It also requires PR #4", "Needs <" + link + ">", "Dependent on acme/api@1a2b3c",
			"Depends on the new endpoint in acme/api#4", "This PR depends on the API change (acme/api#4)", "Depends\u00a0on\u00a0#4",
			"Do not merge until acme/api#4 lands", "Waiting for `acme/api#4`", "Depends on acme/api PR 4", "Depends on\nacme/api#4",
			"<b>Depends on</b> #4", "_Depends on_ #4", "Depends_On: #4",
		},
		false: {
			"The result depends on the locale.", "The result depends on the locale (see #4).", "It depends on the locale. Refs #4",
			"Depends on the locale, as #4 shows.", "Requires: Go 1.26", "Requires Go 1.26.\n\nCloses #4", "Update dependencies (#4)",
			"<!-- Write Depends on #123 if it does. -->", "Depends-On: <!-- a link -->\n\nCloses #4", "Depends-On:\nReviewer: mia",
			"## Dependencies\n\nNone.\n\nRefs #4", "Blocked by: nothing", "This unblocks #4", "The colour depends on CSS#id",
			"This requires no migration (see #4).",
		},
	} {
		for _, body := range bodies {
			if got := dependencies(body); len(got) > 0 != want {
				t.Errorf("dependencies(%q) = %q", body, got)
			}
		}
	}
}
