package safety

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/sharedtest"
	"mavgate/internal/state"
)

const allowed = ""

// verdict is an input, and the rule that must be the first to refuse it.
type verdict struct {
	name, want string
	in         Input
}

var (
	hop     = goTo(10, 0)
	takeoff = action.Takeoff{Height: 10, Arm: true}
	tour    = mission(point(10, 0, 10))
)

func authorityCases() []verdict {
	readOnly := func(in *Input) { in.Limits.ReadOnly = true }
	return []verdict{
		{"a goto", allowed, input(hop)},
		{"a launch", allowed, input(takeoff, parked)},
		{"read-only", "control.read_only", input(action.Land{}, readOnly)},
		{"read-only, for the operator too", "control.read_only", input(action.Land{}, readOnly, by(state.Operator))},
		{"read scope", "caller.scope", input(action.Hold{}, func(in *Input) { in.ReadScope = true })},
		{"a recording", "link.read_only", input(action.Hold{}, func(in *Input) { in.State.Link.Replay = true })},
		{"unconfirmed arm", "launch.confirm", input(action.Arm{}, parked, unconfirmed)},
		{"unconfirmed take-off", "launch.confirm", input(takeoff, parked, unconfirmed)},
		{"unconfirmed mission from the ground", "launch.confirm", input(tour, idling, unconfirmed)},
		{"unconfirmed mission in the air", allowed, input(tour, unconfirmed)},
		{"heard just in time", allowed, input(hop, func(in *Input) { in.State.Link.LastHeard = aged })},
		{"silent", "link.down", input(hop, silent)},
		{"never heard", "link.down", input(action.Land{}, func(in *Input) { in.State.Identity = state.Identity{} })},
		{"an aeroplane", "vehicle.unsupported", input(action.Land{}, func(in *Input) { in.State.Identity.Supported = false })},
		{"two autopilots", "vehicle.ambiguous", input(hop, crowded)},
		{"the pilot's", "owner.pilot", input(action.Hold{}, owner(state.Pilot))},
		{"the pilot's, for the monitor too", "owner.pilot", input(action.Land{}, owner(state.Pilot), by(state.Monitor))},
		{"land in a failsafe's return", "owner.failsafe", input(action.Land{}, owner(state.Failsafe), mode(state.Return))},
		{"hold in a failsafe's hover", "owner.failsafe", input(action.Hold{}, owner(state.Failsafe))},
		{"land in a failsafe's hover", allowed, input(action.Land{}, owner(state.Failsafe))},
		{"the monitor's", "owner.monitor", input(action.Land{}, owner(state.Monitor))},
		{"the monitor's, and the operator holds", "owner.monitor", input(action.Hold{}, owner(state.Monitor), by(state.Operator))},
		{"the monitor's, and the operator lands", allowed, input(action.Land{}, owner(state.Monitor), by(state.Operator))},
		{"the monitor's own", allowed, input(action.Return{}, owner(state.Monitor), by(state.Monitor))},
		{"stopped", "owner.operator", input(action.Hold{}, stopped)},
		{"stopped, for the monitor", allowed, input(action.Return{}, stopped, by(state.Monitor))},
	}
}

func envelopeCases() []verdict {
	place := func(lat, lon geo.Degrees) action.Action {
		return goToPoint(state.Point{LatLon: geo.LatLon{Lat: lat, Lon: lon}, Height: 10})
	}
	cases := []verdict{
		{"latitude 90", "geofence.radius", input(place(90, 0))},
		{"latitude beyond 90", "coordinates.range", input(place(above[geo.Degrees](90), 0))},
		{"longitude -180", "geofence.radius", input(place(0, -180))},
		{"longitude beyond -180", "coordinates.range", input(place(0, below[geo.Degrees](-180)))},
		{"latitude NaN", "coordinates.range", input(place(geo.Degrees(nan), 0))},
		{"heading NaN", "coordinates.range", input(action.Goto{To: hop.To, Speed: 5, Heading: new(geo.Degrees(nan))})},
		{"a velocity within the limit on each axis", "speed.range", input(action.Velocity{East: 9, North: 9, Up: 9, Seconds: 1})},
		{"no waypoints", "mission.size", input(mission())},
		{"most waypoints", allowed, input(mission(slices.Repeat([]state.Point{hop.To}, state.MaxItems)...))},
		{"a waypoint too many", "mission.size", input(mission(slices.Repeat([]state.Point{hop.To}, state.MaxItems+1)...))},
		{"an orbit round no place", "shape.range", input(action.Orbit{Point: state.Point{LatLon: geo.LatLon{Lat: 91}, Height: 10}, Radius: 10})},
	}
	// Velocities and orbits that pass are then refused for being unresolved.
	for seconds, want := range map[float64]string{0: "shape.range", above(0.0): "action.unknown", 60: "action.unknown", above(60.0): "shape.range", nan: "shape.range"} {
		cases = append(cases, verdict{fmt.Sprint("a velocity for ", seconds), want, input(action.Velocity{East: 1, Seconds: seconds})})
	}
	for r, want := range map[geo.Meters]string{3: "action.unknown", below[geo.Meters](3): "shape.range", geo.Meters(nan): "shape.range"} {
		cases = append(cases, verdict{fmt.Sprint("an orbit of ", r), want, input(action.Orbit{Point: hop.To, Radius: r})})
	}
	for h, want := range map[geo.AboveHome]string{50: allowed, above[geo.AboveHome](50): "altitude.max", geo.AboveHome(nan): "altitude.max",
		1: allowed, below[geo.AboveHome](1): "altitude.min"} {
		cases = append(cases,
			verdict{fmt.Sprint("a goto at ", h), want, input(goToPoint(point(10, 0, h)))},
			verdict{fmt.Sprint("a take-off to ", h), want, input(action.Takeoff{Height: h}, idling)},
			verdict{fmt.Sprint("a second waypoint at ", h), want, input(mission(hop.To, point(20, 0, h)))})
	}
	for v, want := range map[geo.Speed]string{15: allowed, above[geo.Speed](15): "speed.range", geo.Speed(nan): "speed.range",
		MinSpeed: allowed, below(MinSpeed): "speed.range", -1: "speed.range"} {
		cases = append(cases,
			verdict{fmt.Sprint("a speed of ", v), want, input(action.SetSpeed{Speed: v})},
			verdict{fmt.Sprint("a goto at a speed of ", v), want, input(action.Goto{To: hop.To, Heading: hop.Heading, Speed: v})},
			verdict{fmt.Sprint("a second leg at a speed of ", v), want, input(action.FlyMission{Waypoints: []action.Waypoint{{Point: hop.To}, {Point: hop.To, Speed: &v}}})})
	}
	return cases
}

// The zones' geometry is right to about a centimetre here, so their limits are tried 5 cm to either side.
func geofenceCases() []verdict {
	far := goTo(0, 150)
	exact := home.Distance(far.To.LatLon)
	radius := func(r geo.Meters) change { return func(in *Input) { in.Limits.Radius, in.Limits.Margin = r, 0 } }
	nowhere := func(in *Input) { in.State.Position.Value.At.Lat = geo.Degrees(nan) }
	return []verdict{
		{"a target on the radius", allowed, input(far, radius(exact))},
		{"a target beyond the radius", "geofence.radius", input(far, radius(below(exact)))},
		{"a radius of NaN", "geofence.radius", input(far, radius(geo.Meters(nan)))},
		{"short of the radius's margin", allowed, input(goTo(0, 197.95))},
		{"in the radius's margin", "geofence.radius", input(goTo(0, 198.05))},
		{"a turn in the radius's margin", allowed, input(goTo(0, 198.5), at(0, 198.5))},
		{"a small step into the margin", "geofence.radius", input(goTo(0, 198.5), at(0, 197.5))},
		{"a second waypoint beyond the radius", "geofence.radius", input(mission(hop.To, point(0, 250, 10)))},
		{"a launch on the radius", allowed, input(takeoff, parked, at(0, 150), radius(exact))},
		{"a launch beyond the radius", "geofence.radius", input(takeoff, parked, at(0, 150), radius(below(exact)))},
		{"a launch from NaN", "geofence.radius", input(takeoff, parked, nowhere)},
		{"back into the radius", allowed, input(far, at(0, 250))},

		{"a launch half a margin inside", allowed, input(takeoff, parked, field, at(0, 98.95))},
		{"a launch nearer the edge", "geofence.home", input(takeoff, parked, field, at(0, 99.05))},
		{"a launch in a keep-out zone", "geofence.home", input(action.Arm{}, parked, tower, at(0, 40))},
		{"a launch from NaN, with zones", "geofence.home", input(takeoff, parked, field, nowhere)},

		{"short of a keep-in zone's margin", allowed, input(goTo(0, 97.95), field)},
		{"in a keep-in zone's margin", "geofence.polygon", input(goTo(0, 98.05), field)},
		{"back into a keep-in zone", allowed, input(goTo(0, 90), field, at(0, 120))},
		{"nearer, and still outside", "geofence.polygon", input(goTo(0, 110), field, at(0, 120))},
		{"from NaN", "geofence.polygon", input(hop, field, nowhere)},

		{"past a keep-out zone's margin", allowed, input(goTo(17.05, 80), tower, at(17.05, 0))},
		{"through a keep-out zone's margin", "geofence.keep_out", input(goTo(16.95, 80), tower, at(16.95, 0))},
		{"a second leg through a keep-out zone", "geofence.keep_out", input(mission(point(-30, 40, 10), point(30, 40, 10)), tower)},
		{"out of a keep-out zone", allowed, input(goTo(0, 20), tower, at(0, 40))},

		{"a turn back from a hover at the edge", allowed, input(hop, at(0, 190))},
		{"a turn back at speed, with room", allowed, input(hop, at(0, 100), moving(0, 10, 0))},
		{"a turn back at speed at the edge", "geofence.stopping", input(hop, at(0, 190), moving(0, 10, 0))},
		{"a turn at the speed that was asked for", allowed, input(goTo(100, 40), tower, at(0, -45), moving(0, 10, 0), asked(10, time.Minute))},
		{"a turn while held below that speed", "geofence.stopping", input(goTo(100, 40), tower, at(0, -45), moving(0, 10, 0), asked(15, time.Minute))},
		{"a turn soon after setting off for it", allowed, input(goTo(100, 40), tower, at(0, -45), moving(0, 10, 0), asked(15, 3*time.Second))},
		{"a turn that sweeps a zone", "geofence.stopping", input(goTo(60, 10), tower, at(-20, 10), moving(0, 12, 0))},
	}
}

func stateCases() []verdict {
	homeOff := func(amsl geo.AMSL) change { return func(in *Input) { in.State.Home.Value.AMSL = amsl } }
	return []verdict{
		{"reports just fresh", allowed, input(hop, func(in *Input) {
			s := in.State
			s.Heartbeat.At, s.Landed.At, s.Position.At, s.Attitude.At = aged, aged, aged, aged
		})},
		{"a stale heartbeat", "state.unknown", input(hop, oldBeat)},
		{"arming with a stale heartbeat", "state.unknown", input(action.Arm{}, parked, oldBeat)},
		{"a stale landed state", "state.unknown", input(action.Disarm{}, idling, oldLanded)},
		{"a take-off, disarmed", "state.not_armed", input(action.Takeoff{Height: 10}, parked)},
		{"a mission, disarmed", "state.not_armed", input(tour, parked, unconfirmed)},
		{"a goto on the ground", "state.not_flying", input(hop, idling)},
		{"mirroring, disarmed", allowed, input(action.MirrorFence{}, parked)},
		{"mirroring, armed", "state.armed", input(action.MirrorFence{}, idling)},
		{"disarming on the ground", allowed, input(action.Disarm{}, idling)},
		{"disarming in the air", "state.in_air", input(action.Disarm{})},
		{"disarming at lift-off", "state.in_air", input(action.Disarm{}, idling, liftingOff)},
		{"a forced disarming in the air", allowed, input(action.Disarm{Force: true})},
		{"a take-off in the air", "state.in_air", input(takeoff)},
		{"a return while parked", "state.on_ground", input(action.Return{}, parked)},
		{"standing down while parked", allowed, input(action.StandDown{}, parked)},
		{"a stale position", "position.unknown", input(hop, oldPosition)},
		{"a stale heading", "position.unknown", input(hop, oldAttitude)},
		{"a lost estimate", "position.unknown", input(takeoff, parked, lost)},
		{"no first fix", "position.unknown", input(action.Arm{}, parked, func(in *Input) { in.State.Position.Value.Located = false })},
		{"no anchor", "position.unknown", input(action.MirrorFence{}, parked, noAnchor)},
		{"no home", "home.unknown", input(hop, noHome)},
		{"home 5 m off", allowed, input(hop, homeOff(homeAMSL+5))},
		{"home further off", "home.unknown", input(hop, homeOff(above(homeAMSL+5)))},
		{"home at NaN", "home.unknown", input(hop, homeOff(geo.AMSL(nan)))},
		{"sideways from just clear of the ground", allowed, input(hop, height(groundClearance))},
		{"sideways from lower", "state.too_low", input(hop, height(below[geo.AboveHome](groundClearance)))},
		{"a mission while sinking to the ground", "state.too_low", input(tour, height(1), moving(0, 0, -0.7))},
		{"straight up from lower", allowed, input(goTo(0, 0), height(0.1))},
		{"an unresolved move", "action.unknown", input(action.Move{Up: 1})},
		{"a goto with no speed", "action.unknown", input(action.Goto{To: hop.To, Heading: hop.Heading})},
	}
}

func launchCases() []verdict {
	unread := func(in *Input) { in.State.Settings.ReturnHeight = state.Setting[geo.AboveHome]{} }
	returnsEarly := func(in *Input) { in.Limits.ReturnBattery = 40 }
	startsMission := func(in *Input) { in.State.Settings.TakeoffStartsMission = setting(true) }
	return []verdict{
		{"a stale battery", "battery.unknown", input(takeoff, parked, oldBattery)},
		{"an unmeasured battery", "battery.unknown", input(takeoff, parked, func(in *Input) { in.State.Battery.Value.Percent = nil })},
		{"a stale battery, waived", allowed, input(takeoff, parked, oldBattery, waive(WaiveBattery))},
		{"the least charge", allowed, input(takeoff, parked, charge(30))},
		{"less charge", "battery.low", input(takeoff, parked, charge(below(30.0)))},
		{"less charge, with unknown charge waived", "battery.low", input(tour, idling, charge(29), waive(WaiveBattery))},
		{"a charge of NaN", "battery.low", input(takeoff, parked, charge(nan))},
		{"a charge at which the monitor returns", "battery.low", input(takeoff, parked, charge(40), returnsEarly)},
		{"a charge above that", allowed, input(takeoff, parked, charge(41), returnsEarly)},
		{"little charge in the air", allowed, input(tour, charge(25))},
		{"an unread return height", "return.unknown", input(takeoff, parked, unread)},
		{"an unread return height, waived", allowed, input(takeoff, parked, unread, waive(WaiveReturnHeight))},
		{"a return at the ceiling", allowed, input(takeoff, parked, returnsAt(50))},
		{"a return above the ceiling", "return.height", input(takeoff, parked, returnsAt(above[geo.AboveHome](50)))},
		{"a return at NaN", "return.height", input(takeoff, parked, returnsAt(geo.AboveHome(nan)))},
		{"a high return, waived", allowed, input(takeoff, parked, returnsAt(90), waive(WaiveReturnHeight))},
		{"a return above an envelope alone", allowed, input(takeoff, parked, returnsAt(60), func(in *Input) { in.Limits.ReturnCeiling = 60 })},
		{"a take-off that starts the stored mission", "takeoff.starts_mission", input(takeoff, parked, startsMission)},
		{"a mission that replaces the stored one", allowed, input(tour, idling, startsMission)},
	}
}

var familyCases []verdict

// cases adds the verdicts of a family of actions. A file calls it as `var _ = cases(...)`.
func cases(more ...verdict) bool {
	familyCases = append(familyCases, more...)
	return true
}

func verdicts() []verdict {
	return slices.Concat(familyCases, authorityCases(), envelopeCases(), geofenceCases(), stateCases(), launchCases())
}

func ruleOf(f *fault.Fault) string {
	if f == nil {
		return allowed
	}
	return f.Rule
}

func TestVerdicts(t *testing.T) {
	for _, c := range verdicts() {
		f := Check(c.in)
		if ruleOf(f) != c.want {
			t.Errorf("%s: refused by %q (%v); want %q", c.name, ruleOf(f), f, c.want)
		}
		if f != nil && (f.Cause == "" || f.Remedy == "" || strings.Contains(f.Cause+f.Remedy, "%!")) {
			t.Errorf("%s: the refusal is badly worded: %+v", c.name, *f)
		}
		if every := CheckAll(c.in); f == nil && len(every) > 0 || f != nil && *every[0] != *f {
			t.Errorf("%s: CheckAll gives %v, and Check %v", c.name, every, f)
		}
	}
}

// It demands more than a change of rule: without the rule, something must get through.
func TestDisablingAnyOneRuleFailsACase(t *testing.T) {
	// What these refuse, a later rule refuses too, in worse words.
	backedUp := []string{"coordinates.range", "shape.range"}
	cases := verdicts()
	for i, r := range rules {
		others := slices.Delete(Rules(), i, i+1)
		if !slices.ContainsFunc(cases, func(c verdict) bool {
			got := ruleOf(first(others, c.in))
			return c.want == r.ID && got != r.ID && (got == allowed || slices.Contains(backedUp, r.ID))
		}) {
			t.Errorf("no case fails with %s disabled", r.ID)
		}
	}
}

func TestEarlyChecksRefuseOnlyWhatTheWholeCheckWould(t *testing.T) {
	for _, c := range verdicts() {
		authority, ahead := ruleOf(CheckAuthority(c.in)), ruleOf(CheckAhead(c.in))
		if authority != allowed && ahead != authority || ahead != allowed && c.want == allowed {
			t.Errorf("%s: refused by %q for authority, %q ahead and %q in all", c.name, authority, ahead, c.want)
		}
		if strings.HasPrefix(c.want, "owner.") && authority != c.want || strings.HasPrefix(c.want, "altitude.") && ahead != c.want {
			t.Errorf("%s: %s is not applied early", c.name, c.want)
		}
	}
}

func TestOnlyAMissingReportIsWorthWaitingFor(t *testing.T) {
	for rule, want := range map[string]bool{"position.unknown": true, "state.unknown": true, "link.down": true, "altitude.max": false, "owner.pilot": false, "no.rule": false} {
		if Transient(&fault.Fault{Rule: rule}) != want {
			t.Errorf("Transient(%s) is %t", rule, !want)
		}
	}
}

func TestARecoveryIsNeverRefusedForStateGeometryOrSilence(t *testing.T) {
	troubles := []change{silent, oldBeat, oldLanded, oldPosition, oldAttitude, lost, noHome, noAnchor, crowded,
		all(field, at(0, 5000)), all(height(500), moving(30, 0, 9)), all(unconfirmed, charge(0), returnsAt(900))}
	for set := range 1 << len(troubles) {
		var some []change
		for i, c := range troubles {
			if set>>i&1 == 1 {
				some = append(some, c)
			}
		}
		for _, a := range []action.Action{action.Hold{}, action.Land{}, action.Return{}, action.StandDown{}, action.Detour{Goto: goTo(0, 4000)}} {
			if f := Check(input(a, some...)); f != nil {
				t.Fatalf("%s is refused by %s with troubles %012b", a.Name(), f.Rule, set)
			}
		}
	}
}

func TestRulesPageIsCurrent(t *testing.T) {
	var table strings.Builder
	table.WriteString("\n| Rule | Refuses |\n|---|---|\n")
	for _, r := range Rules() {
		fmt.Fprintf(&table, "| `%s` | %s |\n", r.ID, r.Refuses)
	}
	sharedtest.Generated(t, "docs/safety.md", table.String())
}
