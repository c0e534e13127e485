package testlog

import (
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

const (
	// wrappers start the command that follows them.
	wrappers = `\w+=\S*|if|then|else|do|!|env|time|exec|xargs|npx|bunx|uvx|python[\d.]*|php|go (?:run|tool)|-\S+|` +
		`(?:npm|pnpm|yarn|bun|bundle|composer|uv|poetry|pipenv|pdm|hatch|pipx)(?: (?:run|exec|dlx))?`
	tools = `golangci-lint|staticcheck|revive|gofmt|gofumpt|goimports|govulncheck|gosec|go (?:vet|fmt)|` +
		`eslint|oxlint|biome|prettier|standard|xo|stylelint|tsc|vue-tsc|svelte-check|knip|(?:next|deno) lint|deno (?:fmt|check)|` +
		`ruff|flake8|pylint|pyflakes|pycodestyle|black|isort|mypy|pyright|ty check|bandit|` +
		`cargo(?: \+\S+)? (?:clippy|fmt|check)|rustfmt|rubocop|standardrb|srb tc|phpstan|psalm|phpcs|php-cs-fixer|pint|` +
		`ktlint|detekt|dotnet format|clang-format|clang-tidy|swiftlint|terraform (?:fmt|validate)|tflint|buf lint|` +
		`shellcheck|shfmt|actionlint|yamllint|hadolint|markdownlint(?:-cli2?)?|codespell|typos|pre-commit`
	// tasks are the usual names of a script or target that lints. Any word after one may name another.
	tasks = `(?:lint|vet|fmt|format|clippy|type-?check|check[:-](?:types|format)|spotless|checkstyle)` +
		`(?:[:-](?:check|fix|ci|all|[jt]s|css|go))?`
	neutral = `cd|pushd|popd|set|export|echo|printf|exit|true|fi|test -[zn]|\[\[? -[zn]|git (?:diff|ls-files)`
)

var (
	comments = lazy.Regexp(`(?m)^[ \t]*#.*|\\\n|\d?>&\d`)
	// A separator inside quotes splits too. What follows it is then no known command, so the check counts as a test.
	separators = lazy.Regexp("[;&|\n()`]")
	isLinter   = lazy.Regexp(`^(?:(?:` + wrappers + `) )*(?:(?:\S*bin/|\w+\.\w+/\S*/)?(?:` + tools + `)(?:@\S+)?(?: |$)|` +
		`(?:make|just|task|rake|mvn|tox|npm|pnpm|yarn|bun|composer)(?: run| -[Beqrs]| --\S+)*(?: ` + tasks + `)+(?: --?(?:-\S+)?)*$)`)
	isNeutral = lazy.Regexp(`^(?:(?:if|then|else|!) )*(?:(?:` + neutral + `)(?: |$)|(?:\w+=\S*|\]\]?)?$)`)
)

// IsLinter reports a check that runs only known linters, formatters and type checkers. Any other check is a test.
func IsLinter(script string) (found bool) {
	script = strings.NewReplacer(`"`, "", "'", "").Replace(comments().ReplaceAllString(script, " "))
	for _, command := range separators().Split(script, -1) {
		if command = strings.Join(strings.Fields(command), " "); isLinter().MatchString(command) {
			found = true
		} else if !isNeutral().MatchString(command) {
			return false
		}
	}
	return found
}
