package fakecloud

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

func (s *Server) routeAzure(routes *http.ServeMux) {
	routes.HandleFunc("POST login.microsoftonline.com/"+Tenant+"/oauth2/v2.0/token", s.exchangeAtEntra)
	routes.HandleFunc("POST "+Resource+".services.ai.azure.com/anthropic/v1/messages", s.foundry)
	routes.HandleFunc("POST "+Resource+".services.ai.azure.com/anthropic/v1/messages/count_tokens", s.foundry)
}

func (s *Server) exchangeAtEntra(w http.ResponseWriter, r *http.Request) {
	switch field := r.PostFormValue; {
	case s.wrong().LoginDown:
		w.WriteHeader(http.StatusServiceUnavailable)
	case field("grant_type") != "client_credentials" || field("scope") != "https://ai.azure.com/.default" ||
		field("client_assertion_type") != "urn:ietf:params:oauth:client-assertion-type:jwt-bearer":
		reply(w, http.StatusBadRequest, object{"error": "invalid_request", "error_description": "AADSTS900144: A parameter is missing."})
	case field("client_id") != Client || !s.trusts(field("client_assertion"), "api://AzureADTokenExchange"):
		reply(w, http.StatusUnauthorized, object{
			"error": "invalid_client", "error_description": "AADSTS700213: No matching federated identity record found for '" + Client +
				"'.\r\nTrace ID: " + Tenant,
		})
	default:
		token, given := s.give("azure")
		reply(w, http.StatusOK, object{"access_token": token, "token_type": "Bearer", "expires_in": int(time.Until(given.ends).Seconds())})
	}
}

func (s *Server) foundry(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fields := readObject(body)
	model, _ := fields["model"].(string)
	refuse := func(status int, code, message string) {
		reply(w, status, object{"error": object{"code": code, "message": message}})
	}
	deployed := strings.Fields("claude-sonnet-5-6 claude-sonnet-5-5 claude-sonnet-5 claude-opus-5-6 claude-haiku-5-5 claude-opus-4-6 " +
		"claude-sonnet-4-5 claude-haiku-4-5 team-claude-large")
	switch _, isLive := s.find(bearer(r), "azure"); {
	case !isLive && !s.isSecret(r.Header.Get("X-Api-Key")):
		refuse(http.StatusUnauthorized, "401", "Access denied due to invalid subscription key or wrong API endpoint.")
	case s.wrong().Forbidden:
		refuse(http.StatusUnauthorized, "PermissionDenied", "The principal `"+Client+"` lacks the required data action on "+Resource+".")
	case s.wrong().Throttled:
		refuse(http.StatusTooManyRequests, "RateLimitReached", "Rate limit exceeded.")
	case !slices.Contains(deployed, model) || s.wrong().lacks(model):
		refuse(http.StatusNotFound, "DeploymentNotFound", "The API deployment for this resource does not exist.")
	case r.Header.Get("Anthropic-Version") != "2023-06-01" || fields["anthropic_version"] != nil:
		refuse(http.StatusBadRequest, "BadRequest", "anthropic-version: header is required")
	default:
		s.relay(w, strings.TrimPrefix(r.URL.Path, "/anthropic"), fields, betasIn(r))
	}
}
