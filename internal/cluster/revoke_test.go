package cluster

import (
	"fmt"
	"strings"
	"testing"

	"mavgate/internal/airspace"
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
	if members, err := f.roster.Load(); err != nil || len(members) != 1 || members[0].Name != "van" {
		t.Errorf("the roster has %v, %v; want van alone", members, err)
	}
}

func TestALaunchAndARevocationNeverBothPass(t *testing.T) {
	f := newFleet(t)
	for i := range 4 {
		name := fmt.Sprint("n", i)
		n, launch := f.node(name), make(chan error)
		go func() { launch <- n.sky.Reserve(t.Context(), launching(name, at(0, 0, 0))) }()
		if revoked, launched := f.revoke(name) == nil, <-launch == nil; revoked && launched {
			t.Fatalf("%s has airspace, and is revoked", name)
		} else if !revoked {
			f.must(f.roster.Revoke(t.Context(), name))
		}
		f.eventually("the note", func() bool { return f.notes.count(name+" node.revoked") > 0 })
	}
}
