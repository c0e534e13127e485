package prompt

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/org/autoducks-action/internal/testkit/fakehub"
)

// BenchmarkLargeLog reads a log of 200 MB. The peak is the whole process's, with the fake GitHub and the log's server.
func BenchmarkLargeLog(b *testing.B) {
	for name, unit := range map[string]string{
		"lines":       stamp + "\x1b[32mok\x1b[0m  example.com/pond/reeds 0.012s\n",
		"no line end": "no line ends here, ",
		"errors":      stamp + "##[group]Run make\n" + stamp + exitLine,
	} {
		b.Run(name, func(b *testing.B) {
			block := strings.Repeat(unit, 1<<20/len(unit)+1)
			store := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
				for range 200 {
					_, _ = io.WriteString(reply, block)
				}
				_, _ = io.WriteString(reply, "##[error]want hullo")
			}))
			defer store.Close()
			for b.Loop() {
				if told, warnings := toldOf(b, reader, failedWith(fakehub.CheckRun{LogURL: store.URL})); !strings.Contains(told, "want hullo") {
					b.Fatal(told, warnings)
				}
			}
			var usage syscall.Rusage
			if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil || usage.Maxrss > 100<<10 {
				b.Fatalf("the peak is %d KB: %v", usage.Maxrss, err)
			}
			b.ReportMetric(float64(usage.Maxrss)/1024, "peak-MB")
		})
	}
}
