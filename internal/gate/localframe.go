package gate

import (
	"context"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// Local is the vehicle in the autopilot's local frame, whose origin does not move with home.
type Local struct {
	Position, Velocity action.Vector
	sinceBoot          time.Duration
}

// Local reads the local position, which needs no GPS and no origin.
func (v View) Local(ctx context.Context) (l Local, err error) {
	if s := v.Settled(ctx, (*state.Snapshot).Connected); !s.Connected() {
		return l, NoVehicle(&s)
	}
	if _, ok := autopilot.Report(ctx, v.craft, mav.MsgLocalPositionNed, func(f mavlink.Frame) bool {
		m := mavlink.Decode[mav.LocalPositionNed](f)
		l = Local{Position: action.Vector{East: float64(m.Y), North: float64(m.X), Up: -float64(m.Z)},
			Velocity: action.Vector{East: float64(m.Vy), North: float64(m.Vx), Up: -float64(m.Vz)}, sinceBoot: time.Duration(m.TimeBootMs) * time.Millisecond}
		return geo.Finite(l.Position.Length() + l.Velocity.Length())
	}); !ok {
		return l, fault.New("position.unknown", "it needs GPS, optical flow or motion capture, and ArduCopter also an origin (set_origin); get_health shows more",
			"the autopilot reports no local position")
	}
	return l, nil
}

// localOrigin ties the local frame to the globe where the vehicle is. The origin that the autopilot names would not do:
// the firmwares take the earth for a sphere, which puts a point off by a metre within a few hundred.
func (v View) localOrigin(ctx context.Context) (origin state.Place, err error) {
	const apart = 2 * time.Second
	l, err := v.Local(ctx)
	if err != nil {
		return origin, err
	}
	if _, ok := autopilot.Report(ctx, v.craft, mav.MsgGlobalPositionInt, func(f mavlink.Frame) bool {
		m := mavlink.Decode[mav.GlobalPositionInt](f)
		later := time.Duration(m.TimeBootMs)*time.Millisecond - l.sinceBoot
		back := l.Position.Plus(later.Seconds(), l.Velocity).Times(-1).From(state.Point{LatLon: geo.LatLon{Lat: geo.FromE7(m.Lat), Lon: geo.FromE7(m.Lon)}})
		origin = state.Place{At: back.LatLon, AMSL: back.Height.AMSL(geo.AMSL(m.Alt) / 1000)}
		return (m.Lat != 0 || m.Lon != 0) && (later.Abs() <= apart || l.Velocity.Length() < 1)
	}); !ok {
		return origin, fault.New("position.unknown", "without GPS, call set_origin first; otherwise try again", "the autopilot reports no position on the globe to tie its local frame to")
	}
	return origin, nil
}
