package order

import (
	"slices"
	"time"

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
	// lookAhead is how many waypoints the vehicle may pass before the autopilot's count says so. A later lap does not count.
	lookAhead = 16
	// markEvery is how often the journal hears where the vehicle is, which is where a resumption after a crash rejoins the route.
	markEvery = 5 * time.Second
)

// passage is which points of a course are behind the vehicle, and on what evidence.
type passage struct {
	course []state.Waypoint
	stage  *state.Stage
	// next is the index of the point being flown to.
	next    int
	closest []geo.Meters
	headway headway
	last    state.Reading[state.Position]
	lastAt  time.Duration
	// met is set once the vehicle has been heard, and rebooted if its clock had then gone back.
	met, rebooted bool

	// blind is set from a gap in the track until the autopilot's count has caught up. Then the vehicle was last known
	// at from, and had spare to fly on in.
	blind, counted bool
	from           state.Point
	spare          time.Duration
	regained       time.Time
	regainedAt     time.Duration
	// cutAt is when the trail of a mission that was cut short began.
	cutAt *time.Duration
}

func (m *passage) final() int { return len(m.stage.Seqs) - 1 }

// Trail goes on counting items for a moment after the mission was cut short, so that a resumption repeats none.
// It reports whether to call it again.
func (m *Mission) Trail(s *state.Snapshot) bool {
	if s.Boots != m.boots || s.Mission.Stage != m.stage {
		return false
	}
	if m.cutAt == nil {
		m.cutAt = new(s.Clock)
	}
	seen := s.Mission.Seen
	if m.observe(s); !m.blind {
		s.Mission.Seen = seen // it is leaving the route
	}
	down := s.Disarmed() && s.Position.Since(s.Heartbeat.At)
	if mission := &s.Mission; m.blind && down && mission.Open() && m.stage.Lands {
		mission.Become(state.Aborted, mission.Why+"; it then came down out of contact, and may have flown the rest of the mission first")
	}
	return !m.rebooted && !down && (m.blind || s.Clock-*m.cutAt < settleFor || s.Disarmed())
}

// observe takes in a new position, and the autopilot's count with it.
func (m *Mission) observe(s *state.Snapshot) {
	m.entered = m.entered || s.Heartbeat.Value.Mode.Word == state.InMission
	if !m.met && s.Attitude.Known() {
		away := s.Uptime - s.Mission.Uptime
		m.met, m.rebooted, m.lastAt, m.start = true, away < -blindGap, s.Clock, s.Clock
		m.lose(s, away)
	}
	p, located := s.Pose()
	if !m.met || m.rebooted || !located || s.Position == m.last {
		return
	}
	from := m.last.Value.At
	if gap := s.Clock - m.lastAt; gap > blindGap || !m.last.Known() {
		m.lose(s, gap)
		from = p.At
	}
	counted, _ := slices.BinarySearch(m.stage.Seqs, s.Progress.Value.Seq)
	if s.Progress.Value.Complete {
		counted = len(m.closest)
	}
	for i := m.next; i < min(max(m.next, counted)+lookAhead, len(m.closest)); i++ {
		m.closest[i] = min(m.closest[i], geo.Hypot(m.course[i].DistanceToLeg(from, p.At), m.course[i].Height.Over(p.Height)))
	}
	m.last, m.lastAt = s.Position, s.Clock
	if s.Disarmed() {
		return // the autopilot has wound its count back
	}
	if s.Speed > s.Mission.Pace {
		s.Mission.Pace = s.Speed
		s.Mission.Revision++
	}
	m.follow(s)
	m.counted = s.Progress.Since(m.regained)
	// A finished mission's last items are passed when its end is judged.
	m.blind = m.blind && (!m.counted || s.Clock-m.regainedAt < settleFor || s.Progress.Value.Complete && m.next <= m.final())
	if !m.blind {
		if s.Uptime/markEvery != s.Mission.Uptime/markEvery {
			s.Mission.Revision++
		}
		s.Mission.Seen, s.Mission.Uptime = state.Point{LatLon: p.At, Height: p.Height}, s.Uptime
	}
}

// lose notes a span in which the vehicle was not seen. Anyone may have changed its mission meanwhile.
func (m *Mission) lose(s *state.Snapshot, span time.Duration) {
	if !m.blind {
		m.from, m.spare = s.Mission.Seen, settleFor
	}
	m.blind, m.spare, m.regained, m.regainedAt = true, m.spare+span, s.Now, s.Clock
	m.headway, m.stopped, m.dwell = headway{}, steady{}, steady{}
	m.counted, s.Mission.TimeLeft = false, 0
	s.Mission.Doubts++
}

// follow moves on with the autopilot's own count, once that is seen to be about this run.
func (m *Mission) follow(s *state.Snapshot) {
	progress, mission := s.Progress.Value, &s.Mission
	if !s.Progress.Since(m.began) || progress.Complete {
		return
	}
	flown := s.Heartbeat.Value.Mode.Word == state.InMission
	if s.Position.Value.At.Distance(m.origin.At) > skipped && (progress.Seq > m.stage.Seqs[0] || m.origin.GroundSpeed() < state.Hovering) {
		m.entered = true
	}
	if !mission.Active && (flown || m.entered && !m.found) && (progress.Seq <= m.stage.Seqs[0] || s.Clock-m.start > settleFor) {
		mission.Active, mission.StoredID = true, s.Stored.ID
		mission.Revision++
	}
	if next, _ := slices.BinarySearch(m.stage.Seqs, progress.Seq); mission.Active && m.stage.Lands {
		m.pass(s, next)
	} else if mission.Active {
		m.pass(s, min(next, m.final()))
	}
}

// pass records the points before next as behind the vehicle.
func (m *Mission) pass(s *state.Snapshot, next int) {
	for mission := &s.Mission; m.next < next; m.next++ {
		w, closest := m.course[m.next], m.closest[m.next]
		possible := m.blind && m.afford(w, mission.Pace)
		m.headway, mission.Leg = headway{}, m.next+1
		if mission.Revision++; w.Item == 0 {
			continue
		}
		mission.Behind = w.Item
		switch {
		case closest <= skipped:
			mission.Log("reached waypoint %d", w.Item)
			continue
		case possible:
			mission.Log("passed waypoint %d while out of contact, by the autopilot's account", w.Item)
		case m.blind || !geo.Finite(closest):
			mission.Log("skipped waypoint %d: the vehicle cannot have got there in the time", w.Item)
		default:
			mission.Log("skipped waypoint %d, coming no nearer than %.0f m", w.Item, closest)
		}
		if !possible {
			mission.Missed = append(slices.Clip(mission.Missed), w.Item)
		}
		if mission.Doubts++; mission.Unsure == 0 {
			mission.Unsure = w.Item
		}
	}
}

// afford takes from the unseen time the least that the way to a waypoint can have needed, and reports whether there was as much.
func (m *Mission) afford(w state.Waypoint, pace geo.Speed) bool {
	const haste = 1.5 // for a tail wind, and for a speed item that an autopilot applies late
	speed := max(*w.Speed, pace)
	if m.next > 0 {
		speed = max(speed, *m.course[m.next-1].Speed)
	}
	way := max(m.from.Distance(w.LatLon)-2*visited, 0)
	m.from, m.spare = w.Point, m.spare-time.Duration(float64(way)/(haste*float64(speed))*float64(time.Second))
	return m.spare >= 0
}
