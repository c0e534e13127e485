// Package check finds the mistakes in a repository's set-up: its config, its workflows and,
// given a client, its settings on GitHub. Each rule is a function in a file of its own.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"github.com/org/autoducks-action/internal/workflow"
)

// Level says how much a finding matters.
type Level string

// Only an error fails the check. A note says what could not be checked.
const (
	Error   Level = "error"
	Warning Level = "warning"
	Note    Level = "note"
)

// Place is where a finding points.
type Place = workflow.Place

// Finding is one thing to know. Its text is printable and on one line, whatever the files hold.
type Finding struct {
	Level Level  `json:"level"`
	Rule  string `json:"rule"`
	Place
	Message string `json:"message"` // what is wrong; what to do
}

// A rule reports what it finds in a repository.
type rule struct {
	name string
	find func(*repository, reporter)
	// needsConfig keeps a rule quiet while the config has mistakes, as it would judge a guess.
	needsConfig bool
}

type reporter func(level Level, place Place, format string, args ...any)

func rules() []rule {
	return []rule{
		{"unreadable", everyFileIsReadable, false},
		{"config", configIsValid, false},
		{"agents", agentsLoad, true},
		{"strangers-trusted", strangersAreNotTrusted, true},
		{"locked-out", someoneCanRunEachVerb, true},
		{"org-token", teamsHaveAnOrgToken, true},
		{"codeowners", codeownersMeansWhatItSays, true},
		{"open-egress", egressIsLimited, true},
		{"no-workflow", aWorkflowRunsCommands, false},
		{"runs-twice", oneWorkflowRunsEachVerb, true},
		{"inputs", modeAndVerbAreKnown, false},
		{"app", theAppIsGivenWhole, false},
		{"versions", allStepsUseOneVersion, false},
		{"no-key", modelJobsHaveAKey, true},
		{"cloud", theCloudIsGivenWhole, false},
		{"ungated-key", modelKeysAreBehindTheGate, false},
		{"gate-ignored", theGateCanFailItsJob, false},
		{"concurrency", concurrencyIsBehindTheGate, false},
		{"permissions", permissionsFitTheJob, true},
		{"filter", filtersPassEveryCommand, true},
		{"triggers", triggersReachTheAction, true},
		{"workflow-run", workflowRunNamesCI, true},
		{"timeout", jobsOutlastTheRun, true},
		{"ci-workflows", ciWorkflowsCanBeStarted, true},
		{"cache", theCacheIsTheDefaultBranchs, false},
		{"patterns", patternsMatchFiles, true},
		{"merge-token", mergesStartPushWorkflows, false},
		{"up-to-date", ciRunsAfterAnUpdate, true},
		{"worker-ci", workersCIHasNothingToSteal, true},
		{"settings", settingsAllowTheWork, false},
	}
}

// Run checks a checkout. With a nil GitHub it makes no request.
func Run(ctx context.Context, files fs.FS, api GitHub) []Finding {
	repo := readRepository(files)
	if api != nil && repo.configErr != nil {
		repo.settings = &settings{err: errors.New("the config comes first")}
	} else if api != nil {
		repo.settings = fetchSettings(ctx, api, repo)
	}
	findings, seen := []Finding{}, map[Finding]bool{}
	for _, rule := range rules() {
		if rule.needsConfig && repo.configErr != nil {
			continue
		}
		rule.find(repo, func(level Level, place Place, format string, args ...any) {
			place.File = printable(place.File)
			finding := Finding{level, rule.name, place, printable(fmt.Sprintf(format, args...))}
			if !seen[finding] { // Jobs may share a mistake through an anchor.
				findings, seen[finding] = append(findings, finding), true
			}
		})
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return findings
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
