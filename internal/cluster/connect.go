package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// dialTimeout covers the TLS handshake too, on a slow radio link.
const dialTimeout = 5 * time.Second

// connect returns at once, and keeps trying for ever. Nothing is kept for a connection that is down, so nothing arrives late by that.
func connect(servers []string, config *tls.Config, inbox string, t timing, onError func(error)) (*nats.Conn, jetstream.JetStream, error) {
	conn, err := nats.Connect(strings.Join(servers, ","), nats.Name("mavgate"),
		nats.Secure(config), nats.TLSHandshakeFirst(), nats.CustomInboxPrefix(inbox), nats.IgnoreDiscoveredServers(),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectBufSize(-1),
		nats.ReconnectWait(t.beat), nats.ReconnectJitter(t.beat, t.beat), nats.Timeout(dialTimeout), nats.FlusherTimeout(t.request),
		nats.PingInterval(t.silence/5), nats.MaxPingsOutstanding(3), nats.NoCallbacksAfterClientClose(),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { onError(err) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { onError(err) }))
	if err != nil {
		return nil, nil, fmt.Errorf("cannot use NATS at %s: %w", strings.Join(servers, ", "), err)
	}
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(t.request))
	if err != nil {
		conn.Close()
	}
	return conn, js, err
}

// explain words why NATS cannot be used.
func explain(err error) string {
	_, foreign := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case err == nil:
		return "NATS does not answer"
	case foreign:
		return "the NATS server's certificate is not of this fleet; use a credential of that hub, or give the server the files of mavgate node servers"
	case errors.Is(err, nats.ErrAuthorization):
		return "NATS does not admit the credential: it has been revoked, or an outside cluster has not been told of it by mavgate node servers"
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return "the fleet has no streams yet; start mavgate hub once"
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrNoStreamResponse):
		return "JetStream does not answer, or has lost most of its servers"
	}
	return err.Error()
}

func kick(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
