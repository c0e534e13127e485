package rules

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/github"
)

func edited(paths ...string) Files {
	var files Files
	for _, path := range paths {
		files = append(files, github.ChangedFile{Path: path, Additions: 1})
	}
	return files
}

func trips(g Gate, files Files, merge config.Merge) bool {
	cfg := config.Config{Merge: merge, Review: config.Review{SecurityGuidelines: "docs/rules.md"}}
	return JudgeChange(context.Background(), cfg, files, nil).At(g).Outcome() == Held
}

func TestWords(t *testing.T) {
	for name, want := range map[string]string{
		"TenantResolver.java": "tenant resolver java",
		"JWTVerifier":         "jwt verifier",
		"userACLs":            "user acls",
		"ACLsByUser":          "acls by user",
		"SSOUser":             "sso user",
		"OAuth2Client":        "o auth 2 client",
		"row_level-rules.sql": "row level rules sql",
		"ÜberSicht":           "über sicht",
		"__":                  "",
	} {
		if got := strings.Join(words(name), " "); got != want {
			t.Errorf("words(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestSensitiveNames(t *testing.T) {
	for want, paths := range map[bool]string{
		true: `auth/token.go AUTH/x.go src/Auth.tsx pkg/authz/x.go authn.rs authentication.py Authorization.cs authorisation.rb
			unauthorized.ts authorizer.go OAuth2Client.kt oauth2.go JWTVerifier.java jwtutil.go RBAC.md k8s/rbac.yaml userACLs.go
			authmiddleware.go useAuth.ts [...nextauth].ts sessions_controller.rb permissions.py tenants/x.go multitenancy.ex
			TenantResolver.java isolation.sql LoginForm.vue log_in.rb SignIn.swift sign-in/page.tsx access_control.php 2fa.js
			passwords.rb SSOUser.cs author_auth.go db/001_enable_rls.sql`,
		false: `blog/author.go AUTHORS authors/list.ts coauthor.py authoring.md AuthorCard.tsx authority.go lieutenant.go
			maintenance.go blogindex.js logInfo.go log/in.go oracle.go obsession.md lessons.go urls.py design_index.css
			cart/total.go tokenizer.go github/client.go claude/client.go`,
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := trips(SensitiveGate, edited(path), config.Merge{}); got != want {
				t.Errorf("%s: sensitive = %v, want %v", path, got, want)
			}
		}
	}
}

func TestAutomationCannotBeExcluded(t *testing.T) {
	everything := config.Merge{SensitivePaths: []string{"!**"}}
	for path := range strings.FieldsSeq(`.github/workflows/ci.yml .GitHub/dependabot.yml .autoducks/autoducks.json
		.autoduckſ/x CODEOWNERS docs/CODEOWNERS a/b/codeowners CLAUDE.md web/claude.md CLAUDE.local.md svc/AGENTS.md
		.claude/settings.json web/.claude/commands/x.md .claude .mcp.json .gitmodules tools/action.yml docs/rules.md`) {
		if !trips(SensitiveGate, edited(path), everything) {
			t.Errorf("%s passes", path)
		}
		if !trips(SensitiveGate, Files{{Path: "misc/x", OldPath: path}}, everything) {
			t.Errorf("%s passes when it is renamed away", path)
		}
	}
	if trips(SensitiveGate, edited("auth/token.go"), everything) {
		t.Error("the exclusion has no effect at all")
	}
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		patterns, path string
		want           bool
	}{
		{"billing/**", "billing/v2/rates.go", true},
		{"billing/**", "Billing/rates.go", true},
		{"billing/**", "web/billing/rates.go", false},
		{"billing/", "web/billing/rates.go", true},
		{"billing", "rebilling/rates.go", false},
		{"/billing", "billing/rates.go", true},
		{"/billing", "web/billing/rates.go", false},
		{"./billing/*.go", "billing/rates.go", true},
		{"*.sql", "db/001.sql", true},
		{"!docs/**", "docs/login.md", false},
		{"!docs/**", "web/login.md", true},
		{"billing/** !*.md", "billing/notes.md", false},
		{"!docs/** docs/keys/**", "docs/keys/a.md", true},
	} {
		if got := trips(SensitiveGate, edited(c.path), config.Merge{SensitivePaths: strings.Fields(c.patterns)}); got != c.want {
			t.Errorf("%q on %s = %v, want %v", c.patterns, c.path, got, c.want)
		}
	}
}

func TestRelatedTests(t *testing.T) {
	for _, c := range []struct {
		source, other string
		related       bool
	}{
		{"auth/token.go", "auth/other_test.go", true},
		{"app/auth/tokens.py", "tests/test_token.py", true},
		{"app/auth/views.py", "tests/auth/test_pages.py", true},
		{"src/auth/index.ts", "src/__tests__/auth.ts", true},
		{"src/useSession.tsx", "e2e/use-session.spec.ts", true},
		{"src/main/java/shop/TenantResolver.java", "src/test/java/it/TenantResolverIT.java", true},
		{"Shop/JWTVerifier.cs", "Unit.Tests/JwtVerifierTests.cs", true},
		{"app/auth/policies.rb", "spec/policy_spec.rb", true},
		{"src/session.rs", "tests/sessions.rs", true},
		{"lib/login.ex", "test/login_test.exs", true},
		{"Sources/Login.swift", "Tests/LoginTests.swift", true},
		{"auth/token.py", "auth/test_token.py", true},
		{"auth/Token.java", "auth/TokenTest.java", true},
		{"auth/Token.java", "auth/TokenIT.java", true},
		{"auth/token.sh", "auth/token.bats", true},
		{"auth/token.go", "cart/total_test.go", false},
		{"auth/token.go", "blog/author_test.go", false},
		{"src/login.ts", "src/cart/total.test.ts", false},
		{"src/auth/index.ts", "src/cart/index.test.ts", false},
		{"login.go", "cart/total_test.go", false},
		{"auth/token.go", "auth/latest.go", false},
		{"auth/token.go", "auth/pod_spec.go", false},
		{"auth/token.go", "auth/test_helpers.go", false},
		{"auth/token.py", "tests/auth/README.md", false},
		{"auth/token.py", "auth/testimonials.py", false},
		{"src/main/auth/Token.java", "src/main/auth/ABTest.java", false},
	} {
		if got := !trips(TestsGate, edited(c.source, c.other), config.Merge{}); got != c.related {
			t.Errorf("%s covers %s = %v, want %v", c.other, c.source, got, c.related)
		}
	}
}

func TestCoverage(t *testing.T) {
	source := github.ChangedFile{Path: "auth/token.go", Additions: 1}
	for name, c := range map[string]struct {
		files Files
		merge config.Merge
		held  bool
	}{
		"harmless source":       {files: edited("cart/total.go")},
		"prose":                 {files: edited("docs/login.md")},
		"a workflow":            {files: edited(".github/workflows/auth.yml")},
		"a test alone":          {files: edited("auth/token_test.go")},
		"a source moves":        {files: Files{{Path: "b/x.go", OldPath: "a/x.go"}}},
		"a test moves":          {files: Files{{Path: "b/x_test.go", OldPath: "a/x_test.go"}}},
		"configured test":       {files: edited("auth/token.go", "qa/token.hurl"), merge: config.Merge{TestPaths: []string{"qa/**"}}},
		"configured source":     {files: edited("billing/rates.go"), merge: config.Merge{SensitivePaths: []string{"billing/**"}}, held: true},
		"one of two untested":   {files: edited("auth/token.go", "auth/token_test.go", "tenant/db.go"), held: true},
		"deleted source":        {files: Files{{Path: "auth/token.go", Removed: true}}, held: true},
		"a test only shrinks":   {files: Files{source, {Path: "auth/token_test.go"}}, held: true},
		"a test is deleted":     {files: Files{{Path: "cart/total_test.go", Removed: true}}, held: true},
		"a test is renamed off": {files: Files{{Path: "cart/total_test.go.off", OldPath: "cart/total_test.go"}}, held: true},
	} {
		if got := trips(TestsGate, c.files, c.merge); got != c.held {
			t.Errorf("%s: held = %v, want %v", name, got, c.held)
		}
	}
}

// BenchmarkPaths has half of the files sensitive, and the other half tests of something else.
func BenchmarkPaths(b *testing.B) {
	for _, count := range []int{300, 3000} {
		var files Files
		for i := range count / 2 {
			files = append(files, edited(fmt.Sprintf("auth/token%d.go", i), fmt.Sprintf("cart/total%d_test.go", i))...)
		}
		b.Run(fmt.Sprint(count, " files"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				JudgeChange(b.Context(), config.Config{}, files, nil)
			}
		})
	}
}
