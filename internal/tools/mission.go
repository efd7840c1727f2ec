package tools

import (
	"context"
	"fmt"

	"mavgate/internal/action"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

type plainWaypoint struct {
	state.Point
	Speed *geo.Speed `json:"speed_m_s,omitempty"`
}

type missionArgs struct {
	Waypoints []plainWaypoint `json:"waypoints"`
	Confirm   bool            `json:"confirm,omitempty" jsonschema:"needed on the ground, unless your own arm is under 2 minutes old"`
	Arm       bool            `json:"arm,omitempty" jsonschema:"arm first; ask your human"`
}

type missionStarted struct {
	Started bool   `json:"mission_started"`
	Count   int    `json:"waypoint_count"`
	ID      string `json:"mission_id"`
	Note    string `json:"note,omitempty"`
	Next    string `json:"next"`
}

var flyMission = command(spec{Name: "fly_mission", Tier: action.Fly,
	Description: "Fly waypoints in order, at metres above the launch point, then hover at the last: it does not land. speed_m_s holds from the leg to its waypoint on. " +
		"Needs an armed vehicle, or arm=true; on the ground it takes off. Returns as it starts: call wait."},
	func(a missionArgs) action.Action {
		m := action.FlyMission{Arm: a.Arm}
		for _, w := range a.Waypoints {
			m.Waypoints = append(m.Waypoints, action.Waypoint{Point: w.Point, Speed: w.Speed})
		}
		return m
	}, reportMission)

func reportMission(o gate.Outcome, c *invocation) missionStarted {
	return missionStarted{Started: true, Count: len(o.Action.(action.FlyMission).Waypoints), ID: c.view.Snapshot().Mission.ID,
		Note: noteOn(o), Next: "not finished yet: call wait"}
}

type missionStatus struct {
	Status  state.Status `json:"status" jsonschema:"none, running, paused, done, failed or aborted"`
	ID      *string      `json:"mission_id"`
	Current *int         `json:"current_item"`
	Count   int          `json:"item_count"`
	Events  []string     `json:"events"`
	Note    string       `json:"note,omitempty"`
	Next    string       `json:"next,omitempty"`
}

var getMissionStatus = query(spec{Name: "get_mission_status",
	Description: "The latest fly_mission: none, running, paused, done, failed or aborted; the waypoint being flown to (from 1); its events."},
	func(_ context.Context, c *invocation, _ none) (missionStatus, error) {
		s := c.view.Snapshot()
		m := s.Mission
		r := missionStatus{Status: m.Status, ID: unlessZero(m.ID), Current: unlessZero(m.Current), Count: m.Count, Events: append([]string{}, m.Events...)}
		switch {
		case m.Status == state.Running && !s.Connected():
			r.Note = "this is the last that was heard: " + s.Link.Problem
		case m.Status == state.Running:
			r.Next = "call wait"
		case s.Flying() && s.Heartbeat.Value.Mode.Word == state.InMission:
			r.Note = "whatever the status says, the vehicle is flying a mission, which mavgate is not following"
		case m.Status == state.Paused:
			r.Next = howToCarryOn(m)
		}
		return r, nil
	})

func howToCarryOn(m state.Mission) string {
	return fmt.Sprintf("to carry on, call fly_mission with its waypoints %d to %d", m.Current, m.Count)
}

var orbit = command(spec{Name: "orbit", Tier: action.Fly,
	Description: "Fly one clockwise circle round a GPS point, as a mission that starts and ends at its nearest point." + thenWait},
	func(a action.Orbit) action.Action { return a }, reportMission)
