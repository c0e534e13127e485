package content

import (
	"strings"
	"testing"
)

func TestWhatAPathSays(t *testing.T) {
	for _, c := range []struct {
		is, collected bool
		paths         string
	}{
		{true, true, `a/a_test.go test_a.py a_test.py shop/tests.py test.py tests/testparser.py a.test.js a.spec.tsx a.test-d.ts a-test.mjs
			a_test.cjs test.js spec.js test-a.js test/deep/a.js __tests__/a.jsx a.cy.ts TestA.java ATest.java ATests.kt ATestCase.java AIT.java
			AITCase.java ASpec.groovy src/test/java/A.java src/integrationTest/kotlin/A.kt spec/a_spec.rb a_test.rb test_a.rb ATest.php ACest.php
			a.phpt tests/a.rs src/tests.rs Shop.Tests/A.cs Shop.UnitTests/A.cs ATests.cs src/main/a.test.ts src/main/ATest.php`},
		{true, false, `tests/helpers.py tests/a.json e2e/a.go a_windows_test.go testdata/a_test.go a.bats ATests.swift a_unittest.cc`},
		{false, true, `testparser.py testimonials.py testing.py Testimonial.java ITLogin.java ITokenStore.java ASuite.java src/it/java/A.java
			spec_a.rb e2e.ts src/lib.rs Shop.Specs/A.cs Shop/Cart.cs`},
		{false, false, `latest.py contest/a.py attest.js testimonials.js test_mode.go pod_spec.go spec/a.go src/main/java/ABTest.java
			tests/README.md a_test.go.off policy.rb`},
	} {
		for path := range strings.FieldsSeq(c.paths) {
			if IsTest(path) != c.is || testRank(path) > 0 != c.collected || c.collected && !mayBeTest(path) {
				t.Errorf("%s: Is %t, MayBe %t, Rank %d", path, IsTest(path), mayBeTest(path), testRank(path))
			}
		}
	}
}

func TestANameThatFewerRunnersCollectRanksLower(t *testing.T) {
	for from, to := range map[string]string{
		"test_parser.py": "testparser.py", "a.test.js": "test/a.js", "src/test/ATest.java": "src/test/ITA.java",
		"src/test/AIT.java": "src/test/A.java", "tests/a.rs": "tests/old/a.rs", "Shop.Tests/A.cs": "Shop/A.cs",
	} {
		if testRank(to) >= testRank(from) {
			t.Errorf("%s ranks %d, and %s %d", from, testRank(from), to, testRank(to))
		}
	}
}
