package order

import (
	"fmt"
	"math"
	"slices"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

const (
	// settleFor is how long reports may still describe the mission before this one, or trail a change of mode.
	settleFor    = 5 * time.Second
	missionStall = 30 * time.Second
)

// Mission follows one stage on the autopilot's own mission, and keeps the snapshot's Mission up to date. No one signal
// proves its end: it takes the autopilot's word from this run, a track that passed every item, and the ending seen.
type Mission struct {
	watch
	passage
	ending state.Ending
	start  time.Duration
	// found is set for a mission from the journal, until the vehicle has been seen flying it.
	found bool
	// entered is set once the autopilot has been seen in its mission mode, or to have flown off from origin.
	// Until then, the start may have been lost on the link.
	entered bool
	origin  state.Position

	timetable action.Timetable
	speed     geo.Speed
	dwell     steady
	stopped   steady
	rest      steady
	reminded  time.Duration
	// parking is set once the autopilot has finished in the air, and descent once it has begun to land.
	parking *arrival
	descent Tracker
}

// NewMission begins to follow the snapshot's mission, whose stage has just been started.
func NewMission(s *state.Snapshot) *Mission {
	m := &s.Mission
	t := &Mission{watch: newWatch(s), ending: m.Route.Ending, start: s.Clock, speed: s.Speed, origin: s.Position.Value,
		passage: passage{course: slices.Clone(m.Stage.Course), stage: m.Stage, next: m.Leg, last: s.Position, lastAt: s.Clock, met: true,
			closest: slices.Repeat([]geo.Meters{geo.Meters(math.Inf(1))}, len(m.Stage.Seqs))}}
	t.timetable = action.NewTimetable(m.Seen, t.course, t.ending)
	return t
}

// AdoptMission follows a mission that was running when mavgate stopped.
func AdoptMission(s *state.Snapshot) *Mission {
	t := NewMission(s)
	t.boots, t.takeovers, t.found, t.met = 0, 0, true, false
	return t
}

// Describe implements Tracker.
func (m *Mission) Describe(o *state.Order) {
	next := &m.course[min(m.next, m.final())]
	o.Aim, o.Pace, o.Landing = &next.LatLon, *next.Speed, m.descent != nil
	if m.parking != nil {
		o.Goal = &m.course[m.final()].Point
	}
}

// Step implements Tracker.
func (m *Mission) Step(s *state.Snapshot) Report {
	if r, over := m.overtaken(s); over {
		return r
	}
	switch m.observe(s); {
	case m.rebooted:
		return failed("the autopilot rebooted while mavgate was not running")
	case !m.met || !s.Heartbeat.Known():
		return running(m.fraction(s), "waiting to hear from the vehicle")
	case m.dropped(s):
		return m.standDown(s, m.explained(s, failed(motorsStopped)))
	case s.Disarmed():
		return m.down(s)
	case m.descent != nil:
		return m.descend(s)
	}
	p, r, ok := m.aloft(s, state.InMission, state.Hold)
	switch {
	case !ok:
		return r
	case m.parking != nil:
		return m.park(s, p)
	case m.next > m.final() && !m.stage.Lands:
		return m.stageOver(s, p)
	case m.next > m.final():
		m.descent = Land(s)
		return running(m.fraction(s), "landing")
	}
	return m.fly(s, p)
}

func (m *Mission) fly(s *state.Snapshot, p state.Position) Report {
	goal := m.course[m.next]
	remaining := goal.Apart(p.Point())
	holding := s.Heartbeat.Value.Mode.Word == state.Hold
	m.found = m.found && (holding || !s.Progress.Known() || s.Progress.Value.Complete)
	stay := m.dwell.held(s.Clock, remaining <= visited && m.headway.begun)
	m.Estimate(s)
	switch {
	case m.finished(s, p, holding):
		m.pass(s, m.final()+1)
		m.reminded = s.Clock - settleFor
		return m.stageOver(s, p)
	case m.stopped.held(s.Clock, holding) > settleFor:
		return m.foundHolding(s)
	case m.headway.stalled(s.Clock, p.At.Distance(goal.LatLon)+geo.Abs(goal.Height.Over(p.Height))) > missionStall+time.Duration(goal.Hold*float64(time.Second)):
		r := m.explained(s, failed("no headway for %s, %.1f m from %s", missionStall, remaining, m.name(m.next)))
		r.Then = action.Hold{}
		return r
	case m.behind(s):
		return running(m.fraction(s), "back in contact, and finding out how far the vehicle has come")
	case stay > 0 && goal.Hold > 0:
		return running(m.fraction(s), "holding at %s of %d: %.0f s of %g s", m.name(m.next), s.Mission.Count(), stay.Seconds(), goal.Hold)
	case goal.Item == 0:
		return running(m.fraction(s), "flying %s, %.0f m to its next point", m.name(m.next), remaining)
	}
	return running(m.fraction(s), "flying to waypoint %d of %d, %.0f m to go", goal.Item, s.Mission.Count(), remaining)
}

func (m *Mission) foundHolding(s *state.Snapshot) Report {
	if !m.found && !m.entered {
		return m.explained(s, failed("the vehicle is hovering, and nothing shows that the start of the mission reached it"))
	}
	if !m.found {
		r := m.explained(s, interrupted("the vehicle left the mission for Hold before %s, and mavgate did not ask for that", m.name(m.next)))
		r.Taken = s.Mission.Active
		return r
	}
	r := interrupted("when mavgate came back, the vehicle was in %s and not flying the mission; mavgate starts nothing by itself", s.Heartbeat.Value.Mode.Name)
	r.Pauses = true
	return r
}

// name words a point of the course.
func (m *Mission) name(i int) string {
	switch {
	case m.course[i].Item != 0:
		return fmt.Sprintf("waypoint %d", m.course[i].Item)
	case m.ending != state.EndReturn || slices.ContainsFunc(m.course[i:], func(w state.Waypoint) bool { return w.Item != 0 }):
		return "the way back to the route"
	}
	return "the way home"
}

func (m *Mission) fraction(s *state.Snapshot) float64 {
	return min(float64(s.Mission.Behind)/float64(s.Mission.Count()), 0.99)
}

// Estimate puts the way and the time that are left into the mission.
func (m *Mission) Estimate(s *state.Snapshot) {
	if m.behind(s) {
		return
	}
	p := s.Position.Value
	here := state.Point{LatLon: p.At, Height: p.Height}
	if s.Speed != m.speed && m.next < len(m.course) {
		// A new speed lasts until the mission's next change of speed.
		m.speed = s.Speed
		for i, old := m.next, *m.course[m.next].Speed; i < len(m.course) && *m.course[i].Speed == old; i++ {
			m.course[i].Speed = new(s.Speed)
		}
		m.timetable = action.NewTimetable(here, m.course, m.ending)
	}
	s.Mission.WayLeft, s.Mission.TimeLeft = m.timetable.Left(here, m.next, m.dwell.held(s.Clock, m.dwell.on))
}

// behind reports whether the count is still that from before a gap.
func (m *Mission) behind(s *state.Snapshot) bool {
	return m.blind && !m.counted && !s.Progress.Value.Complete
}

// finished reports whether the autopilot has flown a stage that ends in the air.
func (m *Mission) finished(s *state.Snapshot, p state.Position, holding bool) bool {
	last := m.course[m.final()]
	there := last.Apart(p.Point()) <= visited
	complete := s.Progress.Since(m.began) && s.Progress.Value.Complete
	switch {
	case m.stage.Lands:
		return false
	case !s.Mission.Active:
		// Too short to be seen running, or the report is of an earlier run: only the track can tell.
		return complete && (slices.Max(m.closest) <= visited || m.blind && there && m.from.Distance(last.LatLon) > skipped)
	}
	// PX4 repeats an old "reached" for ten seconds, so that alone is not enough.
	reached := s.Reached.Since(m.began) && s.Reached.Value >= m.stage.Seqs[m.final()] && m.closest[m.final()] <= visited
	return complete || m.next == m.final() && last.Hold == 0 && last.Camera == "" && (reached || holding && there)
}
