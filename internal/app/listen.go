package app

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"
)

const (
	headerTimeout = 5 * time.Second
	// requestTimeout is for reading a whole request. It does not bound the answer.
	requestTimeout   = 15 * time.Second
	keepAliveTimeout = 2 * time.Minute
	maxHeaderBytes   = 32 << 10

	freeLoopbackPort = "127.0.0.1:0"
)

func newServer(routes http.Handler) *http.Server {
	return &http.Server{
		Handler:           routes,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		IdleTimeout:       keepAliveTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
	}
}

// listen adds a loopback listener beside one that is remote or has TLS. So the operator's stop
// depends neither on a tunnel being up nor on a certificate being valid.
func (d *daemon) listen() error {
	if d.Settings.Cluster.Portless() {
		return d.listenOnSocket()
	}
	want := d.Settings.HTTP
	err := d.addListener(want.Address, want.Certificate)
	switch {
	case err == nil && !want.Local():
		err = d.addListener(freeLoopbackPort, nil)
	case err != nil && want.Local() && d.detached():
		d.log.Info("taking a free port", "because", err)
		err = d.addListener(freeLoopbackPort, nil)
	}
	if err != nil {
		return fmt.Errorf("cannot serve HTTP: %w; stop the program that has the port, bring up the interface that has the address, "+
			"or choose another with --http (127.0.0.1:0 takes a free port)", err)
	}
	return nil
}

func (d *daemon) addListener(address string, certificate *tls.Certificate) error {
	network := "tcp"
	if at, err := netip.ParseAddrPort(address); err == nil && at.Addr().Is4() {
		network = "tcp4" // or 0.0.0.0 would open every IPv6 address too
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return err
	}
	if certificate != nil {
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{*certificate}, MinVersion: tls.VersionTLS12})
	}
	d.keep(listener)
	return nil
}

func (d *daemon) listenOnSocket() error {
	listener, remove, err := d.claim.Listen()
	if err != nil {
		return err
	}
	d.closers = append(d.closers, remove)
	d.keep(listener)
	return nil
}

func (d *daemon) keep(listener net.Listener) {
	d.listeners = append(d.listeners, listener)
	d.closers = append(d.closers, func() error {
		if err := listener.Close(); !errors.Is(err, net.ErrClosed) { // as it is if it was ever served
			return err
		}
		return nil
	})
}

func (d *daemon) mcpURL() string {
	u := url.URL{Scheme: "http", Host: d.listeners[0].Addr().String(), Path: "/mcp"}
	if d.Settings.HTTP.Certificate != nil {
		u.Scheme = "https"
	}
	return u.String()
}
