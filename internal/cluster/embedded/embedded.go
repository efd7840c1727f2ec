// Package embedded runs a hub's own NATS server. It is the only package that links one.
package embedded

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"mavgate/internal/cluster/access"
	"mavgate/internal/layout"
)

const (
	startPatience = 30 * time.Second
	// handshakeSeconds allows for a slow radio link.
	handshakeSeconds = 10
	pingInterval     = 5 * time.Second
	// revokeInterval is how long a connection can outlast its credential.
	revokeInterval = time.Second
)

// guarded is a server that admits the hub and the members of its roster, over TLS with certificates on both sides, and nobody else.
type guarded struct {
	nats   *server.Server
	roster access.Roster
	log    *slog.Logger
	stop   chan struct{}
	done   sync.WaitGroup
}

// Start listens on address, and keeps the streams in the roster's folder. It gives the address with the port that it took.
func Start(address netip.AddrPort, authority *access.Authority, roster access.Roster, log *slog.Logger) (netip.AddrPort, io.Closer, error) {
	s, err := start(address, authority, roster, log)
	if err != nil {
		return address, nil, err
	}
	return netip.AddrPortFrom(address.Addr(), uint16(s.nats.Addr().(*net.TCPAddr).Port)), s, nil
}

func start(address netip.AddrPort, authority *access.Authority, roster access.Roster, log *slog.Logger) (*guarded, error) {
	config, err := authority.ServerTLS()
	if err != nil {
		return nil, err
	}
	s := &guarded{roster: roster, log: log, stop: make(chan struct{})}
	port := int(address.Port())
	if port == 0 {
		port = server.RANDOM_PORT
	}
	s.nats, err = server.NewServer(&server.Options{
		ServerName: "mavgate", Host: address.Addr().String(), Port: port, NoSigs: true, MaxPayload: access.MaxPayload, PingInterval: pingInterval,
		TLSConfig: config, TLSVerify: true, TLSHandshakeFirst: true, TLSTimeout: handshakeSeconds, AuthTimeout: handshakeSeconds,
		CustomClientAuthentication: s,
		// A reservation that a power cut undid would be given twice.
		JetStream: true, StoreDir: layout.NATS.In(string(roster.Dir)), SyncAlways: true,
	})
	if err != nil {
		return nil, fmt.Errorf("cannot start NATS: %w", err)
	}
	fatal := make(chan string, 1)
	s.nats.SetLogger(logger{log, fatal}, false, false)
	s.nats.Start()
	if err := s.await(fatal); err != nil {
		s.nats.Shutdown()
		return nil, err
	}
	s.done.Go(s.dropRevoked)
	return s, nil
}

func (s *guarded) await(fatal <-chan string) error {
	const step = 50 * time.Millisecond
	for began := time.Now(); time.Since(began) < startPatience; {
		select {
		case why := <-fatal:
			return fmt.Errorf("cannot start NATS: %s; stop the program that has the port, or choose another with --listen", why)
		default:
		}
		if s.nats.ReadyForConnections(step) {
			return nil
		}
	}
	return fmt.Errorf("NATS has not started in %s; check the disk of %s", startPatience, s.roster.Dir)
}

// Check implements [server.Authentication]. TLS has verified the certificate by now.
func (s *guarded) Check(c server.ClientAuthentication) bool {
	state := c.GetTLSConnectionState()
	if state == nil || len(state.VerifiedChains) == 0 {
		return false
	}
	user, grant := state.VerifiedChains[0][0].Subject.CommonName, access.HubGrant()
	if user != access.HubUser {
		members, _ := s.roster.Load() // one that cannot be read admits nobody new, and the hub says why
		i := slices.IndexFunc(members, func(m access.Member) bool { return m.User == user })
		if i < 0 {
			return false
		}
		grant = members[i].Grant()
	}
	c.RegisterUser(&server.User{Username: user, Permissions: &server.Permissions{
		Publish: &server.SubjectPermission{Allow: grant.Publish}, Subscribe: &server.SubjectPermission{Allow: grant.Subscribe}}})
	return true
}

func (s *guarded) dropRevoked() {
	for {
		select {
		case <-s.stop:
			return
		case <-time.After(revokeInterval):
		}
		members, err := s.roster.Load()
		if err != nil {
			continue // a damaged file must not cut off aircraft that are flying
		}
		open, err := s.nats.Connz(&server.ConnzOptions{Username: true, Limit: s.nats.NumClients()})
		if err != nil {
			continue
		}
		for _, c := range open.Conns {
			user := c.AuthorizedUser
			if user != "" && user != access.HubUser && !slices.ContainsFunc(members, func(m access.Member) bool { return m.User == user }) {
				_ = s.nats.DisconnectClientByID(c.Cid) // it may have gone
			}
		}
	}
}

// Close returns once the streams are on the disk.
func (s *guarded) Close() error {
	close(s.stop)
	s.done.Wait()
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
	return nil
}
