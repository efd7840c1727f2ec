package gate

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// Unjournalled is the rule id for a mission that was not started because its journal could not be written.
const Unjournalled = "mission.unrecorded"

var _ = sends((*session).stopMission)

// flyMission goes by the state that was judged: a mission allowed in the air must not become a launch if the vehicle has just touched down.
func (x *session) flyMission(ctx context.Context, a action.FlyMission, s state.Snapshot) error {
	onGround := !s.Flying()
	// Both firmwares begin to fly a mission that is uploaded in mission mode, before it has been read back.
	if s.Heartbeat.Value.Mode.Word == state.InMission || s.Mission.Status == state.Running && !a.Continues {
		if err := x.leaveMission(ctx, onGround); err != nil {
			return err
		}
	}
	plan := x.driver.Compile(courseOf(a, &s, x.craft.limits(&s)))
	m, err := x.store(ctx, a, plan, &s)
	if err != nil {
		return err
	}
	started := false
	start := func() (err error) {
		if started, err = x.startStage(ctx, m, plan); err != nil {
			now := x.Snapshot()
			return fault.From(err).Quoting(now.Complaints(s.Now)) // PX4 gives its reason at the upload
		}
		return nil
	}
	if onGround {
		err = x.launch(ctx, a.Arm, start)
	} else if err = x.stillFit(); err == nil {
		err = start()
	}
	switch {
	case err == nil || started:
	case a.Of == "":
		m.Become(state.Failed, "it was not started: "+err.Error())
		x.RestoreMission(m)
	default:
		x.craft.journal().Rewrite() // the mission stands as it did
	}
	return err
}

func courseOf(a action.FlyMission, s *state.Snapshot, l safety.Limits) autopilot.Course {
	return autopilot.Course{Waypoints: safety.WithStops(a.Waypoints, s, l), From: s.Position.Value, OnGround: !s.Flying(), Lands: a.Ending != state.EndHold}
}

func (x *session) stillFit() error {
	s := x.Snapshot()
	if !s.Flying() {
		return fault.New("state.not_flying", "call takeoff, then repeat the call", "the vehicle landed or fell silent during the upload; the mission was not started")
	}
	if f := x.check(&s); f != nil {
		return f
	}
	return nil
}

func (x *session) leaveMission(ctx context.Context, onGround bool) error {
	if onGround {
		x.Abandon("replaced by a new mission") // or the old one would take the change of mode for a pilot's
		return x.driver.Park(ctx, x)
	}
	return x.hold(ctx)
}

// store puts a stage on the autopilot, and gives the mission as it will stand once that has started.
// A new mission is on the disk before the upload, and replaces the one before only after it.
func (x *session) store(ctx context.Context, a action.FlyMission, plan autopilot.Plan, s *state.Snapshot) (state.Mission, error) {
	journal, m := x.craft.journal(), newMission(a, s)
	if a.Of == "" {
		if err := journal.Draft(m); err != nil {
			return m, unjournalled(err)
		}
		defer journal.DropDraft()
	}
	release, err := x.craft.lists.take(ctx)
	if err != nil {
		return m, err
	}
	defer release()
	x.SettleMission()
	digest, err := plan.Store(ctx, x)
	earlier := x.Snapshot().Mission
	if err != nil && earlier.Open() && !a.Continues {
		return m, fault.From(err).Adding("mavgate still has mission %s whole, and resume_mission uploads it again", earlier.ID)
	} else if err != nil {
		return m, err
	}
	if a.Of != "" {
		m = earlier
	}
	stage := stageOf(a, plan, m.Count())
	stage.Digest = digest
	enter(&m, a, stage, x.Snapshot())
	if err := journal.Start(m); err != nil {
		return m, unjournalled(err)
	}
	return m, nil
}

func unjournalled(err error) error {
	return fault.New(Unjournalled, "the operator must free or mend the disk; hold, land and return_to_launch still work",
		"the mission was not started, because its journal cannot be written: %v", err)
}

func newMission(a action.FlyMission, s *state.Snapshot) state.Mission {
	items := slices.DeleteFunc(slices.Clone(a.Waypoints), func(w action.Waypoint) bool { return w.Item == 0 })
	return state.Mission{ID: "m-" + strings.ToLower(rand.Text()[:8]), Name: a.Name(), Origin: action.LaunchPoint(s), Route: &state.Route{Waypoints: items, Ending: a.Ending, Partial: a.Partial}}
}

func stageOf(a action.FlyMission, plan autopilot.Plan, count int) *state.Stage {
	stage := &state.Stage{Course: a.Waypoints, First: count, Seqs: plan.Seqs, Lands: plan.Lands, Lingers: plan.Lingers, Stored: len(plan.Items)}
	if i := slices.IndexFunc(a.Waypoints, func(w action.Waypoint) bool { return w.Item != 0 }); i >= 0 {
		stage.First = a.Waypoints[i].Item - 1
	}
	return stage
}

// enter moves a mission to the start of a stage.
func enter(m *state.Mission, a action.FlyMission, stage *state.Stage, s state.Snapshot) {
	// What lies ahead again is no longer left out.
	var leftOut [][2]int
	for _, run := range append(slices.Clip(m.LeftOut), [2]int{m.Behind + 1, a.From - 1}) {
		if run[1] = min(run[1], stage.First); run[0] <= run[1] {
			leftOut = append(leftOut, run)
		}
	}
	m.Stage, m.Cleared, m.Superseded = stage, m.Doubts, false
	m.Status, m.Standing = state.Running, state.Standing{Behind: stage.First, LeftOut: leftOut, Uptime: s.Uptime,
		Missed: slices.DeleteFunc(slices.Clone(m.Missed), func(item int) bool { return item > stage.First })}
	m.Seen = s.Position.Value.Point()
	m.Revision++
}

// startStage follows the mission after a start whose outcome is unknown too, so that the truth comes out when the link is back.
func (x *session) startStage(ctx context.Context, m state.Mission, plan autopilot.Plan) (followed bool, err error) {
	x.craft.paced.Store(false)
	before := x.Snapshot()
	defer x.Suspend()()
	x.craft.endStreams(x.outcome.Action, nil)
	port := &onCourse{session: x}
	if _, err = port.explain(x.driver.StartMission(ctx, port, plan)); err != nil && !fault.From(err).OutcomeUnknown {
		return false, err
	}
	switch a := x.outcome.Action.(action.FlyMission); {
	case a.Of == "":
		m.Log("started")
	case a.Continues:
	case a.From != 0:
		m.Log("sent to waypoint %d on request", a.From)
	case m.Behind == m.Count():
		m.Log("resumed for its ending")
	default:
		m.Log("resumed towards waypoint %d", m.Current())
	}
	after := x.Snapshot()
	before.Now, before.Clock = after.Now, after.Clock
	x.BeginMission(state.Order{Name: x.Action.Name(), By: x.By, Why: x.why}, m, before)
	return true, err
}

// stopMission moves only a vehicle that is flying a mission: it must not cancel a landing or a return, which may still be on its way.
func (x *session) stopMission(ctx context.Context, a action.StopMission, s *state.Snapshot) (err error) {
	if !s.Disarmed() && (s.Mission.Status == state.Running || s.Order.Status != state.Running && s.Heartbeat.Value.Mode.Word == state.InMission) {
		err = x.hold(ctx)
	}
	if a.Abort && (err == nil || fault.From(err).OutcomeUnknown) {
		x.CloseMission("by " + a.Name())
	}
	return err
}
