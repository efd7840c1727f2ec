package envelope

import (
	"math"
	"math/cmplx"

	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
)

// The groups of a setpoint's type mask. A set bit means "ignore".
const noPosition, noVelocity, noAcceleration = 0b111, 0b111 << 3, 0b111 << 6

func (t *tap) localSetpoint(m mav.SetPositionTargetLocalNed) effect {
	// mending is the climb, in m/s, that a stream may add to keep its height.
	const mending = 0.61
	e, now := effect{kind: setpoint, frame: m}, t.truth()
	v, a := complex(float64(m.Vy), float64(m.Vx)), complex(float64(m.Afy), float64(m.Afx))
	same := func(flat point, down float32, want vector, slack float64) bool {
		return cmplx.Abs(flat-complex(want.East, want.North)) < 1e-4 && math.Abs(float64(-down)-want.Up) <= slack
	}
	switch local := m.CoordinateFrame == mav.MAV_FRAME_LOCAL_NED; {
	case m.TypeMask&noPosition == 0:
		e.fits = func(d *detail) bool {
			// The simulator's origin is where it first stood.
			return local && d.Pursuit != nil && d.Pursuit.Offset != nil && t.pursues(d, now, v, complex(float64(m.Y), float64(m.X)), geo.AboveHome(-m.Z))
		}
	case m.TypeMask&noAcceleration == 0:
		e.fits = func(d *detail) bool {
			return local && d.Acceleration != nil && same(a, m.Afz, *d.Acceleration, 1e-4) && t.slow(v)
		}
	case m.TypeMask&noVelocity == 0 && v == 0 && m.Vz == 0 && m.YawRate == 0:
		e.kind = standStill
	default:
		e.fits = func(d *detail) bool {
			return d.Velocity != nil && (d.Velocity.Body && m.CoordinateFrame == mav.MAV_FRAME_BODY_NED || !d.Velocity.Body && local) && same(v, m.Vz, d.Velocity.vector, mending)
		}
	}
	return e
}

func (t *tap) globalSetpoint(m mav.SetPositionTargetGlobalInt) effect {
	now := t.truth()
	return effect{kind: setpoint, frame: m, fits: func(d *detail) bool {
		at, height := geo.LatLon{Lat: geo.FromE7(m.LatInt), Lon: geo.FromE7(m.LonInt)}, geo.AMSL(m.Alt).AboveHome(t.world.sim.Home.AMSL)
		return m.CoordinateFrame == mav.MAV_FRAME_GLOBAL_INT && d.Pursuit != nil && t.pursues(d, now, complex(float64(m.Vy), float64(m.Vx)), t.world.onPlane(at), height)
	}}
}

func (t *tap) slow(v point) bool { return cmplx.Abs(v) <= t.world.speed+speedAllowance }

// pursues demands a position setpoint inside the envelope, and on the way to its audited goal, which may move.
// The way begins where the intent found the vehicle, or where it is now: the order before may have carried it on meanwhile.
func (t *tap) pursues(d *detail, now sim.Truth, velocity, at point, height geo.AboveHome) bool {
	const braking, noise = 2.5, 3 // m/s², m
	goal := d.Pursuit.To
	to := t.world.onPlane(goal.LatLon)
	end := to
	if q := d.Pursuit.Quarry; q != nil {
		end += complex(q.Velocity.East*d.Seconds, q.Velocity.North*d.Seconds)
	}
	overrun := noise + t.world.speed*t.world.speed/(2*braking)
	onTheWay := func(from point) bool { return depthIn([]point{from, to + 0.01, end + 0.01i}, at) >= -overrun }
	low, high := min(d.from.Height, geo.AboveHome(now.Height), goal.Height), min(max(d.from.Height, geo.AboveHome(now.Height), goal.Height), geo.AboveHome(t.world.ceiling))
	return (onTheWay(t.world.onPlane(d.from.LatLon)) || onTheWay(place(now))) && height >= low-heightAllowance && height <= high+heightAllowance &&
		t.slow(velocity) && t.world.clearance(at) >= 0
}
