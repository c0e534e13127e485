package eval

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/gosimple/slug"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/rehearse"
	"github.com/org/autoducks-action/internal/step"
)

// A Setup is what is measured: a config, and a model.
type Setup struct {
	rehearse.Settings
	Name    string
	id      string // names its folder, and changes with its settings, so that no result is taken for another's
	command command.Command
}

// readSetups gives one, or two to compare. A flag that is given once holds for both.
func readSetups(o Options) (setups []Setup, err error) {
	if len(o.Models) > 2 || len(o.Configs) > 2 {
		return nil, errors.New("eval compares two set-ups at most; give --model and --config twice at most")
	}
	nth := func(values []string, i int) string { return cmp.Or(values[min(i, max(len(values)-1, 0)):]...) }
	for i := range max(len(o.Models), len(o.Configs), 1) {
		s, file := Setup{command: command.Command{Verb: command.Execute}}, nth(o.Configs, i)
		if model := nth(o.Models, i); model != "" {
			if s.command.Model, err = command.ParseModel(model); err != nil {
				return nil, fmt.Errorf("--model is %.40q; %w", model, err)
			}
		}
		if s.Settings, err = rehearse.ReadSettings(o.Checkout, file); err != nil {
			return nil, err
		}
		model := s.Config.ChoiceFor(s.command, command.Execute).Model
		settings := s.Files[config.Path] + s.Files[s.Config.Review.SecurityGuidelines]
		s.Name, s.id = model, fmt.Sprintf("%s-%.4x", slug.Make(model), sha256.Sum256([]byte(settings)))
		if len(o.Configs) > 1 {
			s.Name += ", " + filepath.ToSlash(file)
		}
		setups = append(setups, s)
	}
	if len(setups) == 2 && setups[0].id == setups[1].id {
		return nil, errors.New("both set-ups have the same model and the same config, so there is nothing to compare")
	}
	return setups, nil
}

func (s Setup) checkKeys(runner step.Runner) error {
	runner.Environ = append(runner.Environ, "INPUT_MODE=run-agent", "INPUT_GITHUB-TOKEN=none")
	if err := step.CheckKeys(runner, s.Config, s.command); err != nil {
		return fmt.Errorf("%w\nOutside a workflow, set ANTHROPIC_API_KEY, CLAUDE_CODE_OAUTH_TOKEN or OPENAI_API_KEY, "+
			"and hand it to docker with -e. --list needs no key", err)
	}
	return nil
}
