package tools

import (
	"context"
	"fmt"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

var _ = toolset("missions", pauseMission, abortMission)

type plainWaypoint struct {
	state.Point
	Speed *geo.Speed `json:"speed_m_s,omitempty"`
}

// launchArgs are for a mission that may begin on the ground.
type launchArgs struct {
	Confirm bool `json:"confirm,omitempty" jsonschema:"to launch; ask your human"`
	Arm     bool `json:"arm,omitempty"`
}

type missionArgs struct {
	Waypoints []plainWaypoint `json:"waypoints"`
	launchArgs
}

type missionStarted struct {
	Started bool        `json:"mission_started"`
	Count   int         `json:"waypoint_count"`
	ID      string      `json:"mission_id"`
	Left    missionLeft `json:"left"`
	Note    string      `json:"note,omitempty"`
	Next    string      `json:"next"`
}

var flyMission = command(spec{Name: "fly_mission", Tier: action.Fly,
	Description: "Fly GPS waypoints in order, at metres above the launch point, then hover at the last. A speed holds from its leg on. " +
		"Needs an armed vehicle, or arm=true; on the ground it takes off. Returns as it starts: call wait."},
	func(a missionArgs) action.Action {
		m := action.FlyMission{Arm: a.Arm}
		for _, w := range a.Waypoints {
			m.Waypoints = append(m.Waypoints, action.Waypoint{Point: w.Point, Speed: w.Speed})
		}
		return m
	}, reportMission)

func reportMission(o gate.Outcome, c *invocation) missionStarted {
	s, limits := c.view.Snapshot(), c.view.Limits()
	way, flight, _ := safety.FlightTime(o.Action.(action.FlyMission), &s, limits)
	m, left, notes := &s.Mission, leftOf(way, flight, true, &s, limits), []string{c.note, noteOn(o), stagesNote(&s.Mission)}
	if _, basis := safety.Endurance(&s, limits); left.AtEnd != nil && limits.Endurance == 0 {
		notes = append(notes, "the battery estimate rests on "+basis)
	}
	return missionStarted{Started: true, Count: m.Count(), ID: m.ID, Left: left, Note: joinNotes(notes...), Next: "not finished yet: " + howToWait(flight)}
}

type resumeArgs struct {
	Item *int `json:"item,omitempty"`
	launchArgs
}

// resumption carries on with the latest mission.
func (a resumeArgs) resumption(s *state.Snapshot) (action.FlyMission, error) {
	m := &s.Mission
	resume := action.FlyMission{Of: m.ID, Arm: a.Arm, As: "resume_mission"}
	switch {
	case m.Route == nil:
		return resume, fault.New("mission.none", "call start_mission", "there is no mission to resume")
	case !m.Open():
		return resume, fault.New("mission.none", "call start_mission for a new one", "mission %s is over (%s: %s)", m.ID, m.Status, m.Why)
	case a.Item != nil && (*a.Item < 1 || *a.Item > m.Count()):
		return resume, fault.New(fault.BadArguments, fmt.Sprintf("give an item from 1 to %d", m.Count()), "the mission has no item %d", *a.Item)
	case a.Item != nil:
		resume.From = *a.Item
	}
	return resume, nil
}

var resumeMission = prepared(spec{Name: "resume_mission", Tier: action.Fly, Keywords: "continue carry on skip jump set current item",
	Description: "Carry on with a paused (hold) or interrupted mission from the same leg, or skip to an item (from 1). Then call wait."},
	func(ctx context.Context, c *invocation, a resumeArgs) (action.Action, error) {
		s := c.view.Settled(ctx, (*state.Snapshot).Connected)
		if !s.Connected() {
			return nil, gate.NoVehicle(&s)
		}
		if s.Mission.Status == state.Running && a.Item == nil {
			return nil, fault.New("mission.running", "call wait; or give item, to skip", "mission %s is running already, at item %d of %d", s.Mission.ID, s.Mission.Current(), s.Mission.Count())
		}
		if away, shift := action.Relaunched(&s); away > 0 && s.Mission.Open() {
			c.note = fmt.Sprintf("the latest launch point is %.0f m from where the mission began: its heights are moved by %+.0f m to keep the route where it was, "+
				"and its own return goes to where it began, but return_to_launch to the latest", away, shift)
		}
		return a.resumption(&s)
	}, reportMission)

type missionStopped struct {
	Status  state.Status `json:"status"`
	ID      string       `json:"mission_id"`
	Current int          `json:"current_item"`
	Count   int          `json:"item_count"`
	Next    string       `json:"next"`
}

func reportStop(_ gate.Outcome, c *invocation) missionStopped {
	s := c.view.Snapshot()
	m := &s.Mission
	return missionStopped{Status: m.Status, ID: m.ID, Current: m.Current(), Count: m.Count(), Next: whatNext(&s)}
}

var pauseMission = command(spec{Name: "pause_mission", Tier: action.Recover, Idempotent: true,
	Description: "Stop a running mission and hover, as hold does; resume_mission carries on. With no mission running it moves nothing."},
	always[none](action.StopMission{}), reportStop)

var abortMission = command(spec{Name: "abort_mission", Tier: action.Recover, Idempotent: true, Keywords: "cancel give up end",
	Description: "Give the mission up for good. A vehicle that is flying it stops and hovers: then call return_to_launch or land."},
	always[none](action.StopMission{Abort: true}), reportStop)

var orbit = command(spec{Name: "orbit", Tier: action.Fly,
	Description: "Fly one clockwise circle round a GPS point, as a mission that starts and ends at its nearest point." + thenWait},
	func(a action.Orbit) action.Action { return a }, reportMission)
