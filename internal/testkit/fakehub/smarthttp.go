package fakehub

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
)

// serveGit speaks git's smart HTTP protocol. Anyone may fetch; a push needs a token that can write.
func (h *Hub) serveGit(c *call) reply {
	if strings.Contains(c.URL.Path, "/info/lfs/") {
		return h.serveLFS(c)
	}
	service, advertise := path.Base(c.URL.Path), strings.HasSuffix(c.URL.Path, "/info/refs")
	if advertise {
		service = c.query("service")
	}
	push := service == "git-receive-pack"
	switch {
	case !push && service != "git-upload-pack":
		return notFound()
	case push && c.token.Login == "":
		return gitRefusal(http.StatusUnauthorized, "No anonymous write access.").with("WWW-Authenticate", `Basic realm="GitHub"`)
	case push && (!h.canPush(c.token) || !c.token.grants(writeContents)):
		return gitRefusal(http.StatusForbidden, "Permission to "+h.Repo+".git denied to "+c.token.Login+".")
	}
	if err := h.startGit(); err != nil {
		return broken(err)
	}
	request, err := unzipped(c)
	if err != nil {
		return gitRefusal(http.StatusBadRequest, err.Error())
	}
	kind := "result"
	if advertise {
		kind = "advertisement"
	}
	// The hub answers the first two requests of a fetch itself, which saves starting git for them.
	var out string
	switch version2 := !push && strings.Contains(c.Header.Get("Git-Protocol"), "version=2"); {
	case version2 && advertise:
		out = packets("version 2", "agent=git/fakehub", "ls-refs", "fetch=shallow filter", "object-format=sha1")
	case version2 && bytes.Contains(request, []byte("command=ls-refs")):
		out = h.listRefs()
	case advertise:
		out, err = h.git(strings.TrimPrefix(service, "git-"), "--stateless-rpc", "--advertise-refs", ".")
		out = packets("# service="+service) + out
	default:
		out, err = h.transfer(c, strings.TrimPrefix(service, "git-"), request)
	}
	if err != nil {
		return broken(err)
	}
	return ok([]byte(out)).with("Content-Type", "application/x-"+service+"-"+kind)
}

func unzipped(c *call) ([]byte, error) {
	if c.Header.Get("Content-Encoding") != "gzip" {
		return c.body, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(c.body))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}

// packets frames lines as git's protocol does, and ends them with a flush packet.
func packets(lines ...string) string {
	return strings.Join(each(lines, func(line string) string { return fmt.Sprintf("%04x%s\n", len(line)+5, line) }), "") + "0000"
}

// listRefs ignores the prefixes that the client asks for, as the protocol allows.
func (h *Hub) listRefs() string {
	lines := each(sortedKeys(h.refs), func(ref string) string { return h.refs[ref] + " " + ref })
	if head := h.branches[h.DefaultBranch]; head != "" {
		lines = slices.Insert(lines, 0, head+" HEAD symref-target:refs/heads/"+h.DefaultBranch)
	}
	return packets(lines...)
}

// minBytesToPack marks a large push. The hub reads loose objects, but git serves a large repository much faster from a pack, as
// GitHub does.
const minBytesToPack = 10 << 20

// transfer has git send or receive a pack.
func (h *Hub) transfer(c *call, service string, request []byte) (string, error) {
	guard, err := h.guardSignatures()
	if err != nil {
		return "", err
	}
	cmd := h.command(service, "--stateless-rpc", ".")
	cmd.Env, cmd.Stdin = append(append(cmd.Env, guard...), "GIT_PROTOCOL="+c.Header.Get("Git-Protocol")), bytes.NewReader(request)
	out, err := output(cmd)
	if err != nil && out == "" { // With output, git has told the client what went wrong.
		return "", err
	}
	if service != "receive-pack" {
		return out, nil
	}
	if len(request) > minBytesToPack {
		if _, err := output(h.command("repack", "-a", "--local", "--quiet")); err != nil {
			return "", err
		}
	}
	return out, h.syncRefs(c.token.Login)
}

func gitRefusal(status int, message string) reply {
	return reply{status: status, body: []byte(message + "\n")}.with("Content-Type", "text/plain")
}
