package testlog

import "testing"

func TestOnlyLacksCoverage(t *testing.T) {
	const nyc = "ERROR: Coverage for lines (95%) does not meet global threshold (100%)\n"
	for output, want := range map[string]bool{
		"  3 passing (4ms)\n" + nyc: true,
		"Jest: \"global\" coverage threshold for lines (100%) not met: 90%\nTests:       3 passed, 3 total\n": true,
		"FAIL Required test coverage of 100% not reached.\n===== 3 passed in 0.1s =====\n":                    true,
		"  3 passing (4ms)\n  1 failing\n" + nyc:                                                              false,
		"===== 3 passed, 1 error in 0.1s =====\nFAIL Required test coverage of 100% not reached.\n":           false,
		"an unknown runner is unhappy\n" + nyc:                                                                false,
		"  3 passing (4ms)\nthe coverage is fine, but the linter is not\n":                                    false,
	} {
		if got := OnlyLacksCoverage(output); got != want {
			t.Errorf("got %t for:\n%s", got, output)
		}
	}
}
