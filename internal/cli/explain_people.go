package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/org/autoducks-action/authorize"
	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/github"
	"github.com/org/autoducks-action/internal/step"
)

// whatIf is a made-up person. It answers the real rules' questions in GitHub's place.
type whatIf struct {
	login, association, verb, permission string
	teams                                []string
	dir                                  git.Checkout
}

func (w whatIf) File(_ context.Context, path string) ([]byte, error) {
	content, err := w.dir.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = &github.Error{Status: http.StatusNotFound}
	}
	return content, err
}

func (w whatIf) AccountID(context.Context, string) (int64, error) { return 0, nil }

func (w whatIf) Permission(context.Context, string) (github.Permission, error) {
	return github.Permission(w.permission), nil
}

func (w whatIf) IsOrgMember(context.Context, string) (bool, error) {
	return w.association == config.Member, nil
}

func (w whatIf) IsTeamMember(_ context.Context, org, slug, _ string) (bool, error) {
	return slices.ContainsFunc(w.teams, func(team string) bool { return strings.EqualFold(strings.TrimPrefix(team, "@"), org+"/"+slug) }), nil
}

func (s *session) climb(ctx context.Context, cfg config.Config, w whatIf, verb command.Verb) (authorize.Trace, error) {
	w.dir = git.At(s.dir)
	trust := authorize.NewTrust(w, cfg, actions.NewLog(s.stderr, s.redactor))
	person := github.User{Login: w.login, Bot: strings.HasSuffix(w.login, "[bot]"), Association: w.association}
	trace := trust.MayRun(ctx, person, verb)
	if trace.Err != nil || !trace.Allowed || verb != command.Approve {
		return trace, trace.Err
	}
	approves, err := trust.IsApprover(ctx, person)
	if !approves {
		trace.Allowed, trace.Rule = false, "write-access"
		trace.Steps = append(trace.Steps, authorize.Step{
			Rule: trace.Rule, Outcome: authorize.Deny, Detail: "an approver also needs write access",
		})
	}
	return trace, err
}

func (s *session) explainPerson(ctx context.Context, cfg config.Config, w whatIf, asJSON bool) error {
	w.login, w.association, w.permission = strings.TrimPrefix(w.login, "@"), strings.ToUpper(w.association), strings.ToLower(w.permission)
	word := strings.TrimPrefix(w.verb, "/")
	verb, known := cfg.Grammar.Lookup(word)
	if strings.EqualFold(word, string(command.Approve)) {
		verb, known = command.Approve, true
	}
	if name := command.Verb(word).AgentName(); word == string(command.AgentNamed(name)) && command.IsAgentName(name) {
		verb, known = command.Verb(word), true
	}
	switch {
	case !known:
		return fmt.Errorf("--verb is %q; give one of %v, an alias, agent:NAME, or approve", w.verb, command.All())
	case !slices.Contains(config.Associations(), w.association):
		return fmt.Errorf("--association is %q; give one of %v", w.association, config.Associations())
	case !slices.Contains([]github.Permission{github.Read, github.Write, github.Admin}, github.Permission(w.permission)):
		return fmt.Errorf("--permission is %q; give read, write or admin", w.permission)
	}
	trace, err := s.climb(ctx, cfg, w, verb)
	if err != nil {
		return err
	}
	if asJSON {
		err = s.out.json(map[string]any{"actor": w.login, "verb": verb, "authorized": trace.Allowed, "rule": trace.Rule, "steps": trace.Steps})
	} else {
		s.printTrace(w, trace)
	}
	if err == nil && !trace.Allowed {
		return exitCode(step.ExitDenied)
	}
	return err
}

func (s *session) printTrace(w whatIf, trace authorize.Trace) {
	s.out.linef("%s (%s, %s access) asks for %s:\n", w.login, w.association, w.permission, trace.Verb)
	colours := map[authorize.Outcome]colour{authorize.Allow: green, authorize.Deny: red}
	for _, rule := range trace.Steps {
		s.out.linef("  %-16s%s%s", rule.Rule, s.out.paint(cmp.Or(colours[rule.Outcome], dim), fmt.Sprintf("%-10s", rule.Outcome)), rule.Detail)
	}
	verdict := s.out.paint(red, "Denied")
	if trace.Allowed {
		verdict = s.out.paint(green, "Allowed")
	}
	s.out.linef("\n%s, by the rule %s.", verdict, trace.Rule)
}

// whoCan is one verb's row.
type whoCan struct {
	Verb         command.Verb `json:"verb"`
	Associations []string     `json:"associations"`
	Allow        []string     `json:"allow"`
	Deny         []string     `json:"deny"`
}

func (s *session) explainEveryone(ctx context.Context, cfg config.Config, asJSON bool) error {
	var rows []whoCan
	for _, verb := range cfg.Security.Verbs() {
		access := cfg.Security.For(verb)
		row := whoCan{verb, []string{}, append([]string{}, access.Allow...), append([]string{}, access.Deny...)}
		for _, association := range config.Associations() {
			// No account can have this login, so no list names it.
			anyone := whatIf{login: "(anyone)", association: association, permission: string(github.Read)}
			if verb == command.Approve {
				anyone.permission = string(github.Write)
			}
			if trace, err := s.climb(ctx, cfg, anyone, verb); err != nil {
				return err
			} else if trace.Allowed && trace.Rule == "association" {
				row.Associations = append(row.Associations, association)
			}
		}
		rows = append(rows, row)
	}
	if asJSON {
		return s.out.json(map[string]any{
			"verbs": rows, "codeowners": cfg.Security.Codeowners, "untrusted_authors": cfg.Security.UntrustedAuthors,
		})
	}
	table := tabwriter.NewWriter(s.out, 0, 0, 3, ' ', 0)
	list := func(names []string) string { return cmp.Or(strings.Join(names, ", "), "-") }
	fmt.Fprintln(table, "VERB\tASSOCIATIONS\tALSO\tNEVER")
	for _, row := range rows {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", row.Verb, list(row.Associations), list(row.Allow), list(row.Deny))
	}
	err := table.Flush()
	s.out.linef("\nAn admin counts as OWNER, MEMBER and COLLABORATOR. To approve a held pull request also takes write access.")
	if cfg.Security.Codeowners {
		s.out.linef("Code owners may run every verb.")
	}
	if cfg.Security.UntrustedAuthors == config.AuthorsNeedVouch {
		s.out.linef("Anyone else's issue reaches a model only with --vouch.")
	} else {
		s.out.linef("Nobody else's issue reaches a model.")
	}
	return err
}
