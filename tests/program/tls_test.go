package program

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// A credential is a self-signed certificate, and a file that holds it with its key.
type credential struct {
	cert tls.Certificate
	file string
}

func newCredential(t *testing.T, name string) credential {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})...)
	c := credential{file: filepath.Join(t.TempDir(), name+".pem")}
	require.NoError(t, os.WriteFile(c.file, text, 0o600))
	c.cert, err = tls.X509KeyPair(text, text)
	require.NoError(t, err)
	return c
}

// whoami connects to a server that must show trusted's certificate, and returns "" if it is turned away.
func whoami(t *testing.T, s *server.Server, trusted credential, shown *credential) string {
	conf := &tls.Config{RootCAs: x509.NewCertPool(), MaxVersion: tls.VersionTLS12}
	conf.RootCAs.AddCert(trusted.cert.Leaf)
	if shown != nil {
		conf.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &shown.cert, nil }
	}
	conn, err := tls.Dial("tcp", s.Addr(), conf)
	if err != nil {
		return ""
	}
	defer func() { _ = conn.Close() }()
	return strings.Trim(wire.NewConn(conn).Must(t, "ACL", "WHOAMI").String(), `"`)
}

func TestTLS(t *testing.T) {
	own, renewed := newCredential(t, "server"), newCredential(t, "renewed")
	alice, stranger := newCredential(t, "alice"), newCredential(t, "alice")
	_ = os.Symlink("gone", filepath.Join(filepath.Dir(alice.file), "broken")) // where there are links, it must do no harm
	s := server.Run(t, server.Config("port", "0"), server.Config("tls-port", process.FreePort(t)),
		server.Config("tls-cert-file", own.file), server.Config("tls-key-file", own.file),
		server.Config("tls-ca-cert-dir", filepath.Dir(alice.file)), server.Config("user", "alice", "on", "+@all"))
	if !strings.HasPrefix(s.URL(), "rediss://") {
		t.Errorf("URL is %s", s.URL())
	}
	for _, step := range []struct {
		command string // run first
		fails   bool
		trusted credential
		shown   *credential
		want    string
	}{
		{"PING", false, own, &alice, "default"},
		{"PING", false, own, nil, ""},
		{"PING", false, own, &stranger, ""},
		{"CONFIG SET tls-auth-clients-user CN", false, own, &alice, "alice"},
		{"ACL SETUSER alice off", false, own, &alice, "default"},
		{"CONFIG SET tls-auth-clients optional", false, own, nil, "default"},
		{"PING", false, own, &stranger, ""},
		{"CONFIG SET tls-cert-file " + renewed.file, true, own, nil, "default"},
		{"CONFIG SET tls-ciphers HIGH", true, own, nil, "default"},
		{"CONFIG SET tls-protocols SSLv3", true, own, nil, "default"},
		{"CONFIG SET tls-cert-file " + renewed.file + " tls-key-file " + renewed.file, false, renewed, nil, "default"},
		{"CONFIG SET tls-protocols TLSv1.3", false, renewed, nil, ""},
	} {
		var args []any
		for word := range strings.FieldsSeq(step.command) {
			args = append(args, word)
		}
		if _, err := s.Do(args...); (err != nil) != step.fails {
			t.Fatalf("%s: %v", step.command, err)
		}
		if got := whoami(t, s, step.trusted, step.shown); got != step.want {
			t.Errorf("after %s: logged in as %q, want %q", step.command, got, step.want)
		}
	}
}
