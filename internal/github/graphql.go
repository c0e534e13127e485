package github

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	rest "github.com/google/go-github/v62/github"
)

// graphQL is for the few things that REST cannot do. It may be repeated, so a mutation must be idempotent.
func (r *Repo) graphQL(ctx context.Context, query string, variables map[string]any, data any) error {
	// This is /graphql on github.com, and /api/graphql beside Enterprise Server's /api/v3.
	request, err := r.api.NewRequest(http.MethodPost, "../graphql", map[string]any{"query": query, "variables": variables})
	if err != nil {
		return err
	}
	var reply struct {
		Data   json.RawMessage
		Errors []struct{ Type, Message string }
	}
	if _, err := r.api.Do(idempotent(ctx), request, &reply); err != nil {
		return err
	}
	switch {
	case len(reply.Errors) == 0 && len(reply.Data) == 0:
		return needing("data", false, nil)
	case len(reply.Errors) == 0:
		return json.Unmarshal(reply.Data, data)
	case reply.Errors[0].Type == "FORBIDDEN": // It comes with status 200.
		return &rest.ErrorResponse{Response: &http.Response{StatusCode: http.StatusForbidden}, Message: reply.Errors[0].Message}
	case reply.Errors[0].Type == "UNPROCESSABLE":
		return &rest.ErrorResponse{Response: &http.Response{StatusCode: http.StatusUnprocessableEntity}, Message: reply.Errors[0].Message}
	case reply.Errors[0].Type == "NOT_FOUND":
		return unresolvedError(reply.Errors[0].Message)
	}
	return errors.New(reply.Errors[0].Message)
}
