package github

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

var inRepository = lazy.Regexp(`^(.*?)/(repos/[^/]+/[^/]+|repositories/\d+)(/.*)?$`)

// A repoURL is an address of the API, split at the end of its repository. It is zero for an address outside any repository.
type repoURL struct {
	api        string
	repository string // repos/owner/name in lower case, or repositories/ID
	route      string
}

func (t *transport) repoURLOf(address *url.URL) repoURL {
	parts := inRepository().FindStringSubmatch(address.EscapedPath())
	if parts == nil || originOf(address) != t.origin {
		return repoURL{}
	}
	return repoURL{t.origin + parts[1], strings.ToLower(parts[2]), parts[3]}
}

// neverIntoAnotherRepository passes on a redirect only if it stays in the repository, whatever that is called now.
// Any other becomes 410, which is what GitHub says of a deleted issue.
func (t *transport) neverIntoAnotherRepository(request *http.Request, response *http.Response) error {
	target, err := response.Location()
	if response.StatusCode/100 != 3 || err != nil {
		return nil //nolint:nilerr // Without an address there is nothing to follow.
	}
	stays, err := t.staysInRepository(request, target)
	switch {
	case err != nil:
		return err
	case !stays:
		response.StatusCode, response.Body = http.StatusGone, io.NopCloser(strings.NewReader(`{"message": "It has moved elsewhere"}`))
	case request.Method != http.MethodGet: // After a 301 or 302, Go would read where it was asked to write.
		response.StatusCode = http.StatusTemporaryRedirect
	}
	return nil
}

func (t *transport) staysInRepository(request *http.Request, target *url.URL) (bool, error) {
	from, to := t.repoURLOf(request.URL), t.repoURLOf(target)
	switch {
	case strings.HasPrefix(from.route, "/issues/"): // Only an issue can move alone, and it may get the same number there.
		if from.route != to.route {
			return false, nil
		}
		names, err := t.namesOf(request.Context(), from)
		return slices.Contains(names, to.repository), err
	case to == repoURL{}: // A download, or an organization's members.
		return request.Method == http.MethodGet, nil
	}
	return from.repository == to.repository || from.route == to.route, nil
}

// namesOf asks once how else GitHub spells a repository.
func (t *transport) namesOf(ctx context.Context, at repoURL) ([]string, error) {
	if known, ok := t.names.Load(at.repository); ok {
		return known.([]string), nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, at.api+"/"+at.repository, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Transport: t}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var found struct {
		ID       int64
		FullName string `json:"full_name"`
	}
	err = json.NewDecoder(response.Body).Decode(&found)
	if err = cmp.Or(err, requireField("repository", found.ID != 0, nil)); err != nil {
		return nil, fmt.Errorf("it has moved, and GitHub answered %d when asked whether the repository has too: %w", response.StatusCode, err)
	}
	names := []string{fmt.Sprint("repositories/", found.ID), "repos/" + strings.ToLower(found.FullName)}
	t.names.Store(at.repository, names)
	return names, nil
}
