package worker

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// installPackages runs as root. The names come from the default branch, and config has checked their form.
func (o Options) installPackages(ctx context.Context, packages []string) error {
	if len(packages) == 0 {
		return nil
	}
	if !o.Disposable {
		return errors.New("worker.packages is installed only in the action's own image; " +
			"on this machine, install them beforehand and take the key out")
	}
	o.Log.Infof("Installing %s", strings.Join(packages, ", "))
	install := append([]string{"install", "--yes", "--no-install-recommends", "--no-remove", "--"}, packages...)
	for _, args := range [][]string{{"update"}, install} {
		// Pattern-Only keeps apt from reading an unknown name as a regular expression.
		apt := exec.CommandContext(ctx, "apt-get", append([]string{"-qq", "-o", "APT::Cmd::Pattern-Only=true"}, args...)...)
		var said tail
		apt.Env, apt.Stdout, apt.Stderr = append(NetworkEnv(o.Env), "DEBIAN_FRONTEND=noninteractive"), &said, &said
		apt.WaitDelay = 100 * time.Millisecond
		if err := apt.Run(); err != nil {
			return fmt.Errorf("could not install worker.packages (%w): %s", err, said.text(o.Redactor))
		}
	}
	return nil
}
