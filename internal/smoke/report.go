package smoke

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/markdown"
	"github.com/org/autoducks-action/internal/workflow"
)

// The questions that the test settles.
const (
	ledgerQuestion     = "The ledger"
	maintainerQuestion = "A maintainer's command"
	sandboxQuestion    = "The sandbox's probe"
	signingQuestion    = "Signed commits"
	ciQuestion         = "CI starts by itself"
	strangerQuestion   = "A stranger's command"
)

// An Answer is one row of the report. Its text is Markdown, and says what to do next unless it passed.
type Answer struct {
	Question string `json:"question"`
	Result   Result `json:"result"`
	Text     string `json:"text"`
}

// Report is what the test came to.
type Report struct {
	Answers []Answer
	Facts   []string // in Markdown
	Error   string   // redacted; empty unless the test failed
}

func unanswered() (answers []Answer) {
	for _, question := range []string{ledgerQuestion, maintainerQuestion, sandboxQuestion, signingQuestion, ciQuestion, strangerQuestion} {
		answers = append(answers, Answer{question, Unknown, "The test ended before it came to this. Mend the error below first."})
	}
	return answers
}

func (r *Report) set(question string, result Result, text string) {
	r.Answers[slices.IndexFunc(r.Answers, func(a Answer) bool { return a.Question == question })] = Answer{question, result, text}
}

func (r *Report) with(result Result) (questions []string) {
	for _, answer := range r.Answers {
		if answer.Result == result {
			questions = append(questions, answer.Question)
		}
	}
	return questions
}

// answer returns a function that records the answer, and shows it as progress.
func (t *test) answer(question string) func(Result, string) {
	return func(result Result, text string) {
		t.report.set(question, result, text)
		t.sayf(result, "%s: %s", question, text)
	}
}

// ended records how a scenario ended, and returns its error.
func (t *test) ended(ctx context.Context, question, passed string, err error) error {
	if err == nil {
		t.report.set(question, OK, passed)
	} else if ctx.Err() == nil {
		t.report.set(question, Fail, "See the error below.")
	}
	return err
}

// noteFacts keeps what the action's maintainers would ask about the run.
func (t *test) noteFacts(seen evidence, log runLog) {
	note := func(name string, values ...string) {
		if value := strings.Join(strings.Fields(strings.Join(values, " ")), " "); value != "" {
			t.report.Facts = append(t.report.Facts, name+": "+t.quote(value))
		}
	}
	for _, r := range seen.gateRuns() {
		note("Run", r.URL)
		for _, job := range r.workflow.Jobs {
			if steps := job.StepsIn(workflow.RunAgent); len(steps) > 0 {
				uses := steps[0].Get("uses").Text()
				note("Action", uses, log.find(`Download action repository '`+regexp.QuoteMeta(uses)+`' (.*)`))
				break
			}
		}
	}
	note("Runner", log.find(`Current runner version: '(.*)'`), log.find(`Image: (.*)`))
	switch login := seen.actionLogin(); {
	case login == github.WorkflowLogin:
		note("Token", "the workflow's")
	case strings.HasSuffix(login, "[bot]"):
		note("Token", "an App's")
	case login != "":
		note("Token", "personal")
	}
	note("The run's first error", log.find(anError+`(.*)`))
}

// Markdown is fit for a public issue. Issue numbers, logins and addresses stand only in code, where GitHub links and notifies nothing.
func (r *Report) Markdown() string {
	words := map[Result]string{OK: "✅ pass", Fail: "❌ fail", Unknown: "❔ could not be told", Off: "➖ not in use"}
	var rows [][]string
	for _, answer := range r.Answers {
		rows = append(rows, []string{answer.Question, words[answer.Result], answer.Text})
	}
	verdict, failure := "passed", ""
	if r.Error != "" {
		verdict, failure = "failed", markdown.Block("text", r.Error)
	} else if open := len(r.with(Unknown)); open > 0 {
		verdict = fmt.Sprintf("found no fault, but left %s open", markdown.Count(open, "question"))
	}
	return markdown.Paragraphs("### The autoducks smoke test "+verdict, markdown.Table([]string{"Question", "Result", "Detail"}, rows),
		failure, markdown.Bullets(r.Facts, func(fact string) string { return fact }))
}
