package config

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

const (
	maxHosts    = 16
	maxPEMBytes = 256 << 10
)

var (
	// sharedSpace is the range of RFC 6598, from which Tailscale takes its addresses.
	sharedSpace = netip.MustParsePrefix("100.64.0.0/10")
	hostName    = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,252}$`)
)

// Listen is where and how the daemon serves HTTP.
type Listen struct {
	Address string
	// Hosts are the names, in lower case, that a request may give besides loopback and the address.
	Hosts []string
	// Certificate is nil without TLS.
	Certificate *tls.Certificate

	allowPublic       bool
	certFile, keyFile string
}

func (l Listen) host() string {
	host, _, _ := net.SplitHostPort(l.Address) // checked when it was set
	return host
}

// Local reports whether the address is loopback and plain HTTP, as mavgate's own commands need.
func (l Listen) Local() bool { return l.Certificate == nil && IsLoopback(l.host()) }

// Exposure says why other machines may reach the daemon, or is empty.
func (l Listen) Exposure() string {
	switch {
	case !IsLoopback(l.host()):
		return l.Address + " is not a loopback address"
	case len(l.Hosts) > 0:
		return "--http-host lets other machines in"
	}
	return ""
}

// IsLoopback reports whether host is "localhost" or a loopback address. It looks no name up.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// isPrivate holds for the addresses of a LAN or a tunnel.
func isPrivate(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && (ip.IsPrivate() || sharedSpace.Contains(ip.Unmap()))
}

func (src source) applyListen(l *Listen) error {
	set(&l.allowPublic, src.AllowPublic)
	set(&l.certFile, src.TLSCert)
	set(&l.keyFile, src.TLSKey)
	if src.HTTP != nil {
		if err := checkAddress(*src.HTTP); err != nil {
			return fmt.Errorf("%s: %w", src.name("http"), err)
		}
		l.Address = *src.HTTP
	}
	for flag, file := range map[string]*string{"tls-cert": src.TLSCert, "tls-key": src.TLSKey} {
		if file != nil && *file == "" {
			return fmt.Errorf("%s is empty; name a PEM file", src.name(flag))
		}
	}
	if src.HTTPHost == nil {
		return nil
	}
	var err error
	if l.Hosts, err = parseHosts(src.HTTPHost); err != nil {
		return fmt.Errorf("%s: %w", src.name("http-host"), err)
	}
	return nil
}

// checkAddress takes no name but localhost: what a name resolves to can change after the check.
func checkAddress(addr string) error {
	host, port, err := net.SplitHostPort(addr)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("%q is not HOST:PORT with a port up to 65535; write it like %s", addr, defaultHTTP)
	}
	if _, err := netip.ParseAddr(host); err != nil && host != "" && !IsLoopback(host) {
		return fmt.Errorf("%q is not an IP address; give the address here, and the name with --http-host", host)
	}
	return nil
}

func parseHosts(names []string) ([]string, error) {
	if len(names) > maxHosts {
		return nil, fmt.Errorf("%d names; give at most %d", len(names), maxHosts)
	}
	hosts := make([]string, len(names))
	for i, name := range names {
		hosts[i] = strings.TrimSuffix(strings.ToLower(name), ".")
		if _, err := netip.ParseAddr(name); err != nil && !hostName.MatchString(hosts[i]) {
			return nil, fmt.Errorf("%.80q is not a host name; give it without scheme, port or wildcard, like drone.example.net", name)
		}
	}
	return hosts, nil
}

// complete judges the address that won, and reads the certificate.
func (l *Listen) complete() (err error) {
	public := !IsLoopback(l.host()) && !isPrivate(l.host())
	switch {
	case public && !l.allowPublic:
		return fmt.Errorf("%q is not a loopback address, nor a private one, so it may be open to the internet; "+
			"listen on a WireGuard or Tailscale address, or add --allow-public with --tls-cert and --tls-key", l.Address)
	case (l.certFile == "") != (l.keyFile == ""):
		return errors.New("--tls-cert and --tls-key go together; give both")
	case l.certFile != "":
		l.Certificate, err = readCertificate(l.certFile, l.keyFile)
		return err
	case public:
		return fmt.Errorf("on %q, tokens would cross the internet in the clear; add --tls-cert and --tls-key", l.Address)
	}
	return nil
}

func readCertificate(certFile, keyFile string) (*tls.Certificate, error) {
	chain, certErr := readAtMost(certFile, maxPEMBytes)
	key, keyErr := readAtMost(keyFile, maxPEMBytes)
	if err := errors.Join(certErr, keyErr); err != nil {
		return nil, fmt.Errorf("%w; name PEM files with --tls-cert and --tls-key", err)
	}
	certificate, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, fmt.Errorf("%s and %s: %w; give a PEM certificate and its own key, without a passphrase", certFile, keyFile, err)
	}
	return &certificate, nil
}
