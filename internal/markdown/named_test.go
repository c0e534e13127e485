package markdown

import (
	"slices"
	"testing"
)

const pond = "https://github.com/Acme/pond"

func TestIssuesIn(t *testing.T) {
	for text, want := range map[string][]int{
		"#1, (#2) GH-3 acme/Pond#4 **#5** _#6_ #7/#8":                           {1, 2, 3, 4, 5, 6, 7, 8},
		pond + "/issues/1#issuecomment-22 and [it](" + pond + "/pull/2/files).": {1, 2},
		"`#1` a#2 &#3; #4x #0 #99999999999 high-5\n```\n#6\n```":                nil,
		"eve/pond#1 acme/pond2#2 xacme/pond#3 https://example.com/#4":           nil,
		pond + "2/issues/1 https://example.com/acme/pond/issues/2":              nil,
	} {
		if got := IssuesIn(text, pond); !slices.Equal(got, want) {
			t.Errorf("%q names %v, want %v", text, got, want)
		}
	}
}

func TestCommitsIn(t *testing.T) {
	for text, want := range map[string][]string{
		"abc1234, `ABC1235` and acme/pond@abc1236.":                          {"abc1234", "abc1235", "abc1236"},
		pond + "/commit/abc1234.patch " + pond + "/pull/2/commits/abc1235":   {"abc1234", "abc1235"},
		"abc123 xabc1234 abc1234x #1234567 eve/pond@abc1234 a/abc1234":       nil,
		"https://github.com/eve/pond/commit/abc1234 " + pond + "/x/12345678": nil,
		"0123456789012345678901234567890123456789a":                          nil,
	} {
		if got := CommitsIn(text, pond); !slices.Equal(got, want) {
			t.Errorf("%q names %v, want %v", text, got, want)
		}
	}
}
