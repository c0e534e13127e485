package prompt

import "github.com/org/autoducks-action/internal/lazy"

const pullsTitle = `\b(?:pr|pull.request)\b[^.\n]{0,40}\btitle|\btitle\b[^.\n]{0,40}\b(?:pr|pull.request)\b`

// The bare word is not enough, since code has titles too. In CI's text, the second choice is a failed check's own name.
var (
	titleInSteering = lazy.Regexp(`(?i)` + pullsTitle + `|(?:^|\b(?:the|its|this|new|better|conventional) )title\b|\bretitle|` +
		`\brename (?:it|this|the pr|the pull request)(?: to\b|\.|$)`)
	titleInCI = lazy.Regexp(`(?im)` + pullsTitle + `|(?:\btitle|semantic.(?:pr|pull.request))\b.*: (?:failure|error)$`)
)

// TitleFault says who speaks of the pull request's title.
type TitleFault struct{ BySteering, ByCI bool }

// TitleFaultIn goes by the words of the steering, and of what CI.Failing gave.
func TitleFaultIn(steering string, failing Passage) *TitleFault {
	return &TitleFault{titleInSteering().MatchString(steering), titleInCI().MatchString(failing.text)}
}
