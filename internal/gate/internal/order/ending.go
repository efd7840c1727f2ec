package order

import (
	"fmt"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// stageOver follows a stage that has ended in the air.
func (m *Mission) stageOver(s *state.Snapshot, p state.Position) Report {
	to := m.course[m.final()]
	// Someone has flown it on since, and it is not ours to fetch back.
	if away := to.Apart(p.Point()); away > skipped {
		return failed("the autopilot says that it has finished, but the vehicle is %.0f m from %s, in %s", away, m.name(m.final()), s.Heartbeat.Value.Mode.Name)
	}
	if m.final() < len(m.course)-1 {
		return m.handOn(s)
	}
	m.parking = new(newArrival(p.Place, state.Place{At: to.LatLon, AMSL: to.Height.AMSL(p.HomeAMSL())}))
	m.parking.across, m.parking.up = toleranceFor(0), toleranceFor(0)
	return m.park(s, p)
}

// handOn asks for the next stage of a mission that is longer than the autopilot's storage.
func (m *Mission) handOn(s *state.Snapshot) Report {
	mission := &s.Mission
	if m.found {
		r := interrupted("the part of the mission that the autopilot held ended while mavgate was not running, and mavgate starts nothing by itself")
		r.Pauses = true
		return r
	}
	r := running(m.fraction(s), "hovering at waypoint %d of %d while the next part is sent to the autopilot", mission.Behind, mission.Count())
	if (mission.Cleared == mission.Doubts || mission.Superseded) && s.Clock-m.reminded >= settleFor {
		m.reminded, r.Then = s.Clock, action.FlyMission{Of: mission.ID, Continues: true, As: mission.Name}
	}
	return r
}

// park settles the vehicle on the last waypoint. ArduCopter would stay in AUTO, and PX4 stops wherever it counts the waypoint as reached.
func (m *Mission) park(s *state.Snapshot, p state.Position) Report {
	remaining := geo.Hypot(m.parking.gap(p))
	holding := s.Heartbeat.Value.Mode.Word == state.Hold
	s.Mission.WayLeft, s.Mission.TimeLeft = remaining, 0
	switch {
	case m.parking.reached(s.Clock, p) && holding:
		m.headway = headway{}
		return conclude(s, fmt.Sprintf("hovering at the last, at %.1f m", p.Height))
	case m.headway.stalled(s.Clock, remaining) > missionStall:
		return m.explained(s, failed("the autopilot ended the mission %.1f m from the last waypoint, in %s", remaining, s.Heartbeat.Value.Mode.Name))
	}
	r := running(0.99, "settling on the last waypoint, %.1f m to go", remaining)
	// Where a mission that may not be ours has ended is no place to set off from.
	if s.Clock-m.reminded >= settleFor && (!holding || remaining > negligible) && s.Mission.Cleared == s.Mission.Doubts {
		m.reminded = s.Clock
		last := m.course[m.final()]
		r.Then = action.Goto{To: last.Point, Speed: *last.Speed}
	}
	return r
}

func (m *Mission) descend(s *state.Snapshot) Report {
	m.Estimate(s)
	if s.Heartbeat.Value.Mode.Word == state.Hold && m.found && s.Flying() {
		return m.foundHolding(s)
	}
	r := m.descent.Step(s)
	r.Fraction = m.fraction(s)
	return r
}

// down judges a vehicle that has disarmed. If the landing was not seen, the autopilot must show that nothing else brought it down.
func (m *Mission) down(s *state.Snapshot) Report {
	if m.rest.held(s.Clock, s.OnGround()) < restFor || m.blind && m.awaitsAccount(s) {
		return running(m.fraction(s), "disarmed; making sure that it is down")
	}
	mission, mode := &s.Mission, s.Heartbeat.Value.Mode
	p, located := s.Fix()
	away := p.At.Distance(m.course[m.final()].LatLon)
	there := m.stage.Lands && mission.Active && located && away <= atHome
	if there && m.blind && m.ranToItsEnd(s, p) {
		m.pass(s, m.final()+1)
	}
	var r Report
	switch {
	case there && m.next > m.final() && m.ending == state.EndReturn:
		r = conclude(s, fmt.Sprintf("landed and disarmed at home, %.1f m from where the mission began", away))
	case there && m.next > m.final():
		r = conclude(s, "landed and disarmed at the last")
	case m.found && !mission.Active || m.blind && there && m.stage.Lingers && mode.Word == state.InMission:
		r = failed("the vehicle was found disarmed where it was last seen, after %d of %d waypoints; nothing shows whether it flew the rest meanwhile", mission.Behind, mission.Count())
	case m.blind:
		r = m.explained(s, failed("the vehicle was found on the ground, disarmed, in %s; nothing shows that it flew the mission beyond %d of %d waypoints", mode.Name, mission.Behind, mission.Count()))
	default:
		r = m.explained(s, failed("the vehicle disarmed"))
	}
	return m.standDown(s, r)
}

// awaitsAccount reports whether the autopilot may yet say how far it came in a gap. ArduCopter is asked for the last item that it reached.
func (m *Mission) awaitsAccount(s *state.Snapshot) bool {
	const patience = 3 * time.Second
	return s.Now.Sub(m.regained) < patience && (!s.Progress.Since(m.regained) || m.stage.Lingers && !s.Reached.Since(m.regained))
}

// ranToItsEnd is the autopilot's account of a landing that was not seen.
func (m *Mission) ranToItsEnd(s *state.Snapshot, p state.Position) bool {
	if !m.stage.Lingers {
		return s.Progress.Value.Complete
	}
	// ArduCopter also stays in AUTO when it is disarmed on the pad, where its last item may still be that of the flight before.
	const aloft = 2
	seen, reached := s.Mission.Seen, s.Reached.Value
	cameBack := seen.Distance(p.At) > skipped
	if s.Reached.Since(m.regained) {
		cameBack = (cameBack || seen.Height > aloft) && reached >= m.stage.Seqs[m.final()] && reached < m.stage.Stored
	}
	return cameBack && s.Heartbeat.Value.Mode.Word == state.InMission
}

// standDown adds, to the end of a mission, the leaving of a mode that the next arming would launch from.
func (m *Mission) standDown(s *state.Snapshot, r Report) Report {
	if r.Status != state.Running && (!m.found || s.Heartbeat.Value.Mode.Word == state.InMission) {
		r.Then = action.StandDown{}
	}
	return r
}

// conclude is the verdict on a mission whose ending has been seen.
func conclude(s *state.Snapshot, how string) Report {
	m := &s.Mission
	if m.Route.Partial {
		how += "; a part of the pattern lay in a keep-out zone, and was NOT flown"
	}
	switch {
	case m.Cleared != m.Doubts:
		return running(0.99, "checking that the autopilot flew this mission and no other")
	case len(m.Missed) == 1:
		return failed("the autopilot skipped waypoint %d; %s", m.Missed[0], how)
	case len(m.Missed) > 0:
		return failed("the autopilot skipped waypoint %d and %d more; %s", m.Missed[0], len(m.Missed)-1, how)
	case len(m.LeftOut) > 0:
		return done("%d of %d waypoints flown, and %d left out on request; %s", m.Count()-m.LeftOutCount(), m.Count(), m.LeftOutCount(), how)
	}
	return done("all %d waypoints flown; %s", m.Count(), how)
}
