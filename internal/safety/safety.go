// Package safety holds the gate's rules: pure functions of an action, a snapshot and the limits.
// A rule reads no clock and does no I/O, and an input that is stale or unknown makes it refuse.
package safety

import (
	"fmt"
	"slices"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/state"
)

// Input is all that a rule may look at.
type Input struct {
	Action action.Action
	State  *state.Snapshot
	Limits Limits
	// Confirmed is set when a person's confirmation covers this launch.
	Confirmed bool
	// By is who asks: an agent, the monitor or the operator.
	By state.Owner
	// Follows is set when the running order, and no caller, asks.
	Follows bool
	// ReadScope is set for a caller whose token only reads.
	ReadScope bool
	// Holder names the agent that commands the vehicle, if that is not the caller.
	Holder string
	// Twinned is set while two aircraft answer to the vehicle's system id.
	Twinned bool
}

// Tier is the tier of the action in this state. A mission is a launch unless the vehicle is known to be flying.
func (in Input) Tier() action.Tier {
	if p, ok := in.Action.(action.SetParameter); ok && !harmless(p, in) {
		return action.Critical
	}
	if least := in.raised(action.LeastTier(in.Action)); least == action.Critical || !in.launches() {
		return least
	}
	return action.Launch
}

func (in Input) launches() bool {
	switch in.Action.(type) {
	case action.Arm, action.Takeoff:
		return true
	case action.FlyMission:
		return !in.State.Flying()
	}
	return false
}

func (in Input) recovers() bool  { return action.LeastTier(in.Action) == action.Recover }
func (in Input) navigates() bool { return in.launches() || action.Steers(in.Action) }

// Rule is one reason to refuse.
type Rule struct {
	ID string
	// Refuses says, for the manual, what the rule refuses.
	Refuses string
	// Transient marks a refusal for want of a report, which may be on its way.
	Transient bool
	check     func(Input) *refusal
}

type refusal struct{ cause, remedy string }

func refuse(remedy, cause string, args ...any) *refusal {
	return &refusal{cause: fmt.Sprintf(cause, args...), remedy: remedy}
}

// The order decides which of several reasons a caller hears: first what no retry can mend, last what a moment may.
var rules = slices.Concat(
	[]Rule{readOnly, scope, replay, coordinates, ceiling, floor, speed, shape, missionSize, confirm},
	[]Rule{linkDown, unsupported, ambiguous, twinned, pilotOwns, failsafeOwns, monitorOwns, operatorOwns, leased, stateUnknown},
	[]Rule{launchSite, radius, keepIn, keepOut, stopping},
	[]Rule{notArmed, notFlying, armed, inAir, onGround, positionUnknown, homeUnknown, tooLow},
	[]Rule{batteryUnknown, batteryLow, returnUnknown, returnHeight, takeoffStartsMission, separation, traffic, unknownAction},
)

// authority holds the rules that say whether this caller may command the aircraft at all.
var authority = []Rule{readOnly, scope, replay, linkDown, unsupported, pilotOwns, failsafeOwns, monitorOwns, operatorOwns, leased}

// lasting holds the rules whose verdict the end of a take-off will not change.
var lasting = slices.Concat(authority, []Rule{coordinates, ceiling, floor, speed, shape, missionSize, radius})

// Rules lists every rule in the order in which they are applied.
func Rules() []Rule { return slices.Clone(rules) }

// Check gives the first rule's refusal, or nil.
func Check(in Input) *fault.Fault { return first(rules, in) }

// CheckAuthority applies only the rules on who may command, whatever state the aircraft is in.
func CheckAuthority(in Input) *fault.Fault { return first(authority, in) }

// CheckAhead applies only the rules that can judge a command before its turn has come.
func CheckAhead(in Input) *fault.Fault { return first(lasting, in) }

// CheckAirspace applies only the rules on other aircraft.
func CheckAirspace(in Input) *fault.Fault { return first([]Rule{separation, traffic}, in) }

// CheckAll gives the refusal of every rule, for a report.
func CheckAll(in Input) []*fault.Fault {
	var all []*fault.Fault
	for i := range rules {
		if f := first(rules[i:i+1], in); f != nil {
			all = append(all, f)
		}
	}
	return all
}

// Transient reports whether f may pass by itself within moments, as reports come in.
func Transient(f *fault.Fault) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.ID == f.Rule && r.Transient })
}

func first(rules []Rule, in Input) *fault.Fault {
	for i := range rules {
		if r := rules[i].check(in); r != nil {
			return &fault.Fault{Rule: rules[i].ID, Cause: r.cause, Remedy: r.remedy}
		}
	}
	return nil
}

var unknownAction = Rule{ID: "action.unknown", Refuses: "an action that no rule was written for, or one still relative to the vehicle",
	check: func(in Input) *refusal {
		switch a := in.Action.(type) {
		case action.Arm, action.Disarm, action.Takeoff, action.Hold, action.Land, action.Return,
			action.StandDown, action.SetSpeed, action.FlyMission, action.Detour, action.SetParameter, action.MirrorFence:
			return nil
		case action.Goto:
			if a.Heading != nil && a.Speed != 0 {
				return nil
			}
		}
		if in.admitted() {
			return nil
		}
		return refuse("tell the operator", "the gate has no rule for %s in this form", in.Action.Name())
	}}
