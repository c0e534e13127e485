package testkit

import (
	"os"
	"os/exec"
	"testing"
)

// Channel is a folder that holds a small copy of conda-forge, with toolchains for testdata/projects.
func Channel(t testing.TB) string {
	t.Helper()
	folder := os.Getenv("AUTODUCKS_TEST_CHANNEL")
	Need(t, folder != "", "needs toolchains: .ci/run fetches them and sets AUTODUCKS_TEST_CHANNEL")
	return folder
}

// GoChannel is a conda channel whose package go only starts the machine's own.
func GoChannel(t testing.TB) string {
	Root(t)
	dir, err := os.MkdirTemp("/var/cache", "autoducks-test-") // Landlock lets a sandbox read there.
	Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	bash := exec.Command("bash", "-ec", `umask 022; chmod 755 .; mkdir -p conda-forge/{noarch,linux-64,linux-aarch64} bin info
		printf '#!/bin/sh\nexec %s/bin/go "$@"\n' "$(go env GOROOT)" > bin/go; chmod +x bin/go; echo bin/go > info/files
		record='"name": "go", "version": "1.22", "build": "0", "build_number": 0, "depends": [], "subdir": "noarch"'
		echo "{$record}" > info/index.json; archive=go-1.22-0.tar.bz2; python3 -m tarfile -c conda-forge/noarch/$archive info bin
		for subdir in conda-forge/*; do echo '{"packages": {}}' > $subdir/repodata.json; done
		echo "{\"packages\": {\"$archive\": {$record}}}" > conda-forge/noarch/repodata.json`)
	bash.Dir = dir
	if output, err := bash.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return dir
}
