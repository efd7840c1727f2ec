package cluster

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"mavgate/internal/airspace"
	"mavgate/internal/layout"
)

// launching is a vehicle that is still on its pad, with the room for a take-off.
func launching(vehicle string, pad airspace.Point) airspace.Reservation {
	up := pad
	up.AMSL += 10
	return going(airspace.Reservation{Vehicle: vehicle, Separation: 5, At: pad, Home: pad, Grounded: true}, up)
}

// revoke repeats while the airspace is out of reach, as it may be for a moment on a loaded machine.
func (f *testFleet) revoke(node string) (err error) {
	f.eventually("a verdict", func() bool {
		err = f.hub.Revoke(f.Context(), node)
		return err == nil || !strings.Contains(err.Error(), "out of reach")
	})
	return err
}

func TestANodeIsNotRevokedFromTheMomentOfItsLaunch(t *testing.T) {
	f := newFleet(t)
	van := f.unjoined(f.credential("van", "one", "two"))
	van.awaitSeat()
	f.hub.stop() // which leaves its copy of the airspace as it is
	f.hub.loops.Wait()
	if c := van.reserve(launching("two", at(0, 0, 0))); c != nil {
		t.Fatal(c)
	}
	f.says(f.revoke("van"), "two is in the air", "--force")
	if c := van.reserve(launching("one", at(100, 0, 0))); c != nil {
		t.Errorf("after a refusal, the node's other vehicle gets %v", c)
	}
	f.says(f.revoke("car"), `no node called "car"`)

	f.credential("spare")
	f.must(f.server.Close())
	f.says(f.hub.Revoke(t.Context(), "spare"), "nothing shows that spare is on the ground")
	f.startServer()
	f.must(f.revoke("spare"))
	if members, err := f.roster.Load(); err != nil || len(members) != 1 || members[0].Name != "van" || f.notes.count("spare node.revoked") != 1 {
		t.Errorf("the roster has %v, %v; want van alone, and a note", members, err)
	}
}

func TestALaunchAfterTheCheckUndoesARevocation(t *testing.T) {
	f := newFleet(t)
	van := f.unjoined(f.credential("van", "one", "two"))
	van.awaitSeat()
	m, err := f.roster.Find("van")
	f.must(err)
	l, taken := f.hub.ledgerNow(), map[string]holding{}
	l.timeout = patience
	f.must(l.refresh(t.Context(), func(string, holding) {}))
	if c := van.reserve(launching("two", at(0, 0, 0))); c != nil {
		t.Fatal(c)
	}
	if err := takeParked(t.Context(), l, m, taken); !errors.Is(err, errRaced) || !l.entries["one"].Revoked {
		t.Fatalf("got %v, with %+v; want a lost race after the first vehicle was marked", err, l.entries)
	}
	f.must(giveBack(t.Context(), l, taken))
	if c := van.reserve(launching("one", at(100, 0, 0))); c != nil || !l.entries["two"].aloft() {
		t.Errorf("one gets %v, and two has %+v", c, l.entries["two"])
	}
}

func TestANodeThatFliesOutOfContactIsNotRevokedWhenTheStreamIsLost(t *testing.T) {
	f := newFleet(t)
	n := f.node("alpha")
	n.sky.Report(n.hovering(at(0, 0, 20), at(0, 0, 0)))
	f.eventually("the hub to see it up", func() bool { return slices.ContainsFunc(f.hub.Fleet(), func(p Presence) bool { return p.Aloft }) })
	n.stop(false)
	f.must(f.server.Close())
	f.must(os.RemoveAll(layout.NATS.In(string(f.roster.Dir))))
	f.startServer()
	f.says(f.revoke("alpha"), "alpha is in the air")
}
