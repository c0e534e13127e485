package proxy

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

// conversation is a request of about that size, in which a worker has been reading source files.
func conversation(kilobytes int) string {
	file, _ := json.Marshal(strings.Repeat("    12\tif err := pond.Greet(\"ducks\"); err != nil {\n", 36))
	turn := `{"role":"assistant","content":[{"type":"tool_use","id":"t","name":"Read","input":{"file_path":"pond.go"}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"t","content":` + string(file) + `}]},`
	return strings.Replace(question, "[", "["+strings.Repeat(turn, kilobytes<<10/len(turn)), 1)
}

// BenchmarkFirstByte asks in turn directly and through the proxy, and reports the difference of the medians.
func BenchmarkFirstByte(b *testing.B) {
	for _, kilobytes := range []int{50, 200, 800} {
		b.Run(fmt.Sprint(kilobytes, "KB"), func(b *testing.B) {
			r := newRig(b, 1e9, replying(start(`{"input_tokens":1}`)+end(`{"output_tokens":1}`)))
			body := conversation(kilobytes)
			firstByte := func(base string) time.Duration {
				began := time.Now()
				reply, err := http.DefaultTransport.RoundTrip(newCall(b.Context(), http.MethodPost, base+messagesPath, body))
				if err != nil || reply.StatusCode != http.StatusOK {
					b.Fatal(reply, err)
				}
				defer reply.Body.Close()
				_, _ = reply.Body.Read(make([]byte, 1))
				took := time.Since(began)
				_, _ = io.Copy(io.Discard, reply.Body)
				return took
			}
			var direct, proxied []time.Duration
			for b.Loop() {
				direct, proxied = append(direct, firstByte(r.upstream.URL)), append(proxied, firstByte(r.URL))
			}
			slices.Sort(direct)
			slices.Sort(proxied)
			b.ReportMetric((proxied[b.N/2]-direct[b.N/2]).Seconds()*1000, "added-ms")
		})
	}
}
