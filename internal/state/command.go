package state

import (
	"cmp"
	"strings"

	"github.com/org/autoducks-action/internal/github"
)

// Command is who gave a command, and when. It holds no association, which would outlive their access.
type Command struct {
	By   string      `json:"by"`
	Kind TriggerKind `json:"kind"`
	Key  int64       `json:"key,omitempty"`
	At   int64       `json:"at"` // in Unix seconds
}

// CommandOf is the same for every delivery and re-run of one command.
func CommandOf(cause Trigger) Command {
	return Command{By: cause.Actor.Login, Kind: cause.Kind, Key: cause.Key, At: max(cause.At.Unix(), 0)}
}

// Person has no association, so the ladder asks GitHub what access they have now.
func (c Command) Person() github.User {
	return github.User{Login: c.By, Bot: strings.HasSuffix(c.By, "[bot]")}
}

// After orders commands by when they were given, and not by when they ran. None comes after itself.
func (c Command) After(other Command) bool {
	same := c.Key != 0 && c.Key == other.Key && c.Kind == other.Kind
	return !same && cmp.Or(cmp.Compare(c.At, other.At), cmp.Compare(c.Key, other.Key)) > 0
}
