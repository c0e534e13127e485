package workflow

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Schedule lists the entries of that trigger.
func (w *File) Schedule() []Node { return w.Get("on").Get("schedule").Items() }

// RunsAMonth is how often the schedule starts the workflow in 30 days, on average. An entry that GitHub would refuse starts nothing.
func (w *File) RunsAMonth() int {
	const days = 28*365 + 7 // After that long, the days of the week repeat.
	runs := 0
	for _, entry := range w.Schedule() {
		fields := strings.Fields(strings.ToUpper(entry.Get("cron").Text()))
		if len(fields) != 5 {
			continue
		}
		dates := cronValues(fields[2], 1, 31)
		months := cronValues(fields[3], 1, 12, strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")...)
		weekdays := cronValues(fields[4], 0, 6, strings.Fields("SUN MON TUE WED THU FRI SAT")...)
		aDay := len(cronValues(fields[0], 0, 59)) * len(cronValues(fields[1], 0, 23))
		for i := range days {
			day := time.Date(2001, 1, 1+i, 0, 0, 0, 0, time.UTC)
			byDate, byWeekday := dates[day.Day()], weekdays[int(day.Weekday())]
			eitherWillDo := fields[2] != "*" && fields[4] != "*"
			if months[int(day.Month())] && (byDate && byWeekday || eitherWillDo && (byDate || byWeekday)) {
				runs += aDay
			}
		}
	}
	return (runs*30 + days/2) / days
}

// cronValues reads one field, such as 1-5, */2 or MON,FRI. The names stand for the numbers from least on.
func cronValues(field string, least, most int, names ...string) map[int]bool {
	number := func(text string) int {
		if at := slices.Index(names, text); at >= 0 {
			return least + at
		} else if n, err := strconv.Atoi(text); err == nil {
			return n
		}
		return -1
	}
	values := map[int]bool{}
	for part := range strings.SplitSeq(field, ",") {
		span, every, hasStep := strings.Cut(part, "/")
		first, last, isRange := strings.Cut(span, "-")
		from, to, step := number(first), number(first), 1
		switch {
		case span == "*":
			from, to = least, most
		case isRange:
			to = number(last)
		case hasStep:
			to = most
		}
		if hasStep {
			step = min(number(every), most+1)
		}
		for n := from; least <= n && n <= min(to, most) && step > 0; n += step {
			values[n] = true
		}
	}
	return values
}
