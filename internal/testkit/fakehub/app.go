package fakehub

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// The one App that the hub knows.
const (
	AppID  = "271828"
	AppBot = "pond-ducks[bot]"

	installationID = 314
)

var appKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048) // It fails only for a size that is too small.
	return key
})

// AppKey is the App's private key, as GitHub hands it out.
func AppKey() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())}))
}

// Installation is the App on the repository.
type Installation struct {
	Permissions map[string]string // spelled as in a workflow
	TokenLife   time.Duration     // by the real clock; an hour when zero
	Suspended   bool
	Others      []string // the names of the owner's other repositories that it is installed on
}

// AppToken is a token that was made for the App.
type AppToken struct {
	Secret       string
	Repositories []string
	Permissions  map[string]string // spelled as in a workflow
	ExpiresAt    time.Time
	Revoked      bool
}

// InstallApp installs the App, or changes its installation.
func (h *Hub) InstallApp(installation Installation) {
	defer h.lock()()
	if installation.TokenLife == 0 {
		installation.TokenLife = time.Hour
	}
	installation.Permissions = respelled(installation.Permissions, "_", "-")
	installation.Permissions["metadata"] = "read"
	h.installation = &installation
}

// AppTokens lists the App's tokens, the oldest first.
func (h *Hub) AppTokens() []AppToken {
	defer h.lock()()
	return slices.Clone(h.appTokens)
}

// ExpireAppTokens ends the App's tokens now, whatever they were promised.
func (h *Hub) ExpireAppTokens() {
	defer h.lock()()
	for i := range h.appTokens {
		h.appTokens[i].ExpiresAt = time.Now().Add(-time.Second)
	}
}

// tokenOf is the zero Token for a secret that is unknown, revoked or expired.
func (h *Hub) tokenOf(secret string) Token {
	for _, t := range h.appTokens {
		if t.Secret == secret && !t.Revoked && time.Now().Before(t.ExpiresAt) {
			return Token{Login: AppBot, Permissions: t.Permissions, ReadOrg: t.Permissions["members"] != ""}
		}
	}
	return h.tokens[secret]
}

func isJWT(secret string) bool { return strings.HasPrefix(secret, "eyJ") }

// routeAsApp answers a request that the App itself has signed.
func (h *Hub) routeAsApp(c *call, path string) reply {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(credential(c.Request), &claims, func(*jwt.Token) (any, error) { return &appKey().PublicKey, nil },
		jwt.WithValidMethods([]string{"RS256"}), jwt.WithExpirationRequired(), jwt.WithIssuedAt())
	switch {
	case claims.Issuer != AppID:
		return failure(http.StatusNotFound, "Integration not found")
	case err != nil:
		return failure(http.StatusUnauthorized, "A JSON web token could not be decoded")
	case time.Until(claims.ExpiresAt.Time) > 10*time.Minute:
		return failure(http.StatusUnauthorized, "'Expiration time' claim ('exp') is too far in the future")
	case h.installation == nil:
		return notFound()
	}
	switch c.Method + " " + path {
	case "GET repos/" + h.Repo + "/installation":
		return ok(h.installationJSON(c))
	case "POST app/installations/314/access_tokens":
		return h.postAccessToken(c)
	}
	return failure(http.StatusUnauthorized, "Bad credentials")
}

func (h *Hub) installationJSON(c *call) object {
	const since = "2025-01-01T09:00:00Z"
	var suspendedAt any
	if h.installation.Suspended {
		suspendedAt = since
	}
	return object{
		"id": installationID, "app_id": 271828, "app_slug": strings.TrimSuffix(AppBot, "[bot]"), "account": nil,
		"target_id": 1, "target_type": "Organization", "repository_selection": "all", "events": []string{}, "single_file_name": nil,
		"permissions": respelled(h.installation.Permissions, "-", "_"), "html_url": c.origin + "/settings/installations/314",
		"access_tokens_url": c.base + "/app/installations/314/access_tokens", "repositories_url": c.base + "/installation/repositories",
		"created_at": since, "updated_at": since, "suspended_at": suspendedAt, "suspended_by": nil,
	}
}

func (h *Hub) postAccessToken(c *call) reply {
	var asked struct {
		Repositories []string
		Permissions  map[string]string
	}
	isOutside := func(name string) bool { return name != h.Name && !slices.Contains(h.installation.Others, name) }
	switch {
	case !c.decode(&asked):
		return badJSON()
	case h.installation.Suspended:
		return failure(http.StatusForbidden, "This installation has been suspended")
	case slices.ContainsFunc(asked.Repositories, isOutside):
		return unprocessable("There is at least one repository that does not exist or is not accessible to the parent installation.")
	case len(asked.Permissions) == 0:
		asked.Permissions = maps.Clone(h.installation.Permissions)
	}
	for scope, level := range asked.Permissions {
		if !(Token{Permissions: h.installation.Permissions}).grants(scope + "=" + level) {
			return unprocessable("The permissions requested are not granted to this installation.")
		}
	}
	made := AppToken{ // The secret has the older form, which a redactor cannot know by its shape.
		Secret: "v1." + rand.Text(), Repositories: asked.Repositories,
		Permissions: respelled(asked.Permissions, "_", "-"), ExpiresAt: time.Now().Add(h.installation.TokenLife),
	}
	h.appTokens = append(h.appTokens, made)
	return created(object{
		"token": made.Secret, "expires_at": made.ExpiresAt.UTC().Format(time.RFC3339Nano), "permissions": respelled(made.Permissions, "-", "_"),
	})
}

func (h *Hub) deleteAccessToken(c *call) reply {
	at := slices.IndexFunc(h.appTokens, func(t AppToken) bool { return t.Secret == credential(c.Request) })
	if at < 0 {
		return notAccessible(c.token, "")
	}
	h.appTokens[at].Revoked = true
	return noContent()
}

func respelled(permissions map[string]string, from, to string) map[string]string {
	result := map[string]string{}
	for scope, level := range permissions {
		result[strings.ReplaceAll(scope, from, to)] = level
	}
	return result
}
