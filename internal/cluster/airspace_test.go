package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/airspace"
	"mavgate/internal/fault"
	"mavgate/internal/geo"
)

func at(east, north geo.Meters, height geo.AMSL) airspace.Point {
	return airspace.Point{LatLon: geo.LatLon{Lat: 47, Lon: 8}.Offset(east, north), AMSL: 500 + height}
}

func (n *testNode) hovering(here, home airspace.Point) airspace.Reservation {
	return airspace.Reservation{Vehicle: n.Credential.Name, Separation: 5, At: here, Home: home, Returns: here.AMSL, Doing: "hovering", Legs: []airspace.Leg{airspace.Between(here, here)}}
}

func going(r airspace.Reservation, to airspace.Point) airspace.Reservation {
	r.Wanted, r.Goal, r.Moving = []airspace.Leg{airspace.Between(r.At, to)}, to, true
	return r
}

// reserve repeats while the node is out of touch, as it may be for a moment on a loaded machine.
func (n *testNode) reserve(r airspace.Reservation) (conflict *airspace.Conflict) {
	n.fleet.eventually("a verdict", func() bool {
		err := n.sky.Reserve(n.fleet.Context(), r)
		conflict, _ = errors.AsType[*airspace.Conflict](err)
		return err == nil || conflict != nil
	})
	return conflict
}

func (n *testNode) awaitSight(vehicle string, wanted func(airspace.Reservation) bool) {
	n.fleet.Helper()
	n.fleet.eventually(n.Credential.Name+" to see "+vehicle, func() bool {
		r, seen := n.sky.table.Get(vehicle)
		return seen && wanted(r)
	})
}

func anyhow(airspace.Reservation) bool { return true }

func TestOfNodesThatRaceForOnePlaceOneGetsIt(t *testing.T) {
	f := newFleet(t)
	nodes, homes := make([]*testNode, 4), []airspace.Point{at(100, 0, 0), at(-100, 0, 0), at(0, 100, 0), at(0, -100, 0)}
	for i := range nodes {
		nodes[i] = f.node(fmt.Sprint("n", i))
	}
	f.stopHub() // it has no part in this
	won := 0
	for round := 0; won < 10; round++ {
		if round == 100 {
			t.Fatalf("only %d rounds had a winner", won)
		}
		height, winners := geo.AMSL(20*round), list[bool]{}
		var all sync.WaitGroup
		for i, n := range nodes {
			here := homes[i]
			here.AMSL += height
			all.Go(func() {
				winners.add(n.sky.Reserve(t.Context(), going(n.hovering(here, homes[i]), at(0, 0, height))) == nil)
			})
		}
		all.Wait()
		if winners.count(true) > 1 {
			t.Fatalf("round %d has %d winners", round, winners.count(true))
		}
		won += winners.count(true)
		for i, n := range nodes {
			n.sky.Report(n.hovering(homes[i], homes[i]))
		}
	}
}

func TestANodeThatIsCutOffTakesNoAirspaceAndKeepsItsWayHome(t *testing.T) {
	f := newFleet(t)
	alpha, bravo := f.node("alpha"), f.node("bravo")
	out, other := alpha.hovering(at(100, 0, 20), at(0, 0, 0)), bravo.hovering(at(50, -50, 40), at(50, -50, 0))
	across := going(other, at(50, 50, 40))
	alpha.sky.Report(out)
	bravo.sky.Report(other)
	bravo.awaitSight("alpha", anyhow)

	// While alpha is in contact, its way home is free, and it has seen what bravo took before bravo may fly.
	f.eventually("the crossing", func() bool { return bravo.reserve(across) == nil })
	if r, _ := alpha.sky.table.Get("bravo"); len(r.Wanted) == 0 {
		t.Errorf("alpha knows %+v", r)
	}
	bravo.sky.Report(other)
	alpha.awaitSight("bravo", func(r airspace.Reservation) bool { return len(r.Wanted) == 0 })

	alpha.wire.set(false, false)
	// The first try comes before anyone can have noticed.
	for range 2 {
		if c := bravo.reserve(across); c == nil || c.With.Vehicle != "alpha" {
			t.Fatalf("bravo crosses the way home of alpha: %v", c)
		}
		bravo.awaitSight("alpha", func(r airspace.Reservation) bool { return r.Unchecked })
	}
	if c := bravo.reserve(going(other, at(50, -100, 40))); c != nil {
		t.Errorf("bravo may not fly elsewhere: %v", c)
	}
	if err := alpha.sky.Reserve(t.Context(), going(out, at(100, 100, 20))); !fault.Is(err, NoAirspace) {
		t.Errorf("alpha's new corridor: got %v, want %s", err, NoAirspace)
	}
	if r, _ := alpha.sky.table.Get("alpha"); len(r.Wanted) != 0 {
		t.Errorf("alpha keeps the corridor that it was refused: %+v", r)
	}
	if c := alpha.sky.Claim(going(out, at(0, 0, 20))); c != nil {
		t.Errorf("alpha may not return: %v", c)
	}

	// A node that comes later learns of alpha from the stream alone.
	charlie := f.node("charlie")
	if c := charlie.reserve(going(charlie.hovering(at(100, 30, 20), at(100, 30, 0)), at(100, 2, 20))); c == nil || c.With.Vehicle != "alpha" {
		t.Errorf("charlie flies into alpha: %v", c)
	}
	alpha.wire.set(true, true)
	bravo.awaitSight("alpha", func(r airspace.Reservation) bool { return len(r.Wanted) == 1 && !r.Unchecked })
}

// A return that begins after the corridor was checked, and before its node has heard of that, comes first.
func TestACorridorYieldsToAReturnThatBeganMeanwhile(t *testing.T) {
	for _, legs := range []int{1, maxSightedLegs + 1} {
		t.Run(fmt.Sprint(legs, " legs"), func(t *testing.T) {
			f := newFleet(t)
			alpha, bravo := f.node("alpha"), f.node("bravo")
			out, other := alpha.hovering(at(100, 0, 20), at(0, 0, 0)), bravo.hovering(at(50, -50, 20), at(50, -50, 0))
			home := going(out, at(0, 0, 20))
			home.Wanted = slices.Repeat(home.Wanted, legs)
			bravo.sky.Report(other)
			for raced := false; !raced; { // a loaded machine may refuse the corridor before it is stored
				alpha.sky.Report(out)
				bravo.awaitSight("alpha", func(r airspace.Reservation) bool { return !r.Moving && !r.Unchecked })
				alpha.awaitSight("bravo", func(r airspace.Reservation) bool { return !r.Moving && !r.Unchecked })
				resume, err := alpha.sky.takeTurn(t.Context()) // so that it does not read the stream
				f.must(err)
				before, verdict := bravo.known(), make(chan error, 1)
				go func() { verdict <- bravo.sky.Reserve(t.Context(), going(other, at(50, 50, 20))) }()
				f.eventually("the corridor to be stored", func() bool { return bravo.known() != before || len(verdict) > 0 })
				raced = len(verdict) == 0 && alpha.sky.Claim(home) == nil
				resume()
				if <-verdict == nil && raced {
					t.Fatal("bravo may cross the return of alpha")
				}
			}
			if r, _ := bravo.sky.table.Get("bravo"); len(r.Wanted) != 0 {
				t.Errorf("bravo keeps the corridor that it was refused: %+v", r)
			}
		})
	}
}

func (n *testNode) known() mark {
	n.sky.mu.Lock()
	defer n.sky.mu.Unlock()
	return n.sky.known
}

func TestALongReservationIsAWitnessOnceItIsStored(t *testing.T) {
	f := newFleet(t)
	alpha, bravo := f.node("alpha"), f.node("bravo")
	out := alpha.hovering(at(100, 0, 20), at(0, 0, 0))
	out.Legs = slices.Repeat(out.Legs, maxSightedLegs+1)
	alpha.sky.Report(out)
	bravo.awaitSight("alpha", anyhow)
	across := going(bravo.hovering(at(50, -50, 40), at(50, -50, 0)), at(50, 50, 40))
	f.eventually("the crossing", func() bool { return bravo.reserve(across) == nil })

	// Alpha reads on, and has not yet written its own.
	resume, err := alpha.sky.takeTurn(t.Context())
	f.must(err)
	defer resume()
	before := alpha.known()
	f.node("charlie")
	f.eventually("alpha to read on", func() bool { return alpha.sky.catchUp(t.Context()) == nil && alpha.known() != before })
	m, _ := alpha.sky.look(true)
	if knows := m.Vehicles["alpha"].Knows; knows == nil || knows.covers(m.Knows) {
		t.Errorf("alpha vouches for %v, and has read to %v", knows, m.Knows)
	}
}

func TestARestartKeepsACorridorUntilItsVehicleIsAtRest(t *testing.T) {
	f := newFleet(t)
	van, watcher := f.unjoined(f.credential("van", "van", "sibling")), f.node("watcher")
	pad := at(0, 0, 0)
	f.eventually("the corridor", func() bool { return van.reserve(going(van.hovering(at(0, 0, 20), pad), at(200, 0, 20))) == nil })
	across := func(vehicle string) airspace.Reservation {
		r := going(van.hovering(at(150, -50, 20), at(150, -50, 0)), at(150, 50, 20))
		r.Vehicle = vehicle
		return r
	}
	closed := func(when string) {
		t.Helper()
		for vehicle, n := range map[string]*testNode{"sibling": van, "watcher": watcher} {
			if c := n.reserve(across(vehicle)); c == nil || c.With.Vehicle != "van" {
				t.Fatalf("%s, %s may cross the corridor: %v", when, vehicle, c)
			}
		}
	}
	restart := func() {
		van.stop(false)
		van.start()
	}
	flyingOn := func(east geo.Meters) airspace.Reservation {
		r := van.hovering(at(east, 0, 20), pad)
		r.Moving = true
		return r
	}
	seenAt := func(r airspace.Reservation) {
		watcher.awaitSight("van", func(seen airspace.Reservation) bool { return seen.At == r.At && !seen.Unchecked })
	}

	restart()
	closed("with the link still down")
	closed("after a refusal")
	van.sky.Report(flyingOn(20))
	seenAt(flyingOn(20))
	closed("after the first position")

	restart()
	van.sky.Report(flyingOn(40)) // before the stream has been read
	seenAt(flyingOn(40))
	closed("after a second restart")

	van.sky.Report(van.hovering(at(60, 0, 20), pad))
	f.eventually("the room to come free", func() bool { return watcher.reserve(across("watcher")) == nil })
}

func TestAnInheritanceIsSpentByRestAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for name, c := range map[string]struct {
			r     airspace.Reservation
			speed geo.Meters
			spent bool
		}{
			"hovering":       {airspace.Reservation{Doing: "hovering"}, 0, true},
			"landed":         {airspace.Reservation{Doing: "on the ground", Grounded: true}, 0, true},
			"creeping":       {airspace.Reservation{Doing: "hovering"}, 0.5, false},
			"out of contact": {airspace.Reservation{Doing: "out of contact"}, 0, false},
		} {
			var i inheritance
			spent := false
			for second := range 20 {
				c.r.At = at(geo.Meters(second)*c.speed, 0, 20)
				spent = spent || i.spent(&c.r, 5*time.Second)
				time.Sleep(time.Second)
			}
			if spent != c.spent {
				t.Errorf("%s: spent is %t", name, spent)
			}
		}
	})
}

func TestRoomIsFreedOnlyByALandedNodeOrARevocation(t *testing.T) {
	f := newFleet(t)
	watcher, landed, lost := f.node("watcher"), f.node("landed"), f.node("lost")
	for i, n := range []*testNode{landed, lost} {
		n.sky.Report(n.hovering(at(geo.Meters(100*i), 0, 20), at(0, 0, 0)))
		watcher.awaitSight(n.Credential.Name, anyhow)
	}
	gone := func(vehicle string) func() bool {
		return func() bool {
			_, held := watcher.sky.table.Get(vehicle)
			return !held && f.hub.Fleet()[0].Vehicle != vehicle
		}
	}
	landed.stop(true)
	lost.stop(false)
	f.eventually("the room of the landed vehicle", gone("landed"))
	watcher.awaitSight("lost", func(r airspace.Reservation) bool { return r.Unchecked })

	f.stopHub()
	f.startHub()
	f.eventually("the new hub to know the lost vehicle", func() bool { return len(f.hub.Fleet()) == 2 })
	if p := f.hub.Fleet()[0]; p.Vehicle != "lost" || !p.Aloft || p.Answers || p.Obstacle == nil {
		t.Errorf("the new hub has %+v", p)
	}
	f.must(f.roster.Revoke(t.Context(), "lost"))
	f.eventually("the room of the revoked vehicle", gone("lost"))
	f.node("lost")
	f.answers("lost", Command, "")
}

func TestASecondNodeWithOneCredentialIsRefused(t *testing.T) {
	f := newFleet(t)
	first := f.node("alpha")
	first.sky.Report(first.hovering(at(0, 0, 20), at(0, 0, 0)))
	stranger := f.unjoined(first.Credential)
	clone := f.unjoined(first.Credential, func(n *testNode) {
		data, err := first.Dir.ReadFile(nodeFileName)
		f.must(errors.Join(err, os.WriteFile(filepath.Join(string(n.options.Dir), nodeFileName), data, 0o600)))
	})
	for _, twin := range []*testNode{stranger, clone} {
		f.says(errors.New(twin.awaitStanding(Twin)), "two vehicles are called alpha", "mavgate node add")
		if err := twin.sky.Reserve(t.Context(), going(twin.hovering(at(500, 0, 20), at(500, 0, 0)), at(600, 0, 20))); err == nil {
			t.Error("a twin has taken airspace")
		}
	}
	f.answers("alpha", Command, "")
	f.eventually("the hub's note", func() bool { return f.notes.count("alpha "+Twin) > 0 })
	if stranger.handled.count("probe")+clone.handled.count("probe") != 0 || first.handled.count("probe") == 0 {
		t.Error("the command went to a twin")
	}

	// With the first out of contact, the stranger still gets nothing. The first itself may start again.
	clone.stop(true)
	first.stop(false)
	f.answers("alpha", Command, Twin)
	if rule, _ := f.ask("alpha", "probe", Recover); rule == "" {
		t.Error("a recovery was carried out, with the first gone")
	}
	first.start()
	first.awaitSeat()
	f.answers("alpha", Command, "")
	if stranger.handled.count("probe") != 0 {
		t.Error("the stranger took the place of the first")
	}
	if !f.hub.Fleet()[0].Aloft {
		t.Error("the restart gave up the room that the vehicle held")
	}
}

// BenchmarkReserve is one reservation with the stream synced to the disk, while every node reserves at once.
func BenchmarkReserve(b *testing.B) {
	for _, size := range []int{1, 10, 30} {
		b.Run(fmt.Sprint(size, "nodes"), func(b *testing.B) {
			f := newFleet(b)
			var nodes []*testNode
			for i := range size {
				nodes = append(nodes, f.unjoined(f.credential(fmt.Sprint("n", i))))
			}
			for _, n := range nodes {
				n.awaitSeat()
			}
			var refused list[bool]
			for b.Loop() {
				var all sync.WaitGroup
				for i, n := range nodes {
					east := geo.Meters(50 * i)
					all.Go(func() {
						refused.add(n.sky.Reserve(b.Context(), going(n.hovering(at(east, 0, 20), at(east, 0, 0)), at(east, 100, 20))) != nil)
					})
				}
				all.Wait()
			}
			b.ReportMetric(float64(refused.count(true))/float64(b.N), "refused/op")
		})
	}
}
