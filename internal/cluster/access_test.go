package cluster

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"mavgate/internal/cluster/access"
	"mavgate/internal/statedir"
)

func (f *testFleet) dial(config *tls.Config, more ...nats.Option) (*nats.Conn, error) {
	conn, err := nats.Connect("tls://"+f.address.String(), append(more, nats.Secure(config), nats.TLSHandshakeFirst(), nats.Timeout(patience), nats.NoReconnect())...)
	if err == nil {
		f.Cleanup(conn.Close)
	}
	return conn, err
}

func TestOnlyACredentialOfTheRosterConnects(t *testing.T) {
	f := newFleet(t)
	good := f.credential("alpha").TLS
	elsewhere := &testFleet{TB: t, roster: access.Roster{Dir: statedir.Dir(t.TempDir())}}
	server, err := f.authority.ServerTLS()
	f.must(err)
	for name, certificates := range map[string][]tls.Certificate{
		"no certificate": nil, "another fleet's": elsewhere.credential("alpha").TLS.Certificates, "a server's": server.Certificates,
	} {
		config := good.Clone()
		config.Certificates = certificates
		if _, err := f.dial(config); err == nil {
			t.Errorf("%s connects", name)
		}
	}
	if _, err := nats.Connect("nats://"+f.address.String(), nats.Timeout(quick.beat)); err == nil {
		t.Error("a client without TLS connects")
	}
	foreign := f.unjoined(elsewhere.credential("bravo"))
	f.eventually("the reason", func() bool { return strings.Contains(foreign.whyAway(), "not of this fleet") })

	conn, err := f.dial(good)
	f.must(err)
	f.must(f.roster.Revoke(t.Context(), "alpha"))
	f.eventually("the end of the connection", conn.IsClosed)
	f.credential("alpha")
	if _, err := f.dial(good); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("a revoked credential: got %v", err)
	}
}

func TestANodeCanSpeakOnlyForItself(t *testing.T) {
	f := newFleet(t)
	bravo := f.node("bravo")
	denied := make(chan error, 32)
	conn, err := f.dial(f.credential("alpha").TLS, nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { denied <- err }))
	f.must(err)
	awaitDenial := func(subject string) {
		select {
		case err := <-denied:
			f.says(err, "Permissions Violation", subject)
		case <-time.After(patience):
			t.Fatalf("%s is allowed", subject)
		}
	}
	order, _ := json.Marshal(toNode{header: ownHeader(), Run: bravo.identity.Run,
		Command: &command{Request: Request{Op: "forged", Class: Recover}, ID: "1", Expires: bravo.now().add(time.Hour)}})
	for _, subject := range []string{access.To + "bravo", access.To + "alpha", access.From + "bravo", access.Near + "bravo", access.Audit + "bravo", access.Air + "bravo",
		"$JS.API.STREAM.DELETE." + access.AirStream, "$JS.API.STREAM.MSG.GET." + access.AuditStream, "$JS.API.CONSUMER.CREATE." + access.AirStream} {
		f.must(conn.Publish(subject, order))
		awaitDenial(subject)
	}
	for _, subject := range []string{access.To + "bravo", access.From + "*", access.Inbox + "bravo.>", "mavgate.hub.>", ">"} {
		_, err := conn.SubscribeSync(subject)
		f.must(err)
		awaitDenial(subject)
	}

	// It may name any subject for JetStream's answer, and so have its own entry sent to another node.
	f.must(conn.Publish(access.Air+"alpha", order))
	f.eventually("the entry", func() bool {
		bravo.sky.mu.Lock()
		defer bravo.sky.mu.Unlock()
		return bravo.sky.others["alpha"] != nil
	})
	f.must(conn.PublishRequest("$JS.API.STREAM.MSG.GET."+access.AirStream, access.To+"bravo", []byte(`{"last_by_subj":"`+access.Air+`alpha"}`)))
	f.must(conn.Flush())
	f.answers("bravo", Command, "")
	if bravo.handled.count("forged") != 0 {
		t.Error("one node has commanded another")
	}
}

func TestTheRosterGivesEachIdToOneNode(t *testing.T) {
	roster := access.Roster{Dir: statedir.Dir(t.TempDir())}
	for _, c := range []struct{ name, vehicles, says string }{
		{"van", "one two", ""}, {"VAN", "", "already a node called van"}, {"Two", "", "node van already has a vehicle called Two"},
		{"truck", "three three", "two vehicles are called three"}, {"a.b", "", "cannot name"}, {"truck", "*", "cannot name"}, {"../up", "four", "cannot name"}, {"truck", "", ""},
	} {
		kept := false
		err := roster.Add(t.Context(), c.name, strings.Fields(c.vehicles), func([]byte) error { kept = true; return nil })
		if (err == nil) != (c.says == "") || kept != (err == nil) || err != nil && !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s with %q: got %v, want %q", c.name, c.vehicles, err, c.says)
		}
	}
	if err := roster.Add(t.Context(), "lost", nil, func([]byte) error { return errors.New("the disk is full") }); err == nil {
		t.Error("a node was added whose credential nobody has")
	}
	if members, err := roster.Load(); err != nil || len(members) != 2 {
		t.Errorf("the roster has %+v, %v", members, err)
	}
}
