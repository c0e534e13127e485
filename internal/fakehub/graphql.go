package fakehub

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// operation is a GraphQL request. The hub recognises operations by field name and does not trim replies to the selection.
type operation struct {
	Query     string
	Variables object
}

// argument returns the value of the first argument with that name, be it a literal, a variable or a field of $input.
func (op operation) argument(name string) string {
	input, _ := op.Variables["input"].(object)
	value := input[name]
	if m := regexp.MustCompile(`[^$\w]` + name + `\s*:\s*"?(\$?[\w=-]+)`).FindStringSubmatch(op.Query); m != nil {
		variable, isVariable := strings.CutPrefix(m[1], "$")
		if !isVariable {
			return m[1]
		}
		value = op.Variables[variable]
	}
	if value == nil {
		return ""
	}
	return strings.Trim(string(mustJSON(value)), `"`)
}

func graphQLError(kind, message string) reply {
	return ok(object{"data": nil, "errors": []object{{"type": kind, "message": message}}})
}

func (h *Hub) findNode(id string) *issue {
	_, number, _ := strings.Cut(id, "_")
	return h.findIssue(positive(number, 0))
}

func (h *Hub) postGraphQL(c *call) reply {
	var op operation
	if !c.decode(&op) {
		return badJSON()
	}
	for field, draft := range map[string]bool{"markPullRequestReadyForReview": false, "convertPullRequestToDraft": true} {
		if strings.Contains(op.Query, field) {
			return h.mutateDraft(c, op, field, draft)
		}
	}
	for _, field := range []string{"isInMergeQueue", "enqueuePullRequest", "dequeuePullRequest"} {
		if strings.Contains(op.Query, field) {
			return h.serveQueue(c, op, field)
		}
	}
	switch {
	case strings.Contains(op.Query, "userContentEdits"):
		return h.queryEdits(op)
	case strings.Contains(op.Query, "RENAMED_TITLE_EVENT"):
		return h.queryRenames(op)
	case strings.Contains(op.Query, "lastEditedAt"):
		return h.queryLastEdits(op)
	case strings.Contains(op.Query, "isMinimized"):
		return h.queryHidden(op)
	case strings.Contains(op.Query, "refUpdateRule"):
		return h.queryProtection(op)
	case strings.Contains(op.Query, "reviewThreads"):
		return h.queryThreads(op)
	}
	return graphQLError("UNSUPPORTED", "The fake GitHub does not serve this operation.")
}

func (h *Hub) mutateDraft(c *call, op operation, field string, draft bool) reply {
	id := op.argument("pullRequestId")
	i := h.findNode(id)
	switch {
	case i == nil || i.pull == nil:
		return graphQLError("NOT_FOUND", "Could not resolve to a node with the global id of '"+id+"'")
	case !c.token.grants(writePulls) || !c.token.grants(writeContents):
		return graphQLError("FORBIDDEN", "Resource not accessible by integration")
	}
	h.setDraft(i, c.token.Login, draft)
	return ok(object{"data": object{field: object{
		"clientMutationId": nil, "pullRequest": object{"id": id, "number": i.Number, "isDraft": draft},
	}}})
}

func (h *Hub) queryEdits(op operation) reply {
	if i := h.findIssue(positive(op.argument("number"), 0)); i != nil {
		return ok(object{"data": object{"repository": object{"issue": h.editsJSON(op, i)}}})
	}
	if i := h.findNode(op.argument("id")); i != nil {
		return ok(object{"data": object{"node": h.editsJSON(op, i)}})
	}
	return graphQLError("NOT_FOUND", "Could not resolve to an Issue.")
}

// editsJSON lists edits newest first. Despite its name, each diff is the whole body after that edit.
func (h *Hub) editsJSON(op operation, i *issue) object {
	edits := slices.Clone(i.Edits)
	slices.Reverse(edits)
	from := min(positive(op.argument("after"), 0), len(edits))
	to := min(from+positive(op.argument("first"), len(edits)), len(edits))
	from = max(from, to-positive(op.argument("last"), len(edits)))
	return object{"body": i.Body, "author": actorJSON(i.Author), "userContentEdits": object{
		"totalCount": len(edits),
		"pageInfo":   object{"hasNextPage": to < len(edits), "hasPreviousPage": from > 0, "endCursor": strconv.Itoa(to)},
		"nodes": each(edits[from:to], func(e Edit) object {
			return object{"editedAt": e.At, "deletedAt": nil, "editor": actorJSON(e.Editor), "diff": e.Body}
		}),
	}}
}

// actorJSON drops "[bot]" from a login, as GraphQL does and REST does not.
func actorJSON(login string) object {
	if name, bot := strings.CutSuffix(login, "[bot]"); bot {
		return object{"login": name, "__typename": "Bot"}
	}
	return object{"login": login, "__typename": "User"}
}
