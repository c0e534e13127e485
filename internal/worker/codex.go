package worker

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/proxy"
)

func codexAccount(o Options) (account, error) {
	if o.OpenAIKey == "" {
		return account{}, errors.New("there is no key for Codex: set the openai-api-key input from a repository secret")
	}
	if err := onOneLine(o.OpenAIKey, "openai-api-key"); err != nil {
		return account{}, err
	}
	address, err := url.Parse(cmp.Or(o.OpenAIBaseURL, "https://api.openai.com"))
	if err != nil || !isWebAddress(address.String()) || address.RawQuery != "" {
		return account{}, errors.New("openai-base-url is no base URL: write it as https://host/v1")
	}
	address.Path = cmp.Or(strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/responses"), "/v1")
	return account{engine: engine.Codex{}, countsNoTurns: true, model: proxy.Model{
		Responses: true, Rewrite: engine.RestoreDollars,
		BaseURL: address.String(), Credential: proxy.Credential{Secret: o.OpenAIKey, Bearer: true},
		Regional: func(string) bool { return strings.HasSuffix(address.Hostname(), ".api.openai.com") },
	}}, nil
}
