package store

import (
	"math"
	"testing"

	"github.com/org/autoducks-action/internal/testkit"
)

func TestTheLimitOnDownloadsIsForAllOfACommandsCommits(t *testing.T) {
	var command downloads
	const half = maxLFSBytes / 2
	first := command.admit([]pointer{{"endless", "e", math.MaxInt64}, {"large", "l", half + 1}, {"a", "a", half}, {"copy", "a", half}})
	testkit.Equal(t, "the first commit's excess", Paths(first), []string{"large", "endless"})
	second := command.admit([]pointer{{"a", "a", half}, {"b", "b", half}, {"c", "c", half}})
	testkit.Equal(t, "the second commit's excess", Paths(second), []string{"c"})
}
