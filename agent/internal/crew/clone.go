package crew

import (
	"fmt"
	"strings"

	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/internal/markdown"
)

const maxPathsListed = 10

// These run in the developer's clone, so what they print is only the worker's word.
const (
	recentSubjects = `git log --no-merges --max-count=12 --format=%%s %s`
	pullTemplate   = `git ls-tree --name-only %[1]s .github/ ./ docs/ | grep -im1 -E '(^|/)pull_request_template(\.md|\.txt)?$' |
  xargs -I{} git show %[1]s:{} | head -c 6000`

	leavings = `cat .git/left-out`
	// ignoredSources lists, after a patch was taken, the new source files that git ignores, but for those of dependencies and caches.
	ignoredSources = `git -c core.quotePath=false ls-files --others --exclude-from=.git/info/exclude \
  -x node_modules -x target -x venv -x .venv -x '.*cache' -x .next -x .gradle -x coverage -x htmlcov -x .tox -x '*.egg-info' -- \
  '*.'{go,js,jsx,mjs,cjs,ts,tsx,vue,svelte,py,rs,java,kt,rb,php,cs,c,h,cc,cpp,hpp,sh,sql} \
  '*.'{swift,scala,dart,lua,ex,exs,proto,html,css,scss,json,yaml,yml,toml,md,txt}`
)

// read is what a script prints, or "" if it fails.
func (s *Session) read(script string) string {
	if output, _, err := s.clone.Shell(s.Launcher.Working, "{ "+script+"\n} 2>/dev/null || true"); err == nil {
		return strings.TrimSpace(output)
	}
	return ""
}

func (s *Session) readLines(script string) []string {
	return strings.FieldsFunc(s.read(script), func(r rune) bool { return r == '\n' })
}

// withConventions shows how the base branch words its commits and its pull requests.
func (s *Session) withConventions(brief prompt.Brief) prompt.Brief {
	if subjects := s.read(fmt.Sprintf(recentSubjects, s.Start.Trusted)); subjects != "" {
		brief = brief.With("Word your title as RECENT_COMMITS are.", prompt.Code("RECENT_COMMITS", subjects))
	}
	if template := s.read(fmt.Sprintf(pullTemplate, s.Start.Trusted)); template != "" && s.Start.Pull == nil {
		brief = brief.With("Fill in PULL_REQUEST_TEMPLATE as your `description`, and tick only what is true.",
			prompt.Code("PULL_REQUEST_TEMPLATE", template))
	}
	return brief
}

// noteWhatStaysBehind tells people of the files that the patch lacks.
func (s *Session) noteWhatStaysBehind() {
	if paths := s.readLines(leavings); len(paths) > 0 {
		s.Launcher.Record.Note("Left out, as what tools leave behind: " + ListPaths(paths) + ".")
	}
	s.ignored = s.readLines(ignoredSources)
}

// ListPaths names the first few, in Markdown.
func ListPaths(paths []string) string {
	var shown []string
	for _, path := range paths[:min(len(paths), maxPathsListed)] {
		shown = append(shown, markdown.Code(fmt.Sprintf("%.200s", path)))
	}
	if more := len(paths) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, ", ")
}
