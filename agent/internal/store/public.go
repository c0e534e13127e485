package store

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/org/autoducks-action/internal/proxy"
)

// servePublicProxy keeps git to public addresses, through redirects too. It has a password, since a worker could reach its port.
func servePublicProxy(ctx context.Context, runnerEnv []string) (address string, stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	egress := proxy.NewEgress(proxy.AnyHost(), new(proxy.Blocked))
	egress.RunnerEnv = runnerEnv
	login := "git:" + rand.Text()
	expected := []byte("Basic " + base64.StdEncoding.EncodeToString([]byte(login)))
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), expected) != 1 {
				w.WriteHeader(http.StatusProxyAuthRequired)
				return
			}
			egress.ServeHTTP(w, r)
		}),
		ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
	}
	go server.Serve(listener) //nolint:errcheck // It ends with stop.
	return "http://" + login + "@" + listener.Addr().String(), func() { _ = server.Close() }, nil
}
