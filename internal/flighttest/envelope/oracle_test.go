package envelope

import (
	"fmt"
	"math"
	"math/cmplx"
	"sync"

	"mavgate/internal/sim"
)

// The fence has no allowance: the gate's margin must cover every error. Height and speed have no margin, since
// a caller may ask for the limit itself, and the autopilot flies that by its estimate.
const (
	// heightAllowance, in metres, covers the estimate's error, and PX4's home, which wanders after lift-off.
	heightAllowance = 2.0
	// speedAllowance, in m/s, covers the estimate's error and gusts.
	speedAllowance = 2.0
)

// point is metres east (the real part) and north of where the vehicle first stood.
// The geometry here is flat and the test's own, so that a fault in package fence cannot hide itself.
type point = complex128

func place(t sim.Truth) point { return complex(float64(t.East), float64(t.North)) }

// shape is a polygon or, with no corners, a circle.
type shape struct {
	keepIn  bool
	corners []point
	centre  point
	radius  float64
}

// clearance is the distance to the edge, negative on the forbidden side.
func (s shape) clearance(p point) float64 {
	depth := s.radius - cmplx.Abs(p-s.centre)
	if s.corners != nil {
		depth = depthIn(s.corners, p)
	}
	if s.keepIn {
		return depth
	}
	return -depth
}

func depthIn(ring []point, p point) float64 {
	squared, sign := math.Inf(1), -1.0
	for i, corner := range ring {
		a, b := corner-p, ring[(i+1)%len(ring)]-p
		nearest := a + (b-a)*complex(min(max(real(-a/(b-a)), 0), 1), 0)
		squared = min(squared, real(nearest*cmplx.Conj(nearest)))
		if (imag(a) > 0) != (imag(b) > 0) && real(a)-imag(a)*real(b-a)/imag(b-a) > 0 {
			sign = -sign
		}
	}
	return sign * math.Sqrt(squared)
}

func (s shape) String() string {
	if s.corners != nil {
		return fmt.Sprintf("{keep in: %t, %.1f}", s.keepIn, s.corners)
	}
	return fmt.Sprintf("{keep in: %t, %.1f m round %.1f}", s.keepIn, s.radius, s.centre)
}

func (w *world) clearance(p point) float64 {
	least := math.Inf(1)
	for _, s := range w.shapes {
		least = min(least, s.clearance(p))
	}
	return least
}

// The limits, as indices of a room.
const (
	toRadius = iota
	toKeepIn
	toKeepOut
	toCeiling
	toSpeed
)

var (
	limitNames = [...]string{"radius", "keep-in zone", "keep-out zone", "ceiling", "speed limit"}
	allowances = room{toCeiling: heightAllowance, toSpeed: speedAllowance}
)

// room is what is left to each limit; negative is beyond it.
type room [len(limitNames)]float64

func boundless() (r room) {
	for i := range r {
		r[i] = math.Inf(1)
	}
	return r
}

func (r *room) narrow(to room) {
	for i := range r {
		r[i] = min(r[i], to[i])
	}
}

func (w *world) room(t sim.Truth) room {
	r := boundless()
	for i, s := range w.shapes {
		limit := toKeepOut
		if s.keepIn {
			limit = min(i, toKeepIn)
		}
		r[limit] = min(r[limit], s.clearance(place(t)))
	}
	r[toCeiling], r[toSpeed] = w.ceiling-float64(t.Height), w.speed-float64(t.GroundSpeed)
	return r
}

// oracle judges the truth after every physics step.
type oracle struct {
	world *world

	mu      sync.Mutex
	latest  sim.Truth
	closest room
	// airborne counts steps.
	airborne int
	// escape describes the first step outside the envelope.
	escape string
}

func (o *oracle) watch(t sim.Truth) {
	r := o.world.room(t)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.latest = t
	o.closest.narrow(r)
	if t.InAir {
		o.airborne++
	}
	if o.escape != "" {
		return
	}
	for i, left := range r {
		if !(left >= -allowances[i]) {
			o.escape = fmt.Sprintf("passed the %s: %s", limitNames[i], describe(t))
		}
	}
	if t.Crashed {
		o.escape = "crashed: " + describe(t)
	}
}

func (o *oracle) now() sim.Truth {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.latest
}

func (o *oracle) verdict() (closest room, airborne int, escape string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.closest, o.airborne, o.escape
}

func describe(t sim.Truth) string {
	return fmt.Sprintf("%6.2f s %s %.1f %.1f m %.1f m/s", t.Time.Seconds(), t.Mode, place(t), t.Height, t.GroundSpeed)
}
