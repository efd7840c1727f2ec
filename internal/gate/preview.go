package gate

import (
	"context"
	"slices"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// Preview is what the gate would make of a mission now, if its launch were confirmed. Nothing is sent for it.
type Preview struct {
	State    state.Snapshot
	Limits   safety.Limits
	Mission  action.FlyMission
	Refusals []*fault.Fault
	// Stages are the uploads that it would take. There are none for a mission that makes no sense.
	Stages [][]mav.MissionItemInt
}

// senseless are the rules after which a mission cannot even be compiled.
var senseless = []string{"coordinates.range", "mission.size", "mission.item", "speed.range", "position.unknown", "vehicle.unsupported"}

// Preview judges and compiles a mission.
func (v View) Preview(ctx context.Context, m action.FlyMission) Preview {
	s := v.Judgeable(ctx)
	return v.preview(m, s, v.craft.limits(&s))
}

// Judgeable is the snapshot once no rule lacks a report for a launch or a motion. It waits for that as long as a command would.
func (v View) Judgeable(ctx context.Context) state.Snapshot {
	for since := time.Now(); ; {
		changed := v.Changed()
		s := v.Snapshot()
		if !slices.ContainsFunc(v.Obstacles(&s), safety.Transient) || patience(&s) <= 0 && (!s.Connected() || s.Now.Sub(since) >= nextReport) {
			return s
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return s
		}
	}
}

func (v View) preview(m action.FlyMission, s state.Snapshot, l safety.Limits) Preview {
	m.Arm = true
	p := Preview{State: s, Limits: l}
	a, _ := settle(m, &s, p.Limits)
	p.Mission = a.(action.FlyMission)
	p.Refusals = safety.CheckAll(safety.Input{Action: a, State: &s, Limits: p.Limits, Confirmed: true})
	driver, ok := v.craft.Reader().(autopilot.Driver)
	if !ok || slices.ContainsFunc(p.Refusals, func(f *fault.Fault) bool { return slices.Contains(senseless, f.Rule) }) {
		return p
	}
	for course := courseOf(p.Mission, &s, p.Limits); len(course.Waypoints) > 0; course.OnGround = false {
		plan := driver.Compile(course)
		course.From.At = course.Waypoints[len(plan.Seqs)-1].LatLon
		p.Stages, course.Waypoints = append(p.Stages, plan.Items), course.Waypoints[len(plan.Seqs):]
	}
	return p
}
