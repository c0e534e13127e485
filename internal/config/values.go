package config

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/autoducks-action/internal/command"
	"github.com/org/autoducks-action/internal/lazy"
)

func whole(pattern string) func(string) bool {
	compiled := lazy.Regexp(`^(?:` + pattern + `)$`)
	return func(value string) bool { return compiled().MatchString(value) }
}

var (
	isAccount  = whole(`\w[\w-]*(\[bot\]|/\w[\w.-]*)?`)
	isWorkflow = whole(`\w[\w .-]*\.ya?ml`)
	isHost     = whole(`\*|(\*\.)?([a-z\d]([a-z\d-]*[a-z\d])?\.)*[a-z]([a-z\d-]*[a-z\d])?`)
	// To apt a - in front is an option, a - at the end a removal, and .+ a pattern.
	isPackage  = whole(`[a-z\d]+(([.-]|\+{1,2}-?)[a-z\d]+)*\+{0,2}`)
	breaksARef = whole(`(?s)[-/.].*|.*([\pC\pZ~^:?*\[\\]|\.\.|//|/\.|@\{|\.lock/).*|.*([/.]|\.lock)|@|HEAD`)
)

// require returns the value if it is good, and otherwise the fix.
func require(value string, good bool, fix string) (string, error) {
	if !good {
		return "", errors.New(fix)
	}
	return value, nil
}

func anyText(value string) (string, error) { return value, nil }

func nonEmpty(value string) (string, error) {
	return require(value, value != "", "write a name or remove the entry")
}

func commandWord(word string) (string, error) {
	word = strings.ToLower(strings.TrimPrefix(word, "/"))
	return require(word, word == "" || command.IsWord(word), "use one word of letters, digits, - and _")
}

func accountName(name string) (string, error) {
	name = strings.TrimPrefix(name, "@")
	return require(strings.ToLower(name), isAccount(name), "write one login, name[bot] or @org/team-slug in each entry")
}

func branchName(name string) (string, error) {
	name = strings.TrimPrefix(name, "refs/heads/")
	return require(name, !breaksARef(name), "write a branch's name, such as main or release/2.x")
}

// branchOrPattern refuses a pattern of stars alone, which would make everybody's branch a base.
func branchOrPattern(entry string) (string, error) {
	if !isPattern(entry) {
		return branchName(entry)
	}
	entry = strings.TrimPrefix(entry, "refs/heads/")
	example := strings.ReplaceAll(entry, "*", "x")
	good := !breaksARef(example) && command.MatchesBase(entry, example) && strings.Trim(entry, "*/") != ""
	return require(entry, good, "write a part of the branches' names and * for the rest, such as release/*")
}

func isPattern(entry string) bool { return strings.Contains(entry, "*") }

func labelName(name string) (string, error) {
	good := name != "" && utf8.RuneCountInString(name) <= 50 && !strings.Contains(name, ",") && !strings.ContainsFunc(name, unicode.IsControl)
	return require(name, good, "a label has 1 to 50 characters and no comma")
}

func workflowFile(name string) (string, error) {
	name = strings.TrimPrefix(name, ".github/workflows/")
	return require(name, isWorkflow(name), "write the name of a file in .github/workflows, such as ci.yml")
}

func debianPackage(name string) (string, error) {
	name = strings.ToLower(name)
	good := len(name) > 1 && isPackage(name) && !strings.HasSuffix(name, ".deb")
	return require(name, good, "write one Debian package's name, such as python3-venv, with no version, option or pattern")
}

func hostPattern(host string) (string, error) {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if address, err := url.Parse(host); err == nil && isHost(address.Hostname()) {
		return "", fmt.Errorf("write the host alone: %q", address.Hostname())
	}
	return require(host, isHost(host), "write a host's name, *.suffix or *, with no port, path or IP address")
}

func fromRoot(path string) string { return strings.TrimPrefix(strings.TrimPrefix(path, "./"), "/") }

func filePath(path string) (string, error) {
	if strings.ContainsAny(path, "“”") { // Between two entries of a list they make one of them.
		return "", errors.New(straightenQuotes)
	}
	path = fromRoot(path)
	return require(path, fs.ValidPath(path) && !strings.Contains(path, `\`), "write a path from the repository's root, with / between folders")
}

// glob also takes /billing/ as gitignore does; as it stands, that would match nothing.
func glob(pattern string) (string, error) {
	if strings.HasPrefix(pattern, "!") {
		return "", errors.New("only sensitive_paths can exclude, with one ! in front")
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	anchored := strings.HasPrefix(pattern, "/") || strings.HasPrefix(pattern, "./")
	pattern, err := filePath(pattern)
	if err != nil {
		return "", err
	}
	if anchored && !strings.Contains(pattern, "/") { // A bare name would match at any depth.
		pattern = "/" + pattern
	}
	return require(pattern, doublestar.ValidatePattern(pattern), "close every [ and {, as in src/**/*.{js,ts}")
}

func globOrExclusion(pattern string) (string, error) {
	excluded, excludes := strings.CutPrefix(pattern, "!")
	if !excludes {
		return glob(pattern)
	}
	if parts := partsOf(excluded); len(parts) > 1 && slices.ContainsFunc(parts[1:], func(part string) bool { return part[0] != '!' }) {
		return "", errors.New("it is not clear how far the ! reaches; give each pattern an entry of its own")
	}
	excluded, err := glob(excluded)
	return "!" + excluded, err
}

// check turns text as it was typed into its clean form, or says what to write instead.
type check func(string) (string, error)

func oneOf(choices []string) check {
	return func(value string) (string, error) {
		at := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, value) })
		if at < 0 {
			return "", errors.New(suggest(value, choices))
		}
		return choices[at], nil
	}
}
