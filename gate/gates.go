package gate

import "github.com/org/autoducks-action/internal/config"

// gate is one question that a pull request must answer. Its value is the name that people see.
type gate string

const (
	crossRepoGate gate = "Cross-repo"
	sensitiveGate gate = "Sensitive paths"
	testsGate     gate = "Test coverage"
	ciGate        gate = "CI"
	contentGate   gate = "Content"
	pullGate      gate = "Pull request" // what concerns the pull request rather than its change: label, fork, reviews, conflicts
)

// gateRow is all that the rest of the package knows of a gate. A released exit code or bit never changes.
type gateRow struct {
	name     gate
	exitCode int  // of a sweep of one pull request, when this is the first gate that holds it
	bit      uint // stands for the gate in the state that a hold's comment stores
	judge    func(facts, policy) []cause
	applies  func(facts, policy) bool // nil for a gate that every pull request must pass
	byPaths  bool                     // it can judge a bare list of paths, as explain asks
}

// gates are in the order of the report. A new gate is a file with its judge, and a row here.
var gates = []gateRow{
	{name: crossRepoGate, exitCode: 11, bit: 1 << 0, judge: judgeCrossRepo, byPaths: true},
	{name: sensitiveGate, exitCode: 12, bit: 1 << 1, judge: judgeSensitivePaths, byPaths: true},
	{name: testsGate, exitCode: 13, bit: 1 << 2, judge: judgeTestCoverage, byPaths: true},
	{name: ciGate, exitCode: 14, bit: 1 << 3, judge: checksMustPass},
	{name: pullGate, exitCode: 15, bit: 1 << 4, judge: judgePull},
	{name: contentGate, exitCode: 16, bit: 1 << 5, judge: judgeContent, applies: contentApplies},
}

// ask puts the facts to each of the gates, and marks each cause with the gate that gave it.
func ask(rows []gateRow, f facts, rules policy) []cause {
	var causes []cause
	for _, row := range rows {
		for _, c := range row.judge(f, rules) {
			c.gate = row.name
			causes = append(causes, c)
		}
	}
	return causes
}

func gatesFor(f facts, rules policy) []gateRow {
	return where(gates, func(row gateRow) bool { return row.applies == nil || row.applies(f, rules) })
}

func pathGates() []gateRow { return where(gates, func(row gateRow) bool { return row.byPaths }) }

// judgePaths judges changed files that belong to no pull request.
func judgePaths(files changes, cfg config.Config) []cause {
	return ask(pathGates(), facts{files: files, provisional: true}, policy{Config: cfg})
}
