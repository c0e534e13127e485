package cloud

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/actions"
)

// The runner sets these in a job that has id-token: write.
const (
	idTokenURL   = "ACTIONS_ID_TOKEN_REQUEST_URL"
	idTokenToken = "ACTIONS_ID_TOKEN_REQUEST_TOKEN"
)

// values are the clouds' inputs and variables, by name. The redactor knows the secrets among them by their names.
type values map[string]string

func read(env actions.Env) values {
	settings := values{}
	for _, name := range []string{idTokenURL, idTokenToken, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"} {
		settings[name] = strings.TrimSpace(env[name])
	}
	for _, cloud := range All() {
		for _, name := range cloud.Inputs() {
			settings[name] = env.Input(name)
		}
	}
	return settings
}

// A form is what an input looks like. Its first group is the value, and the rest is what people paste around that.
type form struct{ pattern, example string }

func forms() map[string]form {
	return map[string]form{
		"bedrock-region": {`([a-z]{2,4}(?:-[a-z]+)+-\d+)`, "us-east-1"},
		"bedrock-role":   {`(arn:aws[a-z-]*:iam::\d{12}:role/[\w+=,.@/-]+)`, "arn:aws:iam::ACCOUNT:role/NAME"},
		"vertex-project": {`(?:projects/)?([a-z0-9][a-z0-9.:-]+)`, "the project's ID, such as my-project"},
		"vertex-region":  {`(global|us|eu|[a-z]+-[a-z]+\d+)`, "global, us, eu or a region such as us-east5"},
		"vertex-identity-provider": {
			`(?:(?:https:)?//iam\.googleapis\.com/)?(projects/\d+/locations/global/workloadIdentityPools/[a-z0-9-]+/providers/[a-z0-9-]+)`,
			"projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/NAME",
		},
		"vertex-service-account": {`([a-z0-9-]+@[a-z0-9.-]+\.gserviceaccount\.com)`, "NAME@PROJECT.iam.gserviceaccount.com"},
		"foundry-resource": {
			`(?:https://)?([a-z0-9][a-z0-9-]*)(?:\.services\.ai\.azure\.com(?:/.*)?)?`, "the NAME in NAME.services.ai.azure.com",
		},
		"foundry-tenant-id": {`([a-z0-9][a-z0-9.-]+)`, "the directory (tenant) ID"},
		"foundry-client-id": {`([0-9a-f-]{36})`, "the application (client) ID"},
	}
}

// cleaned checks each value that goes into an address. Its error never quotes one, which may be a misplaced secret.
func (s values) cleaned(chosen Choice) (values, error) {
	clean := maps.Clone(s)
	for _, name := range chosen.Inputs() {
		form, hasForm := forms()[name]
		if !hasForm || s[name] == "" {
			continue
		}
		match := regexp.MustCompile(`(?i)^` + form.pattern + `$`).FindStringSubmatch(s[name])
		if match == nil {
			return nil, fmt.Errorf("the %s input has the wrong form: write %s", name, form.example)
		}
		if clean[name] = match[1]; !strings.Contains(match[1], "/") { // Only a name with a path is case-sensitive.
			clean[name] = strings.ToLower(match[1])
		}
	}
	clean["vertex-region"] = cmp.Or(clean["vertex-region"], "global")
	return clean, nil
}

// secret is the key or token that the inputs give directly. It is empty for a login with OIDC.
func (s values) secret(chosen Choice) (credential, error) {
	fromAWS := credential{id: s["AWS_ACCESS_KEY_ID"], secret: s["AWS_SECRET_ACCESS_KEY"], session: s["AWS_SESSION_TOKEN"]}
	switch {
	case chosen.Federated && (s[idTokenURL] == "" || s[idTokenToken] == ""):
		return credential{}, errors.New("this job has no OIDC token to sign in to " + chosen.Title +
			" with: add id-token: write to the job's permissions. A run for a fork's pull request never gets one")
	case chosen.Federated:
		return credential{}, nil
	case strings.ContainsAny(s[chosen.Secret], " \t\r\n"):
		return credential{}, fmt.Errorf("the %s input has a space or a line break in it: store the secret again, by itself", chosen.Secret)
	case s[chosen.Secret] != "":
		return credential{secret: s[chosen.Secret]}, nil
	case fromAWS.id == "" || fromAWS.secret == "":
		return credential{}, fmt.Errorf("%w, or run aws-actions/configure-aws-credentials first", chosen.noLogin())
	}
	return fromAWS, nil
}

// private lists the names that identify the account, longest first, so that they can be kept out of public comments.
func (s values) private() []string {
	names := []string{s["vertex-service-account"], s["vertex-project"], s["foundry-resource"], s["foundry-tenant-id"]}
	slices.SortFunc(names, func(a, b string) int { return len(b) - len(a) })
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
