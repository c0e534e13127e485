package setup

import (
	"slices"
	"strconv"
	"strings"

	"github.com/org/autoducks-action/internal/workflow"
)

// scheduleNote ends each schedule that init writes. A workflow without it is from a release that ran every 15 minutes.
const scheduleNote = "init keeps your edits to this line"

// usualCron keeps an idle repository within 4 jobs a day with an App, and 24 without, where fewer events fire.
// Each is off the hour, when GitHub drops fewer scheduled runs. The first pass of a day finds the day's money new.
func (w Workflow) usualCron(mode workflow.Mode) string {
	ifApp := func(with, without string) string {
		if w.App {
			return with + " * * *"
		}
		return without + " * * *"
	}
	switch {
	case mode == workflow.RunAgent:
		return ifApp("3 0,12", "3 */2")
	case mode == workflow.FillCache:
		return "7 0 * * *"
	case w.Config.Discord.ChannelID != "": // A reply there sends no event.
		return "47 * * * *"
	case w.Cache:
		return ifApp("17 6", "17 */3")
	}
	return ifApp("37 6,18", "37 */2")
}

// Schedule is the trigger's line in the workflow of that mode.
func (w Workflow) Schedule(mode workflow.Mode, purpose string) string {
	entries := []string{scheduleEntry(w.usualCron(mode), "")}
	if w.editedCrons != nil {
		entries = *w.editedCrons
	}
	line := "schedule: [" + strings.Join(entries, ", ") + "] # " + purpose + "; " + scheduleNote
	if len(entries) == 0 {
		return "# " + line
	}
	return line
}

func scheduleEntry(cron, timezone string) string {
	if timezone != "" {
		timezone = ", timezone: " + strconv.Quote(timezone)
	}
	return "{cron: " + strconv.Quote(cron) + timezone + "}"
}

// editedCrons is nil unless a person has changed or removed the schedule of a workflow that was written with that form's options.
func (w installed) editedCrons(mode workflow.Mode, form Workflow) *[]string {
	var usual []string
	if !strings.Contains(w.content, scheduleNote) {
		usual = []string{"3,18,33,48 * * * *", "7,22,37,52 * * * *"}
	}
	for _, form.Cache = range []bool{false, true} { // Either may have changed since the file was written.
		for _, form.Config.Discord.ChannelID = range []string{"", "any"} {
			usual = append(usual, form.usualCron(mode))
		}
	}
	var entries []string
	for _, entry := range w.file.Schedule() {
		entries = append(entries, scheduleEntry(entry.Get("cron").Text(), entry.Get("timezone").Text()))
	}
	isUsual := slices.ContainsFunc(usual, func(cron string) bool { return slices.Equal(entries, []string{scheduleEntry(cron, "")}) })
	predatesSchedules := mode == workflow.RunAgent && !w.file.StartsOn("pull_request_review") && !strings.Contains(w.content, "autoducks-wake")
	if isUsual || len(entries) == 0 && predatesSchedules {
		return nil
	}
	return &entries
}

// ScheduledJobs is how many jobs the action's workflows start in a month in which nothing happens.
func (r Result) ScheduledJobs() (jobs int) {
	for _, file := range r.Files {
		if content := file.content; workflow.IsPath(file.Path) && file.Outcome != Removed {
			if file.Outcome == Kept {
				content = file.found
			}
			jobs += workflow.Parse(file.Path, []byte(content)).RunsAMonth()
		}
	}
	return jobs
}
