package git

import (
	"context"
	"os/exec"
	"strings"
)

// Origin is the host and the owner/name in the origin remote's address, if there is one.
func (d Checkout) Origin(ctx context.Context) (host, repository string) {
	address, err := exec.CommandContext(ctx, "git", "-C", string(d), "remote", "get-url", "origin").Output()
	parts := strings.FieldsFunc(strings.TrimSpace(string(address)), func(r rune) bool { return r == '/' || r == ':' })
	if err != nil || len(parts) < 3 {
		return "", ""
	}
	host = parts[len(parts)-3]
	return host[strings.LastIndex(host, "@")+1:], parts[len(parts)-2] + "/" + strings.TrimSuffix(parts[len(parts)-1], ".git")
}
