package git

import (
	"os/exec"
	"testing"
)

func TestOrigin(t *testing.T) {
	for address, want := range map[string]string{
		"https://github.com/acme/pond.git":      "github.com acme/pond",
		"git@github.com:acme/pond":              "github.com acme/pond",
		"https://x:y@git.example.com/acme/pond": "git.example.com acme/pond",
		"pond":                                  " ",
	} {
		dir := t.TempDir()
		if out, err := exec.Command("sh", "-ec", `cd "$0"; git init -q; git remote add origin "$1"`, dir, address).CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
		if host, repository := At(dir).Origin(t.Context()); host+" "+repository != want {
			t.Errorf("%s: got %q and %q", address, host, repository)
		}
	}
}
