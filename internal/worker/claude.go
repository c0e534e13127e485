package worker

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"

	"github.com/org/autoducks-action/internal/cloud"
	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/proxy"
)

func claudeAccount(o Options) (account, error) {
	switch hosted, err := cloud.Open(o.Env, http.DefaultTransport, o.Redactor.Learn); {
	case err != nil:
		return account{}, err
	case hosted != nil && o.BaseURL != "":
		return account{}, errors.New("a cloud has an address of its own: remove anthropic-base-url and ANTHROPIC_BASE_URL, or the cloud's inputs")
	case hosted != nil:
		model := proxy.Model{Transport: hosted, Regional: hosted.Regional}
		return account{engine: stableFeatures{engine.Claude(engine.APIKey)}, model: model}, nil
	case o.Key == "" && o.OpenAIKey != "":
		return account{}, errors.New("there is no model key for Claude Code: to use the key for OpenAI, set defaults.engine to codex " +
			"in the config or add engine:codex to the command; else set the anthropic-api-key input")
	case o.Key == "":
		return account{}, errors.New("there is no model key: set the anthropic-api-key or claude-code-oauth-token input " +
			"from a repository secret, or set the inputs for a cloud")
	}
	if err := onOneLine(o.Key, "anthropic-api-key or claude-code-oauth-token"); err != nil {
		return account{}, err
	}
	baseURL := cmp.Or(o.BaseURL, "https://api.anthropic.com")
	if !isWebAddress(baseURL) {
		return account{}, errors.New("anthropic-base-url is no URL: write it as https://host/path")
	}
	credential := proxy.Credential{Secret: o.Key, Bearer: o.KeyKind != engine.APIKey}
	return account{engine: engine.Claude(o.KeyKind), model: proxy.Model{BaseURL: baseURL, Credential: credential}}, nil
}

// stableFeatures keeps the CLI, which takes the proxy for Anthropic's API, from sending fields that a cloud refuses.
type stableFeatures struct{ engine.Engine }

func (s stableFeatures) Command(job engine.Job, launch engine.Launch) (engine.Command, error) {
	start, err := s.Engine.Command(job, launch)
	start.Env = append(start.Env, "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1")
	return start, err
}

func isWebAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "https" || address.Scheme == "http")
}
