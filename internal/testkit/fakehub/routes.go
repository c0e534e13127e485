package fakehub

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// route is one endpoint. In its pattern ~ is the repository, * one segment and a final ** the rest.
type route struct {
	pattern string
	needs   string
	serve   func(*call) reply
}

// call is one request to a route.
type call struct {
	*http.Request
	body         []byte
	token        Token
	args         []string // what the pattern's wildcards matched
	origin, base string   // the server's address and the API's
	maxPerPage   int
}

func (c *call) decode(into any) bool    { return json.Unmarshal(c.body, into) == nil }
func (c *call) query(key string) string { return c.URL.Query().Get(key) }

// allows reports whether the query either does not filter by key or asks for value.
func (c *call) allows(key, value string) bool {
	want := c.query(key)
	return want == "" || strings.EqualFold(want, value)
}

func (c *call) id() int64 {
	id, _ := strconv.ParseInt(c.args[0], 10, 64) // No object has the id 0.
	return id
}

const (
	readIssues    = "issues=read; pull_requests=read"
	writeIssues   = "issues=write; pull_requests=write"
	readPulls     = "pull_requests=read"
	writePulls    = "pull_requests=write"
	readContents  = "contents=read"
	writeContents = "contents=write"
)

func (h *Hub) routeTable() []route {
	return []route{
		{"GET ~", "", h.getRepo},
		{"GET user", "", h.getViewer},
		{"DELETE installation/token", "", h.deleteAccessToken},
		{"GET users/*", "", h.getUser},
		{"GET ~/collaborators/*/permission", "", h.getPermission},
		{"GET orgs/*/members/*", "", h.getMember},
		{"GET orgs/*/public_members/*", "", h.getPublicMember},
		{"GET orgs/*/teams/*", "", h.getTeam},
		{"GET orgs/*/teams/*/members", "", h.listTeamMembers},
		{"GET orgs/*/teams/*/memberships/*", "", h.getTeamMembership},

		{"GET ~/issues/comments", readIssues, h.listAllComments},
		{"GET ~/issues/comments/*", readIssues, h.onComment(h.getComment)},
		{"PATCH ~/issues/comments/*", writeIssues, h.onComment(h.patchComment)},
		{"DELETE ~/issues/comments/*", writeIssues, h.onComment(h.deleteComment)},
		{"GET ~/issues/comments/*/reactions", readIssues, h.onComment(h.listReactions)},
		{"POST ~/issues/comments/*/reactions", writeIssues, h.onComment(h.postReaction)},
		{"DELETE ~/issues/comments/*/reactions/*", writeIssues, h.onComment(h.deleteReaction)},
		{"GET ~/issues/*/comments", readIssues, h.onIssue(h.listComments)},
		{"POST ~/issues/*/comments", writeIssues, h.onIssue(h.postComment)},

		{"GET ~/issues", "issues=read", h.listIssues},
		{"POST ~/issues", "issues=write", h.postIssue},
		{"GET ~/issues/*", readIssues, h.onIssue(h.getIssue)},
		{"PATCH ~/issues/*", writeIssues, h.onIssue(h.patchIssue)},
		{"GET ~/issues/*/parent", "issues=read", h.onIssue(h.getParent)},
		{"GET ~/issues/*/sub_issues", "issues=read", h.onIssue(h.listSubIssues)},
		{"POST ~/issues/*/sub_issues", "issues=write", h.onIssue(h.addSubIssue)},
		{"DELETE ~/issues/*/sub_issue", "issues=write", h.onIssue(h.removeSubIssue)},
		{"GET ~/issues/*/labels", readIssues, h.onIssue(h.listLabels)},
		{"POST ~/issues/*/labels", writeIssues, h.onIssue(h.postLabels)},
		{"DELETE ~/issues/*/labels/**", writeIssues, h.onIssue(h.deleteLabel)},
		{"GET ~/labels/**", readIssues, h.getLabel},
		{"POST ~/labels", writeIssues, h.postLabel},
		{"GET ~/issues/*/events", readIssues, h.onIssue(h.listEvents)},

		{"GET ~/pulls", readPulls, h.listPulls},
		{"POST ~/pulls", writePulls, h.postPull},
		{"GET ~/pulls/*", readPulls + "; " + readContents, h.onPull(h.getPull)},
		{"PATCH ~/pulls/*", writePulls, h.onPull(h.patchPull)},
		{"GET ~/pulls/*/files", readPulls, h.onPull(h.listFiles)},
		{"GET ~/pulls/*/commits", readPulls, h.onPull(h.listCommits)},
		{"GET ~/pulls/*/reviews", readPulls, h.onPull(h.listReviews)},
		{"POST ~/pulls/*/reviews", writePulls, h.onPull(h.postReview)},
		{"GET ~/pulls/*/comments", readPulls, h.onPull(h.listLineComments)},
		{"POST ~/pulls/*/comments/*/replies", writePulls, h.onPull(h.postReply)},
		{"DELETE ~/pulls/comments/*", writePulls, h.deleteRemark},
		{"POST ~/pulls/comments/*/reactions", writePulls, h.postRemarkReaction},
		{"POST ~/pulls/*/requested_reviewers", writePulls, h.onPull(h.requestReviewers)},
		{"PUT ~/pulls/*/update-branch", writePulls, h.onPull(h.putUpdateBranch)},
		{"PUT ~/pulls/*/merge", writeContents, h.onPull(h.putMerge)},

		{"GET ~/contents/**", readContents, h.getContents},
		{"GET ~/compare/**", readContents, h.getComparison},
		{"GET ~/branches/**", readContents, h.getBranch},
		{"GET ~/git/ref/**", readContents, h.getRef},
		{"GET ~/git/matching-refs/**", readContents, h.listMatchingRefs},
		{"POST ~/git/commits", writeContents, h.postCommit},
		{"DELETE ~/git/refs/**", writeContents, h.deleteRef},
		{"GET ~/rules/branches/**", "", h.listRules},

		{"GET ~/commits", readContents, h.listBranchCommits},
		{"GET ~/commits/*", readContents, h.getCommit},
		{"GET ~/commits/*/check-runs", "checks=read", h.listCheckRuns},
		{"GET ~/check-runs/*/annotations", "checks=read", h.listAnnotations},
		{"GET ~/commits/*/status", "statuses=read", h.getCombinedStatus},
		{"GET ~/actions/runs", "actions=read", h.listRuns},
		{"GET ~/actions/runs/*", "actions=read", h.onRun(h.getRun)},
		{"GET ~/actions/runs/*/jobs", "actions=read", h.onRun(h.listJobs)},
		{"GET ~/actions/jobs/*/logs", "actions=read", h.redirectToLog},
		{"GET stored-logs/*", "", h.getStoredLog},
		{"POST ~/actions/runs/*/rerun-failed-jobs", "actions=write", h.onRun(h.rerunFailedJobs)},
		{"POST ~/actions/runs/*/cancel", "actions=write", h.onRun(h.cancelRun)},
		{"GET ~/environments/*", "actions=read", h.getEnvironment},
		{"GET ~/actions/workflows", "actions=read", h.listWorkflows},
		{"POST ~/actions/workflows/*/dispatches", "actions=write", h.postDispatch},
		{"GET ~/actions/permissions/workflow", "administration=read", h.getWorkflowPermissions},

		{"POST graphql", "", h.postGraphQL},
		{"POST api/graphql", "", h.postGraphQL},
	}
}

// match takes a path that is still escaped, so that %2F does not split a segment.
func (r route) match(method, path string) (args []string, matched bool) {
	wantMethod, pattern, _ := strings.Cut(r.pattern, " ")
	if method != wantMethod {
		return nil, false
	}
	for want := range strings.SplitSeq(pattern, "/") {
		got, rest, _ := strings.Cut(path, "/")
		switch {
		case want == "**":
			return append(args, unescape(path)), true
		case want == "*" && got != "":
			args = append(args, unescape(got))
		case want != got:
			return nil, false
		}
		path = rest
	}
	return args, path == ""
}

func unescape(path string) string {
	text, _ := url.PathUnescape(path) // The path came from URL.EscapedPath.
	return text
}

// route answers an API request; served is false when no route matches.
func (h *Hub) route(c *call, path string) (r reply, served bool) {
	if prefix := "repos/" + h.Repo; len(path) >= len(prefix) && strings.EqualFold(path[:len(prefix)], prefix) {
		path = "~" + path[len(prefix):]
	}
	for _, candidate := range h.routes {
		args, matched := candidate.match(c.Method, path)
		switch {
		case !matched:
			continue
		case c.token.Login == "" && c.Method != http.MethodGet:
			return failure(http.StatusUnauthorized, "Requires authentication"), true
		case !c.token.grants(candidate.needs):
			return notAccessible(c.token, candidate.needs), true
		}
		c.args = args
		return candidate.serve(c), true
	}
	return notFound(), false
}
