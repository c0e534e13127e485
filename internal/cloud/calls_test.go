package cloud_test

import (
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/testkit/fakecloud"
)

func TestEachLoginCarriesEachKindOfCallAndIsMetered(t *testing.T) {
	const listPrice = 100*3 + 20*15
	for name, c := range map[string]struct {
		settings given
		factor   float64
	}{
		"a role":        {federated("bedrock", nil), 1.1},
		"a Bedrock key": {with(withSecret("bedrock"), "bedrock-region", "ap-south-1"), 1},
		"AWS's variables": {
			given{"bedrock-region": "eu-west-1", "AWS_ACCESS_KEY_ID": fakecloud.AccessKeyID, "AWS_SECRET_ACCESS_KEY": fakecloud.Secret}, 1.1,
		},
		"a service account": {federated("vertex", nil), 1},
		"a pool alone":      {federated("vertex", given{"vertex-service-account": "", "vertex-region": "us-east5"}), 1.1},
		"a Google token":    {with(withSecret("vertex"), "vertex-region", "eu"), 1.1},
		"Entra":             {federated("foundry", nil), 1},
		"a Foundry key":     {withSecret("foundry"), 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.settings)
			r.ask("claude-sonnet-4-5").expect(t, http.StatusOK, "event: message_start\ndata: {", "Quack", "event: message_stop\n")
			r.post("/v1/messages", `{"model":"claude-sonnet-4-5",`+hello+`}`).expect(t, http.StatusOK, `"type":"message"`, "Quack")
			counted := r.post("/v1/messages/count_tokens", `{"model":"claude-sonnet-4-5","messages":[{"role":"user","content":"Hi"}]}`)
			if counted.expect(t, http.StatusOK, `{"input_tokens":`); strings.Contains(counted.body, ":0") {
				t.Errorf("the count is %s", counted.body)
			}
			if got, want := r.budget.Spent()*1e6, 2*listPrice*c.factor; math.Abs(got-want) > 1e-3 {
				t.Errorf("it cost %g millionths of a dollar, want %g", got, want)
			}
		})
	}
}

func TestAModelGetsTheCloudsID(t *testing.T) {
	for _, c := range []struct{ cloud, model, want string }{
		{"bedrock", "claude-opus-5-6", "/model/us.anthropic.claude-opus-5-6/invoke-with-response-stream"},
		{"bedrock", "claude-opus-4-6", "/us.anthropic.claude-opus-4-6-v1/"},
		{"bedrock", "claude-haiku-4-5-20251001", "/us.anthropic.claude-haiku-4-5-20251001-v1%3A0/"},
		{"bedrock", "global.anthropic.claude-sonnet-4-5-20250929-v1:0", "/global.anthropic.claude-sonnet-4-5-20250929-v1%3A0/"},
		{"vertex", "claude-haiku-5-5", "/models/claude-haiku-5-5:streamRawPredict"},
		{"vertex", "claude-haiku-4-5-20251001", "/claude-haiku-4-5@20251001:"},
		{"vertex", "claude-sonnet-4-5@20250929", "/claude-sonnet-4-5@20250929:"},
		{"foundry", "team-claude-large", "/anthropic/v1/messages"},
	} {
		r := newRig(t, withSecret(c.cloud))
		if r.ask(c.model).expect(t, http.StatusOK); r.count(c.want) != 1 {
			t.Errorf("%s went to %q, want %s", c.model, r.Requests(), c.want)
		}
	}
}

func TestAModelsNameSteersNoAddress(t *testing.T) {
	for _, cloud := range clouds {
		r := newRig(t, federated(cloud, nil))
		models := []string{
			"", "../../x", "claude-x/../../y", "claude-x?a=", "claude-x#", "claude-x%2f", `claude-x\n`, "claude-x:predict", "@pond.test/claude-x",
			"anthropic.claude-x/../y", "x/us.anthropic.claude-x", "arn:aws:bedrock:us-east-1:1:agent/anthropic.claude-x",
			"claude-" + strings.Repeat("x", 200),
		}
		if cloud != "foundry" {
			models = append(models, "count-tokens", "us.amazon.nova-pro", "gemini-3")
		}
		for _, model := range models {
			r.ask(model).expect(t, http.StatusBadRequest, "no id of a Claude model")
		}
		r.post("/v1/messages", `{"model":7,`+hello+`}`).expect(t, http.StatusBadRequest, "names no model")
		if len(r.Requests()) != 0 || r.budget.Spent() != 0 {
			t.Errorf("%s got %q, for $%g", cloud, r.Requests(), r.budget.Spent())
		}
	}
}

func TestOnlyKnownBetasGoOn(t *testing.T) {
	const body = `","anthropic_beta":["mcp-client-2025-11-20"],"anthropic_version":"other",` + hello + `}`
	for _, cloud := range clouds {
		for model, want := range map[string]string{"claude-sonnet-5-6": "interleaved-thinking-2025-05-14", "claude-haiku-4-5": ""} {
			r := newRig(t, withSecret(cloud))
			r.post("/v1/messages", `{"model":"`+model+body, "files-api-2025-04-14, interleaved-thinking-2025-05-14").expect(t, http.StatusOK)
			if got := r.model.Requests()[0]; got.Header.Get("Anthropic-Beta") != want || strings.Contains(string(got.Body), "mcp-client") {
				t.Errorf("%s on %s got %q and %s", model, cloud, got.Header.Get("Anthropic-Beta"), got.Body)
			}
		}
	}
}

func TestAnExceptionInBedrocksStreamIsAnErrorEvent(t *testing.T) {
	for exception, want := range map[string]string{"throttlingException": "overloaded_error", "modelStreamErrorException": "api_error"} {
		r := newRig(t, withSecret("bedrock"))
		r.Set(fakecloud.Faults{BreakStream: exception})
		r.ask("claude-sonnet-4-5").expect(t, http.StatusOK, "event: message_start", "event: error\n", want, exception)
		if got := r.budget.Spent() * 1e6; math.Abs(got-(100*3+15)*1.1) > 1e-3 {
			t.Errorf("it cost %g millionths of a dollar, want only what was reported", got)
		}
	}
}

func TestAStreamThatIsCutCostsItsInputOnceTheWorkerHasAnyOfIt(t *testing.T) {
	for _, cloud := range clouds {
		r := newRig(t, withSecret(cloud))
		for r.cutAt = 1; ; r.cutAt += 53 {
			before := r.budget.Spent()
			got := r.ask("claude-sonnet-4-5")
			if cost := (r.budget.Spent() - before) * 1e6; cost >= 1000*15 || got.status != waits && cost < 100*3-1e-3 {
				t.Fatalf("%s, cut after %d bytes, cost %g millionths of a dollar", cloud, r.cutAt, cost)
			}
			if strings.Contains(got.body, "event: message_stop") {
				got.expect(t, http.StatusOK, "Quack")
				break
			}
		}
	}
}

func TestWhatTheCLICanActOnKeepsItsStatusAndWords(t *testing.T) {
	for _, cloud := range clouds {
		r := newRig(t, withSecret(cloud))
		long := r.post("/v1/messages", `{"model":"claude-sonnet-5-6",`+strings.Replace(hello, "Hi", "long", 1)+`}`)
		long.expect(t, http.StatusBadRequest, `"message":"prompt is too long: 1000001 tokens > 1000000 maximum"`)
		r.Set(fakecloud.Faults{Throttled: true})
		r.ask("claude-sonnet-5-6").expect(t, waits, "HTTP 429")
	}
}
