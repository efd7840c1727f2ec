package safety

import (
	"fmt"
	"math"
	"slices"

	"mavgate/internal/action"
	"mavgate/internal/airspace"
	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/state"
)

var separation = Rule{ID: "airspace.conflict", Refuses: "a motion whose corridor comes within the separation of another vehicle's, or of where that may go by itself",
	check: func(in Input) *refusal {
		if own := in.State.Airspace.Own; own != nil && !in.recovers() {
			if c := airspace.Check(*own, in.State.Airspace.Others); c != nil {
				return conflict(c, in.State, in.Limits)
			}
		}
		return nil
	}}

// Conflict is the refusal for a conflict that the registry found after the rule had seen none.
func Conflict(c *airspace.Conflict, s *state.Snapshot, l Limits) *fault.Fault {
	r := conflict(c, s, l)
	return &fault.Fault{Rule: separation.ID, Cause: r.cause, Remedy: r.remedy}
}

func conflict(c *airspace.Conflict, s *state.Snapshot, l Limits) *refusal {
	other, home := &c.With, s.Position.Value.HomeAMSL()
	sideways := c.Separation + c.Ours.Wide + c.Theirs.Wide
	remedy := fmt.Sprintf("keep %.0f m to the side of %s", math.Ceil(float64(sideways)), other.Vehicle)
	layer := geo.AMSL(c.Separation + c.Ours.Tall + c.Theirs.Tall)
	over, under := geo.AboveHome(math.Ceil(float64(c.Theirs.High+layer-home)+0.5)), geo.AboveHome(math.Floor(float64(c.Theirs.Low-layer-home)-0.5))
	switch {
	case c.Ours.From == c.Ours.To: // a change of height is what meets it
	case over <= l.MaxAltitude:
		remedy += fmt.Sprintf(", or first climb to %g m and cross level", over)
	case under >= l.MinAltitude:
		remedy += fmt.Sprintf(", or first come down to %g m and cross level", under)
	}
	if other.Moving {
		remedy = fmt.Sprintf("wait until %s has passed, and repeat the call; or %s", other.Vehicle, remedy)
	} else if !other.Unchecked && !other.Grounded {
		remedy += fmt.Sprintf("; or have %s moved", other.Vehicle)
	}
	return refuse(remedy, "the way comes within the %g m separation of the airspace of %s, which is %s %s",
		c.Separation, other.Vehicle, other.Doing, whereabouts(s, other.At))
}

// whereabouts words a place as the vehicle's own commander counts it.
func whereabouts(s *state.Snapshot, at airspace.Point) string {
	p := s.Position.Value
	return fmt.Sprintf("%.0f m from here on a bearing of %.0f, at a height of %.0f m",
		p.At.Distance(at.LatLon), p.At.Bearing(at.LatLon), math.Round(float64(at.AMSL.AboveHome(p.HomeAMSL())))+0)
}

var traffic = Rule{ID: "airspace.traffic", Refuses: "where aircraft are kept apart, a motion into the path of an aircraft that is heard by its transponder",
	check: func(in Input) *refusal {
		if own := in.State.Airspace.Own; own != nil && !in.recovers() {
			if c := airspace.Check(*own, in.State.Airspace.Traffic); c != nil {
				return refuse("wait until it has passed, or fly away from its path, or land; get_traffic shows it",
					"the way comes near the path of %s, which is %s", c.With.Vehicle, whereabouts(in.State, c.With.At))
			}
		}
		return nil
	}}

// A second agent may stop an aircraft or bring it down, as anyone may who sees a danger. It may not keep it up, or discard its mission.
var leased = Rule{ID: "lease.held", Refuses: "a command to a vehicle that another agent commands, except a hold, a pause, a landing or a return that undoes no descent",
	check: func(in Input) *refusal {
		if in.Holder == "" || in.By != state.Agents || in.Follows {
			return nil
		}
		mode, _ := in.State.Mode()
		landing := mode.Word == state.Land || in.State.Order.Status == state.Running && in.State.Order.Name == (action.Land{}).Name()
		var allowed bool
		switch a := in.Action.(type) {
		case action.Land:
			allowed = true
		case action.StopMission:
			allowed = !a.Abort
		case action.Return:
			allowed = !landing
		case action.Hold:
			allowed = !landing && !mode.Descends()
		}
		if allowed {
			return nil
		}
		return refuse(fmt.Sprintf("command another vehicle, or wait until %s has landed it or calls release_vehicle", in.Holder),
			"%s is commanded by %s, and one agent commands a vehicle at a time", in.State.ID, in.Holder)
	}}

var twinned = Rule{ID: "vehicle.duplicate", Refuses: "all but hold, land and return, while two autopilots on a shared link have one system id",
	check: func(in Input) *refusal {
		if !in.Twinned || in.recovers() {
			return nil
		}
		return refuse("the operator must give each autopilot a system id of its own; the other vehicles are not affected",
			"two aircraft on %s are both system %d, and a command to %s would reach both", in.State.Link.Endpoint, in.State.Identity.System, in.State.ID)
	}}

// Encounters lists the dangers from other aircraft to a vehicle in the air, by where they really are.
func Encounters(s *state.Snapshot) (dangers []Danger) {
	own := s.Airspace.Own
	p, located := s.Pose()
	if own == nil || !located || !s.Flying() || !s.Connected() {
		return nil
	}
	way, stop := *own, *own
	way.Wanted, way.Goal = own.Legs, own.At
	if g := s.Order.Goal; g != nil && s.Order.Status == state.Running {
		way.Goal = aloft(p, *g)
	}
	stop.Wanted, stop.Goal = []airspace.Leg{braking(p, recorded.stop(p, aim(s)), nil)}, own.At
	add := func(d Danger) {
		if !slices.ContainsFunc(dangers, func(other Danger) bool { return other.Kind == d.Kind }) {
			dangers = append(dangers, d)
		}
	}
	for _, other := range s.Airspace.Others {
		if d, apart := own.At.Distance(other.At), max(own.Separation, other.Separation); d < apart && !other.Grounded {
			add(Danger{Kind: "separation.lost", After: glimpse, Why: fmt.Sprintf("%s is only %.1f m away, and the separation is %g m; move away from it", other.Vehicle, d, apart)})
		}
		if crossesReturn(s, way, other) {
			add(Danger{Kind: "separation.crossing", Action: action.Return{}, After: glimpse,
				Why: fmt.Sprintf("%s is %s across the way home; finding another", other.Vehicle, other.Doing)})
		}
		if !other.Unchecked {
			// Its corridor was checked against ours. What counts is whether it has left that for our way.
			other.Legs, other.Wanted = []airspace.Leg{airspace.Between(other.At, other.At)}, nil
		}
		if d, near := encounter(s, way, stop, other, "separation"); near && (other.Unchecked || d.Action != nil) {
			add(d)
		}
	}
	for _, other := range s.Airspace.Traffic {
		if d, near := encounter(s, way, stop, other, "traffic"); near {
			add(d)
		}
	}
	return dangers
}

// crossesReturn reports whether a return must give way to a corridor that it was not checked against. A return waits for no
// other machine, so two may take the same air at once. Of two returns, that of the later name gives way.
func crossesReturn(s *state.Snapshot, way, other airspace.Reservation) bool {
	if !s.Returning() || way.Unchecked || other.Unchecked || !other.Moving || other.Doing == returning && way.Vehicle < other.Vehicle ||
		s.Heartbeat.Value.Mode.Word == state.Land {
		return false
	}
	// Two corridors that were checked lie further apart than this, by their allowances.
	apart := max(way.Separation, other.Separation)
	return slices.ContainsFunc(way.Legs, func(ours airspace.Leg) bool {
		return slices.ContainsFunc(other.Legs, func(theirs airspace.Leg) bool { return ours.Distance(theirs) < apart+strayTall })
	})
}

// encounter stops a vehicle short of another aircraft's room. One that is in it already is best left to its commander, who is told.
func encounter(s *state.Snapshot, way, stop, other airspace.Reservation, kind string) (Danger, bool) {
	others := []airspace.Reservation{other}
	if airspace.Check(way, others) == nil {
		return Danger{}, false
	}
	who := fmt.Sprintf("%s is %s %s", other.Vehicle, other.Doing, whereabouts(s, other.At))
	mode, _ := s.Mode()
	ours := !way.Unchecked && s.Order.Status == state.Running && s.Order.Name != (action.Hold{}).Name() && s.Order.Name != (action.Land{}).Name()
	switch d := (Danger{Kind: kind + ".predicted", After: glimpse}); {
	case !ours || mode.Word == state.Land || airspace.Check(stop, others) != nil:
	case !mode.Descends():
		d.Action, d.Why = action.Hold{}, who+", and may cross the way ahead; holding"
		return d, true
	case kind != "traffic":
		d.Action, d.Why = action.Return{}, who+", and may cross the way home; finding another"
		return d, true
	}
	return Danger{Kind: kind + ".near", After: glimpse, Why: who + ", and may come too close; move out of its way, or land"}, true
}
