package missions

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/sim"
)

// spot is metres east and north of the start.
type spot struct{ east, north geo.Meters }

// star gives points on a circle, each far from the one before, and no leg near any other point.
func star(n int, radius geo.Meters) []spot {
	spots := make([]spot, n)
	for i := range spots {
		sin, cos := math.Sincos(2 * math.Pi * float64(i*(n/2-1)%n) / float64(n))
		spots[i] = spot{radius * geo.Meters(sin), radius * geo.Meters(cos)}
	}
	return spots
}

var square = []spot{{0, 60}, {60, 60}, {60, 0}, {60, -60}}

// items words spots as the items of start_mission; first holds further keys of the first.
func items(spots []spot, first string) string {
	worded := make([]string, len(spots))
	for i, s := range spots {
		worded[i] = fmt.Sprintf(`{"east_m": %.2f, "north_m": %.2f, %s}`, s.east, s.north, first)
		if i > 0 {
			worded[i] = fmt.Sprintf(`{"east_m": %.2f, "north_m": %.2f}`, s.east, s.north)
		}
	}
	return "[" + strings.Join(worded, ", ") + "]"
}

func launch(f *flighttest.Flight, spots []spot, speed float64, ending string) flighttest.Result {
	f.T.Helper()
	f.AwaitReady()
	return f.Call("start_mission", `{"items": %s, "ending": %q, "arm": true, "confirm": true}`,
		items(spots, fmt.Sprintf(`"relative_altitude_m": 15, "speed_m_s": %g`, speed)), ending)
}

// visits is the order in which the simulator's true position came to the spots, counted from 1.
type visits struct {
	mu      sync.Mutex
	order   []int
	at      int
	armings int
	armed   bool
}

func watch(f *flighttest.Flight, spots []spot) *visits {
	const near, away = 4, 6
	v := &visits{}
	f.Sim.Watch(func(t sim.Truth) {
		v.mu.Lock()
		defer v.mu.Unlock()
		if t.Armed && !v.armed {
			v.armings++
		}
		v.armed = t.Armed
		from := func(s spot) geo.Meters { return geo.Hypot(s.east-t.East, s.north-t.North) }
		if v.at != 0 && from(spots[v.at-1]) < away || t.Time%(5*sim.Step) != 0 {
			return
		}
		if v.at = 1 + slices.IndexFunc(spots, func(s spot) bool { return from(s) < near }); v.at != 0 {
			v.order = append(v.order, v.at)
		}
	})
	return v
}

func (v *visits) seen() []int {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.order)
}

func (v *visits) want(f *flighttest.Flight, order ...int) {
	f.T.Helper()
	if got := v.seen(); !slices.Equal(got, order) {
		f.T.Fatalf("the vehicle truly visited %v; want %v", got, order)
	}
}

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i + 1
	}
	return all
}

// until lets virtual time pass with no call.
func until(f *flighttest.Flight, reached func(sim.Truth) bool) {
	f.T.Helper()
	for end := time.Now().Add(time.Hour); !reached(f.Sim.Truth()); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			f.T.Fatalf("it never came to that: %+v", f.Sim.Truth())
		}
	}
}

func onSecondLeg(t sim.Truth) bool { return t.East > 20 }

// outcome waits until the mission no longer runs.
func outcome(f *flighttest.Flight) flighttest.Result {
	f.T.Helper()
	for range 20 {
		if r := f.Call("get_mission_status", `{"wait_s": 3600}`); r.Get("status") != "running" {
			return r
		}
	}
	f.T.Fatal("the mission never ended")
	return flighttest.Result{}
}

func wantOutcome(f *flighttest.Flight, status string, words ...string) flighttest.Result {
	f.T.Helper()
	r := outcome(f)
	f.Want(r, "status", status)
	f.Says(r, words...)
	return r
}
