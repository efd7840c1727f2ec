package safety

import (
	"fmt"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// bestEndurance stands in until the operator or a flight has told the real one. It refuses only what hardly any multicopter can do.
const bestEndurance = time.Hour

// Endurance is the flight time on a full battery that the reserve is worked out with, and where that comes from.
func Endurance(s *state.Snapshot, l Limits) (_ time.Duration, basis string) {
	endurance, basis := l.Endurance, "the operator's setting"
	if endurance == 0 {
		endurance, basis = bestEndurance, "a guess, since --endurance is not set"
	}
	// What an earlier flight measured may have been another battery's.
	if s.Drain*endurance.Seconds() > 100 && (s.Flying() || l.Endurance == 0) {
		return time.Duration(100 / s.Drain * float64(time.Second)), "the measured drain"
	}
	return endurance, basis
}

// ChargeAfter is the charge in percent that a flight of some length would leave, if the present one is known.
func ChargeAfter(flight time.Duration, s *state.Snapshot, l Limits) (float64, bool) {
	charge, known := (Input{State: s}).charge()
	endurance, _ := Endurance(s, l)
	return charge - 100*flight.Seconds()/endurance.Seconds(), known
}

// timeHome is how long a return from a point takes. It must be quick, so it allows for zones and finds no way round them.
func timeHome(from state.Point, s *state.Snapshot, l Limits) time.Duration {
	const detour, turning = 1.5, 5 * time.Second
	home := action.LaunchPoint(s).At
	way := from.Distance(home)
	if _, blocked := l.Zones.CheckLeg(from.LatLon, home, l.Margin); blocked {
		way *= detour
	}
	height := max(from.Height, min(s.Settings.ReturnHeight.Value, l.MaxAltitude))
	flight := float64(way)/float64(homeSpeed(s, l)) + float64(height.Over(from.Height))/2
	return turning + time.Duration(min(flight, bestEndurance.Seconds()*24)*float64(time.Second)) + action.LandingTime(height)
}

// FlightTime estimates a resolved mission: its way over the ground, its time, and its time until the vehicle is down,
// which for one that ends in the air includes a return.
func FlightTime(m action.FlyMission, s *state.Snapshot, l Limits) (way geo.Meters, flight, untilDown time.Duration) {
	if len(m.Waypoints) == 0 || m.Ending == "" {
		return 0, 0, 0
	}
	p := s.Position.Value
	here := state.Point{LatLon: p.At, Height: p.Height}
	if !s.Flying() {
		const spinUp, climb = 4 * time.Second, 2 // m/s
		here.Height = m.Waypoints[0].Height
		flight = spinUp + time.Duration(min(max(float64(here.Height), 0), float64(highestCeiling))/climb*float64(time.Second))
	}
	way, rest := action.NewTimetable(here, m.Waypoints, m.Ending).Left(here, 0, 0)
	if flight += rest; m.Ending == state.EndHold {
		return way, flight, flight + timeHome(m.Waypoints[len(m.Waypoints)-1].Point, s, l)
	}
	return way, flight, flight
}

var reserve = Rule{ID: "battery.reserve", Refuses: "a mission that would not be on the ground again with the charge at which the monitor returns",
	check: func(in Input) *refusal {
		m, ok := in.Action.(action.FlyMission)
		// A mission under way is the monitor's to turn back.
		if !ok || m.Continues || in.Limits.ReturnBattery == 0 {
			return nil
		}
		_, _, flight := FlightTime(m, in.State, in.Limits)
		left, known := ChargeAfter(flight, in.State, in.Limits)
		if !known || flight == 0 || left >= in.Limits.ReturnBattery {
			return nil
		}
		charge, _ := in.charge()
		endurance, basis := Endurance(in.State, in.Limits)
		allowed := time.Duration(max(charge-in.Limits.ReturnBattery, 0) / 100 * float64(endurance))
		return refuse(fmt.Sprintf("shorten it to %s, the way down included, or have the battery changed", allowed.Round(time.Second)),
			"the mission and the way down take about %s, which would leave %.0f %% of the present %g %%; the reserve is %g %%, and a full battery lasts %s by %s",
			flight.Round(time.Second), max(left, 0), charge, in.Limits.ReturnBattery, endurance.Round(time.Second), basis)
	}}

// landsSooner reports whether the mission under way has the vehicle on the ground before a return would.
func landsSooner(s *state.Snapshot, l Limits) bool {
	p, located := s.Pose()
	m := &s.Mission
	return located && m.Status == state.Running && m.Route.Ending != state.EndHold && m.TimeLeft > 0 &&
		m.TimeLeft <= timeHome(state.Point{LatLon: p.At, Height: p.Height}, s, l)
}

// mustTurnBack says why the vehicle has to set off now to be home with the reserve, or gives "".
func mustTurnBack(s *state.Snapshot, l Limits) string {
	p, located := s.Pose()
	if !located || !s.Home.Known() || l.ReturnBattery == 0 || landsSooner(s, l) {
		return ""
	}
	way := timeHome(state.Point{LatLon: p.At, Height: p.Height}, s, l)
	if left, known := ChargeAfter(way, s, l); !known || left > l.ReturnBattery {
		return ""
	}
	endurance, basis := Endurance(s, l)
	return fmt.Sprintf("the way home takes about %s, and would use up all but the reserve of %g %% (a full battery lasts %s by %s)",
		way.Round(time.Second), l.ReturnBattery, endurance.Round(time.Second), basis)
}

// Outlook estimates what is left of the latest mission: as it runs, or if it were resumed now.
func Outlook(s *state.Snapshot, l Limits) (way geo.Meters, flight time.Duration, known bool) {
	m := &s.Mission
	if _, located := s.Pose(); !located || !m.Open() {
		return 0, 0, m.Status == state.Done
	}
	if m.Status == state.Running {
		return m.WayLeft, m.TimeLeft, m.TimeLeft > 0 || m.Behind == m.Count()
	}
	rest := Plotted(action.Resolve(action.FlyMission{Of: m.ID}, s, l.Bounds()), s, l)
	way, flight, _ = FlightTime(rest.(action.FlyMission), s, l)
	return way, flight, flight > 0
}
