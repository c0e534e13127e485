package workflow

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/autoducks-action/internal/lazy"
)

var (
	workspace    = lazy.Regexp(`\$\{\{\s*github\.workspace\s*\}\}|\$\{?(?:env:)?GITHUB_WORKSPACE\}?`)
	unknownValue = lazy.Regexp(`\$\{\{.*?\}\}|\$\{[^{}]*\}|\$\w+`)
	commandEnd   = lazy.Regexp("(?m)(?:^|[ \t])#.*|[\n;&|()`]")
	unquote      = strings.NewReplacer("\\\n", " ", `\`, "/", `"`, "", "'", "")

	// A launcher is a word that a command's program may follow: a keyword, a wrapper, an interpreter, an option or a setting.
	launcher = lazy.Regexp(`^(?:[-+].*|\w+=.*|[\d.]+[smh]?|[!{]|(?:.*/)?(?:if|elif|then|else|while|until|do|` +
		`sudo|env|time|timeout|nice|nohup|exec|run|call|source|xvfb-run|uv|poetry|pdm|pipenv|hatch|coverage|bundle|npx|pnpm|yarn|` +
		`(?:ba|da|z)?sh|pwsh|powershell|python[\d.]*|pypy3?|py|node|tsx|ts-node|zx|bun|deno|ruby|perl|php|go)(?:\.exe)?)$`)
	takesValue = lazy.Regexp(`^(?:-[a-z]*o|-[WXrp]|-ExecutionPolicy|` +
		`--(?:require|import|loader|with|python|group|extra|project|package|env-file|config|rcfile))$`)
)

// Runs reports whether a step runs the file at that path as a program. A file that is only another program's argument is not run.
// A workflow that cannot be parsed may run whatever it mentions.
func (w *File) Runs(name string) bool {
	if w.Err != nil {
		return bytes.Contains(w.content, []byte(path.Base(name)))
	}
	return slices.ContainsFunc(w.programs(), func(program string) bool {
		return doublestar.MatchUnvalidated(program, name) || path.Ext(name) == ".go" && program == path.Dir(name) // go run takes a folder.
	})
}

// findPrograms gives patterns for the paths in the repository of all that the steps start.
func (w *File) findPrograms() (programs []string) {
	for _, j := range w.Jobs {
		root := j.checkoutFolder()
		for _, s := range j.Steps {
			for _, program := range s.programs() {
				programs = append(programs, strings.TrimPrefix(strings.TrimPrefix(program, root), "/"))
			}
		}
	}
	return programs
}

// checkoutFolder is where in the workspace the job puts this repository, between slashes.
func (j *Job) checkoutFolder() string {
	for _, s := range j.Steps {
		if strings.HasPrefix(s.Get("uses").Text(), "actions/checkout@") && s.HasInput("path") && !s.HasInput("repository") {
			return within("/", asPattern(s.Input("path").Text())) + "/"
		}
	}
	return "/"
}

// programs are paths from the top of the workspace. A cd may end with its subshell, so the step's own folder counts after it too.
func (s Step) programs() (programs []string) {
	byDefault := func(n Node) string { return n.Get("defaults").Get("run").Get("working-directory").Text() }
	home := within("/", asPattern(cmp.Or(s.Get("working-directory").Text(), byDefault(s.Job.Node), byDefault(s.Job.File.Node))))
	here := home
	script := cmp.Or(s.Get("run").Text(), s.Input("run").Text(), s.Input("command").Text()) // Actions that retry or wrap take the last two.
	for _, command := range commandEnd().Split(asPattern(script), -1) {
		words := strings.Fields(command)
		if len(words) > 1 && (words[0] == "cd" || words[0] == "pushd") {
			here = within(here, words[1])
		}
		for _, word := range upToProgram(words) {
			programs = append(programs, within(home, word), within(here, word))
		}
	}
	return programs
}

// upToProgram leaves out a command's arguments. Its launchers stay, since ./scripts/run looks like one.
func upToProgram(words []string) (started []string) {
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "--test" || word == "--check": // These make node a test runner or a linter.
			return started
		case word == "-m" && i+1 < len(words):
			words[i+1] = strings.ReplaceAll(words[i+1], ".", "/")
			started = append(started, words[i+1]+".py", words[i+1]+"/__main__.py")
		case takesValue().MatchString(word):
			i++
		case strings.Trim(word, "*./") == "": // It names nothing that is known.
		case launcher().MatchString(word):
			started = append(started, word)
		default:
			return append(started, word)
		}
	}
	return started
}

// asPattern puts a star for each value that only a run knows.
func asPattern(text string) string {
	return unquote.Replace(unknownValue().ReplaceAllString(workspace().ReplaceAllString(text, "/"), "*"))
}

// within takes a star at the start of a path for any folder.
func within(folder, name string) string {
	if name == "*" || strings.HasPrefix(name, "*/") {
		name = "*" + name
	}
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(folder, name)
}
