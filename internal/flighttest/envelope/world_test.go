package envelope

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"time"

	"mavgate/internal/fence"
	"mavgate/internal/flighttest"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/safety"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

type dice struct{ *rand.Rand }

func (d dice) between(low, high float64) float64 { return low + d.Float64()*(high-low) }
func (d dice) chance(p float64) bool             { return d.Float64() < p }
func (d dice) away(distance float64) point       { return cmplx.Rect(distance, d.between(0, 2*math.Pi)) }
func (d dice) seconds(low, high float64) time.Duration {
	return time.Duration(d.between(low, high) * float64(time.Second))
}
func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// world is all that a seed decides before the commander's first call.
type world struct {
	sim sim.Config
	// shapes begins with the radius.
	shapes         []shape
	ceiling, speed float64
	margin         float64
	clamp          bool
	silence        time.Duration
	// approved is not 0 when the limits are those of an envelope, which lasts for so long, inside wider ones.
	approved time.Duration
}

func newWorld(d dice) world {
	w := world{ceiling: oneOf(d, 30.0, 32, 50), speed: oneOf(d, 2.0, 4, 6, 10, 15, 15), margin: oneOf(d, 2.0, 2, 2, 4),
		clamp: d.chance(0.2), silence: oneOf(d, 8*time.Second, 5*time.Minute)}
	if d.chance(0.25) {
		w.approved, w.ceiling = d.seconds(40, 200), d.between(8, 30)
	}
	home := geo.LatLon{Lat: geo.Degrees(d.between(-70, 70)), Lon: geo.Degrees(oneOf(d, d.between(-180, 180), 179.9999))}
	w.sim = sim.Config{Firmware: oneOf(d, sim.ArduPilot, sim.PX4), Seed: d.Uint64(), Home: &sim.Home{At: home, AMSL: geo.AMSL(d.between(-50, 2500))}}
	if d.chance(0.7) {
		w.sim.Wind = sim.Wind{Speed: geo.Speed(d.between(0, 7)), From: geo.Degrees(d.between(0, 360)), Gust: geo.Speed(d.between(0, 3))}
	}
	if d.chance(0.7) {
		w.sim.Faults = transport.Faults{Loss: d.between(0, 0.3), Duplicate: d.between(0, 0.1), Reorder: d.between(0, 0.1),
			Delay: d.seconds(0, 0.3), Jitter: d.seconds(0, 0.1), Seed: d.Uint64()}
	}
	if w.sim.Firmware == sim.PX4 && d.chance(0.8) {
		w.sim.Params = map[string]float64{"COM_OBL_RC_ACT": 5} // it holds when a stream stops, which lets streams come near the fence
	}
	w.lay(d, d.between(20, 40+6*w.speed))
	// Only with no zones may a caller set the origin, and only the simulated PX4 flies by optical flow. It needs the origin at sea level.
	if w.sim.Firmware == sim.PX4 && len(w.shapes) == 1 && w.approved == 0 && d.chance(0.6) {
		w.sim.Indoor, w.sim.Wind, w.sim.Home.AMSL = true, sim.Wind{}, 0
	}
	return w
}

// lay draws the zones, leaving room to launch.
func (w *world) lay(d dice, radius float64) {
	w.shapes = []shape{{keepIn: true, radius: radius}}
	add := func(s shape) {
		if s.clearance(0) > w.margin+1 {
			w.shapes = append(w.shapes, s)
		}
	}
	if d.chance(0.5) {
		add(shape{keepIn: true, corners: star(d, 0, radius*1.2, 6+2*d.IntN(3))})
	}
	for range d.IntN(4) {
		at, size := d.away(radius*d.between(0.3, 0.9)), radius*d.between(0.08, 0.3)
		add(oneOf(d, shape{centre: at, radius: size}, shape{corners: star(d, at, size*1.5, 3+d.IntN(4))}))
	}
}

// star is a polygon whose every other corner is drawn in, which makes it concave.
func star(d dice, centre point, size float64, corners int) (ring []point) {
	turn := d.Float64()
	for i := range corners {
		reach := size * d.between(0.7, 1) / float64(1+i%2)
		ring = append(ring, centre+cmplx.Rect(reach, 2*math.Pi*(turn+(float64(i)+d.between(0, 0.4))/float64(corners))))
	}
	return ring
}

func (w *world) onGlobe(p point) geo.LatLon {
	return w.sim.Home.At.Offset(geo.Meters(real(p)), geo.Meters(imag(p)))
}

// settings words the world for the gate.
func (w *world) settings() (flighttest.Setup, gate.Envelope, error) {
	var zones []fence.Zone
	for _, s := range w.shapes[1:] {
		z := fence.Zone{KeepIn: s.keepIn}
		if s.corners == nil {
			z.Centre, z.Radius = w.onGlobe(s.centre), geo.Meters(s.radius)
		}
		for _, c := range s.corners {
			z.Vertices = append(z.Vertices, w.onGlobe(c))
		}
		zones = append(zones, z)
	}
	e := gate.Envelope{Radius: geo.Meters(w.shapes[0].radius), MaxAltitude: geo.AboveHome(w.ceiling), MaxSpeed: geo.Speed(w.speed), Duration: w.approved}
	var err error
	if zones != nil {
		e.Zones, err = fence.New(zones)
	}
	return flighttest.Setup{Sim: w.sim, Limits: func(l *safety.Limits) {
		l.Margin, l.Clamp, l.Silence, l.Operator = geo.Meters(w.margin), w.clamp, w.silence, w.approved != 0
		if w.approved == 0 {
			l.Radius, l.Zones, l.MaxAltitude, l.MaxSpeed = e.Radius, e.Zones, e.MaxAltitude, e.MaxSpeed
		}
	}}, e, err
}

func (w *world) String() string {
	return fmt.Sprintf("%s, ceiling %.1f m, %g m/s, margin %g m, approved for %s, wind %.1f, indoor %t, link %+v\nzones %v",
		w.sim.Firmware, w.ceiling, w.speed, w.margin, w.approved, w.sim.Wind, w.sim.Indoor, w.sim.Faults, w.shapes)
}

func (w *world) onPlane(at geo.LatLon) point {
	east, north := w.sim.Home.At.To(at)
	return complex(float64(east), float64(north))
}
