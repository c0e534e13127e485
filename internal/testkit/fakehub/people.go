package fakehub

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"strings"
)

const (
	// ActionsBot is who WorkflowToken acts as.
	ActionsBot = "github-actions[bot]"
	// WorkflowToken is a workflow's token with every repository permission.
	WorkflowToken = "ghs_" + "fakehubWorkflowToken" + "0000000000000000"
)

// Role is a person's access to the repository. The zero value is a stranger's.
type Role string

// The repository roles.
const (
	Read     Role = "read"
	Triage   Role = "triage"
	Write    Role = "write"
	Maintain Role = "maintain"
	Admin    Role = "admin"
)

func (r Role) writes() bool { return r == Write || r == Maintain || r == Admin }

// Person is an account. A login that was never added is a stranger; one that ends in [bot] is a bot.
type Person struct {
	Login       string
	Role        Role
	Member      bool   // of the organization
	Private     bool   // the membership is hidden from outsiders
	Association string // overrides the author_association that follows from the rest
	AliasOf     string // the bot whose account this is another login of
}

// Token says what a credential may do.
type Token struct {
	Login   string // a bot's login makes an installation token; ActionsBot when empty
	ReadOrg bool   // sees teams and private members
	// Permissions is a workflow's permissions block, such as {"contents": "read"}. Nil allows everything.
	Permissions map[string]string
}

// AddPerson adds or replaces an account and returns its personal token, which lacks read:org.
func (h *Hub) AddPerson(p Person) (token string) {
	unlock := h.lock()
	h.people[strings.ToLower(p.Login)] = &p
	unlock()
	return h.AddToken(Token{Login: p.Login})
}

// AddToken issues a token.
func (h *Hub) AddToken(t Token) string {
	defer h.lock()()
	if t.Login == "" {
		t.Login = ActionsBot
	}
	t.Permissions = maps.Clone(t.Permissions)
	prefix := "ghp_"
	if isBot(t.Login) {
		prefix = "ghs_"
	}
	secret := fmt.Sprintf("%s%.18x", prefix, sha256.Sum256(fmt.Append(nil, "token", h.nextID())))
	h.tokens[secret] = t
	return secret
}

// AddTeam makes a team of the organization, or adds active members to it.
func (h *Hub) AddTeam(slug string, logins ...string) { h.joinTeam(slug, "active", logins) }

// InviteToTeam adds members whose state is pending.
func (h *Hub) InviteToTeam(slug string, logins ...string) { h.joinTeam(slug, "pending", logins) }

func (h *Hub) joinTeam(slug, state string, logins []string) {
	defer h.lock()()
	slug = strings.ToLower(slug)
	if h.teams[slug] == nil {
		h.teams[slug] = map[string]string{}
	}
	for _, login := range logins {
		h.teams[slug][strings.ToLower(login)] = state
	}
}

func isBot(login string) bool { return strings.HasSuffix(login, "[bot]") }

func (h *Hub) person(login string) Person {
	if p := h.people[strings.ToLower(login)]; p != nil {
		return *p
	}
	return Person{Login: login}
}

// association is what a viewer outside the organization is told.
func (h *Hub) association(login string) string {
	switch p := h.person(login); {
	case p.Association != "":
		return p.Association
	case h.personal && strings.EqualFold(login, h.Owner):
		return "OWNER"
	case p.Member && !p.Private:
		return "MEMBER"
	case p.Member:
		return "CONTRIBUTOR"
	case p.Role != "":
		return "COLLABORATOR"
	}
	return "NONE"
}

// grants reports whether the token holds one of the permissions in need, such as "issues=write; pull_requests=write".
func (t Token) grants(need string) bool {
	if t.Permissions == nil || need == "" {
		return true
	}
	for one := range strings.SplitSeq(need, "; ") {
		scope, level, _ := strings.Cut(one, "=")
		if held := t.Permissions[strings.ReplaceAll(scope, "_", "-")]; held == "write" || held == level {
			return true
		}
	}
	return false
}

func (h *Hub) canPush(t Token) bool { return isBot(t.Login) || h.person(t.Login).Role.writes() }

func (h *Hub) userJSON(login string) object {
	kind, account := "User", cmp.Or(h.person(login).AliasOf, login)
	if isBot(account) {
		kind = "Bot"
	} else if login == h.Owner && !h.personal {
		kind = "Organization"
	}
	id := crc32.ChecksumIEEE([]byte(strings.ToLower(account))) >> 4
	url := h.URL + "/users/" + login
	return h.links(object{
		"login": h.person(login).Login, "id": id, "node_id": fmt.Sprint("U_", id), "type": kind, "site_admin": false,
		"gravatar_id": "", "url": url, "html_url": h.URL + "/" + login,
	}, url, "avatar followers following gists starred subscriptions organizations repos events received_events")
}

func (h *Hub) profileJSON(login string) object {
	user := fill(h.userJSON(login), nil, "name company blog location email hireable bio")
	user["user_view_type"] = "public"
	fill(user, 0, "public_repos public_gists followers following")
	return fill(user, h.now, "created_at updated_at")
}

func (h *Hub) getViewer(c *call) reply {
	if isBot(c.token.Login) {
		return notAccessible(c.token, "")
	}
	if c.token.Login == "" {
		return failure(http.StatusUnauthorized, "Requires authentication")
	}
	return ok(h.profileJSON(c.token.Login))
}

func (h *Hub) getUser(c *call) reply { return ok(h.profileJSON(c.args[0])) }

func (h *Hub) getPermission(c *call) reply {
	role := h.person(c.args[0]).Role
	if role == "" {
		role = Read // Everyone can read a public repository.
	}
	coarse := Read
	if role == Admin {
		coarse = Admin
	} else if role.writes() {
		coarse = Write
	}
	user := h.userJSON(c.args[0])
	user["role_name"] = role
	user["permissions"] = object{
		"pull": true, "triage": role != Read, "push": role.writes(), "maintain": role == Maintain || role == Admin, "admin": role == Admin,
	}
	return ok(object{"permission": coarse, "role_name": role, "user": user})
}

func (h *Hub) isOrg(name string) bool { return !h.personal && strings.EqualFold(name, h.Owner) }

func (h *Hub) getMember(c *call) reply {
	if !h.isOrg(c.args[0]) {
		return notFound()
	}
	if !c.token.ReadOrg {
		public := c.base + "/orgs/" + c.args[0] + "/public_members/" + c.args[1]
		return reply{status: http.StatusFound, header: http.Header{"Location": {public}}}
	}
	if !h.person(c.args[1]).Member {
		return notFound()
	}
	return noContent()
}

func (h *Hub) getPublicMember(c *call) reply {
	if p := h.person(c.args[1]); !h.isOrg(c.args[0]) || !p.Member || p.Private {
		return notFound()
	}
	return noContent()
}

// visibleTeam is nil both for a team that does not exist and for one that the token cannot see.
func (h *Hub) visibleTeam(c *call) map[string]string {
	if !h.isOrg(c.args[0]) || !c.token.ReadOrg {
		return nil
	}
	return h.teams[strings.ToLower(c.args[1])]
}

func (h *Hub) teamJSON(slug string) object {
	id := crc32.ChecksumIEEE([]byte(slug)) >> 4
	url := h.URL + "/orgs/" + h.Owner + "/teams/" + slug
	return h.links(object{
		"id": id, "node_id": fmt.Sprint("T_", id), "name": slug, "slug": slug, "description": nil, "parent": nil,
		"permission": "pull", "privacy": "closed", "type": "organization", "url": url, "html_url": url,
	}, url, "members repositories")
}

func (h *Hub) getTeam(c *call) reply {
	members := h.visibleTeam(c)
	if members == nil {
		return notFound()
	}
	team := fill(h.teamJSON(strings.ToLower(c.args[1])), h.now, "created_at updated_at")
	team["members_count"], team["repos_count"], team["organization"] = len(members), 1, h.orgJSON()
	return ok(team)
}

func (h *Hub) orgJSON() object {
	org := h.links(h.profileJSON(h.Owner), h.URL+"/orgs/"+h.Owner, "hooks issues members public_members")
	for _, key := range strings.Fields("name company blog location email hireable bio user_view_type") {
		delete(org, key)
	}
	return fill(fill(org, nil, "description archived_at"), false, "has_organization_projects has_repository_projects")
}

func (h *Hub) listTeamMembers(c *call) reply {
	members := h.visibleTeam(c)
	if members == nil {
		return notFound()
	}
	active := filter(sortedKeys(members), func(login string) bool { return members[login] == "active" })
	return page(c, active, h.userJSON)
}

func (h *Hub) getTeamMembership(c *call) reply {
	state := h.visibleTeam(c)[strings.ToLower(c.args[2])]
	if state == "" {
		return notFound()
	}
	return ok(object{"state": state, "role": "member", "url": h.URL + c.URL.Path})
}
