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
	// The shell keeps a setting's quoted value in one word, and does not run the file that takes a command's output.
	valueOrOutput = lazy.Regexp(`\b(=)["'][^"'(;&|\n]* [^"'(;&|\n]*["']|>[> \t]*[^\s;&|()'"]*`)
	unquote       = strings.NewReplacer("\\\n", " ", `\`, "/", `"`, "", "'", "")
	// The pattern of a case arm looks like a command, and so do the lines of data in a here-document or an array.
	caseArm = lazy.Regexp(`(?:\bcase\b.*?\sin|;;)(?:\s|#.*)+[^();\n]*\)`)
	data    = lazy.Regexp(`(?m)(?:\s|cat)<<-?[ \t]*[A-Z_]+\b(?s:.*?)^[ \t]*[A-Z_]+$|=\([^()]*`)

	interpreter = lazy.Regexp(`^(?:.*/)?(?:(?:ba|da|z)?sh|pwsh|powershell|python|pypy|py|node|tsx|ts-node|zx|bun|deno|ruby|perl|php|go|` +
		`Rscript|julia|lua)[\d.*]*(?:\.exe)?$`)
	// A launcher is another word that a command's program may follow: a keyword, a wrapper, an option, a setting or an unknown value.
	launcher = lazy.Regexp(`^(?:[-+].*|\w+=.*|[\d.*]+[smh]?|[!{]|(?:.*/)?(?:if|elif|then|else|while|until|do|` +
		`sudo|env|time|timeout|nice|nohup|exec|run|call|source|xvfb-run|uv|poetry|pdm|pipenv|hatch|coverage|bundle|npx|pnpm|yarn))$`)
	// These options make an interpreter a test runner or a linter.
	onlyChecks = lazy.Regexp(` --(?:test|check)$|\b(?:php\S* -l|(?:ruby|node) -w?c)$`)
	// A pattern whose file name is only stars and an extension fits any source. Without a folder's name, it fits any script too.
	anyName    = lazy.Regexp(`(?:^|/)\*+(?:\.[\w*]+)?$`)
	anyPath    = lazy.Regexp(`^[*./]*\*(?:\.[\w*]+)?$`)
	takesValue = lazy.Regexp(`^(?:-[a-z]*o|-[WXrp]|-ExecutionPolicy|` +
		`--(?:require|import|loader|with|python|group|extra|project|package|env-file|config|rcfile))$`)
)

// stepPaths are patterns for paths in the repository: those that the steps start, and those that they name in any way.
type stepPaths struct{ run, named []string }

// Runs reports whether a step runs the file at that path as a program. A file that is only another program's argument is not run.
// A workflow that cannot be parsed may run whatever it mentions.
func (w *File) Runs(name string) bool {
	if w.Err != nil {
		return bytes.Contains(w.content, []byte(path.Base(name)))
	}
	return anyMatch(w.paths().run, name)
}

// Names reports whether a word of a step's commands is that path. No list has every wrapper that can start a script.
func (w *File) Names(name string) bool { return w.Err == nil && anyMatch(w.paths().named, name) }

func anyMatch(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

func (w *File) findPaths() (found stepPaths) {
	for _, j := range w.Jobs {
		for _, s := range j.Steps {
			found.addStep(s, j.checkoutFolder())
		}
	}
	return found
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

// addStep reads a step's commands. A cd may end with its subshell, so the step's own folder counts after it too.
func (p *stepPaths) addStep(s Step, root string) {
	byDefault := func(n Node) string { return n.Get("defaults").Get("run").Get("working-directory").Text() }
	home := within("/", asPattern(cmp.Or(s.Get("working-directory").Text(), byDefault(s.Job.Node), byDefault(s.Job.File.Node))))
	here := home
	add := func(to *[]string, word string) {
		for _, folder := range []string{home, here} {
			*to = append(*to, strings.TrimPrefix(strings.TrimPrefix(within(folder, word), root), "/"))
		}
	}
	// Actions that retry or wrap a command take the last two.
	for _, command := range commands(cmp.Or(s.Get("run").Text(), s.Input("run").Text(), s.Input("command").Text())) {
		words := strings.Fields(command)
		if len(words) > 1 && (words[0] == "cd" || words[0] == "pushd") {
			here = within(here, words[1])
		}
		for _, word := range words {
			if strings.ContainsAny(word, "./") && !anyPath().MatchString(word) { // A bare word, as in "make test", is seldom a path.
				add(&p.named, word)
			}
		}
		for _, word := range slices.DeleteFunc(programs(words), anyName().MatchString) {
			add(&p.run, word)
			if strings.HasPrefix(word, ".") && strings.Contains(command, "go run ") { // It takes a folder.
				add(&p.run, word+"/*.go")
			}
		}
	}
}

// commands splits a script. Each line of data becomes the arguments of ":", which runs nothing.
func commands(script string) []string {
	script = caseArm().ReplaceAllString(asPattern(script), ";")
	script = data().ReplaceAllStringFunc(script, func(text string) string { return commandEnd().ReplaceAllString(text, "$0: ") })
	return commandEnd().Split(strings.ReplaceAll(script, "<", " "), -1)
}

// programs are a command's first word, and the word after each interpreter. Launchers stay, since ./scripts/run looks like one.
func programs(words []string) (started []string) {
	expected := true
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case interpreter().MatchString(word):
			started, expected = append(started, word), true
		case !expected || i > 0 && onlyChecks().MatchString(words[i-1]+" "+word):
			expected = false
		case word == "-m" && i+1 < len(words):
			words[i+1] = strings.ReplaceAll(words[i+1], ".", "/")
			started = append(started, words[i+1]+".py", words[i+1]+"/__main__.py")
		case takesValue().MatchString(word):
			i++
		default:
			started, expected = append(started, word), launcher().MatchString(word)
		}
	}
	return started
}

// asPattern puts a star for each value that only a run knows.
func asPattern(text string) string {
	text = unknownValue().ReplaceAllString(workspace().ReplaceAllString(text, "/"), "*")
	return unquote.Replace(valueOrOutput().ReplaceAllString(text, "$1 "))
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
