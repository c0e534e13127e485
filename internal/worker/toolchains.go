package worker

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/autoducks-action/internal/engine"
	"github.com/org/autoducks-action/internal/project"
)

const (
	// No settings file is read: the repository's could name another channel.
	micromambaScript = `cd "$TMPDIR"
"$1" create --yes --no-rc --root-prefix "$TMPDIR/mamba" --override-channels --channel conda-forge --prefix "${@:2}"`

	// conda-forge's Go and Ruby ask for a C compiler by conda's name for it, and the system's does as well.
	compilerScript = `for program in cc gcc c++ g++ ar; do
  alias=$1/$(uname -m)-conda-linux-gnu-$program
  if [ ! -e "$alias" ] && real=$(command -v "$program"); then mkdir -p "$1"; ln -s "$real" "$alias"; fi
done`

	// unsolvable is how micromamba tells a version that is missing from a channel that is down.
	unsolvable = "Could not solve for environment specs"
)

// installToolchains takes the best spec of each tool. Only if those cannot all be had does it try them one by one.
func (s *setup) installToolchains(ctx context.Context, tools []project.Tool) error {
	if len(tools) == 0 {
		return nil
	}
	found, err := exec.LookPath("micromamba")
	if err != nil {
		return errors.New("micromamba is not on the PATH, so only the machine's own tools are there")
	}
	micromamba, prefix := s.ws.tools.program("micromamba"), s.prefix()
	if err := engine.Adopt(found, micromamba); err != nil { // Its own folder may be closed to the sandbox.
		return err
	}
	create := func(args ...string) (solved bool, err error) {
		output, err := s.try(ctx, micromambaScript, append([]string{micromamba, prefix}, args...)...)
		if strings.Contains(output, unsolvable) {
			return false, nil
		}
		return err == nil, err
	}
	var specs []string
	for _, tool := range tools {
		specs = append(specs, tool.Specs[0])
	}
	s.options.Log.Infof("Installing %s", strings.Join(specs, ", "))
	solved, err := create(specs...)
	if err == nil && !solved {
		if tools, specs, err = s.nearest(tools, create); err == nil && len(specs) > 0 {
			solved, err = create(specs...)
		}
	}
	if !solved {
		return err
	}
	s.activate(prefix)
	s.reportVersions(prefix, tools, specs)
	_, err = s.try(ctx, compilerScript, s.bin)
	return err
}

func (s *setup) prefix() string { return filepath.Join(s.shared, "tools") }

// nearest keeps the tools that can be had together, each with its first spec that fits.
func (s *setup) nearest(tools []project.Tool, create func(...string) (bool, error)) (kept []project.Tool, specs []string, err error) {
next:
	for _, tool := range tools {
		for _, spec := range tool.Specs {
			solved, err := create(slices.Concat([]string{"--dry-run", spec}, specs)...)
			if err != nil {
				return nil, nil, err
			}
			if solved {
				kept, specs = append(kept, tool), append(specs, spec)
				continue next
			}
		}
		s.notef("%s was not installed: conda-forge has no version that fits (%s). Name one in worker.toolchains.",
			strings.TrimSpace(tool.Name+" "+tool.Wanted), strings.Join(tool.Specs, " or "))
	}
	return kept, specs, nil
}

// activate sets what conda's own scripts would, for the tools that could otherwise follow the machine's variables.
func (s *setup) activate(prefix string) {
	s.bin = filepath.Join(prefix, "bin")
	for name, folder := range map[string]string{"GOROOT": "go", "JAVA_HOME": "lib/jvm"} {
		if _, err := os.Stat(filepath.Join(prefix, folder)); err == nil {
			s.env = append(s.env, name+"="+filepath.Join(prefix, folder))
		}
	}
}

func (s *setup) reportVersions(prefix string, tools []project.Tool, specs []string) {
	for i, tool := range tools {
		version := installedVersion(prefix, specs[i])
		s.report.Tools = append(s.report.Tools, strings.TrimSpace(tool.Name+" "+version))
		if specs[i] != tool.Specs[0] && tool.Wanted != "" {
			s.notef("%s %s could not be had from conda-forge, so %s is used.", tool.Name, tool.Wanted, version)
		}
	}
}

// installedVersion reads the name of the package's record, which is NAME-VERSION-BUILD.json.
func installedVersion(prefix, spec string) string {
	name := spec[:strings.IndexAny(spec+" ", " =<>!~[")]
	records, _ := os.ReadDir(filepath.Join(prefix, "conda-meta"))
	for _, record := range records {
		if rest, found := strings.CutPrefix(record.Name(), name+"-"); found && strings.Count(rest, "-") == 1 {
			return strings.Split(rest, "-")[0]
		}
	}
	return ""
}
