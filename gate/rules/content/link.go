package content

import (
	"path"
	"strings"
)

const (
	longestTarget = 4096
	// mostSteps bounds the requests that one link can cost, and ends a loop of links.
	mostSteps = 64
)

// judgeLink asks about a file only if its text could be a link's: one line, with no final newline or with the look of a way out.
func judgeLink(f *file, text string) []Finding {
	line, rest, ended := strings.Cut(text, "\n")
	wayOut := strings.HasPrefix(line, "../") || strings.HasPrefix(line, "/") && strings.Count(line, "/") > 1 && !strings.Contains(line, " ")
	if line == "" || len(line) > longestTarget || rest != "" || ended && !wayOut || !f.source.isLink(f.Path) ||
		staysInTree(f.source, f.Path, line) {
		return nil
	}
	return []Finding{{Opaque, f.Path, 1, "is a link that leads out of the tree: " + quote(line)}}
}

// staysInTree follows a link one name at a time, as the system would, since ".." after another link goes up from that link's target.
func staysInTree(source *reader, link, target string) bool {
	here, left := link, []string(nil)
	for steps := 0; ; steps++ {
		if target != "" {
			if path.IsAbs(target) || strings.ContainsAny(target, `\:`) {
				return false
			}
			here, left, target = path.Dir(here), append(strings.Split(target, "/"), left...), ""
		}
		if len(left) == 0 {
			return true
		}
		name := left[0]
		if steps > mostSteps || name == ".." && here == "." || strings.EqualFold(name, ".git") {
			return false
		}
		here, left = path.Join(here, name), left[1:]
		if name != ".." && name != "." && name != "" && source.isLink(here) {
			got := source.read(After, here)
			if got.problem != nil {
				return false
			}
			target = got.text
		}
	}
}
