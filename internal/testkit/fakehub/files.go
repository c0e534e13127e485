package fakehub

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
)

const (
	maxListedFiles = 3000
	// Past either of these, GitHub lists a file with its counts and no patch.
	maxPatchLines = 20_000
	maxPatchBytes = 500 << 10
)

// File is one changed file of a pull request.
type File struct {
	Path     string
	Status   string // added, removed, renamed or, when empty, modified
	Previous string // the path before a rename
	Patch    string // the hunks, from the first @@
}

// Modified is a list of modified files, for a synthetic pull request.
func Modified(paths ...string) []File {
	return each(paths, func(path string) File { return File{Path: path, Patch: "@@ -1 +1 @@\n-old\n+new"} })
}

func (f File) count(sign string) int { return strings.Count(f.Patch, "\n"+sign) }

// shows reports whether a hunk has that line of the new file, or of the old one for the side LEFT.
func (f File) shows(line int, side string) bool {
	for text := range strings.Lines(f.Patch) {
		fields := strings.Fields(text)
		if !strings.HasPrefix(text, "@@ ") || len(fields) < 3 {
			continue
		}
		span := fields[2]
		if side == "LEFT" {
			span = fields[1]
		}
		from, count, _ := strings.Cut(span[1:], ",")
		if first := positive(from, 0); line >= first && line < first+positive(cmp.Or(count, "1"), 0) {
			return true
		}
	}
	return false
}

func (h *Hub) unifiedDiff(p *pull) (string, error) {
	if !p.synthetic {
		return h.git("diff", "-M", p.baseSHA+"..."+p.HeadSHA)
	}
	return strings.Join(each(p.files, func(f File) string {
		return fmt.Sprintf("diff --git a/%[1]s b/%[2]s\n--- a/%[1]s\n+++ b/%[2]s\n%[3]s\n", cmp.Or(f.Previous, f.Path), f.Path, f.Patch)
	}), ""), nil
}

func (h *Hub) changedFiles(p *pull) ([]File, error) {
	if p.synthetic {
		return p.files, nil
	}
	out, err := h.git("diff", "-M", "--raw", "-z", "--patch", p.baseSHA+"..."+p.HeadSHA)
	if err != nil {
		return nil, err
	}
	names, diff, _ := strings.Cut(out, "\x00\x00")
	var files []File
	sections := strings.Split("\n"+diff, "\ndiff --git ")[1:]
	for fields := records(names); len(fields) > 0; fields, sections = fields[2:], sections[1:] {
		f := File{Path: fields[1], Status: "modified"}
		switch strings.Fields(fields[0])[4][0] { // The status follows two modes and two ids.
		case 'A':
			f.Status = "added"
		case 'D':
			f.Status = "removed"
		case 'R':
			f, fields = File{Path: fields[2], Previous: fields[1], Status: "renamed"}, fields[1:]
		case 'T': // Git shows a change of type as a removal and then an addition.
			f.Status, sections = "changed", sections[1:]
		}
		if at := strings.Index(sections[0], "\n@@ "); at >= 0 {
			f.Patch = strings.TrimSuffix(sections[0][at+1:], "\n")
		}
		files = append(files, f)
	}
	return files, nil
}

func (h *Hub) commitsAhead(p *pull) (int, error) {
	if p.synthetic {
		return 1, nil
	}
	return h.countCommits(p.baseSHA, p.HeadSHA)
}

func (h *Hub) countCommits(from, to string) (int, error) {
	commits, err := h.commitsBetween(from, to)
	return len(commits), err
}

// blobOf gives the true id only for a file without a patch. For the others, any id that follows the content will do.
func (h *Hub) blobOf(p *pull, f File) string {
	if !p.synthetic && f.Patch == "" && f.Status != "removed" {
		return h.entryAt(p.HeadSHA, f.Path).id
	}
	return fmt.Sprintf("%.20x", sha256.Sum256([]byte(f.Patch)))
}

func (h *Hub) listFiles(c *call, i *issue) reply {
	files, err := h.changedFiles(i.pull)
	if err != nil {
		return broken(err)
	}
	return page(c, files[:min(len(files), maxListedFiles)], func(f File) object {
		o := h.links(object{
			"sha": h.blobOf(i.pull, f), "filename": f.Path, "status": cmp.Or(f.Status, "modified"),
			"additions": f.count("+"), "deletions": f.count("-"), "changes": f.count("+") + f.count("-"),
		}, h.webURL(), "blob raw contents")
		if f.Patch != "" && len(f.Patch) <= maxPatchBytes && strings.Count(f.Patch, "\n") < maxPatchLines {
			o["patch"] = f.Patch
		}
		if f.Previous != "" {
			o["previous_filename"], o["status"] = f.Previous, "renamed"
		}
		return o
	})
}
