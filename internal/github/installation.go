package github

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	rest "github.com/google/go-github/v62/github"
)

// Permissions are a level, read or write, for each scope. Scopes are spelled as in a workflow.
type Permissions map[string]string

// Installation is an App on the repository, and the tokens made for it.
type Installation struct {
	repo   *Repo
	app    *rest.Client
	minted func(token string)
	facts  struct {
		ID          int64
		Slug        string  `json:"app_slug"`
		SettingsURL string  `json:"html_url"`
		SuspendedAt *string `json:"suspended_at"`
		Permissions map[string]string
	}
	forRepo, forMembers lease
	forOthers           sync.Map // of leases, by the repository's name
}

// SignIn makes the repository's client act as the App, once Narrow has been called. It tells minted of each token before its first use.
// No request may be under way.
func SignIn(ctx context.Context, repo *Repo, app App, minted func(token string)) (*Installation, error) {
	i := &Installation{repo: repo, minted: minted}
	i.forRepo.installation, i.forMembers.installation = i, i
	i.forRepo.repository, i.forMembers.repository = repo.name, repo.name
	i.app, repo.appTraffic = repo.connect(app.proof)
	repo.appTraffic.repeatsAll = true // A token whose reply was lost is one that nobody has.
	err := i.ask(ctx, http.MethodGet, "repos/"+repo.FullName()+"/installation", nil, &i.facts)
	err = needing("installation", i.facts.ID != 0 && i.facts.Slug != "" && i.facts.Permissions != nil, err)
	if err != nil {
		return nil, explainAsApp(err, "sign in as the App "+app.id)
	} else if i.facts.SuspendedAt != nil {
		return nil, fmt.Errorf("the App %s is suspended; an owner can unsuspend it at %s", i.facts.Slug, i.facts.SettingsURL)
	}
	repo.installation, repo.knownLogin, repo.traffic.token = i, i.facts.Slug+"[bot]", i.forRepo.token
	if i.forMembers.permissions = i.within(Permissions{"members": "read"}); repo.hasOrgToken {
		return i, nil
	}
	if repo.orgTraffic.token = i.forRepo.token; len(i.forMembers.permissions) > 0 {
		repo.orgTraffic.token = i.forMembers.token // It is made only if a membership is asked for.
	}
	return i, nil
}

// Lacks is an error that names the permissions which the App was not given, or nil.
func (i *Installation) Lacks(wanted Permissions) error {
	var missing []string
	for scope, level := range wanted {
		if i.within(Permissions{scope: level})[apiScope(scope)] != level {
			missing = append(missing, "`"+scope+": "+level+"`")
		}
	}
	if len(missing) == 0 {
		return nil
	}
	slices.Sort(missing)
	return fmt.Errorf("the App %s lacks %s; add that in the App's settings, and have an owner accept it at %s",
		i.facts.Slug, strings.Join(missing, " and "), i.facts.SettingsURL)
}

// Narrow replaces the token by one with as much of wanted as the App has, and no more. No request may be under way.
// If it fails, the token stays as it was.
func (i *Installation) Narrow(ctx context.Context, wanted Permissions) error {
	permissions := i.within(wanted)
	permissions["metadata"] = "read" // Every token has it. To ask for nothing would be to ask for everything.
	if maps.Equal(permissions, i.forRepo.permissions) {
		return nil
	}
	return i.forRepo.renew(ctx, permissions)
}

// within is as much of wanted as the App has, in the API's spelling.
func (i *Installation) within(wanted Permissions) map[string]string {
	permissions := map[string]string{}
	for scope, level := range wanted {
		if has := i.facts.Permissions[apiScope(scope)]; has != "" {
			permissions[apiScope(scope)] = min(has, level) // "read" sorts before "write".
		}
	}
	return permissions
}

func apiScope(scope string) string { return strings.ReplaceAll(scope, "-", "_") }

func (i *Installation) ask(ctx context.Context, method, route string, body, into any) error {
	request, err := i.app.NewRequest(method, route, body)
	if err == nil {
		_, err = i.app.Do(ctx, request, into)
	}
	return err
}

func explainAsApp(err error, doing string) error {
	failure, _ := errors.AsType[*Error](explain(err, "", "%s", doing))
	switch {
	case failure.Status == http.StatusUnauthorized && strings.Contains(failure.Message, "time"):
		failure.remedy = "the runner's clock is wrong"
	case failure.Status == http.StatusUnauthorized:
		failure.remedy = "app-private-key is not a key of the App that app-id names, or it was deleted there"
	case failure.Status == http.StatusNotFound && strings.Contains(failure.Message, "Integration"):
		failure.remedy = "no App has that app-id; give the App ID from its settings page, and not the installation's"
	case failure.Status == http.StatusNotFound:
		failure.remedy = "the App is not installed on this repository; choose Install App on its settings page"
	}
	return failure
}

// readerOf is a client that can read one other repository, and nothing else. It is nil unless an App is installed there.
func (i *Installation) readerOf(ctx context.Context, repository string) (*rest.Client, error) {
	owner, name, _ := strings.Cut(strings.ToLower(repository), "/")
	if i == nil || !strings.EqualFold(owner, i.repo.owner) {
		return nil, nil
	}
	stored, _ := i.forOthers.LoadOrStore(name, &lease{installation: i, repository: name, permissions: map[string]string{"contents": "read"}})
	reading := stored.(*lease)
	if _, err := reading.token(ctx, ""); errors.Is(err, errOutOfReach) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	client, _ := i.repo.connect(reading.token)
	return client, nil
}
