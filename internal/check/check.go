// Package check finds the mistakes in a repository's set-up: its config, its workflows and,
// given a client, its settings on GitHub. The rules are in one table, and their functions in a file for each subject.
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
	find finder
	// needsConfig keeps a rule quiet while the config has mistakes, as it would judge a guess.
	needsConfig bool
}

type (
	finder   func(*repository, reporter)
	reporter func(level Level, place Place, format string, args ...any)
)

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
		{"inputs", allOf(modeAndVerbAreKnown, eachStep(registryLoginsAreSecrets, workflow.RunAgent, workflow.FillCache)), false},
		{"app", eachStep(theAppIsGivenWhole, writingModes...), false},
		{"versions", allStepsUseOneVersion, false},
		{"reference", referencesResolve, false},
		{"runner", eachStep(theRunnerHasDocker, workflow.Modes()...), false},
		{"no-key", eachStep(eachEngineHasAKey, workflow.RunAgent), true},
		{"cloud", eachStep(theCloudIsGivenWhole, workflow.RunAgent), false},
		{"ungated-key", modelKeysAreBehindTheGate, false},
		{"gate-ignored", eachStep(theGateCanFailItsJob, workflow.Authorize), false},
		{"concurrency", eachStep(concurrencyIsBehindTheGate, commandModes...), false},
		{"permissions", permissionsFitTheJob, true},
		{"filter", filtersPassEveryCommand, true},
		{"triggers", allOf(eachWorkflow(followUpsCanRun), eachWorkflow(triggersReachTheAction), autoReviewHasItsTrigger), true},
		{"workflow-run", eachWorkflow(workflowRunNamesCI), true},
		{"timeout", eachStep(theJobOutlastsTheRun, workflow.RunAgent), true},
		{"ci-workflows", ciWorkflowsCanBeStarted, true},
		{"cache", allOf(eachStep(theCacheIsTheDefaultBranchs, workflow.RunAgent), eachStep(theCacheCanBeFilled, workflow.FillCache)), false},
		{"patterns", patternsMatchFiles, true},
		{"merge-token", eachStep(mergesStartPushWorkflows, workflow.GatedMerge), false},
		{"up-to-date", ciRunsAfterAnUpdate, true},
		{"worker-ci", workersCIHasNothingToSteal, true},
		{"settings", settingsAllowTheWork, false},
	}
}

func allOf(finders ...finder) finder {
	return func(r *repository, report reporter) {
		for _, find := range finders {
			find(r, report)
		}
	}
}

// eachStep applies a rule to every step that runs the action in one of the modes.
func eachStep(find func(*repository, actionStep, reporter), modes ...workflow.Mode) finder {
	return func(r *repository, report reporter) {
		for _, s := range r.steps.in(modes...) {
			find(r, s, report)
		}
	}
}

// eachWorkflow applies a rule to every workflow that takes commands or merges.
func eachWorkflow(find func(*repository, *workflow.File, reporter)) finder {
	return func(r *repository, report reporter) {
		for _, w := range r.workflows {
			if w.Has(writingModes...) {
				find(r, w, report)
			}
		}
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
	if api != nil {
		repo.resolve(func(repository, ref, file string) error { return api.FindFile(ctx, repository, ref, file) })
	}
	return repo.judge(rules()...)
}

func (r *repository) judge(rules ...rule) []Finding {
	findings, seen := []Finding{}, map[Finding]bool{}
	for _, rule := range rules {
		if rule.needsConfig && r.configErr != nil {
			continue
		}
		rule.find(r, func(level Level, place Place, format string, args ...any) {
			place.File = printable(place.File)
			finding := Finding{level, rule.name, place, printable(fmt.Sprintf(format, args...))}
			if !seen[finding] { // Steps and jobs may share a mistake, such as through an anchor.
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
