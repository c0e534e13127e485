package github

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	rest "github.com/google/go-github/v62/github"

	"github.com/org/autoducks-action/internal/lazy"
	"github.com/org/autoducks-action/internal/markdown"
)

// WorkflowLogin is who every workflow's own token acts as.
const WorkflowLogin = "github-actions[bot]"

// User is an account, with its relation to the repository where GitHub gave one.
type User struct {
	ID          int64 // 0 where GitHub gave none
	Login       string
	Bot         bool
	Association string // OWNER, MEMBER, …, or empty
}

// UserFrom converts go-github's user.
func UserFrom(user *rest.User, association string) User {
	login := user.GetLogin()
	return User{ID: user.GetID(), Login: login, Bot: user.GetType() == "Bot" || strings.HasSuffix(login, "[bot]"), Association: association}
}

// Is compares logins as GitHub does, ignoring case.
func (u User) Is(login string) bool { return login != "" && strings.EqualFold(u.Login, login) }

// Permission is a person's access to the repository. Anyone can read a public one.
type Permission string

// The permissions that GitHub reports; maintain arrives as write, and triage as read.
const (
	NoAccess Permission = "none"
	Read     Permission = "read"
	Write    Permission = "write"
	Admin    Permission = "admin"
)

// CanWrite reports whether the person can push.
func (p Permission) CanWrite() bool { return p == Write || p == Admin }

// loginOf is the token's login where that is known without asking.
func loginOf(options Options) string {
	if app := strings.TrimPrefix(options.BotLogin, "@"); app != "" {
		return strings.TrimSuffix(app, "[bot]") + "[bot]"
	}
	if IsInstallationToken(options.Token) {
		return WorkflowLogin
	}
	return ""
}

// Login is who the token acts as. Only a person's token takes a request, once.
func (r *Repo) Login(ctx context.Context) (string, error) {
	r.identity.Lock()
	defer r.identity.Unlock()
	if r.knownLogin == "" {
		user, _, err := r.api.Users.Get(ctx, "")
		if err = requireField("login", user.GetLogin() != "", err); err != nil {
			return "", explain(err, "", "learn whose token github-token is (for an App, set bot-login)")
		}
		r.knownLogin = user.GetLogin()
	}
	return r.knownLogin, nil
}

// AccountID is the number of an account, by which GitHub links a commit's address to it.
func (r *Repo) AccountID(ctx context.Context, login string) (int64, error) {
	user, _, err := r.api.Users.Get(ctx, url.PathEscape(login))
	return user.GetID(), explain(requireField("id", user.GetID() != 0, err), "", "look up the account %s", login)
}

// Permission is the person's access now. An account that does not exist has none.
func (r *Repo) Permission(ctx context.Context, login string) (Permission, error) {
	level, _, err := r.api.Repositories.GetPermissionLevel(ctx, r.owner, r.name, url.PathEscape(login))
	if err = requireField("permission", level.GetPermission() != "", err); err != nil {
		return NoAccess, ignoreGone(explain(err, "", "look up the access of %s", login))
	}
	return Permission(level.GetPermission()), nil
}

// IsOrgMember reports a confirmed membership of the organization that owns the repository.
// A token that cannot see private members gets false for them.
func (r *Repo) IsOrgMember(ctx context.Context, login string) (bool, error) {
	member, response, err := r.org.Organizations.IsMember(ctx, r.owner, url.PathEscape(login))
	err = requireField("status 204 or 404", !member || response.StatusCode == http.StatusNoContent,
		err) // go-github takes any success for a yes.
	return member && err == nil, explain(err, "", "look up whether %s is a member of %s", login, r.owner)
}

// IsTeamMember reports an active membership. A team that the token cannot see is an error, not a no.
func (r *Repo) IsTeamMember(ctx context.Context, org, slug, login string) (bool, error) {
	membership, _, err := r.org.Teams.GetTeamMembershipBySlug(ctx, org, slug, url.PathEscape(login))
	if IsNotFound(explain(err, "", "")) { // GitHub answers alike for a stranger to the team and for a hidden team.
		var team *rest.Team
		team, _, err = r.org.Teams.GetTeamBySlug(ctx, org, slug)
		err = requireField("team", team.GetSlug() != "", err)
	} else {
		err = requireField("state", membership.GetState() != "", err)
	}
	return membership.GetState() == "active", explain(err, "", "read the team @%s/%s", org, slug)
}

// FindTeam fails, with IsNotFound, for a team that is missing or that the token cannot see.
func (r *Repo) FindTeam(ctx context.Context, org, slug string) error {
	_, _, err := r.org.Teams.GetTeamBySlug(ctx, org, slug)
	return explain(err, "", "read the team @%s/%s", org, slug)
}

// Mention is Markdown that notifies a person. It only names a bot, or what is no login at all.
func (u User) Mention() string {
	if u.Bot || !loginForm().MatchString(u.Login) {
		return markdown.Code(u.Login)
	}
	return "@" + u.Login
}

var loginForm = lazy.Regexp(`^[\w-]+$`)
