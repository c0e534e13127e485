package eval

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// A Report is what the attempts came to. It is the JSON form too.
type Report struct {
	Tasks      []Task      `json:"tasks"`
	Rows       []*Row      `json:"rows"`
	Scores     []Score     `json:"scores"`
	Comparison *Comparison `json:"comparison,omitempty"`
	Notes      []string    `json:"notes"`
}

// A Score sums up one set-up. Only final results count in its rates.
type Score struct {
	Setup          string         `json:"setup"`
	Config         string         `json:"config"`
	Finished       int            `json:"finished"`
	Results        map[Result]int `json:"results"`
	Solved         Rate           `json:"solved"`
	WrongButMerged Rate           `json:"wrong_but_merged"`
	USD            float64        `json:"usd"`
	// These are the medians of the solved tasks, and 0 if there is none.
	SolvedUSD     float64 `json:"solved_usd"`
	SolvedSeconds float64 `json:"solved_seconds"`
}

// A Rate is a count, with the range in which the true share lies at 95% confidence.
type Rate struct {
	Count int     `json:"count"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// A Comparison counts the tasks that both set-ups finished and only one solved.
type Comparison struct {
	Only   [2]int  `json:"solved_only_by"`
	Chance float64 `json:"p_value"` // of so uneven a split between set-ups that are equally good
}

func (e *evaluation) report() Report {
	tasks := e.asked()
	r := Report{Tasks: append([]Task{}, tasks...), Rows: []*Row{}, Scores: []Score{}, Notes: []string{}}
	bySetup, comparison := make([][]*Row, len(e.setups)), new(Comparison)
	for _, task := range tasks {
		var final []*Row
		for i, setup := range e.setups {
			row := e.rowOf(setup, task)
			if r.Rows, bySetup[i] = append(r.Rows, row), append(bySetup[i], row); row.isFinal() {
				final = append(final, row)
			}
		}
		if len(final) == 2 && final[0].Solved != final[1].Solved {
			comparison.Only[slices.IndexFunc(final, func(row *Row) bool { return row.Solved })]++
		}
	}
	if len(e.setups) == 2 {
		r.Comparison, comparison.Chance = comparison, signTest(comparison.Only[0], comparison.Only[1])
	}
	for i, setup := range e.setups {
		r.Scores = append(r.Scores, scoreOf(setup, bySetup[i]))
		if worker := setup.Config.Worker; len(worker.AllowedHosts) > 0 || worker.Registries {
			r.Notes = append(r.Notes, setup.Source+" opens hosts to the worker. One of them may serve a later release, with the fix.")
		}
	}
	if told := len(slices.DeleteFunc(slices.Clone(tasks), func(task Task) bool { return task.Issue != 0 })); told > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("In %d of %d tasks the text is the commit's message, which can give the answer away. "+
			"A linked issue takes its place only where GH_TOKEN can read one.", told, len(tasks)))
	}
	if slices.ContainsFunc(r.Rows, func(row *Row) bool { return row.Result == Unfinished && row.TooLittleUSD > 0 }) {
		r.Notes = append(r.Notes, "--budget cut attempts off. Those tend to be the hard ones, so the rates may be too good.")
	}
	for _, row := range r.Rows {
		if row.Problem != "" {
			r.Notes = append(r.Notes, fmt.Sprintf("%.7s with %s: %s", row.Commit, row.Setup, row.Problem))
		}
	}
	r.Notes = slices.Compact(r.Notes)
	return r
}

func scoreOf(setup Setup, rows []*Row) Score {
	s := Score{Setup: setup.Name, Config: setup.Source, Results: map[Result]int{}}
	var costs, times []float64
	for _, row := range rows {
		s.Results[row.Result]++
		if s.USD += row.USD + row.LostUSD; row.isFinal() {
			s.Finished++
		}
		if row.Solved {
			costs, times = append(costs, row.USD), append(times, row.Seconds)
		}
	}
	s.Solved, s.WrongButMerged = wilson(len(costs), s.Finished), wilson(s.Results[WrongButMerged], s.Finished)
	s.SolvedUSD, s.SolvedSeconds = median(costs), median(times)
	return s
}

// wilson is Wilson's score interval, which unlike the usual one holds for few tasks and for a count of 0.
func wilson(count, of int) Rate {
	if of == 0 {
		return Rate{High: 1}
	}
	const z = 1.96
	k, n := float64(count), float64(of)
	middle, half := (k+z*z/2)/(n+z*z), z*math.Sqrt(k*(n-k)/n+z*z/4)/(n+z*z)
	return Rate{count, max(middle-half, 0), min(middle+half, 1)}
}

// signTest is the chance that a + b tosses of a fair coin split at least as unevenly as a and b.
func signTest(a, b int) float64 {
	n, sum := a+b, 0.0
	for k, term := 0, math.Pow(0.5, float64(n)); k <= min(a, b); k++ {
		sum, term = sum+term, term*float64(n-k)/float64(k+1)
	}
	return min(2*sum, 1)
}

func median(values []float64) float64 {
	if slices.Sort(values); len(values) == 0 {
		return 0
	}
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// Duration writes seconds as people do, such as 3m10s.
func Duration(seconds float64) string {
	return strings.Replace((time.Duration(math.Round(seconds)) * time.Second).String(), "m0s", "m", 1)
}
