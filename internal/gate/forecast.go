package gate

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

// Forecast puts a row of actions to the rules, each in the state that those before it would leave. Nothing is sent for it.
// It supposes level ground and calm air, and that people stay where they are. Other aircraft are left out.
type Forecast struct {
	// State is the vehicle after the latest action. Its readings do not age.
	State  state.Snapshot
	Limits safety.Limits
	// Adrift is set while the vehicle's place cannot be foreseen. State then has the last that could.
	Adrift bool
	// Guessed is set while its place rests on a guess at its heading. The rules are applied to that all the same.
	Guessed bool
	// Time and Way are estimates, which leave out what is flown adrift.
	Time time.Duration
	Way  geo.Meters

	view View
	// strayed is set after a launch from a place that is not known, which is then home.
	strayed bool
	// returned is set while the latest motion was a return.
	returned bool
	// unsteered is set while the nose points wherever a mission has left it.
	unsteered bool
	flights   []flight
	// recording is set while the last of flights is still being added to.
	recording bool
}

// Verdict is what a forecast makes of an action.
type Verdict struct {
	Refusal *fault.Fault
	Tier    action.Tier
	// Partial is set when some rule could not be applied, for want of the vehicle's place or of a reading from it.
	Partial bool
	// Needless is set for a recovery whose end is reached already.
	Needless bool
}

// Forecast starts from the present state. It looks past read-only mode and the read scope, so that a plan can be tried before control is allowed.
func (v View) Forecast(ctx context.Context) *Forecast {
	s := v.Judgeable(ctx)
	f := &Forecast{State: s, Limits: v.craft.limits(&s), view: v}
	f.Limits.ReadOnly, f.State.Link.Replay = false, false
	if s.Flying() {
		f.record()
	}
	return f
}

// Try judges an action and, unless it is refused, moves on to its end. Fixed says that its course, once begun,
// does not depend on where the vehicle is.
func (f *Forecast) Try(r Request, fixed bool) Verdict {
	a, covered := f.view.craft.grants.apply(&r, &f.State)
	a, partial := unprepared(a)
	unsure := action.Steers(a) && (f.Adrift || f.Guessed)
	if f.Adrift && fixed && !f.strayed {
		f.joinCourse(a)
	}
	f.doubt(a, fixed)
	a, _ = settle(a, &f.State, f.Limits)
	_, mission := a.(action.FlyMission)
	in := (&job{Request: r, craft: f.view.craft, confirmed: covered || mission && f.armedByPlan()}).input(a, &f.State)
	in.Limits, in.ReadScope = f.Limits, false
	v := Verdict{Tier: in.Tier(), Partial: partial || unsure || f.Guessed && action.Steers(a)}
	refusals := safety.CheckAll(in)
	if _, streams := a.(action.Stream); partial && !streams || f.Adrift && action.Steers(a) {
		refusals = slices.DeleteFunc(refusals, func(r *fault.Fault) bool { return !holdsAnywhere(r.Rule) })
	}
	switch {
	case len(refusals) == 0:
		v.Refusal = f.carryOut(a)
		v.Partial = v.Partial || f.Adrift && action.Steers(a)
	case refusals[0].Rule == "state.on_ground" && f.reached(a):
		v.Needless = true
	default:
		v.Refusal = refusals[0]
	}
	return v
}

// doubt keeps track of what rests on the heading after a mission, which the firmware chooses and may not have reached.
func (f *Forecast) doubt(a action.Action, fixed bool) {
	byNose, heading := false, (*geo.Degrees)(nil)
	switch a := a.(type) {
	case action.Move:
		byNose = a.Forward != 0 || a.Right != 0
	case action.Turn:
		heading = &a.Heading
	case action.Goto:
		heading = a.Heading
	case action.GotoOffset:
		heading = a.Heading
	case action.FlyMission, action.Orbit, action.Return:
		_, returns := a.(action.Return)
		f.Guessed, f.unsteered = (f.Guessed || f.unsteered) && !fixed && !returns, true
		return
	}
	f.Guessed, f.unsteered = (f.Guessed || f.unsteered && byNose) && !fixed, f.unsteered && heading == nil
}

// unprepared gives an action as it can be judged without the readings that the gate takes from the vehicle first.
func unprepared(a action.Action) (_ action.Action, partial bool) {
	if stream, ok := a.(action.Stream); ok {
		stream.Handling.OnLoss = action.LossStays
		a = stream
	}
	return a, preparers[reflect.TypeOf(a)] != nil
}

// holdsAnywhere reports whether a rule needs neither the vehicle's place nor a reading from it.
func holdsAnywhere(rule string) bool {
	family, _, _ := strings.Cut(rule, ".")
	return slices.Contains([]string{"link", "vehicle", "owner", "launch"}, family) || slices.Contains([]string{"state.unknown", "state.not_armed",
		"state.not_flying", "state.armed", "speed.range", "shape.range", "stream.range", "payload.range", "mission.size", "mission.item"}, rule)
}

// armedByPlan reports whether the forecast has armed the vehicle, whose confirmation then covers a mission.
func (f *Forecast) armedByPlan() bool {
	return f.State.Arming.Count == supposedArming && !f.State.Disarmed()
}

// joinCourse supposes that the vehicle has got to the first point of an action, so that all but the way there can be judged.
func (f *Forecast) joinCourse(a action.Action) {
	a, _ = settle(a, &f.State, f.Limits)
	if leg, ok := f.legOf(a); ok && f.State.Flying() && len(leg.Waypoints) > 0 && leg.Waypoints[0].Valid() {
		f.arrive(state.Point{LatLon: leg.Waypoints[0].LatLon, Height: f.here().Height}, f.State.Attitude.Value.Yaw)
		f.Adrift = false
	}
}

// reached reports whether a parked vehicle is where a recovery would leave it. One that has landed in a field has not returned.
func (f *Forecast) reached(a action.Action) bool {
	const atHome geo.Meters = 3
	_, returns := a.(action.Return)
	// Home alone would not tell, since PX4 moves it to wherever it disarms.
	near := func(to *geo.LatLon) bool { return to != nil && f.here().Distance(*to) <= atHome }
	return !returns || f.returned || !f.Adrift && near(&f.State.Home.Value.At) && near(f.State.Anchor)
}

// drift gives up the vehicle's place, after a motion whose end cannot be foreseen.
func (f *Forecast) drift() {
	f.arrive(f.here(), f.State.Attitude.Value.Yaw)
	f.Adrift, f.unsteered, f.recording = true, true, false
}

// Wait lets time pass. With none, it is the end of the order that was running at the start.
func (f *Forecast) Wait(span *time.Duration) (v Verdict) {
	s, o := &f.State, f.State.Order
	running := o.Status == state.Running
	switch {
	case span == nil && !running:
		return Verdict{Needless: true}
	case running && s.Flying():
		lands := o.Returning || o.Name == action.Land{}.Name() || s.Mission.Status == state.Running && s.Mission.Route.Ending != state.EndHold
		if f.drift(); lands && span == nil {
			f.touchDown()
		}
		v.Partial = true
	}
	if span != nil && s.Flying() {
		stay := action.Waypoint{Point: f.here(), Speed: f.cruise(), Hold: span.Seconds()}
		v.Refusal = f.fly(action.FlyMission{Waypoints: []action.Waypoint{stay}, Ending: state.EndHold}, false)
	} else if span != nil {
		f.Time += *span
	}
	return v
}
