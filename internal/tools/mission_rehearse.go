package tools

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/mission/rehearse"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// rehearsalTime is host time, and many times what the longest rehearsal takes.
const rehearsalTime = 30 * time.Second

var _ = toolset("missions", rehearseMission)

// rehearsalStage lets one rehearsal run at a time, since each takes a whole core from the gate.
type rehearsalStage struct{ taken atomic.Bool }

type rehearsal struct {
	Allowed  bool           `json:"would_start"`
	Refusals []*fault.Fault `json:"refusals"`
	Count    int            `json:"item_count"`
	Ending   state.Ending   `json:"ending"`
	*rehearse.Result
	Estimate string `json:"estimate"`
	Note     string `json:"note,omitempty"`
	Next     string `json:"next"`
}

var rehearseMission = query(spec{Name: "rehearse_mission", Pictures: true, Keywords: "simulate dry run preview try check estimate battery time picture map route",
	Description: "Fly a mission in a fast simulator from the vehicle's present state, sending nothing. Takes items, pattern or file as start_mission does, or none for the rest of an unfinished mission. " +
		"Gives estimates of duration, distance, battery at the end and the room left to each limit, any refusal, and a picture."},
	func(ctx context.Context, c *invocation, a sameSource) (rehearsal, error) {
		stage := kept[rehearsalStage](c.catalog)
		if !stage.taken.CompareAndSwap(false, true) {
			return rehearsal{}, fault.New("vehicle.busy", "try again in a few seconds", "another rehearsal is running")
		}
		defer stage.taken.Store(false)
		ctx, cancel := context.WithTimeout(ctx, rehearsalTime)
		defer cancel()

		m, next, err := c.toRehearse(ctx, missionSource(a))
		if err != nil {
			return rehearsal{}, err
		}
		p := c.view.Preview(ctx, m)
		if len(p.Stages) == 0 && len(p.Refusals) > 0 {
			return rehearsal{}, p.Refusals[0]
		}
		// A refused flight of hours is one to a wrong place, and its figures would bury that.
		if _, flight, _ := safety.FlightTime(p.Mission, &p.State, p.Limits); len(p.Refusals) > 0 && flight > rehearse.Longest {
			return rehearsal{}, p.Refusals[0]
		}
		in, basis := rehearse.InputOf(&p)
		result, err := rehearse.Fly(ctx, in)
		if err != nil && len(p.Refusals) == 0 {
			return rehearsal{}, err
		}
		c.picture = rehearse.Picture(in, result)
		r := rehearsal{Allowed: len(p.Refusals) == 0, Refusals: append([]*fault.Fault{}, p.Refusals...), Count: p.Mission.Items(), Ending: p.Mission.Ending,
			Result: when(err == nil, result), Note: c.note, Next: next,
			Estimate: fmt.Sprintf("these figures are estimates, from a simulator with stock tuning in calm air; a full battery is taken to last %s, by %s", in.Endurance.Round(time.Minute), basis)}
		if !r.Allowed {
			r.Next = "the gate would refuse this: follow the remedies, and rehearse again"
		} else if !result.Finished {
			r.Next = "the rehearsal did not get to the end: read problem before you fly this"
		}
		return r, nil
	})

func (c *invocation) toRehearse(ctx context.Context, from missionSource) (m action.FlyMission, next string, err error) {
	if s := c.view.Snapshot(); from.forms() == 0 && s.Mission.Open() {
		m, err = resumeArgs{}.resumption(&s)
		return m, "nothing was flown; " + whatNext(&s), err
	}
	m, err = c.missionFrom(ctx, from)
	return m, "nothing was flown: start_mission with the same arguments flies it", err
}
