package setup_test

import (
	"strings"
	"testing"

	"github.com/org/autoducks-action/internal/setup"
)

func TestASlimActionIsNotTakenForTheRoot(t *testing.T) {
	for _, action := range []string{"org/autoducks-action/authorize@v1", "acme/autoducks-action/gate@v1"} {
		result, err := setup.Run(newCheckout(t, ""), setup.Options{Given: setup.Choices{"action": action}})
		if err == nil || !strings.Contains(err.Error(), "give the root action") || len(result.Files) > 0 {
			t.Errorf("%s: %v, %v", action, err, result.Files)
		}
	}
}
