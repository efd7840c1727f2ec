package gate

import (
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// flight is a stretch of a forecast as one mission: from a launch, or the start, until it is down or adrift.
type flight struct {
	from    state.Snapshot
	mission action.FlyMission
}

// Flights previews each stretch that could be foreseen, for a rehearsal.
func (f *Forecast) Flights() (all []Preview) {
	for _, flight := range f.flights {
		if len(flight.mission.Waypoints) > 0 {
			all = append(all, f.view.preview(flight.mission, flight.from, f.Limits))
		}
	}
	return all
}

func (f *Forecast) record() {
	if f.recording = !f.Adrift; f.recording {
		f.flights = append(f.flights, flight{from: f.State})
	}
}

// carryOut moves on to the end of an action that has passed the rules. It refuses one that the battery would not last for.
func (f *Forecast) carryOut(a action.Action) *fault.Fault {
	s := &f.State
	switch a := a.(type) {
	case action.Arm:
		f.arm()
	case action.Disarm:
		f.touchDown()
	case action.SetSpeed:
		s.Speed = a.Speed
	case action.StopMission:
		s.Mission.Closed = s.Mission.Closed || a.Abort
	case action.Hold:
		f.arrive(f.here(), s.Attitude.Value.Yaw)
	}
	leg, moves := f.legOf(a)
	recovers := action.LeastTier(a) == action.Recover
	switch _, single := a.(action.Goto); {
	case !moves && action.Steers(a), single && f.Adrift:
		f.drift()
		return nil
	case !moves:
		return nil
	case recovers && !s.Flying():
		f.touchDown()
		return nil
	case !s.Flying():
		f.arm()
		f.record()
	}
	if _, mission := a.(action.FlyMission); mission {
		s.Mission.Status = state.Done
	}
	if f.returned = leg.Ending == state.EndReturn; f.returned && !f.strayed {
		f.Adrift = false
	}
	return f.fly(leg, recovers)
}

// legOf is a settled action as the mission that flies the same way.
func (f *Forecast) legOf(a action.Action) (_ action.FlyMission, moves bool) {
	const pause = 1 // s, so that the mission stops where the action does
	to, ending := action.Waypoint{Point: f.here(), Speed: f.cruise(), Hold: pause}, state.EndHold
	switch a := a.(type) {
	case action.FlyMission:
		return a, true
	case action.Takeoff:
		to.Height = a.Height
	case action.Goto:
		to.Point, to.Heading, to.Speed = a.To, a.Heading, &a.Speed
	case action.Stream:
		if !a.Arrives() {
			return action.FlyMission{}, false
		}
		to.Point, to.Heading, to.Speed = a.Pursuit.To, a.Heading, &a.Pursuit.Speed
	case action.Land:
		ending = state.EndLand
	case action.Return:
		ending = state.EndReturn
	default:
		return action.FlyMission{}, false
	}
	leg := action.FlyMission{Waypoints: []action.Waypoint{to}, Ending: ending}
	return safety.Plotted(leg, &f.State, f.Limits).(action.FlyMission), true
}

// fly goes to the end of a leg, and pays for it.
func (f *Forecast) fly(leg action.FlyMission, recovers bool) *fault.Fault {
	s := &f.State
	const settling = 3 * time.Second // from one order's arrival to the start of the next
	way, flight, untilDown := safety.FlightTime(leg, s, f.Limits)
	flight, untilDown = flight+settling, untilDown+settling
	if left, known := safety.ChargeAfter(untilDown, s, f.Limits); known && !recovers && f.Limits.ReturnBattery > 0 && left < f.Limits.ReturnBattery {
		endurance, basis := safety.Endurance(s, f.Limits)
		return fault.New("battery.reserve", "fly less, or have the battery changed",
			"the plan up to here and the way down take about %s, which would leave %.0f %%; the reserve is %g %%, and a full battery lasts %s by %s",
			(f.Time + untilDown).Round(time.Second), max(left, 0), f.Limits.ReturnBattery, endurance.Round(time.Second), basis)
	}
	if left, known := safety.ChargeAfter(flight, s, f.Limits); known {
		s.Battery.Value.Percent = new(max(float64(int(left*10))/10, 0))
	}
	f.Time, f.Way = f.Time+flight, f.Way+way
	if f.recording {
		f.flights[len(f.flights)-1].add(leg)
	}
	f.follow(leg.Waypoints)
	if leg.Ending != state.EndHold {
		f.touchDown()
	}
	return nil
}

func (l *flight) add(leg action.FlyMission) {
	l.mission.Waypoints = append(l.mission.Waypoints, leg.Waypoints...)
	if leg.Ending != state.EndHold {
		l.mission.Ending = state.EndLand // a return's way home is among its waypoints
	}
}

// follow flies a course. Told no heading, both firmwares point the nose along a leg, unless that is very short.
func (f *Forecast) follow(course []action.Waypoint) {
	const short geo.Meters = 2
	at, heading := f.here(), f.State.Attitude.Value.Yaw
	for _, w := range course {
		if w.Heading != nil {
			heading = w.Heading.Wrap360()
		} else if at.Distance(w.LatLon) > short {
			heading = at.Bearing(w.LatLon)
		}
		at = w.Point
	}
	f.State.Landed.Value = state.Airborne
	f.arrive(at, heading)
}

// arrive leaves the vehicle at rest, with its order done.
func (f *Forecast) arrive(at state.Point, heading geo.Degrees) {
	s := &f.State
	p := &s.Position.Value
	*p = state.Position{Place: state.Place{At: at.LatLon, AMSL: at.Height.AMSL(p.HomeAMSL())}, Height: at.Height, Located: p.Located, HeightKnown: p.HeightKnown}
	s.Attitude.Value, s.Heartbeat.Value.Mode = state.Attitude{Yaw: heading}, state.Mode{Word: state.Hold}
	s.Order = state.Order{ID: s.Order.ID + 1, Status: state.Done, Goal: &at, Heading: &heading}
	if s.Mission.Status == state.Running {
		s.Mission.Status = state.Paused
	}
}

// arm moves home to where the vehicle stands, as both firmwares do.
func (f *Forecast) arm() {
	s := &f.State
	if !s.Disarmed() {
		return
	}
	s.Heartbeat.Value.Armed, s.Home.Value, s.Position.Value.Height = true, s.Position.Value.Place, 0
	s.Arming = state.Arming{Count: supposedArming}
	f.strayed = f.Adrift
}

// supposedArming is the count of an arming that a forecast has made. No caller's grant is for it.
const supposedArming = -1

func (f *Forecast) touchDown() {
	s := &f.State
	f.arrive(state.Point{LatLon: f.here().LatLon}, s.Attitude.Value.Yaw)
	s.Heartbeat.Value.Armed, s.Landed.Value, s.Arming.Flown = false, state.OnGround, true
	s.Owner, f.recording = state.Ownership{}, false // which ends on disarming
}

func (f *Forecast) here() state.Point {
	return state.Point{LatLon: f.State.Position.Value.At, Height: f.State.Position.Value.Height}
}

func (f *Forecast) cruise() *geo.Speed {
	m := action.Resolve(action.FlyMission{Waypoints: make([]action.Waypoint, 1)}, &f.State, f.Limits.Bounds())
	return m.(action.FlyMission).Waypoints[0].Speed
}
