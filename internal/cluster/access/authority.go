// Package access says who belongs to a fleet and what each may do on NATS. The hub is its own certificate
// authority. A node's credential is a certificate, and the roster gives each certificate its subjects.
package access

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"mavgate/internal/statedir"
)

const (
	// HubUser is the hub's name on NATS.
	HubUser = "hub.mavgate"
	// serverName stands in every server's certificate, so that a server may have any address.
	serverName = "nats.mavgate"

	authorityFile = "authority.json"
	lockFile      = "nodes.lock"
	lockPatience  = 10 * time.Second
	formatVersion = 1
)

// keyPair is a certificate and its key, in PEM.
type keyPair struct {
	Certificate string `json:"certificate"`
	Key         string `json:"key"`
}

func (p keyPair) parse() (tls.Certificate, error) {
	return tls.X509KeyPair([]byte(p.Certificate), []byte(p.Key))
}

// Authority signs the certificates of one fleet.
type Authority struct {
	pem  string
	root tls.Certificate
}

type authorityDocument struct {
	Format int `json:"format"`
	keyPair
}

// OpenAuthority reads the authority of a hub's folder, or makes one.
func OpenAuthority(ctx context.Context, dir statedir.Dir) (*Authority, error) {
	unlock, err := lock(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	data, err := dir.ReadFile(authorityFile)
	if errors.Is(err, fs.ErrNotExist) {
		data, err = newAuthority(dir)
	}
	var doc authorityDocument
	if err == nil {
		err = decode(data, &doc)
	}
	a := &Authority{pem: doc.Certificate}
	if err == nil {
		a.root, err = doc.parse()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use %s in %s (%w); restore it, or delete it and %s, and add every node anew", authorityFile, dir, err, rosterFile)
	}
	return a, nil
}

func lock(ctx context.Context, dir statedir.Dir) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	return dir.Lock(ctx, lockFile)
}

func newAuthority(dir statedir.Dir) ([]byte, error) {
	pair, err := sign(&x509.Certificate{Subject: pkix.Name{CommonName: "mavgate fleet " + rand.Text()[:8]},
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign}, nil)
	if err != nil {
		return nil, err
	}
	data := encode(authorityDocument{formatVersion, pair})
	return data, dir.WriteFile(authorityFile, data)
}

func (a *Authority) issue(name string, use x509.ExtKeyUsage) (keyPair, error) {
	return sign(&x509.Certificate{Subject: pkix.Name{CommonName: name}, DNSNames: []string{name},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{use}}, &a.root)
}

// sign makes a key and its certificate, which signs itself when there is no issuer. The certificate is valid at any
// date: a node whose clock is wrong must still be reached, and be told so. Access ends by the roster.
func sign(template *x509.Certificate, issuer *tls.Certificate) (keyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return keyPair{}, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Date(1960, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)
	certificate, certErr := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, &key.PublicKey, issuer.PrivateKey)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	return keyPair{
		Certificate: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		Key:         string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
	}, errors.Join(certErr, keyErr)
}

// HubTLS is how the hub connects to NATS.
func (a *Authority) HubTLS() (*tls.Config, error) {
	return a.config(HubUser, x509.ExtKeyUsageClientAuth)
}

// ServerTLS is for a NATS server, which it makes demand a certificate of this fleet.
func (a *Authority) ServerTLS() (*tls.Config, error) {
	return a.config(serverName, x509.ExtKeyUsageServerAuth)
}

func (a *Authority) config(name string, use x509.ExtKeyUsage) (*tls.Config, error) {
	pair, err := a.issue(name, use)
	if err != nil {
		return nil, err
	}
	return mutualTLS(pair, a.pem)
}

// mutualTLS serves either end, and trusts no authority but the fleet's.
func mutualTLS(pair keyPair, authority string) (*tls.Config, error) {
	own, err := pair.parse()
	if err != nil {
		return nil, err
	}
	fleet := x509.NewCertPool()
	if !fleet.AppendCertsFromPEM([]byte(authority)) {
		return nil, errors.New("it names no authority")
	}
	return &tls.Config{Certificates: []tls.Certificate{own}, MinVersion: tls.VersionTLS13,
		RootCAs: fleet, ServerName: serverName, ClientCAs: fleet, ClientAuth: tls.RequireAndVerifyClientCert}, nil
}

func encode(doc any) []byte {
	data, _ := json.MarshalIndent(doc, "", "  ") // only strings and numbers
	return append(data, '\n')
}

// decode reads a document whose "format" is the one that this build knows.
func decode(data []byte, doc any) error {
	var head struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	if head.Format != formatVersion {
		return fmt.Errorf("it has format %d and this mavgate reads format %d", head.Format, formatVersion)
	}
	return json.Unmarshal(data, doc)
}
