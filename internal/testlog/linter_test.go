package testlog

import (
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
)

func TestKnownLintersAreNoTests(t *testing.T) {
	for _, script := range []string{
		"golangci-lint run", "go vet ./...", `test -z "$(gofmt -l .)"`, `[ -z "$(gofmt -l .)" ]`, "npx eslint . && npx tsc --noEmit",
		"cd web; npm run lint", "uv run ruff check", "python -m mypy src", "cargo clippy -- -D warnings", "bundle exec rubocop",
		"make lint vet", "pre-commit run -a", "set -e\n# Why.\nCGO_ENABLED=0 go vet \\\n  ./... 2>&1\n", "pnpm -r typecheck", "yarn eslint .",
		"vendor/bin/phpstan analyse", "go run honnef.co/go/tools/cmd/staticcheck@latest ./...", "go fmt ./... && git diff --exit-code",
		`if [ -n "$(gofmt -l .)" ]; then echo no; exit 1; fi`, "git ls-files '*.sh' | xargs shellcheck", "mvn -B spotless:check",
		"npm run lint -- --max-warnings=0", "tox -e lint", "cargo +nightly fmt --check", "ruff check tests/",
	} {
		testkit.Equal(t, script, IsLinter(script), true)
	}
}

func TestAnyOtherCheckIsATest(t *testing.T) {
	for _, script := range []string{
		"", "cd web", "true", "npm run lint && npm test", "pytest --mypy", "go test ./lint/...", "make lint test", "make", "make check",
		"npm run lint-and-test", "npm run test:lint", "go vet ./...\ngo test ./...", "echo $(go test); eslint .", "eslint . & jest",
		"python -m pytest ruff", "./lint.sh", "tsc && node test.js", "ruff check # Why.\npytest", "mypy-tests", "X=`pytest` mypy",
		"make -C lint", "make -f lint", "npm -w lint test", "go run ./cmd/tests", "python tests/mypy", "python -m pytest tests/mypy",
		"# Why. \\\npytest\nmypy", "tox", "cargo test clippy", "diff <(go run .) want; go vet",
	} {
		testkit.Equal(t, script, IsLinter(script), false)
	}
}
