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
	// visited is how near the track must come to a waypoint to stand in for the autopilot's word.
	visited geo.Meters = 3
	// skipped is further than any autopilot cuts a corner.
	skipped geo.Meters = 15
	// blindGap is a gap in the track across which nothing can be said.
	blindGap = 3 * time.Second
	// settleFor is how long reports may still describe the mission before this one, or trail a change of mode.
	settleFor    = 5 * time.Second
	missionStall = 30 * time.Second
	keptEvents   = 20
)

// Mission follows waypoints on the autopilot's own mission. No one signal proves its end: it takes
// the autopilot's word from this run, a track that passed every waypoint, and the vehicle at rest at the last.
type Mission struct {
	watch
	waypoints []action.Waypoint
	// seqs gives the autopilot's item number for each waypoint.
	seqs  []int
	start time.Duration

	// next is the index of the waypoint being flown to.
	next    int
	closest []geo.Meters
	// blind is until when a waypoint that the autopilot counts as passed may have been passed in a gap in the track.
	blind  time.Duration
	missed []int
	events []string
	last   state.Reading[state.Position]
	lastAt time.Duration

	active  bool
	headway headway
	stopped steady
	// ending is set once the autopilot has finished.
	ending   *arrival
	reminded time.Duration
}

// NewMission begins to follow a mission that has just been started.
func NewMission(s *state.Snapshot, waypoints []action.Waypoint, seqs []int) *Mission {
	n := len(waypoints)
	return &Mission{watch: newWatch(s), waypoints: waypoints, seqs: seqs, start: s.Clock, last: s.Position, lastAt: s.Clock,
		closest: slices.Repeat([]geo.Meters{geo.Meters(math.Inf(1))}, n), events: []string{"started"}}
}

// Describe implements Tracker.
func (m *Mission) Describe(o *state.Order) {
	o.Aim = &m.waypoints[min(m.next, m.final())].LatLon
	if m.ending != nil {
		o.Goal = &m.waypoints[m.final()].Point
	}
}

// Progress gives the waypoint being flown to, counted from 1, how many there are, and the latest events.
func (m *Mission) Progress() (current, count int, events []string) {
	return min(m.next, m.final()) + 1, len(m.waypoints), m.events
}

func (m *Mission) final() int { return len(m.waypoints) - 1 }

// Step implements Tracker.
func (m *Mission) Step(s *state.Snapshot) Report {
	p, r, ok := m.aloft(s, state.InMission, state.Hold)
	if !ok {
		if r.Status == state.Failed && s.Disarmed() {
			r.Then = action.StandDown{}
		}
		return r
	}
	if m.ending != nil {
		return m.end(s, p)
	}
	m.track(s, p)
	m.follow(s)

	goal := m.waypoints[m.next]
	remaining := geo.Hypot(p.At.Distance(goal.LatLon), goal.Height.Over(p.Height))
	holding := s.Heartbeat.Value.Mode.Word == state.Hold
	switch {
	case m.finished(s, holding && remaining <= visited):
		m.pass(s, len(m.waypoints))
		to := m.waypoints[m.final()]
		m.ending = new(newArrival(p.Place, state.Place{At: to.LatLon, AMSL: to.Height.AMSL(p.HomeAMSL())}))
		m.ending.across, m.ending.up, m.headway, m.reminded = toleranceFor(0), toleranceFor(0), headway{}, s.Clock-settleFor
		return m.end(s, p)
	case m.stopped.held(s.Clock, holding) > settleFor:
		r = m.explained(s, interrupted("the vehicle left the mission for Hold before waypoint %d, and mavgate did not ask for that", m.next+1))
		r.Taken = m.active
		return r
	case m.headway.stalled(s.Clock, remaining) > missionStall:
		r = m.explained(s, failed("no headway for %s, %.1f m from waypoint %d", missionStall, remaining, m.next+1))
		r.Then = action.Hold{}
		return r
	}
	return running(float64(m.next)/float64(len(m.waypoints)), "flying to waypoint %d of %d, %.0f m to go", m.next+1, len(m.waypoints), remaining)
}

// track notes how near the vehicle comes to each waypoint that is still ahead.
func (m *Mission) track(s *state.Snapshot, p state.Position) {
	if s.Clock-m.lastAt > blindGap {
		m.blind = s.Clock + settleFor
	}
	for i := m.next; i < len(m.waypoints); i++ {
		m.closest[i] = min(m.closest[i], geo.Hypot(m.waypoints[i].DistanceToLeg(m.last.Value.At, p.At), m.waypoints[i].Height.Over(p.Height)))
	}
	if s.Position != m.last {
		m.last, m.lastAt = s.Position, s.Clock
	}
}

// follow moves on with the autopilot's own count, once that is seen to be about this run.
func (m *Mission) follow(s *state.Snapshot) {
	progress := s.Progress.Value
	if !s.Progress.Since(m.began) || progress.Complete {
		return
	}
	m.active = m.active || progress.Seq <= m.seqs[0] || s.Clock-m.start > settleFor
	if m.active {
		next, _ := slices.BinarySearch(m.seqs, progress.Seq)
		m.pass(s, min(next, m.final()))
	}
}

// pass records the waypoints before next as behind the vehicle.
func (m *Mission) pass(s *state.Snapshot, next int) {
	for ; m.next < next; m.next++ {
		var event string
		switch i := m.next; {
		case m.closest[i] <= skipped:
			event = fmt.Sprintf("reached waypoint %d", i+1)
		case s.Clock < m.blind:
			event = fmt.Sprintf("passed waypoint %d while out of contact, by the autopilot's account", i+1)
		default:
			event = fmt.Sprintf("skipped waypoint %d, coming no nearer than %.0f m", i+1, m.closest[i])
			m.missed = append(m.missed, i+1)
		}
		m.events = append(slices.Clone(m.events[max(len(m.events)-keptEvents+1, 0):]), event)
		m.headway = headway{}
	}
}

func (m *Mission) finished(s *state.Snapshot, stoppedThere bool) bool {
	complete := s.Progress.Since(m.began) && s.Progress.Value.Complete
	if !m.active {
		// Too short to be seen running, or the report is of an earlier run: only the track can tell.
		return complete && slices.Max(m.closest) <= visited
	}
	// PX4 repeats an old "reached" for ten seconds, so that alone is not enough.
	reached := s.Reached.Since(m.began) && s.Reached.Value >= m.seqs[m.final()] && m.closest[m.final()] <= visited
	return complete || m.next == m.final() && (reached || stoppedThere)
}

// end parks the vehicle on the last waypoint. ArduCopter would stay in AUTO, and PX4 stops wherever it counts the waypoint as reached.
func (m *Mission) end(s *state.Snapshot, p state.Position) Report {
	n := len(m.waypoints)
	remaining := geo.Hypot(m.ending.gap(p))
	holding := s.Heartbeat.Value.Mode.Word == state.Hold
	switch {
	case m.ending.reached(s.Clock, p) && holding && len(m.missed) > 0:
		return failed("holding at the last waypoint, but the autopilot skipped waypoints %v", m.missed)
	case m.ending.reached(s.Clock, p) && holding:
		return done("all %d waypoints flown; hovering at the last, at %.1f m", n, p.Height)
	case m.headway.stalled(s.Clock, remaining) > missionStall:
		return m.explained(s, failed("the autopilot ended the mission %.1f m from the last waypoint, in %s", remaining, s.Heartbeat.Value.Mode.Name))
	}
	r := running(0.99, "settling on the last waypoint, %.1f m to go", remaining)
	if s.Clock-m.reminded >= settleFor && (!holding || remaining > negligible) {
		m.reminded = s.Clock
		last := m.waypoints[m.final()]
		r.Then = action.Goto{To: last.Point, Speed: *last.Speed}
	}
	return r
}
