package github

import (
	"context"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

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

// proof is what the App itself signs in with. It is dated back, in case GitHub's clock is behind ours.
// It changes each second, so one that was refused is returned as it is: another would fare no better.
func (a App) proof(_ context.Context, refused string) (string, error) {
	if refused != "" {
		return refused, nil
	}
	now := time.Now()
	return jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer: a.id, IssuedAt: jwt.NewNumericDate(now.Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(now.Add(5 * time.Minute)),
	}).SignedString(a.key)
}
