package safety

import (
	"fmt"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

// Danger is something that the monitor must act on.
type Danger struct {
	Kind, Why string
	// Action is nil when telling the callers, or keeping the aircraft on its way down, is all there is to do.
	Action action.Action
	// Keeps is set when agents must not have the aircraft back before it has landed.
	Keeps bool
	// After is how long, by the vehicle's clock, it must last to be more than one bad report.
	After time.Duration
}

// Vigil is what the monitor knows beside the snapshot.
type Vigil struct {
	// Quiet is how long the vehicle has hovered with no order running and no call from a commander.
	Quiet time.Duration
	// Expired is set when the approved envelope that this flight is in has run out.
	Expired bool
	// Lapsed names the agent whose lease has run out.
	Lapsed string
	// Encounters are the dangers from other aircraft.
	Encounters []Danger
}

const (
	// overCeiling allows for the estimate's noise in a hover at the ceiling.
	overCeiling geo.Meters = 2
	// sunk is further below the launch point than an estimate drifts.
	sunk     geo.AboveHome = 20
	debounce               = 2 * time.Second
	glimpse                = 200 * time.Millisecond
)

// Assess lists the dangers to a flying vehicle, the gravest first. It leaves alone an aircraft that a pilot or a failsafe is flying.
func Assess(s *state.Snapshot, l Limits, v Vigil) []Danger {
	mode, _ := s.Mode()
	if !s.Connected() || !s.Flying() || !s.Identity.Supported || s.Link.Replay || !mode.Commandable() && !s.Streaming() ||
		s.Owner.By == state.Pilot || s.Owner.By == state.Failsafe && s.Owner.Acted && mode.Descends() {
		return nil
	}
	var dangers []Danger
	// A vehicle that is already doing as much is only kept at it.
	land := func(kind, why string) {
		d := Danger{Kind: kind, Why: why + "; landing in place", Keeps: true, After: debounce}
		if mode.Word != state.Land {
			d.Action = action.Land{}
		}
		dangers = append(dangers, d)
	}
	goHome := func(kind, why string) {
		d := Danger{Kind: kind, Why: why + "; coming down as ordered", Keeps: true, After: debounce}
		if !mode.Descends() {
			d.Action, d.Why = action.Return{}, why+"; returning to launch"
		}
		dangers = append(dangers, d)
	}

	p, located := s.Pose()
	if s.PositionLost() {
		land("position.lost", "the vehicle has lost its position estimate")
	}
	if charge, known := (Input{State: s}).charge(); known && l.LandBattery > 0 && charge <= l.LandBattery {
		land("battery.critical", fmt.Sprintf("the battery is down to %g %%", charge))
	} else if low := known && l.ReturnBattery > 0 && charge <= l.ReturnBattery; low && landsSooner(s, l) {
		dangers = append(dangers, Danger{Kind: "battery.low", Keeps: true, After: debounce,
			Why: fmt.Sprintf("the battery is down to %g %%; flying on to the mission's own landing, which is sooner than a return", charge)})
	} else if low {
		goHome("battery.low", fmt.Sprintf("the battery is down to %g %%", charge))
	} else if why := mustTurnBack(s, l); why != "" && !mode.Descends() {
		goHome("battery.reserve", why)
	}
	if v.Expired {
		goHome("envelope.expired", "the time that the operator approved has run out")
	}
	if v.Lapsed != "" {
		goHome("lease.lapsed", v.Lapsed+" commanded the vehicle, and has been silent for longer than its lease")
	} else if l.Silence > 0 && v.Quiet >= l.Silence && !s.Stopped {
		goHome("commander.silent", fmt.Sprintf("no commander has called for %s", l.Silence))
	}
	if located && s.Anchor != nil && !mode.Descends() {
		dangers = append(dangers, breaches(s, l, p)...)
	}
	return append(dangers, v.Encounters...)
}

// breaches stop a vehicle that is on its way out, and then leave it to the agent, who may bring it back in.
func breaches(s *state.Snapshot, l Limits, p state.Position) (dangers []Danger) {
	hold := action.Hold{}
	if s.Order.Status == state.Running && (s.Order.Name == hold.Name() || s.Order.Name == (action.Land{}).Name()) {
		return nil // it is stopping already
	}
	dangers = personAhead(s, p)
	whole, stop := l.Fence(*s.Anchor), recorded.stop(p, aim(s))
	here, zone := whole.Clearance(p.At)
	if here >= 0 {
		// An order that was legal when it was given gets the benefit of the doubt. One whose aim an envelope has since shut out does not.
		var margin geo.Meters
		if to := aim(s); to != nil {
			if there, _ := whole.Clearance(*to); there < 0 {
				margin = l.Margin
			}
		}
		if breach, bad := whole.CheckLeg(p.At, stop, margin); bad {
			dangers = append(dangers, Danger{Kind: "geofence.predicted", Action: hold, After: glimpse,
				Why: fmt.Sprintf("at %.1f m/s the vehicle was about to cross the edge of %s; holding", p.GroundSpeed(), zoneName(breach.Zone))})
		}
	} else if there, _ := whole.Clearance(stop); there < here-1 && aim(s) == nil {
		dangers = append(dangers, Danger{Kind: "geofence.predicted", Action: hold, After: glimpse,
			Why: fmt.Sprintf("the vehicle is %s and moving further; holding", against(zone, here))})
	} else {
		dangers = append(dangers, Danger{Kind: "geofence.breached", After: debounce,
			Why: fmt.Sprintf("the vehicle is %s; move it back, or call return_to_launch", against(zone, here))})
	}

	// No target is below the launch point. PX4 has been seen to reset its height in flight, and climb by the difference.
	if p.Height < -sunk && p.Up >= state.Hovering/2 && s.Order.Status == state.Running {
		dangers = append(dangers, Danger{Kind: "altitude.jumped", Action: hold, After: glimpse,
			Why: fmt.Sprintf("the vehicle thinks that it is %.0f m below its launch point, and is climbing to make that up; holding", -p.Height)})
	}
	top := p.Height
	if s.Order.Status != state.Running {
		top = top.Raised(recorded.distance(p.Up))
	}
	if p.Up >= state.Hovering/2 && top.Over(l.MaxAltitude) > overCeiling {
		dangers = append(dangers, Danger{Kind: "altitude.predicted", Action: hold, After: glimpse,
			Why: fmt.Sprintf("at %.1f m and climbing, the vehicle was going through the %g m ceiling; holding", p.Height, l.MaxAltitude)})
	}
	return dangers
}
