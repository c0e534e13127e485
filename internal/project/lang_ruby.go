package project

import (
	"slices"
	"strings"

	"github.com/org/autoducks-action/gate/rules/content"
	"github.com/org/autoducks-action/internal/lazy"
)

// A Gemfile is a program, and so is a Rakefile, so these find only the usual spellings.
var (
	gemfileRuby = lazy.Regexp(`(?m)^\s*ruby[ (]+((?:["'][^"'#\n]+["'][, ]*)+)`)
	rakeTest    = lazy.Regexp(`TestTask|task\(? *:?test\b`)
)

func planRuby(f folder) {
	wanted := ""
	if found := gemfileRuby().FindStringSubmatch(f.text("Gemfile")); found != nil {
		wanted = strings.Trim(strings.NewReplacer(`"`, "", "'", "").Replace(found[1]), ", ")
	}
	f.need("ruby", wanted)
	install := "bundle install"
	if f.has("Gemfile.lock") {
		install = "BUNDLE_FROZEN=true " + install
	}
	f.install("bundle install", `bundle config set --global path "$HOME/.bundle/gems" && `+install)
	switch hasTests := slices.ContainsFunc(f.below("*.rb"), content.Minitest.Collects); {
	case f.has(".rspec") || f.has("spec/spec_helper.rb") && !hasTests:
		f.test("rspec", "bundle exec rspec")
	case f.has("bin/rails") && hasTests:
		f.test("rails test", "bundle exec ruby bin/rails test")
	case rakeTest().MatchString(f.text("Rakefile")):
		f.test("rake test", "bundle exec rake test")
	case hasTests:
		f.test("ruby tests", `bundle exec ruby -Ilib -Itest -e 'Dir["./**/{*_test,test_*}.rb"].each { |file| require file }'`)
	}
}
