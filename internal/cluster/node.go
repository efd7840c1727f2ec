package cluster

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mavgate/internal/airspace"
	"mavgate/internal/cluster/access"
	"mavgate/internal/fault"
	"mavgate/internal/lifetime"
	"mavgate/internal/statedir"
)

// NodeOptions says which fleet a daemon joins.
type NodeOptions struct {
	Servers    []string
	Credential *access.Credential
	// Vehicles are those of the credential that the daemon has.
	Vehicles []string
	Dir      statedir.Dir
	Log      *slog.Logger

	timing timing
	// clock and release stand in for a machine that is set up wrongly.
	clock   func() time.Time
	release string
}

// Host is the daemon of a node.
type Host interface {
	// Handle does what the hub asks, and gives a value for JSON. Its context ends when nobody waits any more.
	Handle(ctx context.Context, r Request, progress func(Progress)) (any, error)
	// Report is asked twice a second, and before most answers.
	Report() Report
	// Note writes an event to the audit log.
	Note(kind, message string)
}

// Node is a daemon's place in a fleet. It dials out, and the daemon works whether or not anyone answers.
type Node struct {
	NodeOptions
	identity identity
	started  time.Time
	conn     *nats.Conn
	js       jetstream.JetStream
	sky      *sky
	calls    calls
	shipper  *shipper
	host     Host
	lastErr  atomic.Pointer[error]
	// beating makes the order of the beats that of their leaving.
	beating sync.Mutex

	mu sync.Mutex
	// welcomed is when the hub last answered, and welcome what it said.
	welcomed time.Time
	welcome  welcome
}

// OpenNode begins to connect. The node takes part once [Node.Serve] is called.
func OpenNode(o NodeOptions) (*Node, error) {
	o.timing = o.timing.orDefault()
	if o.clock == nil {
		o.clock = time.Now
	}
	saved, err := loadNodeFile(o.Dir)
	if err != nil {
		return nil, err
	}
	n := &Node{NodeOptions: o, identity: identity{User: o.Credential.User, Folder: saved.Folder, Run: rand.Text()}, started: time.Now()}
	n.conn, n.js, err = connect(o.Servers, o.Credential.TLS, access.Inbox+o.Credential.Name, o.timing, func(err error) { n.lastErr.Store(&err) })
	if err != nil {
		return nil, err
	}
	n.sky, n.shipper, n.calls = newSky(n), newShipper(n, saved), calls{node: n, byID: map[string]*call{}}
	return n, nil
}

// Airspace is what the daemon's gate reserves in.
func (n *Node) Airspace() airspace.Registry { return n.sky }

// Serve answers the hub until stop is called, which waits for the requests that are running.
func (n *Node) Serve(host Host) (stop func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	n.host, n.calls.life = host, ctx
	if err = listen(n.conn, access.To, n.Credential.Name, n.hear); err == nil {
		err = listen(n.conn, access.Near, "*", n.sky.hear)
	}
	if err != nil {
		cancel()
		return nil, err
	}
	var loops sync.WaitGroup
	for _, loop := range []func(context.Context){n.sky.keepUp, n.sky.broadcast, n.shipper.run, n.pulse} {
		loops.Go(func() { loop(ctx) })
	}
	return func() {
		cancel()
		loops.Wait()
		n.calls.wait()
	}, nil
}

// Close sends the last audit records, if it can do so quickly. With landed, it gives up its vehicles' ids and room.
// Otherwise the fleet takes them for out of contact.
func (n *Node) Close(landed bool) error {
	ctx, cancel := context.WithTimeout(context.Background(), n.timing.request)
	defer cancel()
	defer n.conn.Close()
	switch seated, _ := n.sky.standing(); {
	case !seated:
	case !landed:
		n.sky.sync(ctx)
	case n.sky.leave(ctx):
		_ = n.tell(fromNode{Beat: &beat{identity: n.identity, moment: n.now(), Leaving: true}}) // the hub reads it from the stream too
	}
	shipping, cancelShipping := context.WithTimeout(context.Background(), 2*n.timing.request)
	defer cancelShipping()
	return n.shipper.finish(shipping)
}

func (n *Node) now() moment { return moment{time.Since(n.started), n.clock().Round(0).UTC()} }

func (n *Node) holding(r *airspace.Reservation, revision uint64) holding {
	return holding{identity: n.identity, Node: n.Credential.Name, Reservation: r, Revision: revision}
}

func (n *Node) tell(m fromNode) error {
	if m.header = ownHeader(); n.release != "" {
		m.Release = n.release
	}
	return send(n.conn, access.From+n.Credential.Name, m)
}

func (n *Node) whyAway() string {
	err := n.conn.LastError()
	if last := n.lastErr.Load(); err == nil && last != nil {
		err = *last
	}
	return fmt.Sprintf("it is not connected to %s: %s", strings.Join(n.Servers, ", "), explain(err))
}

func (n *Node) hear(_ string, data []byte) {
	var m toNode
	theirs, err := decode(data, &m)
	switch {
	case theirs.Protocol != protocol && theirs.Protocol != 0:
		n.takeWelcome(welcome{Refusal: versionFault(n.Credential.Name, ownHeader(), theirs)})
	case err != nil || m.Run != n.identity.Run: // meant for an earlier run, or for a twin
	case m.Welcome != nil:
		n.takeWelcome(*m.Welcome)
	case m.Command != nil:
		n.calls.begin(m.Command)
	case m.Poll != "":
		n.calls.poll(m.Poll)
	case m.Drop != "":
		n.calls.drop(m.Drop)
	}
}

func (n *Node) takeWelcome(w welcome) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.welcome, n.welcomed = w, time.Now()
}

// lastWelcome is the zero value while the hub is away.
func (n *Node) lastWelcome() (w welcome, present bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if time.Since(n.welcomed) > n.timing.silence {
		return welcome{}, false
	}
	return n.welcome, true
}

func (n *Node) beat() {
	if !n.conn.IsConnected() {
		return
	}
	n.beating.Lock()
	defer n.beating.Unlock()
	seated, trouble := n.sky.standing()
	b := beat{identity: n.identity, Vehicles: n.Vehicles, Seated: seated, Twin: trouble != nil && trouble.Rule == Twin, Report: n.host.Report()}
	b.Digest, b.moment = digest(b.Bulk), n.now()
	if w, present := n.lastWelcome(); !present || w.Digest == b.Digest {
		b.Bulk = nil
	}
	_ = n.tell(fromNode{Beat: &b}) // Standing says why
}

// pulse reports to the hub, and records each change of the node's standing that outlasts a moment.
func (n *Node) pulse(ctx context.Context) {
	var noted string
	for since := time.Now(); ; {
		n.beat()
		n.calls.sweep()

		kind, text := n.Standing()
		if kind == noted {
			since = time.Now()
		} else if kind != away || time.Since(since) > n.timing.life {
			noted = kind
			n.host.Note(kind, text)
		}
		if !lifetime.Pause(ctx, n.timing.beat) {
			return
		}
	}
}

func digest(data json.RawMessage) string { return fmt.Sprintf("%.12x", sha256.Sum256(data)) }

// Joined is the standing of a node that is in order.
const Joined = "fleet.joined"

const away = "fleet.away"

// Standing says how the node stands with its fleet: as the kind of an audit event, and in words.
func (n *Node) Standing() (kind, text string) {
	w, present := n.lastWelcome()
	_, trouble := n.sky.standing()
	refused := func(f *fault.Fault) (string, string) { return f.Rule, f.Cause + "; " + f.Remedy }
	switch {
	case trouble != nil && trouble.Rule != NoAirspace:
		return refused(trouble)
	case !n.conn.IsConnected():
		return away, noAirspace(n.whyAway()).Cause
	case w.Refusal != nil:
		return refused(w.Refusal)
	case trouble != nil:
		return away, trouble.Cause
	case !present:
		return away, "it shares the airspace with the other nodes, but the hub does not answer"
	}
	return Joined, "joined the hub as node " + n.Credential.Name
}
