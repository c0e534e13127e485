//go:build linux && !race

package e2e

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/setup"
	"github.com/org/autoducks-action/internal/testkit"
	"github.com/org/autoducks-action/internal/testkit/fakecloud"
	"github.com/org/autoducks-action/internal/testkit/fakemodel"
)

// executeInCloud has no Anthropic key, and reaches the cloud's real host names through a proxy on loopback.
func (p project) executeInCloud(t *testing.T, fake *fakecloud.Server, inputs map[string]string, variables ...string) result {
	t.Helper()
	all := map[string]string{"anthropic-api-key": "", "anthropic-base-url": ""}
	maps.Copy(all, inputs)
	return p.executeOn(t, withVariables(newMachine(t), slices.Concat(fake.Variables, variables)...), all)
}

func TestExecuteRunsOnEachCloudWithNoStoredSecret(t *testing.T) {
	slow(t)
	// Each reply is 100,000 tokens in and 10,000 out, at $2 and $10 a million. The reviewer's one is next to nothing.
	for cloud, cost := range map[string]string{"bedrock": "0.66", "vertex": "0.6", "foundry": "0.6"} {
		t.Run(cloud, func(t *testing.T) {
			dear := fakemodel.Usage{Input: 100_000, Output: 10_000}
			p := scriptedProject(t, nil, fakemodel.Bash("env; echo quack > "+wantedFile).WithUsage(dear), fakemodel.Bash("true").WithUsage(dear))
			fake := fakecloud.Start(t, p.model.URL, modelKey)
			executed := p.executeInCloud(t, fake, fakecloud.Federated(cloud), fakecloud.IDTokenVariables()...)
			executed.expect(t, 0, map[string]string{"outcome": "done"})
			p.expectReadyPull(t)
			if got := executed.outputs["cost-usd"]; !strings.HasPrefix(got, cost) {
				t.Errorf("it cost $%s, want $%s", got, cost)
			}
			secrets := append(fake.Tokens(), fakecloud.RequestToken)
			expectNone(t, "what was published", executed.log+executed.summary+p.commentsText(), secrets...)
			environment := p.toolResults()[0].Text
			expectMentions(t, environment, "ANTHROPIC_API_KEY=autoducks-")
			expectNone(t, "the worker's environment", environment, slices.Concat(secrets, fakecloud.Private(), []string{"ACTIONS_ID_TOKEN"})...)
			// The CLI recovers from some refusals by sending less, which would hide them.
			asked := slices.DeleteFunc(fake.Requests(), func(request string) bool { return !strings.Contains(request, "anthropic") })
			if answered := len(p.model.Requests()); len(asked) != answered {
				t.Errorf("the cloud took only %d of %q", answered, asked)
			}
			if logins := strings.Count(strings.Join(fake.Requests(), " "), "/idtoken"); logins != 1 {
				t.Errorf("the developer and the reviewer signed in %d times, want once", logins)
			}
		})
	}
}

// The workflow that init writes takes the repository's variables through action.yml into the image.
func TestTheWorkflowForACloudRunsInTheImage(t *testing.T) {
	slow(t)
	act := newAct(t)
	fake := fakecloud.Start(t, act.model.URL, modelKey)
	bedrock, _ := cloud.Named("bedrock")
	workflow, err := setup.Workflow{Action: "org/autoducks-action@v1", Config: config.Default(), Cloud: bedrock}.Render()
	testkit.Must(t, err)
	certificate := filepath.Join(act.workspace, "cloud.pem") // The container sees only the workspace.
	testkit.Must(t, os.WriteFile(certificate, []byte(readFile(t, fake.CertificateFile)), 0o600))
	flags := []string{"--env", "ANTHROPIC_BASE_URL="}
	for _, variable := range slices.Concat(fake.Variables, fakecloud.IDTokenVariables()) {
		flags = append(flags, "--env", strings.Replace(variable, fake.CertificateFile, certificate, 1))
	}
	for input, value := range fakecloud.Federated("bedrock") {
		flags = append(flags, "--var", setup.Variable(input)+"="+value)
	}
	_, command := act.comment(maintainer, "/execute")
	if log, ok := act.runText(t, workflow, command, flags...); !ok {
		t.Fatalf("the run failed:\n%s", log)
	}
	act.expectReadyPull(t)
	expectMentions(t, fmt.Sprint(fake.Requests()), "/idtoken", "sts.us-east-1.amazonaws.com", "/invoke-with-response-stream")
}

func TestATokenMadeDuringTheRunIsNeverPushed(t *testing.T) {
	slow(t)
	p, fake := newProject(t), atomic.Pointer[fakecloud.Server]{}
	leaky := startModel(t, modelKey, func(r fakemodel.Request) fakemodel.Reply {
		if tokens := fake.Load().Tokens(); r.Turn == 0 {
			return fakemodel.Bash("echo " + tokens[len(tokens)-1] + " > " + wantedFile)
		}
		return writeTheGreeting(r)
	})
	fake.Store(fakecloud.Start(t, leaky.URL, modelKey))
	executed := p.executeInCloud(t, fake.Load(), fakecloud.Federated("foundry"), fakecloud.IDTokenVariables()...)
	executed.expect(t, 1, map[string]string{"branch": ""})
	expectMentions(t, p.commentsText(), "secret")
	expectNone(t, "what was published", executed.log+executed.summary+p.commentsText(), fake.Load().Tokens()...)
}

func TestACloudsRefusalIsExplainedInTheStatusComment(t *testing.T) {
	slow(t)
	withKey := map[string]string{"vertex-project": fakecloud.Project, "vertex-access-token": fakecloud.Secret}
	for name, c := range map[string]struct {
		inputs    map[string]string
		faults    fakecloud.Faults
		noIDToken bool
		requests  int // Where a model is refused, the CLI tries the two before it.
		want      string
	}{
		"no id-token": {fakecloud.Federated("bedrock"), fakecloud.Faults{}, true, 0, "add id-token: write to the job's permissions"},
		"no trust":    {fakecloud.Federated("foundry"), fakecloud.Faults{Untrusted: true}, false, 2, "subject is `" + fakecloud.Subject + "`"},
		"expired":     {withKey, fakecloud.Faults{Expired: true}, true, 1, "vertex-access-token lasts an hour"},
		"no permission": {
			fakecloud.Federated("bedrock"), fakecloud.Faults{Forbidden: true}, false, 5, "allow bedrock:InvokeModel and",
		},
		"wrong region": {
			map[string]string{"vertex-project": fakecloud.Project, "vertex-access-token": fakecloud.Secret, "vertex-region": "us-west9"},
			fakecloud.Faults{}, true, 3, "check that vertex-region (us-west9) offers it",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, variables := newProject(t), fakecloud.IDTokenVariables()
			fake := fakecloud.Start(t, p.model.URL, modelKey)
			if fake.Set(c.faults); c.noIDToken {
				variables = nil
			}
			executed := p.executeInCloud(t, fake, c.inputs, variables...)
			executed.expect(t, 1, map[string]string{"outcome": "failed"})
			expectMentions(t, p.commentsText(), c.want)
			expectNone(t, "a comment", p.commentsText(), append(fakecloud.Private(), "anthropic-api-key", "Error: 402", fakecloud.Secret)...)
			if requests := fake.Requests(); len(requests) != c.requests || strings.Trim(executed.outputs["cost-usd"], "0.") != "" {
				t.Errorf("it cost $%s and asked for %q, want nothing and %d requests", executed.outputs["cost-usd"], requests, c.requests)
			}
		})
	}
}

// The CLI's own clients for the clouds, with the vendors' signer and stream reader, are a second opinion on the fake.
func TestTheFakeCloudsServeTheVendorsOwnClient(t *testing.T) {
	slow(t)
	for cloud, variables := range map[string][]string{
		"BEDROCK": {
			"AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=" + fakecloud.AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + fakecloud.Secret,
			"AWS_EC2_METADATA_DISABLED=true",
		},
		"VERTEX": {
			"CLOUD_ML_REGION=global", "ANTHROPIC_VERTEX_PROJECT_ID=" + fakecloud.Project, "CLAUDE_CODE_SKIP_VERTEX_AUTH=1",
			"ANTHROPIC_CUSTOM_HEADERS=Authorization: Bearer " + fakecloud.Secret, "METADATA_SERVER_DETECTION=none",
		},
		"FOUNDRY": {"ANTHROPIC_FOUNDRY_RESOURCE=" + fakecloud.Resource, "ANTHROPIC_FOUNDRY_API_KEY=" + fakecloud.Secret},
	} {
		t.Run(cloud, func(t *testing.T) {
			needNetwork(t)
			model := startModel(t, modelKey, fakemodel.Steps(fakemodel.Text("Quack.")))
			fake := fakecloud.Start(t, model.URL, modelKey)
			cli := exec.CommandContext(t.Context(), testkit.AgentCLI(t), "--print", "--model", "haiku", "--tools", "Read", "--", "Hello")
			cli.Dir = t.TempDir()
			cli.Env = slices.Concat(fake.Variables, variables, []string{
				fmt.Sprintf("CLAUDE_CODE_USE_%s=1", cloud), "HOME=" + cli.Dir,
				"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_MAX_RETRIES=0",
			})
			said, err := cli.CombinedOutput()
			requests := model.Requests()
			if err != nil || !strings.Contains(string(said), "Quack.") || !requests[len(requests)-1].Stream {
				t.Errorf("the CLI said %q (%v) after %q", said, err, fake.Requests())
			}
		})
	}
}
