package cluster

import (
	"context"
	"encoding/json"
	"flag"
	"io"
	"log/slog"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mavgate/internal/audit"
	"mavgate/internal/cluster/access"
	"mavgate/internal/cluster/embedded"
	"mavgate/internal/fault"
	"mavgate/internal/sharedtest"
	"mavgate/internal/statedir"
)

// patience bounds every wait. It is reached only by a test that fails.
const patience = 60 * time.Second

var (
	quick = timing{beat: 100 * time.Millisecond, life: time.Second, silence: 1500 * time.Millisecond, request: time.Second}
	quiet = slog.New(slog.DiscardHandler)
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "16") // the tests mostly wait for time-outs
	m.Run()
}

// testFleet is a NATS server and a hub on loopback.
type testFleet struct {
	testing.TB
	timing    timing
	roster    access.Roster
	authority *access.Authority
	address   netip.AddrPort
	server    io.Closer
	hub       *Hub
	notes     list[string]
}

type list[T comparable] struct {
	mu    sync.Mutex
	items []T
}

func (l *list[T]) add(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}

func (l *list[T]) count(item T) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(l.items), func(other T) bool { return other != item }))
}

func newFleet(tb testing.TB) *testFleet {
	f := &testFleet{TB: tb, roster: access.Roster{Dir: statedir.Dir(tb.TempDir())}, address: netip.MustParseAddrPort("127.0.0.1:0")}
	if t, ok := tb.(*testing.T); ok {
		t.Parallel()
		f.timing = quick
	}
	var err error
	f.authority, err = access.OpenAuthority(tb.Context(), f.roster.Dir)
	f.must(err)
	f.startServer()
	f.startHub()
	tb.Cleanup(func() {
		f.stopHub()
		f.must(f.server.Close())
	})
	return f
}

func (f *testFleet) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *testFleet) eventually(what string, done func() bool) {
	f.Helper()
	for began := time.Now(); !done(); <-time.After(10 * time.Millisecond) {
		if time.Since(began) > patience {
			f.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (f *testFleet) startServer() {
	var err error
	f.address, f.server, err = embedded.Start(f.address, f.authority, f.roster, quiet)
	f.must(err)
}

func (f *testFleet) startHub() {
	var err error
	f.hub, err = OpenHub(HubOptions{Servers: []string{"tls://" + f.address.String()}, Authority: f.authority, Dir: f.roster.Dir, Log: quiet, Observer: f, timing: f.timing})
	f.must(err)
}

func (f *testFleet) stopHub() {
	if f.hub != nil {
		f.must(f.hub.Close())
	}
	f.hub = nil
}

func (f *testFleet) Reported(string, []string, Report) {}
func (f *testFleet) Copied(audit.Entry)                {}
func (f *testFleet) Note(vehicle, kind, _ string)      { f.notes.add(vehicle + " " + kind) }

func (f *testFleet) credential(name string, vehicles ...string) (c *access.Credential) {
	f.must(f.roster.Add(f.Context(), name, vehicles, func(data []byte) (err error) {
		c, err = access.ParseCredential(data)
		return err
	}))
	return c
}

// ask gives the rule of the refusal, or "".
func (f *testFleet) ask(vehicle, op string, class Class) (string, *fault.Fault) {
	_, err := f.hub.Ask(f.Context(), vehicle, Request{Op: op, Class: class}, nil)
	if err == nil {
		return "", nil
	}
	return fault.From(err).Rule, fault.From(err)
}

// answers repeats a request until it ends with rule, and a cause that has each of says.
func (f *testFleet) answers(vehicle string, class Class, rule string, says ...string) {
	var refusal *fault.Fault
	f.Helper()
	f.eventually(vehicle+" to answer "+rule, func() bool {
		var got string
		got, refusal = f.ask(vehicle, "probe", class)
		return got == rule
	})
	f.says(refusal, says...)
}

func (f *testFleet) says(err error, parts ...string) {
	f.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			f.Fatalf("%q is missing from %v", part, err)
		}
	}
}

// testNode is a node whose host only counts, behind a wire that can be cut.
type testNode struct {
	*Node
	fleet   *testFleet
	options NodeOptions
	wire    *wire
	log     *audit.Log
	handled list[string]
	// during, if set, runs within a request.
	during func(context.Context, Request)
	stop   func(landed bool)
}

func (f *testFleet) node(name string, adjust ...func(*testNode)) *testNode {
	n := f.unjoined(f.credential(name), adjust...)
	n.awaitSeat()
	return n
}

func (f *testFleet) unjoined(c *access.Credential, adjust ...func(*testNode)) *testNode {
	n := &testNode{fleet: f, wire: f.newWire()}
	n.options = NodeOptions{Servers: []string{"tls://" + n.wire.address}, Credential: c, Vehicles: c.Vehicles, Dir: statedir.Dir(f.TempDir()), Log: quiet, timing: f.timing}
	for _, change := range adjust {
		change(n)
	}
	n.start()
	f.Cleanup(func() {
		n.wire.set(true, true)
		n.stop(false)
	})
	return n
}

func (n *testNode) start() {
	log, err := audit.Open(n.auditDir())
	n.fleet.must(err)
	node, err := OpenNode(n.options)
	n.fleet.must(err)
	n.Node, n.log = node, log
	stop, err := node.Serve(n)
	n.fleet.must(err)
	var once sync.Once
	n.stop = func(landed bool) {
		once.Do(func() {
			stop()
			n.fleet.must(log.Close())
			n.fleet.must(node.Close(landed))
		})
	}
}

func (n *testNode) auditDir() string { return filepath.Join(string(n.options.Dir), "audit") }

func (n *testNode) awaitSeat() {
	n.fleet.Helper()
	n.fleet.eventually("a seat for "+n.Credential.Name, func() bool {
		seated, trouble := n.sky.standing()
		return seated && trouble == nil
	})
}

func (n *testNode) awaitStanding(want string) (text string) {
	n.fleet.Helper()
	n.fleet.eventually(n.Credential.Name+" to stand as "+want, func() bool {
		var kind string
		kind, text = n.Standing()
		return kind == want
	})
	return text
}

func (n *testNode) Handle(ctx context.Context, r Request, _ func(Progress)) (any, error) {
	n.handled.add(r.Op)
	if n.during != nil {
		n.during(ctx, r)
	}
	return r.Op, nil
}

func (n *testNode) Report() Report { return Report{Brief: json.RawMessage(`{}`)} }

func (n *testNode) Note(kind, message string) {
	_ = n.log.Append(audit.Record{Kind: "event", Outcome: kind, Message: message}) // a test that cares compares the logs
}

// wire passes TCP on to the server. A direction that is shut keeps its bytes, as TCP does through a partition.
type wire struct {
	address  string
	changed  *sync.Cond
	up, down bool
}

func (f *testFleet) newWire() *wire {
	w := &wire{changed: sync.NewCond(&sync.Mutex{}), up: true, down: true}
	w.address = sharedtest.Relay(f, f.address.String(), func(up bool) {
		w.changed.L.Lock()
		defer w.changed.L.Unlock()
		for up && !w.up || !up && !w.down {
			w.changed.Wait()
		}
	})
	return w
}

func (w *wire) set(up, down bool) {
	w.changed.L.Lock()
	defer w.changed.L.Unlock()
	w.up, w.down = up, down
	w.changed.Broadcast()
}
