package safety

import (
	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// WayHome is how a return keeps to the limits. A return is never refused, so this only ever chooses.
type WayHome struct {
	// Legs are flown by mavgate first. With none, the autopilot's own return goes straight home.
	Legs []action.Goto
	// Land is set when the legs end above home, or the vehicle has not left it, and the autopilot's own return is not to be used.
	Land bool
	// Problem says why the autopilot's own return must do although it may break the limits.
	Problem string

	// Among other aircraft, Again is set for legs after which the way is planned anew, Waits says why there is none yet,
	// and Notice is what callers must be told of it.
	Again         bool
	Waits, Notice string
}

// ownReturnUnfit reports whether the autopilot's own return may break the limits wherever it begins.
func ownReturnUnfit(s *state.Snapshot, l Limits) bool {
	set, room := s.Settings, geo.Meters(0)
	if s.Identity.Firmware == "px4" {
		room = 2 // its return counts from a home that jumps with single GPS samples, where mavgate's legs count from a steadied one
	}
	return set.ReturnStrays.Value || set.Rally.Value || s.Progress.Value.Rally || set.Cruise.Value > l.MaxSpeed ||
		l.MaxAltitude.Over(set.ReturnHeight.Value) < room && !l.waives(WaiveReturnHeight)
}

// MustStopToPlan reports whether a return has to begin with a stop, because what is known now cannot show
// that the autopilot's own is safe: reports are missing, or the vehicle is moving with a zone near its way home.
func MustStopToPlan(s *state.Snapshot, l Limits) bool {
	if lost := s.Estimator.Known() && !s.Estimator.Value; lost || !s.Heartbeat.Value.Armed || s.OnGround() || !s.Home.Known() {
		return false
	}
	p, located := s.Pose()
	_, oriented := s.Attitude.Fresh(s.Now)
	if !located || !oriented || !s.Flying() {
		return l.Zones != nil || ownReturnUnfit(s, l)
	}
	doubt := p.At.Distance(furthest(s, p, l))
	_, near := l.Zones.CheckLeg(p.At, s.Home.Value.At, l.Margin+doubt)
	return doubt > 0 && near
}

// PlanReturn finds the way home from where the vehicle will stop.
func PlanReturn(s *state.Snapshot, l Limits) WayHome {
	p, located := s.Pose()
	attitude, oriented := s.Attitude.Fresh(s.Now)
	if !located || !oriented || !s.Flying() || !s.Connected() || !s.Home.Known() || s.Anchor == nil {
		// One that is armed on the ground may have lifted by the time that it hears of the return.
		return WayHome{Land: s.Heartbeat.Value.Armed && s.OnGround() && ownReturnUnfit(s, l)}
	}
	home, stop, whole := s.Home.Value.At, recorded.stop(p, nil), l.Fence(*s.Anchor)
	route, found := whole.Route(stop, home, l.Margin)
	if !found {
		return WayHome{Problem: "there is no way home inside the geofence"}
	}
	if len(route) == 1 && stop != p.At {
		// PX4 sets off for home as it brakes, so the line from here must be clear as well.
		if direct, ok := whole.Route(p.At, home, l.Margin); !ok || len(direct) > 1 {
			route = []geo.LatLon{stop, home}
		}
	}

	set := s.Settings
	way := WayHome{Land: ownReturnUnfit(s, l)}
	if !way.Land {
		route = route[:len(route)-1]
	}
	height := min(max(p.Height, set.ReturnHeight.Value, l.MinAltitude), l.MaxAltitude)
	if stop.Distance(home) <= straightUp {
		height = min(max(p.Height, l.MinAltitude), l.MaxAltitude)
	}
	if len(route) > 0 && height.Over(p.Height) > straightUp {
		route = append([]geo.LatLon{stop}, route...) // climb first, as the autopilot would
	}
	speed := l.MaxSpeed
	if set.Cruise.Value > 0 {
		speed = min(speed, set.Cruise.Value)
	}
	for _, at := range route {
		way.Legs = append(way.Legs, action.Goto{To: state.Point{LatLon: at, Height: height}, Heading: &attitude.Yaw, Speed: speed})
	}
	return way
}
