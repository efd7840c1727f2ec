package access

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
)

// MaxCredentialBytes bounds a credential's file.
const MaxCredentialBytes = 64 << 10

// Credential is what a node needs to join: its place in the roster, and the proof of it.
type Credential struct {
	Member
	TLS *tls.Config
}

type credentialDocument struct {
	Format int `json:"format"`
	Member
	keyPair
	Authority string `json:"authority"`
}

// ParseCredential reads what [Roster.Add] has made.
func ParseCredential(data []byte) (*Credential, error) {
	var doc credentialDocument
	err := decode(bytes.TrimPrefix(data, []byte("\ufeff")), &doc)
	if err == nil {
		err = doc.check()
	}
	if err != nil {
		return nil, err
	}
	config, err := mutualTLS(doc.keyPair, doc.Authority)
	if err != nil {
		return nil, err
	}
	_, err = config.Certificates[0].Leaf.Verify(x509.VerifyOptions{
		DNSName: doc.User, Roots: config.RootCAs, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	if err != nil {
		return nil, err
	}
	return &Credential{Member: doc.Member, TLS: config}, nil
}
