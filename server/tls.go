package server

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"strconv"
)

// TLS is an option that serves TLS alone, on a free port, with a certificate made for the purpose. The nodes of a
// [Cluster] or [Sentinel] share it. Give clients [Server.Addr] and [Server.TLSConfig]. A later Config("port", "auto") adds a plain port.
func TLS() Option {
	return func(s *settings) error {
		if err := s.config.Apply("port", "0"); err != nil {
			return err
		}
		return s.config.Apply("tls-port", "auto")
	}
}

// TLSAddr is the host and port at which the server takes TLS, or "" if it does not. Without a plain port, it is [Server.Addr].
func (s *Server) TLSAddr() (addr string) {
	s.engine.Inspect(func(bool) {
		if port := s.engine.Config.TLS.Port; port != 0 {
			addr = net.JoinHostPort(s.sockets.addr.Load().IP.String(), strconv.Itoa(port))
		}
	})
	return addr
}

// Authority is the certificate by which a client trusts one that the server made, or nil if it made none.
func (s *Server) Authority() (authority *x509.Certificate) {
	s.engine.Inspect(func(bool) { authority = s.engine.Config.TLS.MadeAuthority() })
	return authority
}

// TLSConfig returns new settings for a client, which trust the certificate that the server made. It is nil if it made none.
func (s *Server) TLSConfig() *tls.Config {
	authority := s.Authority()
	if authority == nil {
		return nil
	}
	conf := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "localhost"}
	conf.RootCAs.AddCert(authority)
	return conf
}

// TLSConfig is [Server.TLSConfig], and serves for every node.
func (g *group) TLSConfig() *tls.Config { return g.members[0].TLSConfig() }
