package report

import (
	"fmt"
	"strconv"
	"time"

	"github.com/org/autoducks-action/internal/markdown"
)

const (
	maxWorkersListed = 100
	// maxListsBytes and the table fit in the summary beside a kept patch of the greatest size.
	maxListsBytes = 40_000
)

// describeLaunches gives each worker a row, and its lists while there is room.
func describeLaunches(launches []Launch) string {
	if len(launches) == 0 {
		return ""
	}
	var rows [][]string
	var folded []string
	room, cut := maxListsBytes, len(launches) > maxWorkersListed
	for i, launch := range launches[:min(len(launches), maxWorkersListed)] {
		name := fmt.Sprintf("%d. %s", i+1, launch.Role)
		rows = append(rows, []string{
			name, launch.Took.Round(time.Second).String(), strconv.Itoa(launch.InputTokens), strconv.Itoa(launch.OutputTokens),
			fmt.Sprintf("$%.2f", launch.CostUSD), strconv.Itoa(len(launch.Refused)),
			strconv.Itoa(launch.Turns), strconv.Itoa(launch.Commands.Count), strconv.Itoa(launch.Files.Count),
		})
		lists := markdown.Paragraphs(listed("Commands run†", launch.Commands), listed("Files changed†", launch.Files),
			listed("Hosts refused", Sample{First: launch.Refused}))
		if len(lists) > room {
			cut = true
		} else if lists != "" {
			folded, room = append(folded, markdown.Folded(name, lists)), room-len(lists)
		}
	}
	if cut {
		folded = append(folded, "There is no room for the rest. The `transcript` input keeps a full record.")
	}
	return markdown.Paragraphs(
		markdown.Table([]string{"Worker", "Time", "Tokens in", "Tokens out", "Cost", "Hosts refused", "Turns†", "Commands†", "Files†"}, rows),
		"† The worker's own word. The rest was measured outside its sandbox.", markdown.Paragraphs(folded...))
}

func listed(heading string, sample Sample) string {
	if len(sample.First) == 0 {
		return ""
	}
	list := markdown.Bullets(sample.First, markdown.Code)
	if more := sample.Count - len(sample.First); more > 0 {
		list += fmt.Sprintf("- and %d more", more)
	}
	return markdown.Paragraphs(heading, list)
}
