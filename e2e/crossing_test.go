//go:build unix

package e2e

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mavgate/internal/geo"
	"mavgate/internal/sharedtest"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

// pair is a hub and two nodes whose simulators run in this process, where their true positions can be read.
type pair struct {
	fleet
	sims [2]*sim.Sim
	// lag is how long the nodes' words take to reach NATS.
	lag atomic.Int64

	mu      sync.Mutex
	truths  [2]sim.Truth
	closest geo.Meters
}

var pairNames = [2]string{"alpha", "bravo"}

// newPair has the pads 60 m apart, from west to east.
func newPair(t *testing.T) *pair {
	u := newUser(t)
	p := &pair{fleet: fleet{u, func(_ string, args ...string) *process { return u.start(args...) }}, closest: geo.Meters(math.Inf(1))}
	address := u.free("tcp")
	p.at("hub", "hub", "--http", "127.0.0.1:0", "--listen", address).await(`/mcp`)
	radio := p.radio(address)
	for i, name := range pairNames {
		p.at("hub", "node", "add", name).exits(0)
		link := u.free("udp")
		p.node(name, radio, "--url", "udpin://"+link, "--allow-control", "--geofence-radius", "200")
		endpoint, err := transport.Parse("udpout://" + link)
		u.must(err)
		pad := geo.LatLon{Lat: 47.4, Lon: 8.5}.Offset(geo.Meters(60*i), 0)
		vehicle, err := sim.Start(sim.Config{Boot: sim.BootWarm, Home: &sim.Home{At: pad, AMSL: 500}, Without: []string{"camera", "gimbal"},
			Params: map[string]float64{"DISARM_DELAY": 0}}, endpoint)
		u.must(err)
		t.Cleanup(func() { vehicle.Close() })
		vehicle.Watch(func(truth sim.Truth) { p.see(i, truth) })
		p.sims[i] = vehicle
	}
	return p
}

func (p *pair) see(i int, truth sim.Truth) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.truths[i] = truth
	a, b := &p.truths[0], &p.truths[1]
	p.closest = min(p.closest, geo.Hypot(a.Position.Distance(b.Position), a.AMSL.Over(b.AMSL)))
}

func (p *pair) setSpeed(speed float64) {
	for _, vehicle := range p.sims {
		vehicle.SetSpeed(speed)
	}
}

// radio passes connections on to the hub's NATS server, with the lag.
func (p *pair) radio(server string) string {
	return sharedtest.Relay(p, server, func(up bool) {
		if up {
			<-time.After(time.Duration(p.lag.Load()))
		}
	})
}

func (p *pair) flyTo(vehicle string, east, north int) {
	p.Helper()
	p.eventually(vehicle+" to set off", func() bool {
		return p.try("hub", "goto_offset", "vehicle="+vehicle, fmt.Sprint("east_m=", east), fmt.Sprint("north_m=", north), "relative_altitude_m=20").at("error") == nil
	})
	p.until("hub", "status", "done", "wait", "vehicle="+vehicle)
}

func TestReturnsThatCrossAtOneHeightKeepTheSeparation(t *testing.T) {
	p := newPair(t)
	p.setSpeed(20)
	for i, name := range pairNames {
		p.takeOff(name, 20)
		p.flyTo(name, 60-120*i, 80)
	}

	// With the lag, each node takes its way home before it hears of the other's. The aircraft would meet half way.
	p.setSpeed(1)
	p.lag.Store(int64(200 * time.Millisecond))
	p.expect(p.try("hub", "return_all"), "failed", 0.0)
	p.lag.Store(0)
	p.eventually("one to reach its pad", func() bool { return min(p.sims[0].Truth().FromHome, p.sims[1].Truth().FromHome) < 30 })
	p.setSpeed(20)
	p.eventually("both to land", func() bool { return !p.sims[0].Truth().Armed && !p.sims[1].Truth().Armed })

	for i, vehicle := range p.sims {
		if got := vehicle.Truth(); got.Crashed || got.FromHome > 2 {
			t.Errorf("%s is %.1f m from home, crashed %t", pairNames[i], got.FromHome, got.Crashed)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if t.Logf("they came within %.1f m", p.closest); p.closest < 5 {
		t.Error("want 5 m or more")
	}
}

func TestOnlyANamedReleaseAtAHubFreesTheAirspaceOfALostAircraft(t *testing.T) {
	p := newPair(t)
	p.setSpeed(20)
	for _, name := range pairNames {
		p.takeOff(name, 20)
	}
	p.setSpeed(1)
	p.sims[1].SetFaults(transport.Faults{Loss: 1})
	toBravo := func() string {
		return fmt.Sprint(p.try("hub", "goto_offset", "vehicle=alpha", "east_m=60", "north_m=0", "relative_altitude_m=20").at("error"))
	}
	p.eventually("bravo to be lost", func() bool { return strings.Contains(toBravo(), "bravo, which is out of contact") })

	p.eventually("the release", func() bool { return p.at("hub", "release").end() == 0 })
	heard := p.sims[0].Truth().Time + 2*time.Second // by then alpha's node would know of room that was given up
	p.eventually("the refusal to stand", func() bool {
		refusal := toBravo()
		if refusal == "<nil>" {
			t.Fatal("alpha may fly into bravo")
		}
		return strings.Contains(refusal, "bravo, which is out of contact") && p.sims[0].Truth().Time > heard
	})
	p.eventually("the named release", func() bool { return p.at("hub", "release", "--vehicle", "bravo").end() == 0 })
	p.eventually("the room to come free", func() bool { return toBravo() == "<nil>" })
}
