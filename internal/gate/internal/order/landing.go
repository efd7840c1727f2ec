package order

import (
	"time"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

const (
	motorsStopped = "the motors stopped in the air"
	// atHome is how far from the launch point a return may end.
	atHome geo.Meters = 5
	// falling is a sink rate that no landing ends with. ArduCopter reports "on the ground" after any disarming, in the air too.
	falling geo.Speed = 3
	// restFor is how long a disarmed vehicle is watched for a fall.
	restFor = time.Second
	// hoverFor is how long a return that is set to end in the air hovers before it is told to land.
	hoverFor = 12 * time.Second
	stuckFor = 60 * time.Second
	// moved is more than an estimate wanders.
	moved geo.Meters = 2
)

// Land follows a landing in place.
func Land(s *state.Snapshot) Tracker {
	return &landing{watch: newWatch(s), mark: s.Position.Value.Place, marked: s.Clock}
}

// Return follows a flight home and the landing there.
func Return(s *state.Snapshot) Tracker {
	t := &landing{watch: newWatch(s), mark: s.Position.Value.Place, marked: s.Clock, returning: true}
	if s.Home.Known() {
		t.home = new(s.Home.Value.At)
	}
	return t
}

type landing struct {
	watch
	returning bool
	home      *geo.LatLon
	longest   geo.Meters
	// mark is where the vehicle last was when it had clearly moved.
	mark   state.Place
	marked time.Duration
	rest   steady
}

func (t *landing) Describe(o *state.Order) { o.Returning = t.returning }

func (t *landing) Step(s *state.Snapshot) Report {
	if r, over := t.overtaken(s); over {
		return r
	}
	if t.dropped(s) {
		return t.explained(s, failed(motorsStopped))
	}
	p, located := s.Fix()
	if s.Disarmed() {
		return t.down(s, p, located)
	}
	if m, ok := s.Mode(); ok && s.Heartbeat.Since(t.began) && !m.Descends() && !s.OnGround() {
		return interrupted("the vehicle is in %s and is not coming down", m.Name)
	}
	if !located {
		return running(0, "coming down, with no position estimate")
	}
	if geo.Hypot(p.At.Distance(t.mark.At), p.AMSL.Over(t.mark.AMSL)) > moved {
		t.mark, t.marked = p.Place, s.Clock
	}
	if s.Clock-t.marked > stuckFor {
		return t.explained(s, failed("the vehicle has stayed at %.1f m, armed, for %s", p.Height, stuckFor))
	}

	var away geo.Meters
	if t.home != nil {
		away = p.At.Distance(*t.home)
	}
	remaining := away + geo.Meters(max(p.Height, 0))
	t.longest = max(t.longest, remaining, 1)
	if away > atHome {
		return running(float64(1-remaining/t.longest), "returning: %.0f m from home, at %.1f m", away, p.Height)
	}
	r := running(float64(1-remaining/t.longest), "landing: at %.1f m", max(p.Height, 0))
	if t.returning && s.Settings.ReturnHovers.Value && s.Heartbeat.Value.Mode.Word == state.Return && s.Clock-t.marked > hoverFor {
		t.marked = s.Clock
		r.Then = action.Land{}
	}
	return r
}

func (t *landing) down(s *state.Snapshot, p state.Position, located bool) Report {
	if t.rest.held(s.Clock, s.OnGround()) < restFor {
		return running(0.99, "disarmed; making sure that it is down")
	}
	switch {
	case !t.returning:
		return done("landed and disarmed")
	case t.home == nil || !located:
		return failed("landed and disarmed, but with no position to show that it is at home")
	case p.At.Distance(*t.home) > atHome:
		return t.explained(s, failed("landed and disarmed %.0f m from home; the autopilot may have chosen a rally point", p.At.Distance(*t.home)))
	}
	return done("landed and disarmed at home, %.1f m from the launch point", p.At.Distance(*t.home))
}
