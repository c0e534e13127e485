package github

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/org/autoducks-action/internal/redact"
)

// Age makes the repository's token older by that much.
func (i *Installation) Age(by time.Duration) {
	cache := &i.forRepo
	current := &cache.issued[len(cache.issued)-1]
	cache.renewAt, current.ExpiresAt = cache.renewAt.Add(-by), current.ExpiresAt.Add(-by)
}

func TestATokenForHTTPSNeverTravelsInTheClear(t *testing.T) {
	seen := make(chan string, 1)
	plain := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		seen <- r.Header.Get("Authorization")
		reply.WriteHeader(http.StatusNoContent)
	}))
	defer plain.Close()
	client := http.Client{Transport: newTransport("https://"+plain.Listener.Addr().String(), fixed("token"), time.Minute, redact.New())}
	response, err := client.Get(plain.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if got := <-seen; got != "" {
		t.Errorf("the server got %q", got)
	}
}
