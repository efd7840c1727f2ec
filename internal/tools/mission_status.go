package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

const (
	// LongestCall is how long get_mission_status may be asked to wait.
	LongestCall = time.Hour
	// reportEvery keeps alive a host that ends a call which makes no progress.
	reportEvery = 10 * time.Second
	// shownEvents bounds a result's events, and a longer run of like ones than shownAlike becomes one.
	shownEvents, shownAlike = 20, 5
)

type statusArgs struct {
	Since int     `json:"since,omitempty" jsonschema:"a cursor"`
	Wait  float64 `json:"wait_s,omitempty" jsonschema:"first wait for its end or an alert; up to 3600"`
}

type missionStatus struct {
	Status  state.Status `json:"status" jsonschema:"none, running, paused, done, failed or aborted"`
	ID      *string      `json:"mission_id"`
	Current *int         `json:"current_item"`
	Count   int          `json:"item_count"`
	Events  []string     `json:"events"`
	*missionDetail
	Note string `json:"note,omitempty"`
	Next string `json:"next,omitempty"`
}

type missionDetail struct {
	Detail  string        `json:"detail" jsonschema:"what it is doing, or why it is not running"`
	Left    missionLeft   `json:"left"`
	Vehicle missionPlaces `json:"vehicle"`
	Cursor  int           `json:"cursor"`
}

// missionLeft holds estimates, which for a mission that is not running are those of a resumption.
type missionLeft struct {
	Items   int          `json:"items"`
	Ending  state.Ending `json:"ending"`
	Way     *geo.Meters  `json:"distance_m"`
	Seconds *float64     `json:"time_s"`
	AtEnd   *float64     `json:"battery_percent_at_end"`
}

type missionPlaces struct {
	Position *position  `json:"position"`
	InAir    *bool      `json:"in_air"`
	Battery  *float64   `json:"battery_percent"`
	Origin   geo.LatLon `json:"mission_origin" jsonschema:"the launch point that it began from"`
}

func leftOf(way geo.Meters, flight time.Duration, known bool, s *state.Snapshot, limits safety.Limits) missionLeft {
	m := &s.Mission
	charge, charged := safety.ChargeAfter(flight, s, limits)
	return missionLeft{Items: m.Count() - m.Behind, Ending: m.Route.Ending, Way: when(known, geo.Round(way, 0)), Seconds: when(known, geo.Round(flight.Seconds(), 0)),
		AtEnd: when(known && charged, geo.Round(max(charge, 0), 0))}
}

var getMissionStatus = query(spec{Name: "get_mission_status",
	Description: "The latest mission, whoever started it: status, the item being flown to (from 1), what is left, events, why it stopped and what to do next."},
	func(ctx context.Context, c *invocation, a statusArgs) (missionStatus, error) {
		if a.Wait < 0 || a.Wait > LongestCall.Seconds() || a.Since < 0 {
			return missionStatus{}, fault.New(fault.BadArguments, fmt.Sprintf("give wait_s from 0 to %g, and since as a cursor of 0 or more", LongestCall.Seconds()),
				"wait_s is %g and since is %d", a.Wait, a.Since)
		}
		if c.view.Snapshot().Mission.Route != nil {
			c.view.Settled(ctx, func(s *state.Snapshot) bool {
				m := &s.Mission
				return streaming(s) && (m.Status != state.Running || m.TimeLeft > 0 && m.Cleared == m.Doubts)
			})
		}
		s := c.outwait(ctx, duration(a.Wait))
		return missionStatusOf(&s, c.view.Limits(), a.Since), nil
	})

// outwait gives the snapshot once no mission runs, there is a new alert, or the time is up.
func (c *invocation) outwait(ctx context.Context, limit time.Duration) state.Snapshot {
	lastAlert := func(s *state.Snapshot) (id int) {
		for _, a := range s.Alerts {
			id = a.ID
		}
		return id
	}
	first, deadline := c.view.Snapshot(), time.After(limit)
	for reported := (time.Time{}); limit > 0; {
		changed := c.view.Changed()
		s := c.view.Snapshot()
		if s.Mission.Status != state.Running && s.Pending == "" || lastAlert(&s) != lastAlert(&first) {
			break
		}
		if c.Progress != nil && s.Now.Sub(reported) >= reportEvery {
			reported = s.Now
			c.Progress(geo.Round(s.Now.Sub(first.Now).Seconds(), 0), limit.Seconds(), s.Order.Detail)
		}
		select {
		case <-changed:
		case <-deadline:
			limit = 0
		case <-ctx.Done():
			limit = 0
		}
	}
	return c.view.Snapshot()
}

func missionStatusOf(s *state.Snapshot, limits safety.Limits, since int) missionStatus {
	m := &s.Mission
	r := missionStatus{Status: m.Status, ID: unlessZero(m.ID), Current: unlessZero(m.Current()), Count: m.Count(), Events: eventsSince(m, since), Next: whatNext(s)}
	var notes []string
	if s.Pending != "" {
		notes = append(notes, s.Pending+" is on its way to the vehicle, and this does not show it yet")
	}
	switch running := m.Status == state.Running; {
	case running && !s.Connected():
		notes = append(notes, "this is the last that was heard, and the autopilot flies on by itself: "+s.Link.Problem)
	case running && m.Cleared != m.Doubts:
		notes = append(notes, "mavgate is reading the mission back, to be sure that the autopilot still holds this one")
	case running:
		notes = append(notes, stagesNote(m))
	case s.Flying() && s.Heartbeat.Value.Mode.Word == state.InMission:
		notes = append(notes, "whatever the status says, the vehicle is flying a mission, which mavgate is not following")
	}
	if r.Note = joinNotes(notes...); m.Route == nil {
		return r
	}
	t := telemetryOf(s)
	way, flight, known := safety.Outlook(s, limits)
	r.missionDetail = &missionDetail{Detail: m.Why, Left: leftOf(way, flight, known, s, limits), Cursor: m.EventCount,
		Vehicle: missionPlaces{Position: t.Position, InAir: t.InAir, Origin: geo.LatLon{Lat: geo.Round(m.Origin.At.Lat, 7), Lon: geo.Round(m.Origin.At.Lon, 7)}}}
	if t.Battery != nil {
		r.Vehicle.Battery = t.Battery.Percent
	}
	if m.Status == state.Running {
		r.Detail = s.Order.Detail
	}
	return r
}

func joinNotes(notes ...string) string {
	return strings.Join(slices.DeleteFunc(notes, func(n string) bool { return n == "" }), "; ")
}

// stagesNote tells of the one case in which a mission needs mavgate and the link.
func stagesNote(m *state.Mission) string {
	if m.Stage == nil || len(m.Stage.Seqs) == len(m.Stage.Course) {
		return ""
	}
	held := slices.MaxFunc(m.Stage.Course[:len(m.Stage.Seqs)], func(a, b state.Waypoint) int { return a.Item - b.Item })
	return fmt.Sprintf("the autopilot holds the mission as far as item %d; it hovers there until mavgate has sent more", held.Item)
}

func howToWait(left time.Duration) string {
	if left < 3*longestWait {
		return "call wait"
	}
	return fmt.Sprintf("it goes on without you for about %s; call get_mission_status with wait_s, as long as your host allows a call to take, or wait", left.Round(10*time.Second))
}

func whatNext(s *state.Snapshot) string {
	switch m := &s.Mission; {
	case s.Pending != "":
		return "call wait"
	case m.Status == state.Running:
		return howToWait(m.TimeLeft)
	case s.Commander() != state.Agents:
		return "the " + string(s.Commander()) + " has the aircraft; tell your human"
	case s.Order.Status == state.Running && s.Order.Name != "hold":
		return s.Order.Name + " is under way: call wait"
	case m.Open() && m.Behind == m.Count() && len(m.Missed) > 0:
		return fmt.Sprintf("tell your human; resume_mission(item=%d) would fly it again from the first item that was skipped", m.Missed[0])
	case m.Open() && m.Behind == m.Count() && s.Disarmed():
		return "no items are left, and the vehicle is on the ground; tell your human where"
	case m.Open() && s.Disarmed():
		return fmt.Sprintf("it is on the ground, unfinished; with your human's consent, resume_mission(arm, confirm) carries on towards item %d", m.Current())
	case m.Open():
		return howToCarryOn(m) + ", or return_to_launch or land"
	case s.Flying():
		return "still in the air: give the next order, or land"
	}
	return ""
}

func howToCarryOn(m *state.Mission) string {
	if m.Behind == m.Count() {
		return "call resume_mission for its ending"
	}
	return fmt.Sprintf("call resume_mission to carry on towards item %d of %d", m.Current(), m.Count())
}

// eventsSince keeps a long flight's events short: a run of waypoints passed in the same way becomes one event.
func eventsSince(m *state.Mission, since int) []string {
	if since > m.EventCount {
		since = 0 // a cursor of an earlier mission
	}
	events := m.Events[max(len(m.Events)-(m.EventCount-since), 0):]
	lost, shown := m.EventCount-since-len(events), []string{}
	for len(events) > 0 {
		verb, first, rest, ok := splitEvent(events[0])
		n := 1
		for ok && n < len(events) && events[n] == fmt.Sprintf("%s waypoint %d%s", verb, first+n, rest) {
			n++
		}
		if n > shownAlike {
			shown = append(shown, fmt.Sprintf("%s waypoints %d to %d%s", verb, first, first+n-1, rest))
		} else {
			shown = append(shown, events[:n]...)
		}
		events = events[n:]
	}
	if lost > 0 || len(shown) > shownEvents {
		return append([]string{"(earlier events are in the mission's journal)"}, shown[max(len(shown)-shownEvents, 0):]...)
	}
	return shown
}

func splitEvent(event string) (verb string, item int, rest string, ok bool) {
	if _, err := fmt.Sscanf(event, "%s waypoint %d", &verb, &item); err != nil {
		return "", 0, "", false
	}
	rest, ok = strings.CutPrefix(event, fmt.Sprintf("%s waypoint %d", verb, item))
	return verb, item, rest, ok
}
