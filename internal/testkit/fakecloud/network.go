package fakecloud

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// hosts are all that exist. Google answers for any region's name.
var hosts = []string{
	"run.actions.githubusercontent.com", "login.microsoftonline.com", Resource + ".services.ai.azure.com",
	"*.googleapis.com", "aiplatform.eu.rep.googleapis.com",
	"sts.us-east-1.amazonaws.com", "bedrock-runtime.us-east-1.amazonaws.com",
	"bedrock-runtime.eu-west-1.amazonaws.com", "bedrock-runtime.ap-south-1.amazonaws.com",
}

// network leads every connection to the fake, and none anywhere else.
type network struct {
	// Transport is for a test in this process.
	Transport http.RoundTripper
	// Variables are for a program: they name a proxy on loopback, and the certificate.
	Variables       []string
	CertificateFile string
}

func (n *network) listen(t testing.TB, handler http.Handler) {
	certificate, file := newCertificate(t)
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	t.Cleanup(server.Close)
	dial := func(_ context.Context, _, address string) (net.Conn, error) {
		if host, _, _ := net.SplitHostPort(address); certificate.Leaf.VerifyHostname(host) != nil {
			return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
		}
		return net.Dial("tcp", server.Listener.Addr().String())
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate.Leaf)
	n.Transport = &http.Transport{DialContext: dial, TLSClientConfig: &tls.Config{RootCAs: trusted}}

	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		remote, err := dial(r.Context(), "tcp", r.Host)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer remote.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
		go func() { _, _ = io.Copy(client, remote) }()
		_, _ = io.Copy(remote, client)
	}))
	t.Cleanup(proxy.Close)
	n.CertificateFile = file
	n.Variables = []string{"HTTPS_PROXY=" + proxy.URL, "SSL_CERT_FILE=" + file, "NODE_EXTRA_CA_CERTS=" + file}
}

func newCertificate(t testing.TB) (certificate tls.Certificate, file string) {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "fakecloud"}, DNSNames: hosts, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(err)
	leaf, err := x509.ParseCertificate(der)
	check(err)
	file = filepath.Join(t.TempDir(), "cloud.pem")
	check(os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o644))
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, file
}
