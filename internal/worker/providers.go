package worker

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/proxy"
)

// A provider is an agent CLI, with the address and the credential that the model proxy uses for its calls.
type provider struct {
	engine engine.Engine
	model  proxy.Model

	hasNoTurnLimit bool
	callsOneModel  bool // Claude Code also calls models that the job does not name, and Codex does not.
}

// providerFor has a case for each agent CLI. Its error names the input that is missing or wrong.
func (o Options) providerFor(name string) (provider, error) {
	if _, err := o.packageOf(name); err != nil {
		return provider{}, err
	}
	switch name {
	case command.Claude:
		return o.claudeProvider()
	case command.Codex:
		return o.codexProvider()
	}
	return provider{}, fmt.Errorf("there is no engine %q", name)
}

// CheckKeys says which input is missing or wrong for one of the engines. It calls no model.
func (o Options) CheckKeys(engines []string) error {
	for _, name := range engines {
		if _, err := o.providerFor(name); err != nil {
			return err
		}
	}
	return nil
}

// packageOf has a case for each too. It needs no key, so filling the cache can use it.
func (o Options) packageOf(name string) (found engine.Package, err error) {
	var input, named string
	switch name {
	case command.Claude:
		found, input, named = engine.Claude{}.Package(), "claude-code-version", o.ClaudeRelease
	case command.Codex:
		found, input, named = engine.Codex{}.Package(), "codex-version", o.CodexRelease
	default:
		return found, fmt.Errorf("there is no engine %q", name)
	}
	if found, err = found.At(named); err != nil {
		err = fmt.Errorf("the %s input cannot be used: %w", input, err)
	}
	return found, err
}

func (o Options) claudeProvider() (provider, error) {
	switch hosted, err := cloud.Open(o.Env, http.DefaultTransport, o.Redactor.Learn); {
	case err != nil:
		return provider{}, err
	case hosted != nil && o.BaseURL != "":
		return provider{}, errors.New("a cloud has an address of its own: " +
			"remove anthropic-base-url and ANTHROPIC_BASE_URL, or the cloud's inputs")
	case hosted != nil:
		model := proxy.Model{API: proxy.MessagesAPI(), Transport: hosted, Regional: hosted.Regional}
		return provider{engine: engine.Claude{KeyKind: engine.APIKey, NoBetas: true}, model: model}, nil
	case o.Key == "" && o.OpenAIKey != "":
		return provider{}, errors.New("there is no model key for Claude Code: to use the key for OpenAI, set defaults.engine to codex " +
			"in the config or add engine:codex to the command; else set the anthropic-api-key input")
	case o.Key == "":
		return provider{}, errors.New("there is no model key: set the anthropic-api-key or claude-code-oauth-token input " +
			"from a repository secret, or set the inputs for a cloud")
	}
	if err := onOneLine(o.Key, "anthropic-api-key or claude-code-oauth-token"); err != nil {
		return provider{}, err
	}
	baseURL := cmp.Or(o.BaseURL, "https://api.anthropic.com")
	if !isWebAddress(baseURL) {
		return provider{}, errors.New("anthropic-base-url is no URL: write it as https://host/path")
	}
	credential := proxy.Credential{Secret: o.Key, Bearer: o.KeyKind != engine.APIKey}
	model := proxy.Model{API: proxy.MessagesAPI(), BaseURL: baseURL, Credential: credential}
	return provider{engine: engine.Claude{KeyKind: o.KeyKind}, model: model}, nil
}

func (o Options) codexProvider() (provider, error) {
	if o.OpenAIKey == "" {
		return provider{}, errors.New("there is no key for Codex: set the openai-api-key input from a repository secret")
	}
	if err := onOneLine(o.OpenAIKey, "openai-api-key"); err != nil {
		return provider{}, err
	}
	address, err := url.Parse(cmp.Or(o.OpenAIBaseURL, "https://api.openai.com"))
	if err != nil || !isWebAddress(address.String()) || address.RawQuery != "" {
		return provider{}, errors.New("openai-base-url is no base URL: write it as https://host/v1")
	}
	address.Path = cmp.Or(strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/responses"), "/v1")
	return provider{engine: engine.Codex{}, hasNoTurnLimit: true, callsOneModel: true, model: proxy.Model{
		API: proxy.ResponsesAPI(), Rewrite: engine.RestoreDollars,
		BaseURL: address.String(), Credential: proxy.Credential{Secret: o.OpenAIKey, Bearer: true},
		Regional: func(string) bool { return strings.HasSuffix(address.Hostname(), ".api.openai.com") },
	}}, nil
}

// onOneLine refuses a key that was copied from a wrapped line. Otherwise every request would fail, as if the network were down.
func onOneLine(key, inputs string) error {
	if strings.ContainsAny(key, "\r\n") {
		return fmt.Errorf("the model key has a line break in it: store the secret behind %s again, on one line", inputs)
	}
	return nil
}

func isWebAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "https" || address.Scheme == "http")
}
