package fleet

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/lifetime"
	"mavgate/internal/state"
)

const (
	retryEvery = 2 * time.Second
	// lookEvery is the way that a searching vehicle flies between two pictures.
	lookEvery geo.Meters = 4
	// mostLines bounds one mission.
	mostLines = 200
)

// sweeper flies one vehicle's share. It has a goroutine of its own, so that a slow link delays no other.
type sweeper struct {
	*sweeping
	hand *hand

	// The task's lock guards these. barred are the lines that the vehicle's own limits forbid.
	lines                  []int
	barred                 map[int]bool
	flying, answered, gone bool

	looked *geo.LatLon
}

func (s *sweeper) run() {
	defer s.locked(func() { s.spare, s.lines, s.gone = append(s.spare, s.lines...), nil, true })
	for s.hand.life.Err() == nil {
		batch := s.take()
		if len(batch) > 0 && s.fly(batch) {
			continue
		}
		s.locked(func() { s.answered = s.answered || len(batch) > 0 && len(s.lines) > 0 && s.hand.Waiting != "" })
		s.makeRoom()
		if len(batch) == 0 || s.waits() {
			lifetime.Pause(s.hand.life, retryEvery)
		}
	}
}

func (s *sweeper) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *sweeper) waits() (waits bool) {
	s.locked(func() { waits = s.hand.Waiting != "" })
	return waits
}

// take gives the vehicle's next lines. With none of its own left, it takes its share of those that were handed back.
func (s *sweeper) take() []int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.lines) == 0 {
		slices.Sort(s.spare)
		share := len(s.spare)/max(len(s.active()), 1) + 1
		s.spare = slices.DeleteFunc(s.spare, func(line int) bool {
			takes := len(s.lines) < share && !s.barred[line]
			if takes {
				s.lines = append(s.lines, line)
			}
			return takes
		})
	}
	return slices.Clone(s.lines[:min(len(s.lines), mostLines)])
}

// layer is the height by which one corridor clears another.
func layer(at Status) geo.AboveHome { return geo.AboveHome(at.Separation + 4) }

// fly has as many of the lines flown as the gate grants, by the first way there that is clear. It reports whether it got any.
func (s *sweeper) fly(batch []int) bool {
	at := s.status(s.hand)
	if at.Position == nil {
		s.locked(func() { s.hand.Waiting = "it has no position" })
		return false
	}
	var reason *fault.Fault
	for n := len(batch); n > 0; n /= 2 {
		reason = nil
		for _, layers := range []geo.AboveHome{0, 1, 2, -1} {
			items, lead := s.items(at, batch[:n], s.Height+layers*layer(at))
			m, f := s.send(items)
			switch {
			case f == nil:
				s.follow(m, lead, len(items), n)
				return true
			case layers == 0 || strings.HasPrefix(f.Rule, "airspace."):
				reason = f
			}
			if !strings.HasPrefix(reason.Rule, "airspace.") {
				break
			}
		}
		if !shorterMayDo(reason) {
			break
		}
	}
	s.cannot(batch[0], reason)
	return false
}

func shorterMayDo(f *fault.Fault) bool {
	return strings.HasPrefix(f.Rule, "airspace.") || strings.HasPrefix(f.Rule, "geofence.") || strings.HasPrefix(f.Rule, "mission.") || strings.HasPrefix(f.Rule, "battery.")
}

// cannot decides what a refusal of even one line means.
func (s *sweeper) cannot(line int, f *fault.Fault) {
	switch {
	case strings.HasPrefix(f.Rule, "airspace."), f.Rule == fault.LinkDown, f.Rule == "geofence.stopping":
		s.locked(func() { s.hand.Waiting = f.Cause })
	case strings.HasPrefix(f.Rule, "geofence."):
		s.refused(s.hand.ID, f)
		s.locked(func() {
			s.barred[line], s.lines, s.spare, s.hand.Waiting = true, s.lines[1:], append(s.spare, line), ""
		})
	case s.hand.life.Err() == nil:
		s.refused(s.hand.ID, f)
		s.drop(s.hand, f.Cause)
	}
}

// items is a mission over the lines, reached at a height. The first lead items are the way there.
func (s *sweeper) items(at Status, lines []int, cruise geo.AboveHome) (items []Args, lead int) {
	add := func(p geo.LatLon, h geo.AboveHome) {
		items = append(items, Args{"latitude_deg": p.Lat, "longitude_deg": p.Lon, "relative_altitude_m": h})
	}
	last := at.Position.LatLon
	for i, index := range lines {
		l := s.Lines[index]
		if last.Distance(l.To) < last.Distance(l.From) {
			l.From, l.To = l.To, l.From
		}
		if i == 0 && geo.Abs(at.Position.Height-cruise) > 1 {
			add(last, cruise)
		}
		if i == 0 && cruise != s.Height {
			add(l.From, cruise)
		}
		add(l.From, s.Height)
		add(l.To, s.Height)
		if last = l.To; s.PhotoEvery != nil {
			items[len(items)-2]["photo_every_m"], items[len(items)-1]["photo_every_m"] = *s.PhotoEvery, 0
		}
	}
	if s.Speed != nil {
		items[0]["speed_m_s"] = *s.Speed
	}
	return items, len(items) - 2*len(lines)
}

type started struct {
	ID    string `json:"mission_id"`
	Count int    `json:"waypoint_count"`
}

func (s *sweeper) send(items []Args) (m started, f *fault.Fault) {
	result, f := s.members.Call(s.hand.life, s.hand.ID, sweepTool, Args{"items": items, "detour": true})
	if f == nil && (json.Unmarshal(result, &m) != nil || m.ID == "") {
		f = fault.New("fleet.unanswered", "call get_fleet_status", "its link is too slow: the mission has not started yet")
	}
	return m, f
}

// follow counts the lines as they are flown, until the mission ends.
func (s *sweeper) follow(m started, lead, items, lines int) {
	s.locked(func() { s.flying, s.answered, s.hand.Waiting = true, true, "" })
	defer s.locked(func() { s.flying = false })
	counted, seen := 0, false
	for sent := time.Now(); ; {
		goesOn := lifetime.Pause(s.hand.life, pollEvery)
		at := s.status(s.hand)
		if at.Mission != m.ID {
			if seen || time.Since(sent) > lostAfter {
				s.drop(s.hand, "it was given another mission")
			}
		} else {
			seen, counted = true, s.count(at, counted, lines, lead+m.Count-items)
			s.look(at)
		}
		switch {
		case !goesOn || seen && at.MissionStatus == state.Done:
			return
		case seen && at.MissionStatus != state.Running:
			s.drop(s.hand, "its mission is "+string(at.MissionStatus))
		}
	}
}

// count takes the lines that are behind the vehicle off its list. Points that were added to go round a zone count as
// if they all came first, so no line counts early. Nothing more counts once a mission has failed, since it may have skipped some.
func (s *sweeper) count(at Status, counted, lines, lead int) int {
	flown := min(max((at.Flown-lead)/2, counted), lines)
	if at.MissionStatus == state.Failed {
		return counted
	}
	s.locked(func() {
		more := flown - counted
		s.lines, s.hand.Done, s.report.Done = s.lines[more:], s.hand.Done+more, s.report.Done+more
		if at.Connected && lines > 0 {
			s.advanced = time.Now()
		}
	})
	return flown
}

// makeRoom takes a vehicle that has nothing to fly out of the height that the others work at.
func (s *sweeper) makeRoom() {
	at := s.status(s.hand)
	var hinders bool
	s.locked(func() {
		hinders = slices.ContainsFunc(s.sweepers, func(o *sweeper) bool { return o != s && !o.gone && strings.Contains(o.hand.Waiting, " "+at.ID+",") })
	})
	if !hinders || at.Position == nil {
		return
	}
	for _, layers := range []geo.AboveHome{2, 1, -1} {
		height := s.Height + layers*layer(at)
		if geo.Abs(height-at.Position.Height) < 2 {
			return
		}
		if m, f := s.send([]Args{{"relative_altitude_m": height}}); f == nil {
			s.follow(m, 1, 1, 0)
			return
		}
	}
}

// look takes a picture every few metres of a search.
func (s *sweeper) look(at Status) {
	if s.Label == "" || at.Position == nil || !at.Connected || s.looked != nil && s.looked.Distance(at.Position.LatLon) < lookEvery {
		return
	}
	s.looked = &at.Position.LatLon
	result, f := s.members.Call(s.hand.life, s.hand.ID, "detect_objects", Args{"labels": []string{s.Label}})
	var seen struct{ Objects []map[string]any }
	if f != nil && s.hand.life.Err() == nil {
		s.refused(s.hand.ID, f)
		s.drop(s.hand, "it cannot look: "+f.Cause)
		_, _ = s.members.Call(s.life, s.hand.ID, "hold", nil) // or it would keep its lines from the others
	}
	if f != nil || json.Unmarshal(result, &seen) != nil {
		return
	}
	for _, o := range seen.Objects {
		if o["status"] == "certain" && o["latitude_deg"] != nil {
			o["vehicle"] = at.ID
			s.locked(func() { s.report.Found = o })
			return
		}
	}
}
