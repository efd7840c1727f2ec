package action

import (
	"cmp"
	"slices"

	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// Waypoint is one item of a mission.
type Waypoint = state.Waypoint

// FlyMission flies waypoints in order on the autopilot's own mission, and then its ending.
type FlyMission struct {
	Waypoints []Waypoint `json:"waypoints"`
	// Ending is empty for a hold, until Resolve fills it in.
	Ending state.Ending `json:"ending,omitempty"`
	// Arm allows arming first.
	Arm bool `json:"arm"`
	// Of names the mission to carry on with, from which Resolve takes the waypoints and the ending.
	Of string `json:"mission_id,omitempty"`
	// From is the item to carry on from, or 0 for the leg that was being flown.
	From int `json:"from_item,omitempty"`
	// Continues is set when the mission itself asks for its next stage.
	Continues bool `json:"continues,omitempty"`
	// Partial is set for a pattern of which a zone has cut a part out.
	Partial bool `json:"partial,omitempty"`
	// As is the name of the action that this one was resolved from.
	As string `json:"-"`
}

// Name implements Action.
func (m FlyMission) Name() string { return cmp.Or(m.As, "fly_mission") }
func (FlyMission) tier() Tier     { return Fly }

// Items counts the waypoints that the gate did not add.
func (m FlyMission) Items() (n int) {
	for i := range m.Waypoints {
		if m.Waypoints[i].Item != 0 {
			n++
		}
	}
	return n
}

// StopMission holds the vehicle if it is flying a mission. With Abort, the mission can then not be resumed.
type StopMission struct {
	Abort bool `json:"abort,omitempty"`
}

// Name implements Action.
func (m StopMission) Name() string {
	if m.Abort {
		return "abort_mission"
	}
	return "pause_mission"
}

func (StopMission) tier() Tier { return Recover }

func (m FlyMission) resolve(s *state.Snapshot, b Bounds) Action {
	if m.Of != "" {
		return m.remainder(s)
	}
	m.Waypoints, m.Ending = slices.Clone(m.Waypoints), cmp.Or(m.Ending, state.EndHold)
	speed := new(cruise(s, b))
	for i := range m.Waypoints {
		w := &m.Waypoints[i]
		speed = cmp.Or(w.Speed, speed)
		w.Speed, w.Item = speed, i+1
	}
	return m
}

// remainder is what is left of the mission. It begins where the vehicle left its leg, if it has strayed from that.
// Its waypoints stay empty for a mission that cannot be carried on, or with no position, which the rules refuse.
func (m FlyMission) remainder(s *state.Snapshot) FlyMission {
	mission := &s.Mission
	p, located := s.Pose()
	if m.Waypoints = nil; !located || mission.ID != m.Of || !mission.Open() || m.From < 0 || m.From > mission.Count() {
		return m
	}
	items, first := mission.Route.Waypoints, cmp.Or(m.From, mission.Behind+1)-1
	here := state.Point{LatLon: p.At, Height: p.Height}
	m.Ending, m.Waypoints = mission.Route.Ending, slices.Clone(items[first:])
	lead := Waypoint{Point: here, Speed: items[min(first, len(items)-1)].Speed}
	lead.PhotoEvery, lead.Camera = cameraAfter(items[:first])
	starts := lead.PhotoEvery != nil || lead.Camera != ""
	// A skip may pass over the item that would have stopped the camera.
	shooting, filming := cameraAfter(items[:mission.Behind])
	if shooting != nil && lead.PhotoEvery == nil {
		lead.PhotoEvery = new(geo.Meters(0))
	}
	if m.Continues {
		lead.Camera = ""
	} else if filming != "" && lead.Camera == "" {
		lead.Camera = state.StopVideo
	}
	switch {
	case first == len(items) && m.Ending == state.EndReturn:
		// The way home begins here.
	case first == len(items):
		m.Waypoints = []Waypoint{{Point: items[first-1].Point, Speed: lead.Speed}}
	case first > 0 && m.From == 0 && !m.Continues:
		from, to := items[first-1].Point, items[first].Point
		if lead.Point = onLeg(from, to, here); lead.Apart(here) > offLeg {
			lead.Point = onLeg(from, to, mission.Seen)
		} else if lead.PhotoEvery == nil && lead.Camera == "" {
			break
		}
		m.Waypoints = slices.Insert(m.Waypoints, 0, lead)
	case lead.PhotoEvery != nil || lead.Camera != "":
		if m.Continues {
			lead.Point = items[first-1].Point
		} else if starts || !s.Flying() {
			lead.Point = items[first].Point
		}
		m.Waypoints = slices.Insert(m.Waypoints, 0, lead)
	}
	_, shift := Relaunched(s)
	for i := range m.Waypoints {
		if w := &m.Waypoints[i]; w.Point != here {
			w.Height = w.Height.Raised(shift)
		}
	}
	return m
}

// Relaunched tells how far the latest launch point is from the mission's, if it is another, and what must be added to
// the mission's heights so that the route stays where it was. Less than these differences is the error of GPS.
func Relaunched(s *state.Snapshot) (away, shift geo.Meters) {
	const elsewhere, otherGround = 10, 5
	launch, origin := LaunchPoint(s), s.Mission.Origin
	if away = launch.At.Distance(origin.At); away <= elsewhere {
		return 0, 0
	}
	if shift = origin.AMSL.Over(launch.AMSL); geo.Abs(shift) <= otherGround {
		shift = 0
	}
	return away, shift
}

// offLeg is how far from its leg a vehicle may be and still fly straight on.
const offLeg geo.Meters = 5

// onLeg is the point of a leg that is nearest to p.
func onLeg(from, to, p state.Point) state.Point {
	east, north := from.To(to.LatLon)
	pe, pn := from.To(p.LatLon)
	up, pu := to.Height.Over(from.Height), p.Height.Over(from.Height)
	length := east*east + north*north + up*up
	if length == 0 {
		return to
	}
	share := min(max((pe*east+pn*north+pu*up)/length, 0), 1)
	return state.Point{LatLon: from.Offset(east*share, north*share), Height: from.Height.Raised(up * share)}
}

// cameraAfter is what sets the camera going as these items left it.
func cameraAfter(items []Waypoint) (every *geo.Meters, video state.Camera) {
	for _, w := range items {
		if every = cmp.Or(w.PhotoEvery, every); w.Camera == state.StartVideo {
			video = w.Camera
		} else if w.Camera == state.StopVideo {
			video = ""
		}
	}
	if every != nil && *every == 0 {
		every = nil
	}
	return every, video
}

// LaunchPoint is the place that a mission started now would count from and return to. Arming moves it to where the vehicle stands.
func LaunchPoint(s *state.Snapshot) state.Place {
	p := s.Position.Value
	switch {
	case s.Disarmed():
		return p.Place
	case s.Home.Known():
		return state.Place{At: s.Home.Value.At, AMSL: p.HomeAMSL()}
	}
	return state.Place{At: p.At, AMSL: p.HomeAMSL()}
}
