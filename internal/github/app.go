package github

import (
	"context"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/lazy"
)

var (
	appID = lazy.Regexp(`^(\d{1,19}|Iv[\w.]{1,40})$`) // GitHub takes an App's client ID too.
	// notOfTheKey is the armor of a key file, and whatever pasting has made of its line breaks.
	notOfTheKey = lazy.Regexp(`-----[A-Z ]*-----|\\+[nr]|[\s\pZ\p{Cf}"']`)
)

// App is a GitHub App's credentials.
type App struct {
	id  string
	key *rsa.PrivateKey
}

// ParseApp reads the two inputs. Its errors quote neither, since they may have been swapped.
func ParseApp(id, pastedKey string) (App, error) {
	switch {
	case id == "":
		return App{}, errors.New("app-private-key is set, but the app-id input is empty; check the name of the variable")
	case pastedKey == "":
		return App{}, errors.New("app-id is set, but the app-private-key input is empty; check the name of the secret")
	case !appID().MatchString(id):
		return App{}, errors.New("the app-id input is no App ID; give the number from the App's settings page, and not its name")
	}
	key, err := parseKey(pastedKey)
	return App{id, key}, err
}

func parseKey(pasted string) (*rsa.PrivateKey, error) {
	content, _ := base64.StdEncoding.DecodeString(notOfTheKey().ReplaceAllString(pasted, "")) // What is damaged fails below.
	if strings.Contains(string(content), "-----BEGIN") {                                      // The whole file was encoded.
		return parseKey(string(content))
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM(pem.EncodeToMemory(&pem.Block{Bytes: content}))
	cause := "is not a private key (a file's name and a client secret will not do)"
	switch {
	case err == nil:
		return key, nil
	case strings.Contains(pasted, "PUBLIC KEY"):
		cause = "is a public key"
	case strings.Contains(pasted, "ENCRYPTED"):
		cause = "is encrypted with a passphrase"
	case errors.Is(err, jwt.ErrNotRSAPrivateKey), strings.Contains(pasted, "OPENSSH"), strings.Contains(pasted, "BEGIN EC "):
		cause = "is another kind of key than an App has"
	case strings.Contains(pasted, "PRIVATE KEY"):
		cause = "is cut short or damaged"
	}
	return nil, errors.New("the app-private-key input " + cause + "; give all of the .pem file from the App's settings page")
}

// Secrets are the key in its usual forms, whichever was pasted.
func (a App) Secrets() []string {
	if a.key == nil {
		return nil
	}
	pkcs8, _ := x509.MarshalPKCS8PrivateKey(a.key) // It was parsed, so it is valid.
	return []string{
		string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(a.key)})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: pkcs8})),
	}
}

// signJWT makes the token that the App itself signs in with. It is dated back, in case GitHub's clock is behind ours.
// If GitHub refuses one, a new one would be refused too, so the refused one is returned to end the retries.
func (a App) signJWT(_ context.Context, refused string) (string, error) {
	if refused != "" {
		return refused, nil
	}
	now := time.Now()
	return jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer: a.id, IssuedAt: jwt.NewNumericDate(now.Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(now.Add(5 * time.Minute)),
	}).SignedString(a.key)
}

// Permissions are a level, read or write, for each scope. Scopes are spelled as in a workflow.
type Permissions map[string]string

// Installation is an App on the repository, and the tokens made for it.
type Installation struct {
	repo       *Repo
	app        *rest.Client
	onNewToken func(token string)
	facts      struct {
		ID          int64
		Slug        string  `json:"app_slug"`
		SettingsURL string  `json:"html_url"`
		SuspendedAt *string `json:"suspended_at"`
		Permissions map[string]string
	}
	forRepo, forMembers tokenCache
	forOthers           sync.Map // of token caches, by the repository's name
}

// SignIn makes the repository's client act as the App, once Narrow has been called.
// It calls onNewToken with each token before its first use. No request may be under way.
func SignIn(ctx context.Context, repo *Repo, app App, onNewToken func(token string)) (*Installation, error) {
	i := &Installation{repo: repo, onNewToken: onNewToken}
	i.forRepo.installation, i.forMembers.installation = i, i
	i.forRepo.repository, i.forMembers.repository = repo.name, repo.name
	i.app, repo.appTransport = repo.connect(app.signJWT)
	repo.appTransport.repeatsAll = true // Making a second token is harmless if the reply with the first was lost.
	_, err := send(ctx, i.app, http.MethodGet, "repos/"+repo.FullName()+"/installation", nil, &i.facts)
	err = requireField("installation", i.facts.ID != 0 && i.facts.Slug != "" && i.facts.Permissions != nil, err)
	if err != nil {
		return nil, explainAsApp(err, "sign in as the App "+app.id)
	} else if i.facts.SuspendedAt != nil {
		return nil, fmt.Errorf("the App %s is suspended; an owner can unsuspend it at %s", i.facts.Slug, i.facts.SettingsURL)
	}
	repo.installation, repo.knownLogin, repo.transport.token = i, i.facts.Slug+"[bot]", i.forRepo.token
	if i.forMembers.permissions = i.within(Permissions{"members": "read"}); repo.hasOrgToken {
		return i, nil
	}
	if repo.orgTransport.token = i.forRepo.token; len(i.forMembers.permissions) > 0 {
		repo.orgTransport.token = i.forMembers.token // It is made only if a membership is asked for.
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
	stored, _ := i.forOthers.LoadOrStore(name,
		&tokenCache{installation: i, repository: name, permissions: map[string]string{"contents": "read"}})
	reading := stored.(*tokenCache)
	if _, err := reading.token(ctx, ""); errors.Is(err, errOutOfReach) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	client, _ := i.repo.connect(reading.token)
	return client, nil
}
