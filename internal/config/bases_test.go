package config_test

import (
	"fmt"
	"testing"

	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/testkit"
)

func TestWhichBranchesAPatternMakesABase(t *testing.T) {
	cfg, _, err := config.Parse([]byte(`{"defaults": {"allowed_bases": ["refs/heads/release/*", "*-stable", "fix/**", "fix/2-listed"]}}`), nil)
	testkit.Must(t, err)
	bases := cfg.Bases("main")
	testkit.Equal(t, "exact names", bases.All(), []string{"fix/2-listed", "main"})
	for branch, want := range map[string]bool{
		"main": true, "release/1.x": true, "7-1-stable": true, "fix/old/1": true, "fix/2-listed": true,
		"Release/1.x": false, "release/1/x": false, "release": false, "fix": false, "my/release/1": false, "release/*": false, "": false,
		"release/$(id)": false, "eve:1-stable": false, "fix/1-work": false, "feature-3-make-it-stable": false,
	} {
		testkit.Equal(t, branch, bases.Has(branch), want)
	}
}

func TestAPatternForABaseHasANameAndStars(t *testing.T) {
	for _, entry := range []string{"*", "**", "*/*", "release/{1,2}*", "release/?*", "!release/*", "release/*/", "release/../*", "a *"} {
		_, _, err := config.Parse(fmt.Appendf(nil, `{"defaults": {"allowed_bases": [%q]}}`, entry), nil)
		testkit.Says(t, fmt.Sprint(entry, err), "such as release/*")
	}
}
