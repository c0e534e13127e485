package role

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/org/autoducks-action/agent/internal/evidence"
	"github.com/org/autoducks-action/agent/internal/prompt"
	"github.com/org/autoducks-action/agent/internal/report"
)

// These run in the developer's clone, so what they print is only the worker's word.
const (
	recentSubjects = `git log --no-merges --max-count=12 --format=%%s %s`
	pullTemplate   = `git ls-tree --name-only %[1]s .github/ ./ docs/ | grep -im1 -E '(^|/)pull_request_template(\.md|\.txt)?$' |
  xargs -I{} git show %[1]s:{} | head -c 6000`

	leavings = `cat .git/left-out`
	// noteOpening records the branch, and tells the files that set-up left from those that the developer writes.
	noteOpening = `touch .git/left-out; git symbolic-ref HEAD >.git/opened`
	// ignoredFiles lists, after a patch was taken, the files that the developer wrote and that git ignores. It takes options for
	// git ls-files. One build folder cannot crowd out the rest.
	ignoredFiles = `git ls-files -z --others -x node_modules -x .venv -x __pycache__ %s | sed -z 's,^,./,' |
  git check-ignore -z --stdin | xargs -0 -r sh -c 'find "$@" -prune -cnewer .git/opened' sh | cut -c3- |
  awk -F/ 'seen[$1, $2]++ < 20 && (size += length + 1) < 8000'`
	// onlySources leaves out what nobody would miss while the checks pass.
	onlySources = `--exclude-from=.git/left-out \
  -x target -x venv -x '.*cache' -x .next -x .gradle -x coverage -x htmlcov -x .tox -x '*.egg-info' -- \
  '*.'{go,js,jsx,mjs,cjs,ts,tsx,vue,svelte,py,rs,java,kt,rb,php,cs,c,h,cc,cpp,hpp,sh,sql} \
  '*.'{swift,scala,dart,lua,ex,exs,proto,html,css,scss,json,yaml,yml,toml,md,txt}`
)

// read is what a script prints, or "" if it fails.
func (w *workspace) read(script string) string {
	if output, _, err := w.Shell(w.launcher.Working, "{ "+script+"\n} 2>/dev/null || true"); err == nil {
		return strings.TrimSpace(output)
	}
	return ""
}

// readLines is every line that a script prints. Unlike read, it also works after the time limit.
func (w *workspace) readLines(ctx context.Context, script string) []string {
	output, _, _ := w.Read(ctx, "exec 2>/dev/null\n"+script)
	return strings.FieldsFunc(output, func(r rune) bool { return r == '\n' })
}

// withConventions shows how the base branch words its commits and its pull requests.
func (s *Session) withConventions(brief prompt.Brief) prompt.Brief {
	if subjects := s.clone.read(fmt.Sprintf(recentSubjects, s.Start.Trusted)); subjects != "" {
		brief = brief.With("Word your title as RECENT_COMMITS are.", prompt.Code("RECENT_COMMITS", subjects))
	}
	if template := s.clone.read(fmt.Sprintf(pullTemplate, s.Start.Trusted)); template != "" && s.Start.Pull == nil {
		brief = brief.With("Fill in PULL_REQUEST_TEMPLATE as your `description`, and tick only what is true. "+
			"It is shown below your summary, so do not repeat that in it.",
			prompt.Code("PULL_REQUEST_TEMPLATE", template))
	}
	return brief
}

// noteWhatStaysBehind tells people of the files that the patch lacks.
func (s *Session) noteWhatStaysBehind(ctx context.Context) {
	patience := s.PatchTime
	if s.Launcher.Working.Err() != nil { // A cancelled job has only seconds, and the push needs them.
		patience = time.Second
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if paths := s.clone.readLines(ctx, leavings); len(paths) > 0 {
		s.Launcher.Record.Note("Left out, as what tools leave behind: " + report.List(paths) + ".")
	}
	s.ignored = s.clone.readLines(ctx, fmt.Sprintf(ignoredFiles, onlySources))
}

// findIgnoredFiles looks at files of every kind, since the checks may have failed for want of any. The likeliest come first:
// those that a failure or the change names, and then source files.
func (s *Session) findIgnoredFiles(failing []evidence.Run, patch []byte) {
	if s.clone == nil {
		return
	}
	all := slices.Concat(s.ignored, s.clone.readLines(s.Launcher.Working, fmt.Sprintf(ignoredFiles, "")))
	said := fmt.Sprint(failing) + string(patch)
	named := slices.DeleteFunc(slices.Clone(all), func(file string) bool {
		return !strings.Contains(said, cmp.Or(strings.TrimSuffix(path.Base(file), path.Ext(file)), path.Base(file)))
	})
	s.ignored = nil
	for _, file := range slices.Concat(named, all) {
		if !slices.Contains(s.ignored, file) {
			s.ignored = append(s.ignored, file)
		}
	}
}
