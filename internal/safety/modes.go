package safety

import (
	"fmt"

	"mavgate/internal/action"
)

var (
	_ = admit[action.Park]()
	_ = admit[action.HandOver]()
	_ = admit[action.Transition]()
	_ = admit[action.SetHome](newHome, strayHome)
	_ = raise(func(in Input, a action.SetHome) action.Tier {
		// Every failsafe flies straight to home and lands there, so only the ground that the vehicle stands on, or left, is known to be fit.
		const samePlace = 5
		fit := in.State.Home.Value.At
		if !in.aloft() {
			fit = in.State.Position.Value.At
		}
		return criticalIf(a.MovesFence || a.At != nil && !(a.At.Distance(fit) <= samePlace))
	})
)

// The fence is anchored to the first launch, so it stays where it is.
var newHome = Rule{ID: "home.move", Refuses: "a new home outside the fence or within its margin, with no position to judge it by, or during a return or a landing",
	check: func(in Input) *refusal {
		a, ok := in.Action.(action.SetHome)
		if !ok {
			return nil
		}
		s := in.State
		if _, located := s.Pose(); !located || s.Anchor == nil || !s.Home.Known() || a.At == nil {
			return refuse("try again once get_health shows that it is ready", "the vehicle has no trusted position and home, so a new home cannot be checked")
		}
		if mode, _ := s.Mode(); mode.Descends() && !s.Disarmed() {
			return refuse("call hold or wait first", "the vehicle is in %s, and home must not move under it", mode.Word)
		}
		if clearance, zone := in.Limits.Fence(*s.Anchor).Clearance(*a.At); !(clearance >= in.Limits.Margin) {
			return refuse(fmt.Sprintf("choose a point at least %g m inside the fence", in.Limits.Margin), "the new home is %s", against(zone, clearance))
		}
		return nil
	}}

// A home that was set no longer follows the vehicle. One that was not has moved by the time that the vehicle is armed.
var strayHome = Rule{ID: "home.outside", Refuses: "lifting off when the autopilot's home, where a return ends, is outside the fence",
	check: func(in Input) *refusal {
		s := in.State
		home, fresh := s.Home.Fresh(s.Now)
		if armed, _ := s.Armed(); !armed || !in.leaves() || !fresh || s.Anchor == nil {
			return nil
		}
		if clearance, zone := in.Limits.Fence(*s.Anchor).Clearance(home.At); clearance < 0 && s.Position.Value.At.Distance(home.At) > straightUp {
			return refuse("call set_home with no arguments, or have the autopilot rebooted", "the autopilot's home is %s", against(zone, clearance))
		}
		return nil
	}}
