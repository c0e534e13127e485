package issue

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/org/autoducks-action/internal/state"
)

// MaxTasks is the most tasks in one plan.
const MaxTasks = 30

// A Wave is tasks, by issue number, that can be done at the same time.
type Wave struct {
	Name  string `yaml:"name"`
	Tasks []int  `yaml:"tasks,flow"`
}

type document struct {
	Waves []Wave `yaml:"waves"`
}

// Waves reads the plan's YAML. A plan of one task is written inline and has none.
func (b Body) Waves() ([]Wave, error) {
	found := regexp.MustCompile("(?ims)\\A(?:## Plan\\s+)?```ya?ml[ \t]*$(.*?)^```").FindStringSubmatch(b.Plan)
	if found == nil {
		if strings.Contains(b.Plan, "\n## Progress") {
			return nil, errors.New("the plan has no fenced YAML block right under its `## Plan` heading")
		}
		return nil, nil
	}
	var plan document
	if err := yaml.Unmarshal([]byte(found[1]), &plan); err != nil {
		return nil, fmt.Errorf("the plan must read like `waves: [{name: First, tasks: [43, 44]}]`: %w", err)
	}
	tasks := TaskNumbers(plan.Waves)
	slices.Sort(tasks)
	switch {
	case len(tasks) == 0 || tasks[0] <= 0:
		return nil, errors.New("the plan's `waves` must list tasks by their issue numbers, without #")
	case len(tasks) > MaxTasks:
		return nil, fmt.Errorf("the plan has %d tasks and the limit is %d; split the issue", len(tasks), MaxTasks)
	case len(slices.Compact(slices.Clone(tasks))) != len(tasks):
		return nil, errors.New("the plan lists a task twice")
	}
	return plan.Waves, nil
}

// TaskNumbers lists the waves' tasks in order.
func TaskNumbers(waves []Wave) []int {
	var tasks []int
	for _, wave := range waves {
		tasks = append(tasks, wave.Tasks...)
	}
	return tasks
}

// PlanText writes a plan. The titles, by task, must be safe to post.
func PlanText(waves []Wave, titles map[int]string) string {
	var text strings.Builder
	text.WriteString("## Plan\n\n```yaml\n")
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(document{waves}) // Names and numbers always encode.
	text.WriteString("```\n\n## Progress\n")
	for _, task := range TaskNumbers(waves) {
		fmt.Fprintf(&text, "\n- [ ] #%d %s", task, titles[task])
	}
	return text.String()
}

// Tick sets each checkbox of the plan's progress to whether its task is done, and changes no other byte.
func Tick(text string, done func(task int) bool) string {
	begin, end := state.BlockTags(state.PlanBlock)
	from, to := strings.Index(text, begin), strings.Index(text, end)
	if from < 0 || to < from {
		return text
	}
	checkbox := regexp.MustCompile(`(?m)^[-*] \[[ xX]\] #\d+`)
	return text[:from] + checkbox.ReplaceAllStringFunc(text[from:to], func(item string) string {
		task, _ := strconv.Atoi(item[len("- [ ] #"):])
		mark := " "
		if done(task) {
			mark = "x"
		}
		return item[:len("- [")] + mark + item[len("- [ "):]
	}) + text[to:]
}

// A Step is a task that has no issue yet.
type Step struct {
	ID    string
	After []string // the steps that must be done first
}

// InWaves sorts steps into waves of ids, each step as early as it can be.
func InWaves(steps []Step) ([][]string, error) {
	if len(steps) == 0 || len(steps) > MaxTasks {
		return nil, fmt.Errorf("a plan has 1 to %d tasks, and this one has %d", MaxTasks, len(steps))
	}
	placed := map[string]bool{}
	for _, step := range steps {
		if _, taken := placed[step.ID]; taken || step.ID == "" {
			return nil, fmt.Errorf("each task needs an id of its own, and %.40q is not one", step.ID)
		}
		placed[step.ID] = false
	}
	for _, step := range steps {
		for _, earlier := range step.After {
			if _, known := placed[earlier]; !known {
				return nil, fmt.Errorf("task %.40q depends on %.40q, which is not in the plan", step.ID, earlier)
			}
		}
	}
	var waves [][]string
	for left := slices.Clone(steps); len(left) > 0; {
		var wave []string
		for _, step := range left {
			if !slices.ContainsFunc(step.After, func(earlier string) bool { return !placed[earlier] }) {
				wave = append(wave, step.ID)
			}
		}
		if len(wave) == 0 {
			return nil, fmt.Errorf("task %.40q waits on a cycle of dependencies", left[0].ID)
		}
		for _, id := range wave {
			placed[id] = true
		}
		waves, left = append(waves, wave), slices.DeleteFunc(left, func(step Step) bool { return placed[step.ID] })
	}
	return waves, nil
}
