package fakecloud

import (
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"
)

const googleScope = "https://www.googleapis.com/auth/cloud-platform"

func (s *Server) routeGoogle(routes *http.ServeMux) {
	routes.HandleFunc("POST sts.googleapis.com/v1/token", s.exchangeAtGoogle)
	routes.HandleFunc("POST iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/"+ServiceAccount+":generateAccessToken", s.impersonate)
	for region, host := range map[string]string{"global": "aiplatform", "eu": "aiplatform.eu.rep", "us-east5": "us-east5-aiplatform"} {
		routes.HandleFunc("POST "+host+".googleapis.com/v1/projects/{project}/locations/"+region+"/publishers/anthropic/models/{call}", s.vertex)
	}
}

func googleError(status int, code, message string) object {
	return object{"error": object{"code": status, "status": code, "message": message}}
}

func (s *Server) exchangeAtGoogle(w http.ResponseWriter, r *http.Request) {
	const urn = "urn:ietf:params:oauth:"
	switch field := r.PostFormValue; {
	case s.wrong().LoginDown:
		w.WriteHeader(http.StatusServiceUnavailable)
	case field("grant_type") != urn+"grant-type:token-exchange" || field("subject_token_type") != urn+"token-type:jwt" ||
		field("requested_token_type") != urn+"token-type:access_token" || field("scope") != googleScope:
		reply(w, http.StatusBadRequest, object{"error": "invalid_request", "error_description": "Invalid value for a parameter."})
	case field("audience") != "//iam.googleapis.com/"+Provider || !s.trusts(field("subject_token"), "https://iam.googleapis.com/"+Provider):
		reply(w, http.StatusBadRequest, object{
			"error": "unauthorized_client", "error_description": "The given credential is rejected by the attribute condition.",
		})
	default:
		token, given := s.give("pool")
		reply(w, http.StatusOK, object{"access_token": token, "token_type": "Bearer", "expires_in": int(time.Until(given.ends).Seconds())})
	}
}

func (s *Server) impersonate(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if given, _ := s.find(bearer(r)); given.audience != "pool" || !reflect.DeepEqual(readObject(body)["scope"], []any{googleScope}) {
		reply(w, http.StatusForbidden, googleError(http.StatusForbidden, "PERMISSION_DENIED", "Permission 'getAccessToken' denied"))
		return
	}
	token, given := s.give("service account")
	reply(w, http.StatusOK, object{"accessToken": token, "expireTime": given.ends.UTC().Format(time.RFC3339)})
}

func (s *Server) vertex(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fields, path := readObject(body), "/v1/messages"
	model, action, _ := strings.Cut(r.PathValue("call"), ":")
	if model == "count-tokens" {
		model, _ = fields["model"].(string)
		path += "/count_tokens"
		delete(fields, "model")
	}
	refuse := func(status int, code, message string) {
		if action == "streamRawPredict" {
			reply(w, status, []object{googleError(status, code, message)})
		} else {
			reply(w, status, googleError(status, code, message))
		}
	}
	offered := strings.Fields("claude-sonnet-5-6 claude-sonnet-5-5 claude-sonnet-5 claude-opus-5-6 claude-haiku-5-5 claude-opus-4-6 " +
		"claude-sonnet-4-5@20250929 claude-haiku-4-5@20251001")
	_, isLive := s.find(bearer(r), "pool", "service account")
	switch objects := objection(fields, betasIn(r), "anthropic_version", "stream", "web-search-2025-03-05"); {
	case !isLive && !s.isSecret(bearer(r)):
		refuse(http.StatusUnauthorized, "UNAUTHENTICATED", "Request had invalid authentication credentials.")
	case s.wrong().Forbidden || r.PathValue("project") != Project:
		refuse(http.StatusForbidden, "PERMISSION_DENIED",
			"Permission 'aiplatform.endpoints.predict' denied to "+ServiceAccount+" in project "+Project)
	case s.wrong().Throttled:
		refuse(http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "Quota exceeded for consumer 'project_number:"+ProjectNumber+"'.")
	case !slices.Contains(offered, model) || s.wrong().lacks(model):
		refuse(http.StatusNotFound, "NOT_FOUND", "Publisher Model `projects/"+ProjectNumber+"/publishers/anthropic/models/"+model+"` not found.")
	case fields["anthropic_version"] != "vertex-2023-10-16" || objects != "" ||
		action != map[bool]string{false: "rawPredict", true: "streamRawPredict"}[fields["stream"] == true]:
		refuse(http.StatusBadRequest, "INVALID_ARGUMENT", "Invalid request: "+objects)
	default:
		fields["model"] = strings.Replace(model, "@", "-", 1)
		s.relay(w, path, fields, betasIn(r))
	}
}
