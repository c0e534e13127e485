package manifest

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/lazy"
)

func npmLocked(r *reading, _ string, n *node) {
	const folder = "node_modules/"
	at := strings.LastIndex(n.key, folder)
	if at < 0 {
		return // the project itself, or a member of its workspace
	}
	name := n.key[at+len(folder):]
	d := npmEntry(name, n)
	if actual := n.get("name").text; actual != "" && actual != name {
		d.source = strings.TrimSpace(actual + " " + d.source)
	}
	r.depend(d)
	if script := n.get("hasInstallScript"); script.text != "" && script.text != "false" {
		r.set(setting{rule: Build, name: "an install script of " + name, line: script.line, mayBeRemoved: true})
	}
}

func npmLockedV1(r *reading, _ string, n *node) {
	r.depend(npmEntry(n.key, n))
	for _, child := range n.get("dependencies").children {
		npmLockedV1(r, "", child)
	}
}

// npmEntry keeps the package's name in the source, so that another package's tarball on the same registry is another source.
func npmEntry(name string, n *node) dependency {
	version, resolved := n.get("version").String(), n.get("resolved")
	address, hash := resolved.String(), n.get("integrity").String()
	if tarball, sum, ok := strings.Cut(address, ".tgz#"); ok && strings.HasPrefix(address, "http") {
		address, hash = tarball+".tgz", cmp.Or(hash, sum)
	}
	source := npmSource(version) + withoutVersion(address, version[strings.LastIndex(version, "@")+1:])
	return dependency{name: name, source: source, version: version, hash: hash, line: resolved.line}
}

func readYarnLock(r *reading, text []byte) error {
	if bytes.Contains(text, []byte("__metadata:")) && !bytes.Contains(text, []byte("yarn lockfile v1")) {
		return tree(parseYAML, berryLocked, part{"__metadata", harmless})(r, text)
	}
	return tree(parseYarnV1, yarnLocked)(r, text)
}

// yarnNames are the packages that an entry stands for.
func yarnNames(n *node) (names []string) {
	for request := range strings.SplitSeq(n.key, ",") {
		name, _ := splitVersion(strings.Trim(request, ` "`))
		names = append(names, name)
	}
	return slices.Compact(names)
}

func (r *reading) dependAs(names []string, d dependency) {
	d.source, d.version, d.hash = bounded(d.source), bounded(d.version), bounded(d.hash)
	for _, d.name = range names {
		r.depend(d)
	}
}

func yarnLocked(r *reading, _ string, n *node) {
	d := npmEntry("", n)
	d.source += n.get("name").text
	r.dependAs(yarnNames(n), d)
}

func berryLocked(r *reading, _ string, n *node) {
	version, resolution := n.get("version").text, n.get("resolution")
	source, _, _ := strings.Cut(withoutVersion(resolution.String(), version), "::version=*&hash=")
	r.dependAs(yarnNames(n), dependency{source: source, version: version, hash: n.get("checksum").text, line: resolution.line})
}

var yarnField = lazy.Regexp(`^(  |    )(?:"([^"\\]+)"|([^\s":,]+))(?::| "([^"\\]*)"| ([^\s",]+(?: sha\d+-[^\s",]+)*))$`)

func parseYarnV1(text []byte) (*node, error) {
	lines, err := splitLines(text)
	root := &node{}
	var entry *node
	var seen map[string]bool
	for i, line := range lines {
		if line = strings.TrimRight(line, " "); line == "" || line[0] == '#' {
			continue
		}
		if line[0] != ' ' && strings.HasSuffix(line, ":") && !strings.Contains(line, `\`) {
			entry, seen = &node{key: line[:len(line)-1], line: i + 1}, map[string]bool{}
			root.children = append(root.children, entry)
			continue
		}
		m := yarnField().FindStringSubmatch(line)
		if m == nil || entry == nil || len(m[1]) == 2 && seen[m[2]+m[3]] {
			return nil, errLine(i + 1)
		}
		if len(m[1]) == 2 {
			seen[m[2]+m[3]] = true
			entry.children = append(entry.children, &node{key: m[2] + m[3], text: m[4] + m[5], line: i + 1})
		}
	}
	return root, err
}

// pnpmID reads name@1.0.0(peer), and the /name/1.0.0_peer of older lockfiles.
var pnpmID = lazy.Regexp(`^/?((?:@[^/@]+/)?[^/@]+)[@/](\d[^(_/:]*)(?:[(_].*)?$`)

func splitPnpmID(id string) (name, version string) {
	if m := pnpmID().FindStringSubmatch(id); m != nil {
		return m[1], m[2]
	}
	return id, ""
}

func pnpmLocked(r *reading, _ string, n *node) {
	name, version := splitPnpmID(n.key)
	resolution := n.get("resolution")
	source := withoutVersion(resolution.get("tarball").String(), version) + resolution.without("integrity tarball").String()
	r.depend(dependency{name: name, source: source, version: version, hash: resolution.get("integrity").text, line: resolution.line})
}

// pnpmLink notes where a name leads to a folder or to another package.
func pnpmLink(r *reading, _ string, n *node) {
	if n.key == "" {
		return // an item of a list of names
	}
	target, _, _ := strings.Cut(cmp.Or(n.get("version").text, n.text), "(")
	if target, _, _ = strings.Cut(target, "_"); target != "" && !plainVersion().MatchString(target) {
		source, _ := splitPnpmID(target)
		r.depend(dependency{name: n.key, source: source, version: target, line: n.line})
	}
}

// bunLocked reads "parent/name": ["name@version", "address", {…}, "hash"].
func bunLocked(r *reading, _ string, n *node) {
	folders := strings.Split(n.key, "/")
	d := dependency{name: folders[len(folders)-1], line: n.line}
	if len(folders) > 1 && strings.HasPrefix(folders[len(folders)-2], "@") {
		d.name = folders[len(folders)-2] + "/" + d.name
	}
	var source []string
	for i, item := range n.children {
		if i == 0 {
			_, d.version = splitVersion(item.text)
		}
		if i > 1 && i == len(n.children)-1 {
			d.hash = item.text
		} else if item.text != "" {
			source = append(source, withoutVersion(item.text, d.version))
		}
	}
	d.source = strings.Join(source, " ")
	r.depend(d)
}

func denoLocked(r *reading, _ string, n *node) {
	name, version := splitPnpmID(n.key)
	source := withoutVersion(n.get("tarball").text, version)
	r.depend(dependency{name: name, source: source, version: version, hash: n.text + n.get("integrity").text, line: n.line})
}
