package issue

import (
	"fmt"
	"strings"

	"github.com/org/autoducks-action/internal/state"
)

const requestStart = state.RequestTag + "\n## Original request\n"

// DesignSections are the parts of a design, by id, in order.
func DesignSections() []string {
	return []string{"problem_statement", "proposed_solution", "technical_design", "dependencies", "constraints", "out_of_scope"}
}

// Body is an issue's body, taken apart.
type Body struct {
	Design  map[string]string // by section, each with its heading
	Plan    string            // the waves and their tasks, as text
	Request string            // everything else, which people wrote
}

// ParseBody takes a body apart. A block without its end, or given twice, is an error that names it.
func ParseBody(text string) (body Body, err error) {
	text = state.WithoutSeal(text)
	body.Design = map[string]string{}
	for _, id := range DesignSections() {
		var section string
		if section, text, err = cutBlock(text, state.DesignBlock+id); err != nil {
			return Body{}, err
		} else if section != "" {
			body.Design[id] = section
		}
	}
	if body.Plan, text, err = cutBlock(text, state.PlanBlock); err != nil {
		return Body{}, err
	}
	for _, heading := range []string{requestStart, strings.ReplaceAll(requestStart, "\n", "\r\n")} {
		text = strings.Replace(text, heading, "", 1)
	}
	body.Request = strings.Trim(text, "\r\n")
	return body, nil
}

func cutBlock(text, name string) (inside, rest string, err error) {
	begin, end := state.BlockTags(name)
	before, after, begun := strings.Cut(text, begin)
	inside, after, ended := strings.Cut(after, end)
	if begun != ended || strings.Count(text, begin) > 1 || strings.Count(text, begin) != strings.Count(text, end) {
		return "", "", fmt.Errorf("the issue's body must have one %s:begin marker and then one %[1]s:end marker, or neither", name)
	}
	return strings.TrimSpace(strings.ReplaceAll(inside, "\r\n", "\n")), before + after, nil
}

// String puts the body together. What people wrote comes last, where an unclosed tag or fence of theirs hides nothing.
func (b Body) String() string {
	var text strings.Builder
	block := func(name, content string) {
		if begin, end := state.BlockTags(name); content != "" {
			text.WriteString(begin + "\n" + content + "\n" + end + "\n\n")
		}
	}
	for _, id := range DesignSections() {
		block(state.DesignBlock+id, b.Design[id])
	}
	block(state.PlanBlock, b.Plan)
	if b.Request != "" {
		text.WriteString(requestStart + "\n" + b.Request)
	}
	return state.Seal(text.String())
}

// DesignText is the design without its markers.
func (b Body) DesignText() string {
	var sections []string
	for _, id := range DesignSections() {
		sections = append(sections, b.Design[id])
	}
	return strings.Join(sections, "\n\n")
}
