package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"strings"

	"golang.org/x/mod/module"

	"github.com/org/autoducks-action/internal/git"
	"github.com/org/autoducks-action/internal/setup"
)

// builtFrom is the reference to the action that this binary came from, for a repository on that server. The error says why there is none.
// Go records a build's commit but not its origin, so that is read from the checkout, if it is still there.
func (s *session) builtFrom(ctx context.Context, server string) (string, error) {
	info, _ := debug.ReadBuildInfo()
	info = cmp.Or(info, new(debug.BuildInfo))
	repository, onGitHub := strings.CutPrefix(info.Main.Path, "github.com/")
	source := git.Checkout(s.process.Source)
	switch {
	case version != "" && releasedBy != "":
		return releasedBy + "@" + version, nil
	case info.Main.Sum != "" && onGitHub && !module.IsPseudoVersion(info.Main.Version): // Only a downloaded module has a sum.
		return repository + "@" + info.Main.Version, nil
	case !filepath.IsAbs(s.process.Source) || git.At(s.process.Source) != source: // A checkout further up is some other project's.
		return "", errors.New("this binary names no release, and cannot find a checkout that built it")
	}
	revision := "HEAD" // With -buildvcs=false, Go records none.
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			revision = setting.Value
		}
	}
	// On GitHub, a name from another server could be anybody's, and would get the workflow's secrets.
	host, repository := source.Origin(ctx)
	if host == "" || host != "github.com" && host != server {
		return "", fmt.Errorf("this binary was built in %s, whose origin is not on GitHub", source)
	}
	commit := source.Published(ctx, revision)
	if commit == "" {
		return "", fmt.Errorf("this binary was built from a commit that was not pushed to %s", repository)
	}
	return repository + "@" + commit, nil
}

func placeholderStep(built string, unknown error) setup.Step {
	text := setup.Action + " is a placeholder"
	if unknown != nil {
		text += ", because " + unknown.Error()
	}
	return setup.Step{Text: text + ".\n   Name a copy of the action that is on GitHub: autoducks init --force --action " +
		cmp.Or(built, "OWNER/REPOSITORY@REF")}
}
