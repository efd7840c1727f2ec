// Package fleets flies several simulated vehicles under one gate.
package fleets

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mcpserver"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

const (
	separation geo.Meters = 5
	leaseTerm             = time.Minute
)

var origin = geo.LatLon{Lat: 47.4, Lon: 8.5}

// pad is a place east and north of the origin.
type pad [2]geo.Meters

// layout is how a rig differs from the usual: vehicles v0, v1 ... that are ArduCopter and PX4 in turn, on ground of different heights.
type layout struct {
	pads []pad
	sim  func(int, *sim.Config)
	gate func(*gate.Config)
}

// rig is a fleet, with a watch on its true positions.
type rig struct {
	*flighttest.Pilot
	sims []*sim.Sim

	mu      sync.Mutex
	closest geo.Meters
	worst   string
}

func name(i int) string { return fmt.Sprint("v", i) }

// fly runs a test under virtual time. A crash fails it, and so do two aircraft closer than the separation.
func fly(t *testing.T, l layout, test func(*rig)) {
	t.Helper()
	flyUnchecked(t, l, func(r *rig) {
		test(r)
		if d, what := r.nearest(); d < separation {
			r.T.Errorf("%s; want %g m or more", what, separation)
		}
		for i, s := range r.sims {
			if s.Truth().Crashed {
				r.T.Errorf("%s crashed", name(i))
			}
		}
	})
}

func flyUnchecked(t *testing.T, l layout, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{closest: geo.Meters(math.Inf(1))}
		c := gate.Config{Limits: flighttest.Limits(), Separation: separation, Lease: leaseTerm}
		for i, p := range l.pads {
			config := sim.Config{Firmware: sim.Firmware(i % 2), Boot: sim.BootWarm, Seed: uint64(i), Without: []string{"camera", "gimbal"},
				Home: &sim.Home{At: origin.Offset(p[0], p[1]), AMSL: 400 + geo.AMSL(i%3)}}
			if l.sim != nil {
				l.sim(i, &config)
			}
			vehicle, link := flighttest.Simulate(t, config)
			r.sims, c.Vehicles = append(r.sims, vehicle), append(c.Vehicles, gate.VehicleConfig{ID: name(i), Endpoint: link, Simulated: true})
		}
		if l.gate != nil {
			l.gate(&c)
		}
		r.Pilot = flighttest.Connect(t, c)
		go r.watch()
		time.Sleep(3 * time.Second)
		test(r)
	})
}

func (r *rig) watch() {
	truths := make([]sim.Truth, len(r.sims))
	for r.T.Context().Err() == nil {
		for i, s := range r.sims {
			truths[i] = s.Truth()
		}
		r.mu.Lock()
		for i := range truths {
			for j := range truths[:i] {
				a, b := &truths[i], &truths[j]
				if up := geo.Abs(a.AMSL.Over(b.AMSL)); up < r.closest {
					if d := geo.Hypot(a.Position.Distance(b.Position), up); d < r.closest {
						r.closest, r.worst = d, fmt.Sprintf("at %s, %s (%s) and %s (%s) were %.1f m apart", a.Time, name(i), a.Mode, name(j), b.Mode, d)
					}
				}
			}
		}
		r.mu.Unlock()
		select {
		case <-time.After(100 * time.Millisecond):
		case <-r.T.Context().Done():
		}
	}
}

func (r *rig) nearest() (geo.Meters, string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.closest, r.worst
}

func (r *rig) agent(name string, vehicles ...string) *flighttest.Pilot {
	return r.As(mcpserver.Caller{Name: name, Vehicles: vehicles})
}

// at words a vehicle and a place, measured from the origin, as a tool's arguments.
func at(vehicle int, east, north geo.Meters, height float64) string {
	return fmt.Sprintf(`{"vehicle": %q, %s}`, name(vehicle), place(east, north, height))
}

func place(east, north geo.Meters, height float64) string {
	return flighttest.Point(flighttest.Whereabouts{At: origin}, east, north, height)
}

func only(vehicle int) string { return fmt.Sprintf(`{"vehicle": %q}`, name(vehicle)) }

// launch takes all off, and waits for the climb.
func (r *rig) launch(height float64) {
	r.T.Helper()
	r.Want(r.Call("takeoff_all", `{"altitude_m": %g, "confirm": true}`, height), "failed", 0.0)
	all := r.Call("get_fleet_status", `{"wait_s": 40}`)
	for i := range r.sims {
		r.Want(all, fmt.Sprintf("vehicles.%d.order_status", i), "done")
	}
	time.Sleep(time.Second)
}

func (r *rig) await(vehicle int, status string) flighttest.Result {
	r.T.Helper()
	result := r.Call("wait", "%s", only(vehicle))
	for tries := 0; result.Get("status") == "running" && tries < 10; tries++ {
		result = r.Call("wait", "%s", only(vehicle))
	}
	r.Want(result, "status", status)
	return result
}

func (r *rig) goTo(vehicle int, east, north geo.Meters, height float64) {
	r.T.Helper()
	r.Call("goto_location", "%s", at(vehicle, east, north, height))
	r.await(vehicle, "done")
}

// until lets time pass until something is so.
func (r *rig) until(what string, so func() bool) {
	r.T.Helper()
	for began := time.Now(); !so(); time.Sleep(200 * time.Millisecond) {
		if time.Since(began) > 5*time.Minute {
			r.T.Fatalf("still waiting until %s; the fleet: %s", what, r.Call("get_fleet_status", "").Text)
		}
	}
}

func (r *rig) alerted(kind string) {
	r.T.Helper()
	if r.Call("list_vehicles", ""); !slices.Contains(r.Alerts, kind) {
		r.T.Errorf("got the alerts %v; want %s", r.Alerts, kind)
	}
}

func (r *rig) cut(vehicle int)  { r.sims[vehicle].SetFaults(transport.Faults{Loss: 1}) }
func (r *rig) mend(vehicle int) { r.sims[vehicle].SetFaults(transport.Faults{}) }

// from is how far a vehicle truly is from a place, over the ground.
func (r *rig) from(vehicle int, east, north geo.Meters) geo.Meters {
	return r.sims[vehicle].Truth().Position.Distance(origin.Offset(east, north))
}

func (r *rig) atHome(vehicle int) {
	r.T.Helper()
	if got := r.sims[vehicle].Truth(); got.Armed || got.FromHome > 2 {
		r.T.Errorf("%s is %.1f m from home, armed %t; want it landed there", name(vehicle), got.FromHome, got.Armed)
	}
}
