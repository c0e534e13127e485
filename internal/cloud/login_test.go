package cloud_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/testkit/fakecloud"
)

const sonnet = "claude-sonnet-5-6"

func TestWorkersShareOneLoginAndEveryTokenIsHidden(t *testing.T) {
	for _, name := range clouds {
		r, workers := newRig(t, federated(name, nil)), sync.WaitGroup{}
		for range 4 {
			workers.Go(func() { r.ask(sonnet).expect(t, http.StatusOK) })
		}
		if workers.Wait(); r.count("/idtoken") != 1 || len(r.Tokens()) < 2 {
			t.Errorf("%s got %q", name, r.Requests())
		}
		for _, token := range r.Tokens() {
			if !slices.Contains(r.hidden, token) {
				t.Errorf("%s: %s was not hidden", name, token)
			}
		}
		if r.redactor.String(fakecloud.RequestToken) != "***" || newRig(t, withSecret(name)).redactor.String(fakecloud.Secret) != "***" {
			t.Errorf("the redactor does not know the runner's token, or the secret input of %s", name)
		}
	}
}

func TestALoginIsRenewedBeforeItEndsAndOutlastsAnOutage(t *testing.T) {
	for _, name := range clouds {
		r := newRig(t, federated(name, nil))
		for _, then := range []struct {
			minutes        int
			down           bool
			status, logins int
		}{
			{0, false, http.StatusOK, 1}, {25, false, http.StatusOK, 1}, {10, true, http.StatusOK, 2}, {10, true, http.StatusOK, 2},
			{5, false, http.StatusOK, 3}, {0, false, http.StatusOK, 3}, {61, true, waits, 4},
		} {
			r.account.Age(time.Duration(then.minutes) * time.Minute)
			r.Set(fakecloud.Faults{LoginDown: then.down})
			if r.ask(sonnet).expect(t, then.status); r.count("/idtoken") != then.logins {
				t.Fatalf("%s, at %+v: %q", name, then, r.Requests())
			}
		}
	}
}

func TestARefusedRenewalStopsTheWorkOnlyWhenTheCredentialEnds(t *testing.T) {
	for _, name := range clouds {
		r := newRig(t, federated(name, nil))
		r.ask(sonnet).expect(t, http.StatusOK)
		r.Set(fakecloud.Faults{Untrusted: true})
		r.account.Age(35 * time.Minute)
		r.ask(sonnet).expect(t, http.StatusOK)
		r.Revoke()
		r.ask(sonnet).expect(t, http.StatusPaymentRequired, "refused the job's OIDC token")
	}
}

func TestARevokedLoginIsReplacedWithinTheCall(t *testing.T) {
	for _, name := range clouds {
		r := newRig(t, federated(name, nil))
		r.ask(sonnet).expect(t, http.StatusOK)
		r.Revoke()
		r.ask(sonnet).expect(t, http.StatusOK)
	}
}

func TestAnOutageOfTheLoginIsFreeAndWorthAnotherTry(t *testing.T) {
	for _, name := range clouds {
		r := newRig(t, federated(name, nil))
		r.Set(fakecloud.Faults{LoginDown: true})
		if r.ask(sonnet).expect(t, waits, "signing in to"); r.budget.Spent() != 0 {
			t.Errorf("%s: it cost $%g", name, r.budget.Spent())
		}
		r.Set(fakecloud.Faults{})
		r.ask(sonnet).expect(t, http.StatusOK)
	}
}

func TestALoginsConnectionIsNotChargedAsTheModels(t *testing.T) {
	r := newRig(t, federated("foundry", nil))
	r.unreachable = fakecloud.Resource + ".services.ai.azure.com"
	if r.ask(sonnet).expect(t, waits, "check the foundry-resource input"); r.budget.Spent() != 0 {
		t.Errorf("it cost $%g", r.budget.Spent())
	}
}

func TestARefusalNamesTheCauseAndTheFix(t *testing.T) {
	type faults = fakecloud.Faults
	fromAWS := func(secret string) given {
		return given{"bedrock-region": "us-east-1", "AWS_ACCESS_KEY_ID": fakecloud.AccessKeyID, "AWS_SECRET_ACCESS_KEY": secret}
	}
	const expired, untrusted, forbidden, absent = "as expired or wrong", fakecloud.Subject, "not let this login call", "does not serve"
	for _, c := range []struct {
		settings   given
		faults     faults
		cause, fix string
	}{
		{federated("bedrock", nil), faults{Untrusted: true}, untrusted, "the role's trust policy"},
		{federated("vertex", nil), faults{Untrusted: true}, untrusted, "rejected by the attribute condition"},
		{federated("foundry", nil), faults{Untrusted: true}, untrusted, "a federated credential"},
		{federated("foundry", given{"ACTIONS_ID_TOKEN_REQUEST_TOKEN": "stale"}), faults{}, "GitHub gave the job no", "id-token: write"},
		{federated("bedrock", given{"bedrock-region": "us-east-9"}), faults{}, "does not exist", "check the bedrock-region input"},
		{with(withSecret("bedrock"), "bedrock-region", "us-east-9"), faults{}, "does not exist", "check the bedrock-region input"},
		{federated("foundry", given{"foundry-resource": "other"}), faults{}, "does not exist", "check the foundry-resource input"},
		{federated("bedrock", nil), faults{Expired: true}, expired, "ExpiredTokenException"},
		{fromAWS(fakecloud.Secret), faults{Expired: true}, expired, "renew bedrock-api-key or the AWS variables"},
		{fromAWS("another-secret"), faults{}, expired, "InvalidSignatureException"},
		{withSecret("bedrock"), faults{Expired: true}, expired, "renew bedrock-api-key"},
		{withSecret("vertex"), faults{Expired: true}, expired, "vertex-access-token lasts an hour"},
		{withSecret("foundry"), faults{Expired: true}, expired, "foundry-api-key is a current key"},
		{federated("bedrock", nil), faults{Forbidden: true}, forbidden, "bedrock:InvokeModelWithResponseStream"},
		{federated("vertex", nil), faults{Forbidden: true}, forbidden, "aiplatform.endpoints.predict"},
		{federated("foundry", nil), faults{Forbidden: true}, forbidden, "Cognitive Services User"},
		{federated("bedrock", nil), faults{Missing: sonnet}, absent, "bedrock-region (us-east-1)"},
		{federated("vertex", nil), faults{Missing: sonnet}, absent, "vertex-region (global)"},
		{federated("foundry", nil), faults{Missing: sonnet}, absent, "deploy the model"},
	} {
		r := newRig(t, c.settings)
		r.Set(c.faults)
		refused := r.ask(sonnet)
		if refused.expect(t, http.StatusPaymentRequired, c.cause, c.fix); refused.retry != "false" || r.budget.Spent() != 0 {
			t.Errorf("%+v cost $%g", refused, r.budget.Spent())
		}
		// Another model may be allowed, but no model mends a login.
		before := len(r.Requests())
		r.ask("claude-sonnet-5-5")
		if askedAgain := len(r.Requests()) > before; askedAgain != (c.cause == forbidden || c.cause == absent) {
			t.Errorf("after %s, the cloud got %q", refused.body, r.Requests()[before:])
		}
	}
}

func TestAMistakeInTheInputsIsNamedBeforeAnyRequest(t *testing.T) {
	for want, settings := range map[string]given{
		"both Amazon Bedrock and Microsoft Foundry":    with(withSecret("bedrock"), "foundry-resource", "lake"),
		"needs the bedrock-region input":               federated("bedrock", given{"bedrock-region": ""}),
		"needs the foundry-tenant-id input":            federated("foundry", given{"foundry-tenant-id": ""}),
		"set vertex-identity-provider, or vertex-acce": {"vertex-project": "pond"},
		"configure-aws-credentials":                    {"bedrock-region": "us-east-1", "AWS_PROFILE": "default"},
		"add id-token: write":                          fakecloud.Federated("vertex"),
		"a space or a line break":                      with(withSecret("foundry"), "foundry-api-key", "one\ntwo"),
		"bedrock-region input has the wrong form":      with(withSecret("bedrock"), "bedrock-region", "us-east-1.pond.test/"),
		"bedrock-role input has the wrong form":        federated("bedrock", given{"bedrock-role": "Ducks"}),
		"vertex-region input has the wrong form":       with(withSecret("vertex"), "vertex-region", "us-east-5"),
		"vertex-project input has the wrong form":      with(withSecret("vertex"), "vertex-project", "My Pond"),
		"foundry-resource input has the wrong form":    with(withSecret("foundry"), "foundry-resource", "https://pond.test/"),
	} {
		if _, err := cloud.Open(actions.ParseEnv(environ(settings)), nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestVariablesAloneChooseNoCloud(t *testing.T) {
	env := append(fakecloud.IDTokenVariables(),
		"AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=a", "AWS_SECRET_ACCESS_KEY=b", "INPUT_BEDROCK-ROLE=")
	if account, err := cloud.Open(actions.ParseEnv(env), nil, nil); account != nil || err != nil {
		t.Errorf("got %v, %v", account, err)
	}
}

func TestInputsAreTakenAsPeoplePasteThem(t *testing.T) {
	for _, settings := range []given{
		federated("bedrock", given{"bedrock-region": " US-East-1\n"}),
		federated("vertex", given{"vertex-identity-provider": "//iam.googleapis.com/" + fakecloud.Provider, "vertex-region": "Global"}),
		federated("foundry", given{"foundry-resource": "https://" + fakecloud.Resource + ".services.ai.azure.com/anthropic/v1/messages"}),
	} {
		newRig(t, settings).ask(sonnet).expect(t, http.StatusOK)
	}
}
