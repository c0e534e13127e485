package setup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/internal/check"
)

const ghTimeout = 30 * time.Second

type kind string

const (
	secret   kind = "secret"
	variable kind = "variable"
	setting  kind = "setting"
)

// A need is something that the repository must have on GitHub.
type need struct {
	kind             kind
	name, or         string // Either one will do.
	optional, inFile bool
}

// switches are the settings, by their place on GitHub's pages.
var switches = map[string]struct{ method, route, field string }{
	check.IssuesSetting: {"PATCH", "", "has_issues"},
	check.PullsSetting:  {"PUT", "/actions/permissions/workflow", "can_approve_pull_request_reviews"},
}

// GH does steps with the gh CLI, as the person who is signed in to it. It only adds what is missing.
type GH struct {
	Host, Repository string
	Env              map[string]string
	// Ask gives the person's answer. It is nil if they have agreed to everything beforehand.
	Ask func(question string, hidden bool) string
	// Hide is told each secret before gh is.
	Hide func(secrets ...string)
}

// Finish gives the steps that are still left, and what it changed.
func (g GH) Finish(ctx context.Context, steps []Step) (left []Step, done []string, err error) {
	done = []string{}
	owner, err := g.api(ctx, "", "--jq", ".owner.type")
	if err != nil {
		return steps, done, fmt.Errorf("no step was done for you, as gh cannot read %s: %w", g.Repository, err)
	}
	issues := Step{"Turn on " + check.IssuesSetting + ".", []need{{kind: setting, name: check.IssuesSetting}}}
	for _, step := range append([]Step{issues}, steps...) {
		missing, problem := g.missing(ctx, step.needs, owner == "Organization")
		isLeft, heading := len(step.needs) == 0 || problem != nil, "\n"+step.Text+"\n"
		for _, n := range missing {
			what, failure := g.add(ctx, n, heading)
			if heading = ""; failure != nil {
				problem = fmt.Errorf("could not set the %s %s: %w", n.kind, n.name, failure)
			} else if what != "" {
				done = append(done, what)
			}
			if isLeft = failure != nil || what == "" && !n.optional; isLeft {
				break
			}
		}
		if err = errors.Join(err, problem); isLeft {
			left = append(left, step)
		}
	}
	return left, done, err
}

// missing is empty if only optional needs are, and also on an error, so that nothing is written over a value that could not be seen.
func (g GH) missing(ctx context.Context, needs []need, inOrganization bool) (missing []need, err error) {
	for _, n := range needs {
		if has, err := g.has(ctx, n, inOrganization); err != nil {
			return nil, fmt.Errorf("could not see whether %s has the %s %s: %w", g.Repository, n.kind, n.name, err)
		} else if !has {
			missing = append(missing, n)
		}
	}
	if !slices.ContainsFunc(missing, func(n need) bool { return !n.optional }) {
		return nil, nil
	}
	return missing, nil
}

// has counts what the organization shares too, since a value of the repository's own would take its place.
func (g GH) has(ctx context.Context, n need, inOrganization bool) (bool, error) {
	if n.kind == setting {
		on, err := g.api(ctx, switches[n.name].route, "--jq", "."+switches[n.name].field)
		return on == "true", err
	}
	list, routes := string(n.kind)+"s", []string{"/actions/"}
	if inOrganization {
		routes = append(routes, "/actions/organization-")
	}
	for _, route := range routes {
		listed, err := g.api(ctx, route+list, "--paginate", "--jq", "."+list+"[].name")
		if names := strings.Fields(listed); err != nil || slices.Contains(names, n.name) || slices.Contains(names, n.or) {
			return err == nil, err
		}
	}
	return false, nil
}

// add says what it changed. That is nothing if the person declines, or gives no value.
func (g GH) add(ctx context.Context, n need, heading string) (what string, err error) {
	if s := switches[n.name]; n.kind == setting {
		if !g.agrees(heading + "Do that for " + g.Repository + "?") {
			return "", nil
		}
		_, err = g.api(ctx, s.route, "--method", s.method, "--field", s.field+"=true")
		return "turned on " + n.name, err
	}
	if g.Env[n.name] == "" && g.Env[n.or] != "" {
		n.name, n.or = n.or, n.name
	}
	switch value, err := g.valueOf(n, heading); {
	case value != "" && err == nil:
		return fmt.Sprintf("stored the %s %s", n.kind, n.name), g.store(ctx, n, value)
	case n.or != "":
		return g.add(ctx, need{kind: n.kind, name: n.or}, "")
	default:
		return "", err
	}
}

func (g GH) agrees(question string) bool {
	return g.Ask == nil || slices.Contains([]string{"y", "yes"}, strings.ToLower(g.Ask(question+" [y/N] ", false)))
}

func (g GH) valueOf(n need, heading string) (string, error) {
	where := fmt.Sprintf("as a %s of %s", n.kind, g.Repository)
	if value := strings.TrimSpace(g.Env[n.name]); value != "" {
		if g.agrees(heading + "Store " + n.name + " from your environment " + where + "?") {
			return value, nil
		}
		heading = ""
	}
	question := heading + "Store " + n.name + " " + where + "? Leave it empty to skip.\n"
	switch {
	case g.Ask == nil:
		return "", nil
	case n.kind == variable:
		return g.Ask(question+"Value: ", false), nil
	case !n.inFile:
		return g.Ask(question+"Value (not shown): ", true), nil
	}
	path := g.Ask(question+"Path of the file: ", false)
	if rest, atHome := strings.CutPrefix(path, "~/"); atHome {
		path = g.Env["HOME"] + "/" + rest
	} else if path == "" {
		return "", nil
	}
	content, err := os.ReadFile(path)
	return string(content), errors.Unwrap(err) // What was typed may be the key itself, so the error must not quote it.
}

// store gives gh a secret on its standard input, since any user of the machine can read a command line.
func (g GH) store(ctx context.Context, n need, value string) (err error) {
	if n.kind == variable { // Before 2.31, gh has no command for variables.
		_, err = g.api(ctx, "/actions/variables", "--raw-field", "name="+n.name, "--raw-field", "value="+value)
		return err
	}
	g.Hide(value)
	_, err = g.run(ctx, value, "secret", "set", n.name, "--repo", g.Host+"/"+g.Repository)
	return err
}

func (g GH) api(ctx context.Context, route string, args ...string) (string, error) {
	return g.run(ctx, "", append([]string{"api", "repos/" + g.Repository + route, "--hostname", g.Host}, args...)...)
}

// run gives gh no terminal, so it cannot stop to ask.
func (g GH) run(ctx context.Context, input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, ghTimeout)
	defer cancel()
	gh := exec.CommandContext(ctx, "gh", args...)
	var complaint bytes.Buffer
	gh.Stdin, gh.Stderr, gh.WaitDelay = strings.NewReader(input), &complaint, time.Second
	out, err := gh.Output()
	if err != nil {
		return "", errors.New(cmp.Or(strings.Join(strings.Fields(complaint.String()), " "), cmp.Or(ctx.Err(), err).Error()))
	}
	return strings.TrimSpace(string(out)), nil
}
