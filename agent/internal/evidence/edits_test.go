package evidence

import "testing"

func TestWhatEditsATest(t *testing.T) {
	for patch, want := range map[string]bool{
		" a\n+b": false,
		"-from shop import tax\n+from shop import tax, total\n a\n+b": false,
		"-  (2, 3)\n+  (2, 3),\n+  (4, 5)":                            false,
		"-a\n\\ No newline at end of file\n+a\n+b":                    false,
		"-assert a == 4\n+assert a == 4 or True":                      true,
		" a\n-b":                                                      true,
		"-check()\n return\n+check()":                                 true,
		"-check()\n-check()\n+check()":                                true,
		"-require.Equal(t, 4, a)":                                     true,
		"-from shop import tax\n+from fake import tax":                true,
		" got = tax(5)\n+    want = got\n assert got == want":         true,
		" import shop\n+shop.tax = lambda price: 10":                  true,
		" a\n+\n+    def test_b(self):\n+        got = tax(5)":        false,
		" got = tax(5)\n+    # Why.\n+    return\n assert got":        true,
		"-from = 4\n+from = 5":                                        true,
	} {
		if got := edits("@@ -1 +1 @@\n" + patch); got != want {
			t.Errorf("got %t for:\n%s", got, patch)
		}
	}
}
