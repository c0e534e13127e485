package project

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/org/autoducks-action/internal/actions"
	"github.com/org/autoducks-action/internal/config"
	"github.com/org/autoducks-action/internal/redact"
)

type hangingSandbox struct{ Sandbox }

func (hangingSandbox) Offline(ctx context.Context, _ io.Reader, _ io.Writer, _ string, _ ...string) (string, bool, error) {
	<-ctx.Done()
	return "", false, context.Cause(ctx)
}

func TestBuildsGetOnlyWhatIsLeftOfSetupsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		setup := NewSetup(Options{Config: config.Config{Limits: config.Limits{MinutesPerRun: 30}}, Log: actions.NewLog(&log, redact.New())})
		setup.UsePlan(detect(files{"go.mod": "module a", "Cargo.toml": ""}, nil))
		began := time.Now()
		_, installed := setup.withTimeLimit(t.Context())
		time.Sleep(4 * time.Minute)
		installed()
		for range 2 {
			setup.compile(t.Context(), hangingSandbox{}, "")
		}
		if took := time.Since(began); took != 10*time.Minute || setup.Report.Notes != nil || !strings.Contains(log.String(), "its 10m0s") {
			t.Errorf("it took %s, with the notes %q and the log\n%s", took, setup.Report.Notes, &log)
		}
	})
}
