package config

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/des"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"hash"
	"os"
	"strings"
)

// maxIterations is many times what anyone advises, and bounds how long a damaged key can hold up the server.
const maxIterations = 10_000_000

var (
	errKeyPassword = errors.New("the key is encrypted, and its tls-*-file-pass is missing or wrong")
	errKeyScheme   = errors.New("the key is encrypted in a way that is not supported: encrypt it again with 'openssl pkey -aes256'")
)

// loadKeyPair is tls.LoadX509KeyPair for a key that may be encrypted, in either of the forms that OpenSSL writes.
func loadKeyPair(certFile, keyFile, password string) (tls.Certificate, error) {
	cert, certErr := os.ReadFile(certFile)
	key, keyErr := os.ReadFile(keyFile)
	if certErr != nil {
		return tls.Certificate{}, certErr
	} else if keyErr != nil {
		return tls.Certificate{}, keyErr
	}
	block, rest := pem.Decode(key)
	for block != nil && !strings.HasSuffix(block.Type, "PRIVATE KEY") {
		block, rest = pem.Decode(rest)
	}
	var plain []byte
	var err error
	switch {
	case block != nil && block.Type == "ENCRYPTED PRIVATE KEY":
		plain, err = decryptPKCS8(block.Bytes, password)
	case block != nil && block.Headers["DEK-Info"] != "":
		if plain, err = x509.DecryptPEMBlock(block, []byte(password)); err != nil { //nolint:staticcheck // the form is weak, but Redis reads it
			err = errKeyPassword
		}
	default:
		return tls.X509KeyPair(cert, key)
	}
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(cert, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: plain}))
}

// An encryptedKey is RFC 5958's EncryptedPrivateKeyInfo, under RFC 8018's PBES2 with PBKDF2.
type encryptedKey struct {
	Algorithm struct {
		ID         asn1.ObjectIdentifier
		Parameters struct {
			Derivation struct {
				ID         asn1.ObjectIdentifier
				Parameters struct {
					Salt       []byte
					Iterations int
					KeyLength  int                      `asn1:"optional"`
					Function   pkix.AlgorithmIdentifier `asn1:"optional"`
				}
			}
			Cipher struct {
				ID asn1.ObjectIdentifier
				IV []byte
			}
		}
	}
	Data []byte
}

func decryptPKCS8(der []byte, password string) ([]byte, error) {
	const pbkdf2ID = "1.2.840.113549.1.5.12"
	var key encryptedKey
	_, err := asn1.Unmarshal(der, &key)
	scheme := &key.Algorithm.Parameters
	derivation := &scheme.Derivation.Parameters
	newHash := map[string]func() hash.Hash{
		"": sha1.New, "1.2.840.113549.2.7": sha1.New, "1.2.840.113549.2.9": sha256.New, "1.2.840.113549.2.11": sha512.New,
	}[derivation.Function.Algorithm.String()]
	cbc, known := map[string]struct {
		keySize int
		new     func([]byte) (cipher.Block, error)
	}{
		"2.16.840.1.101.3.4.1.2":  {16, aes.NewCipher},
		"2.16.840.1.101.3.4.1.22": {24, aes.NewCipher},
		"2.16.840.1.101.3.4.1.42": {32, aes.NewCipher},
		"1.2.840.113549.3.7":      {24, des.NewTripleDESCipher},
	}[scheme.Cipher.ID.String()]
	if err != nil || scheme.Derivation.ID.String() != pbkdf2ID || newHash == nil || !known || derivation.Iterations > maxIterations {
		return nil, errKeyScheme
	}
	secret, err := pbkdf2.Key(newHash, password, derivation.Salt, derivation.Iterations, cbc.keySize)
	if err != nil {
		return nil, err
	}
	block, err := cbc.new(secret)
	if err != nil || len(scheme.Cipher.IV) != block.BlockSize() || len(key.Data)%block.BlockSize() != 0 {
		return nil, errKeyScheme
	}
	cipher.NewCBCDecrypter(block, scheme.Cipher.IV).CryptBlocks(key.Data, key.Data)
	var plain struct{ DER asn1.RawContent } // its own length tells where the padding begins
	if _, err := asn1.Unmarshal(key.Data, &plain); err != nil {
		return nil, errKeyPassword
	}
	return plain.DER, nil
}
