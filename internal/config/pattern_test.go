package config

import (
	"fmt"
	"strings"
	"testing"
)

func sensitiveEntry(entry string) (Config, error) {
	cfg, _, err := Parse(fmt.Appendf(nil, `{"merge": {"sensitive_paths": [%q]}}`, entry), nil)
	return cfg, err
}

func TestPatternsMatchWhatPeopleMean(t *testing.T) {
	for _, c := range []struct{ entry, matches, misses string }{
		{"app/[org]/billing/**", "app/[org]/billing/page.tsx", "app/[org]/team/page.tsx"},
		{"app/[user-id]/v[12]/", "app/[user-id]/v2/x.ts", "app/[user-id]/v3/x.ts"},
		{"app/(shop)/[[...slug]]/*.{js,ts}", "app/(shop)/[[...slug]]/page.ts", "app/(shop)/page.ts"},
		{"[id].tsx", "pages/[id].tsx", "pages/id.tsx"},
		{"{{project}}/keys", "{{project}}/keys/a.pem", "other/keys/a.pem"},
		{".sql", "db/001.sql", "db/mysql"},
		{".env", "web/.env", "web/env"},
		{"db/**/.sql", "db/a/001.sql", "web/001.sql"},
		{"db/**.sql", "db/a/001.sql", "db/a/001.go"},
		{"*.{js, ts}", "web/a.ts", "web/ts"},
		{"billing/**, tax/**", "tax/a.go", "cart/a.go"},
		{"billing/**,*.{js,ts};tax", "web/a.ts", "cart/a.go"},
		{"billing/** tax/**", "billing/a.go", "cart/a.go"},
		{"src/billing src/tax", "src/tax/a.go", "src/a.go"},
		{"billing/\ntax/", "tax/a.go", "cart/a.go"},
		{"'billing/**', 'tax/**'", "tax/a.go", "cart/a.go"},
		{"^billing/|^tax/", "tax/a.go", "cart/a.go"},
		{"My Docs/**", "My Docs/a.md", "Your Docs/a.md"},
		{"gebu\u0308hren/**", "geb\u00fchren/a.go", "gebuhren/a.go"},
		{"geb\u00fchren/**", "GEBU\u0308HREN/a.go", "gebuhren/a.go"},
		{"billing\u200b/**", "billing/a.go", "cart/a.go"},
		{"!.md", ".md", "docs/login.md"},
		{"!My Docs/**", "My Docs/a.md", "Docs/a.md"},
		{"!v[12]/**", "v1/a.go", "v[12]/a.go"},
	} {
		cfg, err := sensitiveEntry(c.entry)
		if err != nil {
			t.Errorf("%q: %v", c.entry, err)
		} else if pattern := ReadHoldingPattern(cfg.Merge.SensitivePaths[0]); !pattern.Matches(c.matches) || pattern.Matches(c.misses) {
			t.Errorf("%q, read as %q, must match %q and miss %q", c.entry, pattern.globs, c.matches, c.misses)
		}
	}
}

func TestASpaceInANameMakesNoMoreFilesTests(t *testing.T) {
	if pattern := ReadPattern("Unit Tests/** qa/**"); pattern.Matches("unit/a.go") || !pattern.Matches("Unit Tests/a.go") {
		t.Errorf("read as %q", pattern.globs)
	}
}

func TestAnExclusionCannotSwallowAPattern(t *testing.T) {
	if _, err := sensitiveEntry("!docs/**, billing/**"); !strings.Contains(fmt.Sprint(err), "an entry of its own") {
		t.Errorf("got %v", err)
	}
}
