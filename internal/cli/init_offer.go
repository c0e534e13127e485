package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/term"

	"github.com/org/autoducks-action/internal/setup"
)

// offer starts gh only where a person can be asked, or has said yes. Some CI systems give a job a terminal that nobody reads.
func (s *session) offer(ctx context.Context, steps []setup.Step, host, repository string, yes bool) ([]setup.Step, []string, error) {
	gh := setup.GH{Host: host, Repository: repository, Env: s.env, Hide: s.redactor.Learn}
	switch {
	case host == "" || host != "github.com" && !strings.EqualFold(host, s.env["GH_HOST"]): // gh would send any host an Enterprise token.
		return steps, []string{}, errors.New("no step was done for you, as the origin remote is not on github.com or GH_HOST")
	case yes:
	case isTerminal(s.process.Stdin) && isTerminal(s.process.Stdout) && isTerminal(s.stderr) && s.env["CI"] == "":
		gh.Ask = func(question string, hidden bool) string { return s.ask(ctx, question, hidden) }
	default:
		return steps, []string{}, errors.New("to have gh store the secrets and change the settings, run this on a terminal or with --yes")
	}
	return gh.Finish(ctx, steps)
}

// ask gives an empty answer after Ctrl-C, and leaves the terminal as it found it.
func (s *session) ask(ctx context.Context, question string, hidden bool) string {
	terminal := int(s.process.Stdin.Fd())
	state, err := term.GetState(terminal)
	if err != nil || ctx.Err() != nil {
		return ""
	}
	defer term.Restore(terminal, state) //nolint:errcheck // Nothing else could mend the terminal.
	fmt.Fprint(s.stderr, question)
	answer := make(chan []byte, 1)
	go func() { // A read that fails gives no answer.
		var line []byte
		if hidden {
			line, _ = term.ReadPassword(terminal)
			fmt.Fprintln(s.stderr)
		} else {
			line, _ = bufio.NewReader(s.process.Stdin).ReadBytes('\n')
		}
		answer <- line
	}()
	select {
	case line := <-answer:
		return strings.TrimSpace(string(line))
	case <-ctx.Done():
		return ""
	}
}
