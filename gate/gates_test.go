package gate

import (
	"math/bits"
	"slices"
	"testing"

	"github.com/org/autoducks-action/internal/state"
)

// Scripts read the exit codes, and the bits are stored in the comments of open pull requests.
func TestReleasedExitCodesAndBitsKeepTheirMeaning(t *testing.T) {
	for _, released := range []struct {
		name     gate
		exitCode int
		bit      uint
	}{
		{"Cross-repo", 11, 1}, {"Sensitive paths", 12, 2}, {"Test coverage", 13, 4}, {"CI", 14, 8}, {"Pull request", 15, 16},
	} {
		hold := verdict{causes: []cause{{gate: released.name}}}
		if code, bit := hold.codeOfFirstHold(), hold.bitsOfHolds(); code != released.exitCode || bit != released.bit {
			t.Errorf("%+v: got the exit code %d and the bit %d", released, code, bit)
		}
		want := "[" + string(released.name) + "] Unchanged; its comment has the details."
		if got := describeCached(state.HoldCache{Gates: released.bit}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEachGateHasAnExitCodeAndABitOfItsOwn(t *testing.T) {
	codes, usedBits := []int{0, exitError, ExitWaiting, exitSkipped}, uint(0)
	for _, row := range gates {
		if slices.Contains(codes, row.exitCode) || bits.OnesCount(row.bit) != 1 || usedBits&row.bit != 0 {
			t.Errorf("%s has the exit code %d and the bit %b", row.name, row.exitCode, row.bit)
		}
		codes, usedBits = append(codes, row.exitCode), usedBits|row.bit
	}
}
