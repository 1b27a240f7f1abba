package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// TLS holds the tls-* directives.
type TLS struct {
	Port              int  // as Config.Port
	PortAuto          bool // "tls-port auto": bind any free port
	CertFile          string
	KeyFile           string
	KeyFilePass       string
	ClientCertFile    string
	ClientKeyFile     string
	ClientKeyFilePass string
	CACertFile        string
	CACertDir         string
	AuthClients       ClientAuth
	AuthClientsUser   ClientUser
	Protocols         string
	SessionCaching    bool
	Replication       bool
	Cluster           bool

	// Given, if set, accepts connections in place of what the directives say.
	Given *tls.Config

	made             *madeCertificate // from "tls-port auto" on; copies of the settings share it
	authClientsGiven bool
}

// Listens reports whether there is to be a TLS port.
func (t *TLS) Listens() bool { return t.Port != 0 || t.PortAuto }

// Enabled reports whether anything uses TLS.
func (t *TLS) Enabled() bool { return t.Listens() || t.Replication || t.Cluster }

// usesMade reports whether the server shows a certificate of its own making.
func (t *TLS) usesMade() bool {
	return t.made != nil && t.Given == nil && t.CertFile == "" && t.KeyFile == ""
}

func tlsPortParameter() *parameter {
	p := portParameter("tls-port", "0", func(c *Config) (*int, *bool) { return &c.TLS.Port, &c.TLS.PortAuto })
	set := p.set
	p.set = func(c *Config, text string) error {
		err := set(c, text)
		if c.TLS.PortAuto && c.TLS.made == nil {
			c.TLS.made = new(madeCertificate)
		}
		return err
	}
	return p
}

func authClientsParameter() *parameter {
	p := field("tls-auth-clients", "yes", enum[ClientAuth]("no", "yes", "optional"), func(c *Config) *ClientAuth { return &c.TLS.AuthClients })
	set := p.set
	p.set = func(c *Config, text string) error {
		// The default is set through here too, while the value is still zero.
		c.TLS.authClientsGiven = c.TLS.authClientsGiven || c.TLS.AuthClients != ClientAuthNo
		return set(c, text)
	}
	return p
}

// ClientAuth says whether a TLS client must show a certificate.
type ClientAuth uint8

// The values of tls-auth-clients.
const (
	ClientAuthNo ClientAuth = iota
	ClientAuthYes
	ClientAuthOptional
)

// ClientUser says which part of a client's certificate names its ACL user.
type ClientUser uint8

// The values of tls-auth-clients-user.
const (
	ClientUserCN ClientUser = iota
	ClientUserOff
)

// ServerTLS reads the files that the tls-* directives name, and returns the
// settings for accepting connections. With a made certificate and no authority to check
// clients against, it turns tls-auth-clients off, unless that was set.
func (c *Config) ServerTLS() (*tls.Config, error) {
	t := &c.TLS
	if t.Given != nil {
		return t.Given, nil
	}
	if t.usesMade() && !t.authClientsGiven && t.CACertFile == "" && t.CACertDir == "" {
		t.AuthClients, t.authClientsGiven = ClientAuthNo, true
	}
	conf, err := c.commonTLS(t.CertFile, t.KeyFile, t.KeyFilePass)
	if err != nil {
		return nil, err
	}
	conf.SessionTicketsDisabled = !t.SessionCaching
	if t.AuthClients == ClientAuthNo {
		return conf, nil
	}
	conf.ClientAuth = tls.RequireAndVerifyClientCert
	if t.AuthClients == ClientAuthOptional {
		conf.ClientAuth = tls.VerifyClientCertIfGiven
	}
	conf.ClientCAs, err = c.authorities()
	return conf, err
}

// ClientTLS is like ServerTLS for connections that the server makes. As in Redis, the peer's
// certificate must come from one of the authorities, and may have any name.
func (c *Config) ClientTLS() (*tls.Config, error) {
	t := &c.TLS
	certFile, keyFile, password := t.ClientCertFile, t.ClientKeyFile, t.ClientKeyFilePass
	if certFile == "" {
		certFile, keyFile, password = t.CertFile, t.KeyFile, t.KeyFilePass
	}
	conf, err := c.commonTLS(certFile, keyFile, password)
	if err != nil {
		return nil, err
	}
	roots, err := c.authorities()
	conf.InsecureSkipVerify = true // Go's own check insists on the name, so the one below takes its place
	conf.VerifyConnection = func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, cert := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(cert)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
	return conf, err
}

func (c *Config) commonTLS(certFile, keyFile, password string) (*tls.Config, error) {
	cert, err := c.certificate(certFile, keyFile, password)
	if err != nil {
		return nil, err
	}
	conf := &tls.Config{Certificates: []tls.Certificate{cert}}
	versions := map[string]uint16{
		"tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
	}
	for name := range strings.FieldsSeq(c.TLS.Protocols) {
		v, ok := versions[strings.ToLower(name)]
		if !ok {
			return nil, fmt.Errorf("tls-protocols: %q is not one of TLSv1, TLSv1.1, TLSv1.2 and TLSv1.3", name)
		}
		if conf.MinVersion == 0 || v < conf.MinVersion {
			conf.MinVersion = v
		}
		conf.MaxVersion = max(conf.MaxVersion, v)
	}
	return conf, nil
}

func (c *Config) certificate(certFile, keyFile, password string) (tls.Certificate, error) {
	switch {
	case certFile == "" && c.TLS.usesMade():
		return c.TLS.made.get(c)
	case certFile == "" || keyFile == "":
		return tls.Certificate{}, errors.New("TLS needs both tls-cert-file and tls-key-file; with neither, 'tls-port auto' makes a certificate")
	}
	cert, err := loadKeyPair(c.Path(certFile), c.Path(keyFile), password)
	if err != nil {
		err = fmt.Errorf("loading certificate %s with key %s: %w", certFile, keyFile, err)
	}
	return cert, err
}

// authorities returns the certificates that a peer's must be signed by.
func (c *Config) authorities() (*x509.CertPool, error) {
	pool, found := x509.NewCertPool(), false
	if file := c.TLS.CACertFile; file != "" {
		pem, err := os.ReadFile(c.Path(file))
		if err != nil {
			return nil, fmt.Errorf("loading CA certificates: %w", err)
		}
		found = pool.AppendCertsFromPEM(pem)
	}
	if dir := c.TLS.CACertDir; dir != "" {
		entries, err := os.ReadDir(c.Path(dir))
		if err != nil {
			return nil, fmt.Errorf("tls-ca-cert-dir: %w", err)
		}
		for _, entry := range entries {
			pem, _ := os.ReadFile(filepath.Join(c.Path(dir), entry.Name())) // it may also hold folders, broken links and others' keys
			found = pool.AppendCertsFromPEM(pem) || found
		}
	}
	if !found {
		return nil, errors.New("checking peers needs a certificate in tls-ca-cert-file or tls-ca-cert-dir; tls-auth-clients no accepts any client")
	}
	return pool, nil
}
