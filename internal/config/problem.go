package config

import (
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/go-multierror"

	"github.com/org/autoducks-action/internal/command"
)

// maxProblems bounds the report on a file that is wrong throughout.
const maxProblems = 100

// Problem is one mistake or warning, with its place.
type Problem struct {
	Line, Column int
	Key          string // such as security.deny[2]; empty for the whole file
	Message      string // what is wrong; what to do
}

func (p Problem) Error() string {
	place := fmt.Sprintf("%s:%d:%d: ", path.Base(Path), p.Line, p.Column)
	if p.Key == "" {
		return place + p.Message
	}
	return place + p.Key + ": " + p.Message
}

// InvalidError is a config that was read and has mistakes.
type InvalidError struct{ Problems []Problem }

// Error gives one mistake a line.
func (e *InvalidError) Error() string { return e.Unwrap().Error() }

// Unwrap lets errors.As reach each Problem.
func (e *InvalidError) Unwrap() error {
	all := &multierror.Error{ErrorFormat: OnePerLine}
	for _, problem := range e.Problems {
		all = multierror.Append(all, problem)
	}
	return all
}

// OnePerLine is the format of every list of mistakes, in the config or in a step's inputs.
func OnePerLine(problems []error) string {
	lines := make([]string, len(problems))
	for i, problem := range problems {
		lines[i] = problem.Error()
	}
	return strings.Join(lines, "\n")
}

// findings collects the problems of one text.
type findings struct {
	text               string
	top                []key // the keys of the whole file
	mistakes, warnings []Problem
}

func (f *findings) add(list *[]Problem, offset int, key, message string) {
	if len(*list) > maxProblems {
		return
	}
	if len(*list) == maxProblems {
		message = fmt.Sprintf("more problems follow; fix the first %d to see them", maxProblems)
	}
	line, column := position(f.text, offset)
	*list = append(*list, Problem{line, column, key, message})
}

func position(text string, offset int) (line, column int) {
	before := text[:offset]
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
}

// suggest is the fix for a word that is none of the names.
func suggest(word string, names []string) string {
	if name, near := command.NearMiss(word, names); near {
		return fmt.Sprintf("did you mean %q?", name)
	}
	return "use one of " + strings.Join(names, ", ")
}
