package cloud

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/org/autoducks-action/internal/lazy"
)

// bedrock uses InvokeModel and not the newer Messages endpoints: it serves old and new models alike, and Claude Code itself uses it.
type bedrock struct{ settings values }

var bedrockModel = lazy.Regexp(`^([a-z-]{2,8}\.)?anthropic\.claude-[a-z0-9-]{1,64}(:\d)?$`)

// modelID names an inference profile, without which Bedrock serves no current model.
func (b bedrock) modelID(model string) string {
	if bedrockModel().MatchString(model) {
		return model
	}
	name, date := splitModel(model)
	switch {
	case name == "":
		return ""
	case date != "":
		name += "-" + date + "-v1:0"
	case name == "claude-opus-4-6":
		name += "-v1"
	}
	for _, geography := range []string{"us-gov", "us", "eu"} {
		if strings.HasPrefix(b.settings["bedrock-region"], geography+"-") {
			return geography + ".anthropic." + name
		}
	}
	return "global.anthropic." + name
}

func (bedrock) regional(modelID string) bool { return !strings.HasPrefix(modelID, "global.") }

func (b bedrock) exchange(ctx context.Context, job *login) (credential, error) {
	token, err := job.idToken(ctx, "sts.amazonaws.com")
	if err != nil {
		return credential{}, err
	}
	var reply struct {
		Given struct {
			ID                            string `xml:"AccessKeyId"`
			SecretAccessKey, SessionToken string
			Expiration                    time.Time
		} `xml:"AssumeRoleWithWebIdentityResult>Credentials"`
	}
	err = job.postForm(ctx, "https://sts."+b.settings["bedrock-region"]+".amazonaws.com/", url.Values{
		"Action": {"AssumeRoleWithWebIdentity"}, "Version": {"2011-06-15"},
		"RoleArn": {b.settings["bedrock-role"]}, "RoleSessionName": {"autoducks"}, "WebIdentityToken": {token},
	}, &reply, xml.Unmarshal)
	return credential{reply.Given.ID, reply.Given.SecretAccessKey, reply.Given.SessionToken, time.Until(reply.Given.Expiration)}, err
}

func (b bedrock) request(ctx context.Context, asked call, signer credential) (*http.Request, error) {
	model, action, body := invocation(asked)
	region := b.settings["bedrock-region"]
	address := "https://bedrock-runtime." + region + ".amazonaws.com/model/" + url.QueryEscape(model) + "/" + action
	request, err := newPost(ctx, address, "application/json", body)
	if err != nil {
		return nil, err
	}
	if signer.id == "" {
		request.Header.Set("Authorization", "Bearer "+signer.secret)
		return request, nil
	}
	keys := aws.Credentials{AccessKeyID: signer.id, SecretAccessKey: signer.secret, SessionToken: signer.session}
	return request, v4.NewSigner().SignHTTP(ctx, keys, request, fmt.Sprintf("%x", sha256.Sum256(body)), "bedrock", region, time.Now())
}

func invocation(asked call) (model, action string, body []byte) {
	changes := map[string]any{"anthropic_version": "bedrock-2023-05-31", "model": nil, "stream": nil}
	if betas := asked.knownBetas(); len(betas) > 0 {
		changes["anthropic_beta"] = betas
	}
	switch {
	case asked.counting: // CountTokens takes a whole invocation, and a model's id in place of a profile's.
		changes["max_tokens"] = 4096
		wrapped := map[string]any{"input": map[string]any{"invokeModel": map[string][]byte{"body": asked.body(changes)}}}
		_, name, _ := strings.Cut(asked.model, "anthropic.")
		return "anthropic." + name, "count-tokens", encode(wrapped)
	case asked.stream:
		return asked.model, "invoke-with-response-stream", asked.body(changes)
	}
	return asked.model, "invoke", asked.body(changes)
}

func (b bedrock) translate(asked call, reply *http.Response) error {
	switch {
	case asked.counting:
		var counted struct{ InputTokens int }
		if err := json.NewDecoder(io.LimitReader(reply.Body, maxReplyBytes)).Decode(&counted); err != nil {
			return fmt.Errorf("read Bedrock's count of tokens: %w", err)
		}
		reply.Body.Close()
		reply.Body = io.NopCloser(bytes.NewReader(encode(map[string]int{"input_tokens": counted.InputTokens})))
	case asked.stream:
		reply.Header.Set("Content-Type", "text/event-stream")
		reply.Body = &events{ReadCloser: reply.Body, settings: b.settings}
	}
	return nil
}

func (bedrock) diagnose(refused *refusal) cause {
	forbidden := refused.status == http.StatusForbidden
	switch {
	case refused.code == "ExpiredTokenException", refused.code == "UnrecognizedClientException", refused.code == "InvalidSignatureException",
		refused.status == http.StatusUnauthorized, forbidden && (refused.says("api key") || refused.says("has expired")):
		return badCredential
	case forbidden:
		return noPermission
	case refused.status == http.StatusNotFound, refused.says("model identifier is invalid"), refused.says("on-demand throughput"):
		return noModel
	}
	return unknown
}

func (b bedrock) fix(why cause) string {
	return map[cause]string{
		noTrust: "check bedrock-role, that the role's trust policy allows this subject, this workflow and the audience sts.amazonaws.com, " +
			"and that bedrock-region is enabled in the account",
		badCredential: "renew bedrock-api-key or the AWS variables, or use bedrock-role, which renews itself; " +
			"and check that bedrock-region is the key's, and is enabled in the account",
		noPermission: "allow bedrock:InvokeModel and bedrock:InvokeModelWithResponseStream on the inference profile and on its model " +
			"in every region, and check that the account has access to the model",
		noModel: "check that bedrock-region (" + b.settings["bedrock-region"] + ") offers the model and that the account has access to it, " +
			"or set defaults.model to the id of an inference profile",
	}[why]
}
