package config

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// A madeCertificate is made at its first use, and so is the same for the nodes of a group and for forks.
type madeCertificate struct {
	once      sync.Once
	cert      tls.Certificate
	authority *x509.Certificate
	err       error
}

// MadeAuthority is the certificate by which clients trust a made one, or nil if none is in use. It follows ServerTLS.
func (t *TLS) MadeAuthority() *x509.Certificate {
	if !t.usesMade() {
		return nil
	}
	return t.made.authority
}

func (m *madeCertificate) get(c *Config) (tls.Certificate, error) {
	m.once.Do(func() {
		if err := m.make(c.ownNames()); err != nil {
			m.err = fmt.Errorf("making a certificate: %w", err)
		}
	})
	return m.cert, m.err
}

// make has an authority sign the certificate, since some clients refuse one that signs itself.
// The authority's key is dropped, so trusting it trusts nothing else.
func (m *madeCertificate) make(names []string) error {
	authority, authorityKey, err := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Understudy " + rand.Text()}, KeyUsage: x509.KeyUsageCertSign, IsCA: true,
	}, nil, nil)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "localhost"}, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if name != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-.") == "" {
			template.DNSNames = append(template.DNSNames, strings.TrimSuffix(name, "."))
		}
	}
	leaf, key, err := issue(template, authority, authorityKey)
	if err != nil {
		return err
	}
	m.cert, m.authority = tls.Certificate{Certificate: [][]byte{leaf.Raw}, PrivateKey: key, Leaf: leaf}, authority
	return nil
}

// issue makes a key and its certificate, which signs itself if issuer is nil. It holds at any time that a test may fake.
func issue(template, issuer *x509.Certificate, issuerKey *ecdsa.PrivateKey) (*x509.Certificate, *ecdsa.PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	if issuer == nil {
		issuer, issuerKey = template, key
	}
	template.NotBefore, template.NotAfter = time.Unix(0, 0), time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)
	template.BasicConstraintsValid = true
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, &key.PublicKey, issuerKey)
	if err != nil {
		return nil, nil, err
	}
	cert, err := x509.ParseCertificate(der)
	return cert, key, err
}

// ownNames are the names and addresses by which clients may reach the server.
func (c *Config) ownNames() []string {
	machine, _ := os.Hostname() // without it, the other names still serve
	names := []string{"localhost", "127.0.0.1", "::1", machine, c.ClusterAnnounceIP, c.ClusterAnnounceHostname, c.ReplicaAnnounceIP}
	for _, address := range c.Bind {
		names = append(names, strings.TrimPrefix(address, "-"))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
