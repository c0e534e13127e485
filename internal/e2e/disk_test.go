//go:build linux && !race

package e2e

import (
	"fmt"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
)

func TestAFullDiskLosesNoWork(t *testing.T) {
	slow(t)
	for name, test := range map[string]struct {
		fill, says string
		draft      bool
	}{
		"temporary files":  {`cat /dev/zero > $TMPDIR/junk`, "its temporary files were deleted", false},
		"their inodes":     {`seq -f "$TMPDIR/%g" 9999 | xargs touch`, "its temporary files were deleted", false},
		"the home folder":  {`cat /dev/zero > ~/junk`, "The disk ran full", false},
		"the clone":        {`cat /dev/zero > junk`, "no room for `junk`", true},
		"a file, and home": {`head -c 15M /dev/urandom > junk; cat /dev/zero > ~/junk`, "no room for `junk`", true},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLoad(t)
			l.disk = "size=64m,nr_inodes=3000"
			l.script = "if [ ! -e greeting.txt ]; then echo quack > greeting.txt; " + test.fill + "; fi 2>/dev/null"
			got := l.run()
			testkit.Says(t, got.log+fmt.Sprint(l.hub.Comments(l.issue)), test.says, "Pushed 1 file")
			if len(l.hub.Pulls()) != 1 || l.hub.Pulls()[0].Draft != test.draft {
				t.Errorf("the pull requests are %v:\n%s", l.hub.Pulls(), got.log)
			}
		})
	}
}
