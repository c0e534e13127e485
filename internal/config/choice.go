package config

import (
	"cmp"
	"maps"
	"slices"

	"github.com/org/autoducks-action/internal/command"
)

// Choice is the engine, model and effort of a worker. In the config, an empty field is left to the next rule.
type Choice struct{ Engine, Model, Effort string }

// ChoiceFor is for the verb's own workers. The command comes first, then the verb's entry, then the defaults.
func (c Config) ChoiceFor(asked command.Command, verb command.Verb) Choice {
	if verb == command.Review {
		return c.choose(typed(asked), c.forReviews())
	}
	return c.choose(typed(asked), c.Defaults.PerAgent[verb.Plain()])
}

// ReviewerFor is for the review of what the verb has made. A command that picks the developer does not overrule a chosen reviewer.
func (c Config) ReviewerFor(asked command.Command, verb command.Verb) Choice {
	if verb == command.Review {
		return c.ChoiceFor(asked, verb)
	}
	return c.choose(c.forReviews(), typed(asked), c.Defaults.PerAgent[verb.Plain()])
}

// EnginesFor lists those that the command and its chain are known to need.
func (c Config) EnginesFor(asked command.Command) (engines []string) {
	for _, verb := range asked.Verbs() {
		if verb.CallsModel() {
			engines = append(engines, c.ChoiceFor(asked, verb).Engine)
		}
		if verb.Job() == command.Develop && !asked.OnlyComments {
			engines = append(engines, c.ReviewerFor(asked, verb).Engine)
		}
	}
	return engines
}

// Uses reports whether one of the verbs needs the engine, when its command names none.
func (c Config) Uses(engine string, verbs ...command.Verb) bool {
	return slices.ContainsFunc(verbs, func(verb command.Verb) bool {
		return slices.Contains(c.EnginesFor(command.Command{Verb: verb}), engine)
	})
}

func typed(asked command.Command) Choice { return Choice{asked.Engine, asked.Model, asked.Effort} }

func (c Config) forReviews() Choice {
	own := c.Defaults.PerAgent[command.Review]
	own.Engine = cmp.Or(c.Review.Engine, own.Engine)
	return own
}

// choose takes each field from the first rule that has it. A model names its engine, and another engine's model is passed over.
func (c Config) choose(rules ...Choice) (chosen Choice) {
	for _, rule := range append(rules, Choice{c.Defaults.Engine, c.Defaults.Model, c.Defaults.Effort}) {
		chosen.Engine = cmp.Or(chosen.Engine, rule.Engine, command.EngineOf(rule.Model))
		chosen.Effort = cmp.Or(chosen.Effort, rule.Effort)
		if command.EngineOf(rule.Model) == chosen.Engine {
			chosen.Model = cmp.Or(chosen.Model, rule.Model)
		}
	}
	chosen.Model = cmp.Or(chosen.Model, command.DefaultModel(chosen.Engine))
	return chosen
}

func choicesPerVerb(field *map[command.Verb]Choice) shape {
	var keys []key
	for _, verb := range slices.DeleteFunc(command.All(), func(verb command.Verb) bool { return !verb.CallsModel() }) {
		entry := new(Choice)
		read := shared(
			key{name: "engine", shape: optional(choice(&entry.Engine, command.Engines()...))},
			key{name: "model", shape: optional(text(&entry.Model, command.ParseModel))},
			key{name: "effort", shape: optional(choice(&entry.Effort, command.Efforts()...))},
		).then(func(n node) {
			if err := command.CheckPair(entry.Engine, entry.Model); err != nil {
				n.failf("%v", err)
			}
			joined := map[command.Verb]Choice{} // The map may be a policy's.
			maps.Copy(joined, *field)
			joined[verb] = *entry
			*field = joined
		})
		for _, name := range verb.PerAgentNames() {
			keys = append(keys, key{name: name, shape: read})
		}
	}
	return strict(keys...)
}
