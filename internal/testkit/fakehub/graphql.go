package fakehub

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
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
	case strings.Contains(op.Query, "statusCheckRollup"):
		return h.queryLine(op)
	case strings.Contains(op.Query, "mergeable"):
		return h.queryGlances(c, op)
	case strings.Contains(op.Query, "checkSuites"):
		return h.queryPushes(c, op)
	case strings.Contains(op.Query, "revertPullRequest"):
		return h.mutateRevert(c, op)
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

// StampLate puts a comment's updated_at a second after its created_at with no edit, as GitHub sometimes does.
func (h *Hub) StampLate(id int64) {
	defer h.lock()()
	m := h.mustComment(id)
	m.UpdatedAt = m.CreatedAt.Add(time.Second)
}

func (h *Hub) queryLastEdits(op operation) reply {
	ids, _ := op.Variables["ids"].([]any)
	return ok(object{"data": object{"nodes": each(ids, func(id any) object {
		switch m := h.comments[int64(positive(strings.TrimPrefix(fmt.Sprint(id), "IC_"), 0))]; {
		case m == nil:
			return nil
		case m.Editor == "":
			return object{"lastEditedAt": nil}
		default:
			return object{"lastEditedAt": m.UpdatedAt}
		}
	})}})
}

// HideComment minimizes a comment.
func (h *Hub) HideComment(id int64) {
	defer h.lock()()
	h.hidden[fmt.Sprint("IC_", id)] = true
}

// HideReview minimizes a review's own text.
func (h *Hub) HideReview(id int64) {
	defer h.lock()()
	h.hidden[fmt.Sprint("PRR_", id)] = true
}

func (h *Hub) queryHidden(op operation) reply {
	ids, _ := op.Variables["ids"].([]any)
	if len(ids) > 100 {
		return graphQLError("ARGUMENT_LIMIT", "You may not provide more than 100 node ids.")
	}
	return ok(object{"data": object{"nodes": each(ids, func(id any) object { return object{"isMinimized": h.hidden[fmt.Sprint(id)]} })}})
}

// queryThreads makes each remark a thread of its own.
func (h *Hub) queryThreads(op operation) reply {
	i := h.findIssue(positive(op.argument("number"), 0))
	if i == nil || i.pull == nil {
		return graphQLError("NOT_FOUND", "Could not resolve to a PullRequest.")
	}
	remarks := i.pull.lineComments()
	from := min(positive(op.argument("after"), 0), len(remarks))
	to := min(from+positive(op.argument("first"), len(remarks)), len(remarks))
	return ok(object{"data": object{"repository": object{"pullRequest": object{"reviewThreads": object{
		"pageInfo": object{"hasNextPage": to < len(remarks), "endCursor": strconv.Itoa(to)},
		"nodes": each(remarks[from:to], func(m Remark) object {
			return object{"isResolved": m.Resolved, "comments": object{"nodes": []object{{"fullDatabaseId": fmt.Sprint(m.ID)}}}}
		}),
	}}}}})
}

// Rename changes an issue's title as login.
func (h *Hub) Rename(number int, login, title string) {
	defer h.lock()()
	h.rename(h.mustIssue(number), login, title)
}

// rename leaves no event if the title stays the same.
func (h *Hub) rename(i *issue, login, title string) {
	if title != i.Title {
		i.Title, i.UpdatedAt = title, h.tick()
		h.record(i, login, "renamed", "")
		i.renames = append(i.renames, object{"id": fmt.Sprint("RTE_", h.nextID()), "currentTitle": title, "actor": actorJSON(login)})
	}
}

func (h *Hub) queryRenames(op operation) reply {
	i := h.findIssue(positive(op.argument("number"), 0))
	if i == nil {
		return graphQLError("NOT_FOUND", "Could not resolve to an Issue.")
	}
	renames := each(i.renames, func(rename object) any { return rename })
	if h.settings.ShowRenames != nil {
		renames = h.settings.ShowRenames(renames)
	}
	to := min(positive(op.argument("before"), len(renames)), len(renames))
	from := max(to-positive(op.argument("last"), to), 0)
	return ok(object{"data": object{"repository": object{"issue": object{"timelineItems": object{
		"pageInfo": object{"hasPreviousPage": from > 0, "startCursor": strconv.Itoa(from)},
		"nodes":    append([]any{}, renames[from:to]...),
	}}}}})
}
