//go:build firmware

package firmware_test

import (
	"testing"

	"mavgate/internal/action"
	"mavgate/internal/fence"
	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// TestTurns holds the gate's model of a turn to the firmware: a keep-out zone at any point of the real track would have
// got the turn refused.
func TestTurns(t *testing.T) {
	p := connect(t)
	view, err := p.Gate.View("sitl")
	if err != nil {
		t.Fatal(err)
	}
	fly(t, p, "AtSpeed", func() {
		start := p.Where()
		p.Launch(20)
		for _, speed := range []geo.Speed{15, 10, 5} { // both SITLs reach only 10 m/s
			for _, angle := range []geo.Degrees{45, 90, 135, 170} {
				p.Call("set_speed", `{"speed_m_s": 15}`)
				p.Fly("goto_location", "{%s}", flighttest.Point(start, 0, geo.Meters(-8*speed), 20))
				p.Call("set_speed", `{"speed_m_s": %g}`, speed)
				p.Call("goto_location", "{%s}", flighttest.Point(start, 0, 150, 20))
				for _, north := start.At.To(p.Where().At); north < 0; _, north = start.At.To(p.Where().At) {
					p.Pass(0.2)
				}
				before := view.Snapshot()
				east, north := start.At.To(start.At.Along(angle, geo.Meters(8*speed), 0))
				turn := action.Goto{To: state.Point{LatLon: start.At.Offset(east, north), Height: 20}}
				p.Call("goto_location", "{%s}", flighttest.Point(start, east, north, 20))
				var wide, beyond geo.Meters
				var worst geo.LatLon
				for s := view.Snapshot(); s.Order.Status == state.Running; s = view.Snapshot() {
					at := s.Position.Value.At
					wide = max(wide, at.DistanceToLeg(before.Position.Value.At, turn.To.LatLon))
					if gap := unforeseen(p, &before, turn, at); gap > beyond {
						beyond, worst = gap, at
					}
					p.Pass(0.2)
				}
				p.T.Logf("a turn of %g° at %.1f m/s of %g went %.1f m wide of its leg", angle, before.Position.Value.GroundSpeed(), speed, wide)
				if beyond > 0 {
					east, north := before.Position.Value.At.To(worst)
					p.T.Errorf("%.1f m east and %.1f m north of where it began, it was %.1f m beyond what the gate foresaw", east, north, beyond)
				}
			}
		}
		p.Fly("return_to_launch", "")
	})
}

// unforeseen is how far from a point the nearest zone could have been with the turn refused. It is 0 where the gate expects the vehicle.
func unforeseen(p *flighttest.Pilot, s *state.Snapshot, turn action.Goto, at geo.LatLon) geo.Meters {
	const dot geo.Meters = 0.1
	limits := flighttest.Limits()
	if s.Position.Value.At.Distance(at) < limits.Margin+dot {
		return 0 // a vehicle may always leave a zone's margin
	}
	for gap := geo.Meters(0); ; gap += dot {
		var err error
		if limits.Zones, err = fence.New([]fence.Zone{{Name: "post", Centre: at, Radius: dot + gap}}); err != nil {
			p.T.Fatal(err)
		}
		if safety.CheckCourse(safety.Input{Action: turn, State: s, Limits: limits}) != nil {
			return gap
		}
	}
}
