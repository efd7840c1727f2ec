package safety

import (
	"fmt"

	"mavgate/internal/action"
)

// leaves reports whether the action is a launch from the ground; arming a flying vehicle changes nothing.
func (in Input) leaves() bool { return in.launches() && !in.State.Flying() }

func (in Input) charge() (float64, bool) {
	b, ok := in.State.Battery.Fresh(in.State.Now)
	if !ok || b.Percent == nil {
		return 0, false
	}
	return *b.Percent, true
}

var batteryUnknown = Rule{ID: "battery.unknown", Transient: true, Refuses: "a launch with no report of the battery's charge, unless waived",
	check: func(in Input) *refusal {
		if _, known := in.charge(); known || !in.leaves() || in.Limits.waives(WaiveBattery) {
			return nil
		}
		return refuse("the operator can set up the battery monitor, or start mavgate with --waive "+WaiveBattery,
			"the vehicle does not report its battery's charge")
	}}

var batteryLow = Rule{ID: "battery.low", Refuses: "a launch with less charge than the limit",
	check: func(in Input) *refusal {
		charge, known := in.charge()
		needed := in.Limits.MinBattery
		if back := in.Limits.ReturnBattery; back > 0 {
			needed = max(needed, back+1) // or the monitor would turn it round at once
		}
		if !known || !in.leaves() || charge >= needed {
			return nil
		}
		return refuse("have the battery changed", "the battery is at %g %%, and a launch needs %g %%", charge, needed)
	}}

var returnUnknown = Rule{ID: "return.unknown", Transient: true, Refuses: "a launch before the autopilot's return height has been read, unless waived",
	check: func(in Input) *refusal {
		if !in.leaves() || in.State.Settings.ReturnHeight.Known() || in.Limits.waives(WaiveReturnHeight) {
			return nil
		}
		return refuse("try again; if the link carries nothing to the vehicle (one-way, or signed with another key), the operator must mend that",
			"the autopilot has not answered the request for its return height")
	}}

// A return is never refused, so the way home is checked before it is needed.
var returnHeight = Rule{ID: "return.height", Refuses: "a launch when the autopilot's return would climb through the ceiling, unless waived",
	check: func(in Input) *refusal {
		h := in.State.Settings.ReturnHeight
		if !in.leaves() || !h.Known() || h.Value <= max(in.Limits.MaxAltitude, in.Limits.ReturnCeiling) || in.Limits.waives(WaiveReturnHeight) {
			return nil
		}
		return refuse(fmt.Sprintf("the operator can lower %s, raise --max-altitude to %g, or start mavgate with --waive %s", h.Parameter, h.Value, WaiveReturnHeight),
			"the autopilot returns home at %g m (%s), above the ceiling of %g m", h.Value, h.Parameter, in.Limits.MaxAltitude)
	}}

var takeoffStartsMission = Rule{ID: "takeoff.starts_mission", Transient: true, Refuses: "a take-off after which the autopilot would fly its stored, unchecked mission",
	check: func(in Input) *refusal {
		starts := in.State.Settings.TakeoffStartsMission
		if _, ok := in.Action.(action.Takeoff); !ok || !starts.Value {
			return nil
		}
		if !starts.Known() {
			return refuse("try again", "the autopilot has not yet said whether it starts its stored mission after a take-off")
		}
		return refuse("the operator must set "+starts.Parameter+" to 0",
			"the autopilot is set to start its stored mission after a take-off (%s), and the gate has not checked that mission", starts.Parameter)
	}}
