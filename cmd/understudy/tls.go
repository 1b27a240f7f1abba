package main

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/understudy-db/understudy/server"
)

// A trust is how clients reach a server's TLS port, and trust a certificate that it made.
type trust struct {
	host, port string // "" without TLS
	file       string // the authority's certificate, or "" if none was made
}

// offerTrust writes the file, which the caller must remove.
func offerTrust(s *server.Server) (t trust, err error) {
	if addr := s.TLSAddr(); addr != "" {
		t.host, t.port, err = net.SplitHostPort(addr)
	}
	authority := s.Authority()
	if err != nil || authority == nil {
		return t, err
	}
	f, err := os.CreateTemp("", "understudy-*.crt")
	if err == nil {
		t.file = f.Name()
		// It holds no secret, and a client may be another user's.
		err = errors.Join(pem.Encode(f, &pem.Block{Type: "CERTIFICATE", Bytes: authority.Raw}), f.Chmod(0o644), f.Close())
	}
	if err != nil {
		t.remove()
		return trust{}, fmt.Errorf("writing the certificate that clients are to trust (TMPDIR says where): %w", err)
	}
	return t, nil
}

func (t trust) remove() {
	if t.file != "" {
		_ = os.Remove(t.file) // it does no harm if it stays
	}
}

func (t trust) env() (env []string) {
	if t.port != "" {
		env = append(env, "REDIS_TLS_PORT="+t.port)
	}
	if t.file != "" {
		env = append(env, "REDIS_TLS_CA_FILE="+t.file)
	}
	return env
}

// advice is for a person.
func (t trust) advice() string {
	if t.file == "" {
		return ""
	}
	return fmt.Sprintf("TLS has a certificate made for this run. Give clients its authority, as in: redis-cli -h %s -p %s --tls --cacert %s\n", t.host, t.port, t.file)
}
