package checkout

import (
	"context"
	"os/exec"
	"strings"
)

// Origin is the owner/name at the end of the origin remote's address, or "".
func (d Dir) Origin(ctx context.Context) string {
	address, err := exec.CommandContext(ctx, "git", "-C", string(d), "remote", "get-url", "origin").Output()
	parts := strings.FieldsFunc(strings.TrimSpace(string(address)), func(r rune) bool { return r == '/' || r == ':' })
	if err != nil || len(parts) < 3 {
		return ""
	}
	return parts[len(parts)-2] + "/" + strings.TrimSuffix(parts[len(parts)-1], ".git")
}
